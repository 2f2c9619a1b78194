"""Stand-ins for functions of libc, preloaded into the program."""

import os
import subprocess


def build_library(folder, source):
    library = folder / "preloaded.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, "-x", "c", "-"], input=source,
                   text=True, check=True)
    return library


def preloading(library, **variables):
    """The environment for that."""
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {**os.environ, "LD_PRELOAD": str(library), "ASAN_OPTIONS": sanitizer,
            **{name: str(value) for name, value in variables.items()}}
