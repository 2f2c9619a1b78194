"""Builds a mutant from one changed file and the unchanged program's other objects."""

import json
import shlex
import shutil
import subprocess

from mutation.mutant import ProofError


def run(*command, cwd=None):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    if result.returncode != 0:
        raise ProofError(f"does not compile:\n{result.stdout}{result.stderr}")
    return result.stdout


def can_borrow(build):
    """Ninja can tell its commands, and a strict build has no link-time optimisation to redo."""
    return ((build / "build.ninja").exists()
            and "OFCAP_STRICT:BOOL=ON" in (build / "CMakeCache.txt").read_text())


class MutantBuilder:
    def __init__(self, root):
        self.root = root = root.resolve()
        self.programs = root / "build/mutation/programs"
        self.build = root / "build"
        if not can_borrow(self.build):
            self.build = root / "build/mutation/plain"
            run("cmake", "-G", "Ninja", "-S", root, "-B", self.build, "-DCMAKE_BUILD_TYPE=None")
        shutil.rmtree(self.programs, ignore_errors=True)
        self._ninja("ofcap")
        self.unchanged = self.build / "ofcap"
        self._steps = json.loads(self._ninja("-t", "compdb"))

    def build_mutant(self, mutant):
        original = self.root / mutant.file
        compiling = self._step(lambda step: (self.build / step["file"]).resolve() == original)
        if not compiling:
            raise ProofError(f"does not apply: {mutant.file} is no C file of the program")
        folder = self.programs / mutant.area / mutant.name.replace(" ", "-")
        folder.mkdir(parents=True)
        source, output, program = folder / original.name, folder / "mutant.o", folder / "ofcap"
        source.write_text(mutant.apply(original.read_text()))
        self._repeat(compiling, ["-w"], {
            compiling["file"]: source, compiling["output"]: output,
            compiling["output"] + ".d": folder / "mutant.d"})
        # The linker takes from a library only what is still undefined, so it leaves the original.
        self._repeat(self._step(lambda step: step["output"] == "ofcap"), [output], {
            "ofcap": program, compiling["output"]: None})
        return program

    def _ninja(self, *arguments):
        return run("ninja", "-C", self.build, *arguments)

    def _step(self, is_wanted):
        return next((step for step in self._steps if step["command"] and is_wanted(step)), None)

    def _repeat(self, step, additions, replacements):
        """Runs a step of the build with more words before its -o, and some changed or left out."""
        words = shlex.split(step["command"].removeprefix(": && ").removesuffix(" && :"))
        place = words.index("-o")
        words[place:place] = additions
        run(*filter(None, (replacements.get(word, word) for word in words)), cwd=self.build)
