"""Builds each mutant, and runs the tests that must kill it."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from mutation.mutant import ProofError
from mutation.verdict import KILLED, KILLER_PREFIX
from mutation.builder import MutantBuilder

# The tests mostly wait, so there are more of them at once than cores.
TESTERS = 2 * os.cpu_count()


def run_tests(root, program, selection, *options):
    paths = [f"tests/{name}" for name in selection]
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *options, *paths],
        cwd=root,
        env={**os.environ, "OFCAP": str(program), "PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def require_pass(root, program, selection, complaint, *options):
    result = run_tests(root, program, selection, *options)
    if result.returncode != 0 or not re.search(r"\d+ passed", result.stdout):
        raise ProofError(f"{complaint}:\n{result.stdout}")


def try_mutant(root, mutant, builder):
    """Says how the mutant died, or raises ProofError."""
    program = builder.build_mutant(mutant)
    result = run_tests(root, program, mutant.killers(), "-p", "mutation.verdict")
    if result.returncode == 0:
        raise ProofError(f"survived {mutant.killed_by}")
    if result.returncode != KILLED:
        raise ProofError(f"no assertion failed, but the tests broke:\n{result.stdout}")
    death = "killed by " + re.search(f"{KILLER_PREFIX}(.*)", result.stdout)[1]
    if not mutant.spares:
        return death
    require_pass(root, program, [mutant.spares], f"also fails {mutant.spares}")
    return f"{death}; {mutant.spares} still passes"


def check_unchanged(root, program, mutants):
    named = {name for mutant in mutants for name in mutant.killers()}
    # A test that a whole suite or file already brings would be run twice.
    wider = tuple(name + separator for name in named for separator in ("/", "::", "["))
    selection = sorted(name for name in named if not name.startswith(wider))
    # Side by side, pytest would not say which name it cannot find.
    listing = run_tests(root, program, selection, "--collect-only")
    if listing.returncode != 0:
        raise ProofError(f"a mutant names tests that cannot be collected:\n{listing.stdout}")
    # The tests of a file share fixtures, which each worker would make anew.
    require_pass(root, program, selection, "the unchanged source fails",
                 "-n", str(TESTERS), "--dist", "loadfile")


def prove(root, mutants):
    """Prints a line for each mutant, and returns how many of them failed the proof."""
    builder = MutantBuilder(root)
    check_unchanged(root, builder.unchanged, mutants)
    print("ok      the unchanged source passes", flush=True)
    failures = 0
    with ThreadPoolExecutor(TESTERS) as testers:
        verdicts = [testers.submit(try_mutant, root, mutant, builder) for mutant in mutants]
        for mutant, verdict in zip(mutants, verdicts):
            try:
                print(f"ok      {mutant.name}: {verdict.result()}", flush=True)
            except ProofError as error:
                print(f"FAILED  {mutant.name}: {error}", flush=True)
                failures += 1
    return failures
