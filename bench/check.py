"""A passing check of the example, beside just starting its rewrite."""

import shlex
import sys
import time
from pathlib import Path
from statistics import median

from bench.process import free_port, run, serving
from bench.settings import ALL_CORES, OFCAP, ROOT, Settings
from bench.table import print_table

GAME = ROOT / "examples" / "game"
MOST_SECONDS = 0.5


def start_seconds() -> float:
    port, began = free_port(), time.perf_counter()
    with serving(["node", GAME / "rewrite.mjs", "--port", port], port, ALL_CORES, (0, -15)):
        return time.perf_counter() - began


def record_visit(folder: Path) -> None:
    """With both hosts in the rules file. The rewrite takes more flags from $FLAGS."""
    old = shlex.join([sys.executable, str(GAME / "server.py")])
    new = shlex.join(["node", str(GAME / "rewrite.mjs")])
    (folder / "ofcap.ini").write_text(f"[host old]\nstart = {old} --port $PORT\n"
                                      f"[host new]\nstart = {new} --port $PORT $FLAGS\n")
    run([OFCAP, "record", "--dir", folder, "--listen", 0, "--upstream", "old", "--",
         sys.executable, GAME / "visit.py"])


def beside_a_start(settings: Settings) -> bool:
    record_visit(folder := settings.folder)
    first = run([OFCAP, "check", "--dir", folder]).seconds
    rounds = [(run([OFCAP, "check", "--dir", folder]).seconds, start_seconds())
              for _ in range(settings.rounds)]
    later, start = (median(times) for times in zip(*rounds))
    print_table(["", "seconds"], [["The first check", f"{first:.2f}"],
                                  ["A later check", f"{later:.3f}"],
                                  ["Starting the rewrite", f"{start:.3f}"]])
    print(f"A later check takes {later - start:.3f} s more than a start; at most {MOST_SECONDS} s.")
    return bool(later - start <= MOST_SECONDS)
