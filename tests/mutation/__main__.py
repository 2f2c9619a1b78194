"""Runs the mutants of tests/mutation/mutants: all, or those whose name or area is given."""

import sys
from pathlib import Path

from mutation.mutant import ProofError, load_mutants
from mutation.proof import prove
from support.program import ROOT


def main(words):
    mutants = load_mutants(Path(__file__).parent / "mutants")
    chosen = [mutant for mutant in mutants if not words or {mutant.area, mutant.name} & words]
    unknown = words - {word for mutant in mutants for word in (mutant.area, mutant.name)}
    if unknown or not chosen:
        sys.exit(f"no mutant or area is named {', '.join(sorted(unknown))}")
    try:
        failures = prove(ROOT, chosen)
    except ProofError as error:
        sys.exit(f"FAILED  {error}")
    print(f"mutants: {len(chosen) - failures} passed, {failures} failed")
    sys.exit(failures > 0)


main(set(sys.argv[1:]))
