"""What every row of the benchmark is given."""

import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OFCAP = Path(os.environ.get("OFCAP", ROOT / "build" / "ofcap")).resolve()

ALL_CORES = frozenset(os.sched_getaffinity(0))
# A proxy gets one core to itself; the origin and the load share the others.
PROXY_CORE = frozenset({max(ALL_CORES)})
LOAD_CORES = ALL_CORES - PROXY_CORE or ALL_CORES


@dataclass(frozen=True)
class Settings:
    folder: Path  # empty, and deleted after the row
    rounds: int
    seconds: int
    factor: float

    def count(self, usual: int) -> int:
        return max(1, round(usual * self.factor))


class CheckFailed(Exception):
    """A program failed or lost something, so its time would mean nothing."""


def check(holds: bool, complaint: str) -> None:
    if not holds:
        raise CheckFailed(complaint)
