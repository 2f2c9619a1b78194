"""extract beside tshark, beside the commands that read its corpus, and with many more secrets."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Callable

from bench.process import Command, Usage, run
from bench.settings import OFCAP, Settings
from bench.table import Target, both_times, print_table, print_timings, rates, ratios
from bench.workloads import each_kind, imported

LEAST_BY_WALL, LEAST_BY_CPU = 15, 10
MOST_TIMES_EXTRACT = 2
READERS: dict[str, Command] = {"audit": ["audit"], "shapes": ["shapes"],
                               "report": ["report", "-o", "-"],
                               "export as HAR": ["export", "--format", "har"]}


def take_turns(rounds: int, *contenders: Callable[[], Usage]) -> list[list[Usage]]:
    usages = [[contender() for contender in contenders] for _ in range(rounds)]
    return [list(own) for own in zip(*usages)]


def beside_tshark(settings: Settings) -> bool:
    rows, below = [], []
    for name, workload in each_kind(settings):
        ours, theirs = take_turns(settings.rounds, workload.extract, workload.tshark)
        wall, cpu = ratios(theirs, ours)
        rows.append([name, f"{workload.transactions:,}", both_times(ours), both_times(theirs),
                     f"{wall:.1f}×", f"{cpu:.1f}×"])
        if wall < LEAST_BY_WALL or cpu < LEAST_BY_CPU:
            below.append(name)
    print_table(["Traffic", "Transactions", "ofcap: seconds (CPU)", "tshark: seconds (CPU)",
                 "By wall time", "By CPU time"], rows)
    print("Each corpus held every body, and one placeholder for each secret.")
    print(f"Below {LEAST_BY_WALL}× by wall time or {LEAST_BY_CPU}× by CPU time:",
          ", ".join(below) or "none")
    return not below


def extract_afresh(folder: Path) -> Usage:
    """A corpus that is there already would be compared, and not written."""
    (folder / "sanitized" / "transactions.jsonl").unlink(missing_ok=True)
    return run([OFCAP, "extract", "--dir", folder])


def beside_its_readers(settings: Settings) -> bool:
    rows, above = [], []
    for name, workload in each_kind(replace(settings, factor=settings.factor / 2)):
        commands = [[OFCAP, *words, "--dir", workload.folder] for words in READERS.values()]
        extract, *others = take_turns(settings.rounds, partial(extract_afresh, workload.folder),
                                      *(partial(run, command) for command in commands))
        found = [ratios(usages, extract) for usages in others]
        rows.append([name, both_times(extract),
                     *(f"{wall:.1f}× ({cpu:.1f}×)" for wall, cpu in found)])
        above += [f"{reader} of {name}" for reader, (wall, _) in zip(READERS, found)
                  if wall > MOST_TIMES_EXTRACT]
    print_table(["Traffic", "extract: seconds (CPU)", *READERS], rows)
    print(f"More than {MOST_TIMES_EXTRACT}× the wall time of extract:", ", ".join(above) or "none")
    return not above


def many_secrets(settings: Settings) -> bool:
    count = settings.count(100_000)
    few, many = take_turns(settings.rounds,
                           imported(settings.folder / "few", count, min(10, count)).extract,
                           imported(settings.folder / "many", count, count).extract)
    print_timings(count, {"10 secrets": few, f"{count:,} secrets": many})
    return Target(floor=0.5, goal=1).judge("many secrets against few", rates(many), rates(few))
