"""Usage: structure.py SOURCE_FOLDER BUILD_FOLDER

Fails on a circle among modules, on a use of a later top-level folder, and on a type name that
stands for two types. A module is a .c file with its .h, and uses what it includes or links to.
"""

import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

FOLDERS = ["core", "wire", "decode", "model", "sanitise", "analyse", "drive", "formats", "report",
           "cli"]
# A URL holds JSON, which holds a URL. The scanners of the values walk call each other as their
# formats nest, so together they count as one module.
RECURSIVE = re.compile(r"decode/values/(walk\w*|free_text)")

COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")

# A module, to each that it uses, to one reason why.
Uses = defaultdict[str, dict[str, str]]


def module_of(path: Path) -> str:
    name = path.with_suffix("").as_posix()
    return "decode/values/walk*" if RECURSIVE.fullmatch(name) else name


def add_includes(uses: Uses, texts: dict[Path, str]) -> None:
    for path, text in texts.items():
        reasons = uses[module_of(path)]
        for header in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
            reasons[module_of(Path(header))] = f"includes {header}"


def object_files(source: Path, build: Path) -> dict[str, str]:
    """Each object file's module. The build folder itself may also hold those of deleted files."""
    modules = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path, words = Path(entry["file"]).resolve(), shlex.split(entry["command"])
        if path.is_relative_to(source):
            output = Path(entry["directory"], words[words.index("-o") + 1])
            modules[str(output)] = module_of(path.relative_to(source))
    return modules


def add_symbols(uses: Uses, modules: dict[str, str]) -> None:
    listing = subprocess.check_output(["nm", "-APg", *modules], text=True)
    symbols = re.findall(r"^(.*): (\S+) (\S)", listing, re.MULTILINE)
    owners = {name: modules[file] for file, name, kind in symbols if kind != "U"}
    for file, name, kind in symbols:
        if kind == "U" and name in owners:
            uses[modules[file]][owners[name]] = f"uses {name} of {owners[name]}"


def circles(uses: Uses) -> Iterator[str]:
    graph = {module: sorted(set(used) - {module}) for module, used in uses.items()}
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
        steps = list(zip(circle, circle[1:]))
        yield "a circle: " + "; ".join(f"{user} {uses[user][used]}" for user, used in steps)
        for user, used in steps:
            graph[user].remove(used)


def uses_of_later_folders(uses: Uses) -> Iterator[str]:
    for user, reasons in uses.items():
        folder = user.split("/")[0]
        if folder not in FOLDERS:
            yield f"an unknown folder: {user} is in none of {', '.join(FOLDERS)}"
            continue
        for used, reason in reasons.items():
            if used.split("/")[0] in FOLDERS[FOLDERS.index(folder) + 1:]:
                yield f"a later folder: {user} {reason}"


def declaration_at(code: str, start: int) -> str:
    """The text up to its semicolon, with the inside of its braces left out."""
    depth, kept = 0, ""
    for character in code[start:]:
        if character == ";" and not depth:
            break
        depth -= character == "}"
        kept += "" if depth else character
        depth += character == "{"
    return kept


def type_names(text: str) -> Iterator[str]:
    code = COMMENT_OR_LITERAL.sub(" ", text)
    yield from re.findall(r"\b(?:struct|union|enum)\s+(\w+)\s*\{", code)
    for typedef in re.finditer(r"\btypedef\s", code):
        declaration = declaration_at(code, typedef.end())
        if re.fullmatch(r"(?:struct|union)\s+(\w+)\s+\1", declaration):
            continue  # it only announces a type, which is counted where its members are
        # The name is in (*Name), or else the last word before any parameters, size or attribute.
        name = (re.search(r"\(\s*\*\s*(\w+)\s*\)", declaration)
                or re.search(r"(\w+)\s*(?:__attribute__|[(\[]|$)", declaration))
        if name:
            yield name[1]


def repeated_type_names(texts: dict[Path, str]) -> Iterator[str]:
    files = defaultdict(list)
    for path, text in texts.items():
        for name in sorted(set(type_names(text))):
            files[name].append(str(path))
    for name, paths in files.items():
        if len(paths) > 1:
            yield f"a repeated type name: {name} is in {' and '.join(paths)}"


def main() -> int:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    source, build = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    texts = {path.relative_to(source): path.read_text() for path in sorted(source.rglob("*.[ch]"))}
    uses: Uses = defaultdict(dict)
    add_includes(uses, texts)
    add_symbols(uses, object_files(source, build))
    faults = [*circles(uses), *uses_of_later_folders(uses), *repeated_type_names(texts)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
