"""A copy of the source in which mutants are built. It is kept, so that builds are incremental."""

import os
import shutil
import subprocess

from mutation.mutant import ProofError


def source_files(root):
    paths = [root / "CMakeLists.txt", *root.glob("cmake/**/*"), *root.glob("src/**/*")]
    return {path.relative_to(root) for path in paths if path.is_file()}


def run_cmake(*arguments):
    result = subprocess.run(["cmake", *map(str, arguments)], capture_output=True, text=True)
    if result.returncode != 0:
        raise ProofError(f"does not compile:\n{result.stderr}")


class Workshop:
    def __init__(self, root, folder):
        self.root = root
        self.copy = folder / "source"
        self.objects = folder / "ninja"
        self.programs = folder / "programs"

    def build_unchanged(self):
        self._refresh_copy()
        shutil.rmtree(self.programs, ignore_errors=True)
        # Make would spend longer on finding what has changed than on compiling it.
        run_cmake("-G", "Ninja", "-S", self.copy, "-B", self.objects, "-DCMAKE_BUILD_TYPE=None")
        return self._build("unchanged")

    def build_mutant(self, mutant):
        path = self.copy / mutant.file
        if not path.is_file():
            raise ProofError(f"does not apply: there is no {mutant.file}")
        original = path.read_text()
        try:
            path.write_text(mutant.apply(original))
            return self._build(f"{mutant.area}/{mutant.name}")
        finally:
            path.write_text(original)

    def _refresh_copy(self):
        wanted = source_files(self.root)
        for name in source_files(self.copy) - wanted:
            (self.copy / name).unlink()
        for name in wanted:
            path, content = self.copy / name, (self.root / name).read_bytes()
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)

    def _build(self, name):
        run_cmake("--build", self.objects, "--parallel", os.cpu_count())
        folder = self.programs / name.replace(" ", "-")
        folder.mkdir(parents=True)
        return shutil.copy(self.objects / "ofcap", folder)
