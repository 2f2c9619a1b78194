"""A mutant is data: one edit to the source, and the suite that must notice it."""

import re
import tomllib
from dataclasses import dataclass, field


class ProofError(Exception):
    """The proof cannot be carried out, or does not hold."""


@dataclass
class Mutant:
    area: str
    name: str
    file: str
    find: str
    replace: str
    killed_by: str  # a folder of tests/
    tests: list = field(default_factory=list)  # within that folder; by default, all of it
    spares: str = ""  # a folder of tests/ that must still pass

    def killers(self):
        return [f"{self.killed_by}/{test}" for test in self.tests] or [self.killed_by]

    def apply(self, source):
        # Any white space matches any other, so that reformatting does not unseat a mutant.
        pattern = r"\s+".join(map(re.escape, self.find.split()))
        mutated, count = re.subn(pattern, lambda _: self.replace, source)
        if count != 1:
            raise ProofError(f"does not apply: {self.file} has the text {count} times, not once")
        return mutated


def load_mutants(folder):
    return [
        Mutant(area=path.stem, **entry)
        for path in sorted(folder.glob("*.toml"))
        for entry in tomllib.loads(path.read_text())["mutant"]
    ]
