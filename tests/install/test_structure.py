"""scripts/structure.py on toy programs, each with one fault, and the page that maps the folders."""

import json
import re
import subprocess
import sys

import pytest

from support.program import ROOT

SOUND = {
    "core/low.h": "typedef struct Low Low;\nint low(void);",
    "core/low.c": '#include "core/low.h"\nstruct Low { int a; };\nint low(void) { return 1; }',
    "cli/high.c": '#include "core/low.h"\n// typedef int Low;\nint high(void) { return low(); }',
}


def calls(caller, callee):
    return f"int {callee}(void);\nint {caller}(void) {{ return {callee}(); }}"


def check(tmp_path, files):
    commands = []
    for name, text in {**SOUND, **files}.items():
        path = tmp_path / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        if path.suffix == ".c":
            command = f"cc -Isrc -o {path.stem}.o -c src/{name}"
            commands.append({"directory": str(tmp_path), "file": str(path), "command": command})
    for entry in commands:
        subprocess.run(entry["command"].split(), cwd=tmp_path, check=True)
    (tmp_path / "compile_commands.json").write_text(json.dumps(commands))
    return subprocess.run([sys.executable, ROOT / "scripts/structure.py", tmp_path / "src",
                           tmp_path], capture_output=True, text=True)


def test_a_sound_program_passes(tmp_path):
    result = check(tmp_path, {"decode/values/walk.c": calls("a", "b"),
                              "decode/values/walk_url.c": calls("b", "a")})
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


FAULTS = {
    "includes": ({"wire/a.h": '#include "wire/b.h"', "wire/b.h": '#include "wire/a.h"'},
                 ["a circle", "wire/a includes wire/b.h", "wire/b includes wire/a.h"]),
    "calls": ({"wire/a.c": calls("a", "b"), "wire/b.c": calls("b", "c"),
               "wire/c.c": calls("c", "a")},
              ["a circle", "wire/a uses b of wire/b", "wire/c uses a of wire/a"]),
    "both": ({"wire/a.h": "", "wire/a.c": calls("a", "b"),
              "wire/b.c": '#include "wire/a.h"\nint b(void) { return 0; }'},
             ["a circle", "wire/a uses b of wire/b", "wire/b includes wire/a.h"]),
    "through the walk": ({"decode/values/walk.c": calls("a", "b"),
                          "decode/values/other.c": calls("b", "a")}, ["a circle"]),
    "later call": ({"wire/a.c": calls("a", "high")}, ["a later folder: wire/a uses high"]),
    "later include": ({"core/a.h": '#include "wire/b.h"', "wire/b.h": ""},
                      ["a later folder: core/a includes wire/b.h"]),
    "unknown folder": ({"misc/a.h": ""}, ["an unknown folder: misc/a"]),
    "struct": ({"wire/a.c": "typedef struct { struct { int a; } b; } Low;"},
               ["a repeated type name: Low is in core/low.c and wire/a.c"]),
    "function": ({"wire/a.h": "typedef int (*Low)(int a);"}, ["a repeated type name: Low"]),
    "local vector": ({"wire/a.c": "void a(void) { typedef char Low "
                                  "__attribute__((vector_size(16))); }"},
                     ["a repeated type name: Low"]),
}


@pytest.mark.parametrize("files, words", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(tmp_path, files, words):
    result = check(tmp_path, files)
    [line] = result.stdout.splitlines()
    assert result.returncode == 1
    assert [word for word in words if word not in line] == []


def test_the_architecture_page_has_a_row_for_each_library():
    rows = re.findall(r"(?m)^\| `([\w/]+)/` \|", (ROOT / "docs/architecture.md").read_text())
    built = re.findall(r"ofcap_library\((\S+)", (ROOT / "src/CMakeLists.txt").read_text())
    assert sorted(rows) == sorted([*built, "cli"])
