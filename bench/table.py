"""Results as Markdown tables, and the verdict on a target."""

from dataclasses import dataclass
from statistics import median
from typing import Sequence

from bench.process import Usage


@dataclass(frozen=True)
class Target:
    floor: float
    goal: float

    def judge(self, what: str, ours: Sequence[float], theirs: Sequence[float]) -> bool:
        """Prints the ratio of rates, taken round by round so that a slow spell hits both sides."""
        ratios = [our_rate / their_rate for our_rate, their_rate in zip(ours, theirs)]
        ratio = median(ratios)
        verdict = ("goal met" if ratio >= self.goal
                   else "floor met" if ratio >= self.floor else "BELOW THE FLOOR")
        print(f"{what}: {ratio:.2f}x (rounds: {min(ratios):.2f} to {max(ratios):.2f}); "
              f"floor {self.floor:g}x, goal {self.goal:g}x: {verdict}", flush=True)
        return ratio >= self.floor


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for first, *others in [headings, rule, *rows]:
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print("| " + " | ".join(cells) + " |")
    print(flush=True)


MEMORY_HEADINGS = ["peak MiB", "heap MiB"]


def memory_cells(usages: Sequence[Usage]) -> list[str]:
    resident = max(usage.resident_mib for usage in usages)
    heap = max(usage.heap_mib for usage in usages)
    # A program can end before its memory is first sampled.
    return [f"{resident:.1f}", f"{heap:.1f}"] if resident else ["", ""]


def rates(usages: Sequence[Usage]) -> list[float]:
    return [1 / usage.seconds for usage in usages]


def ratios(ours: Sequence[Usage], theirs: Sequence[Usage]) -> tuple[float, float]:
    """Of wall time and of CPU time: the medians of those within each round."""
    pairs = list(zip(ours, theirs))
    return (median(our.seconds / their.seconds for our, their in pairs),
            median(our.cpu_seconds / their.cpu_seconds for our, their in pairs))


def both_times(usages: Sequence[Usage]) -> str:
    return (f"{median(usage.seconds for usage in usages):.2f} "
            f"({median(usage.cpu_seconds for usage in usages):.2f})")


def print_timings(count: int, timings: dict[str, list[Usage]]) -> None:
    rows = []
    for name, usages in timings.items():
        seconds = median(usage.seconds for usage in usages)
        cpu = median(usage.cpu_seconds for usage in usages)
        rows.append([name, f"{seconds:.3f}", f"{count / seconds:,.0f}", f"{cpu / count * 1e6:.1f}",
                     *memory_cells(usages)])
    print_table(["", "seconds", "requests/s", "CPU µs/request", *MEMORY_HEADINGS], rows)
