"""Exit status: 0 if every floor is met, 1 if one is not, 2 if a check failed."""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from bench import check, explore, extract, extremes, memory, replay, scale, serve, shadow
from bench.record import RecordRow
from bench.servers import LARGE, SMALL
from bench.settings import ALL_CORES, ROOT, CheckFailed, Settings

ROWS: dict[str, tuple[str, Callable[[Settings], bool]]] = {
    "record-64": ("Record 1 KB responses on 64 connections", RecordRow(SMALL, 64)),
    "record-1": ("Record 1 KB responses on one connection", RecordRow(SMALL, 1)),
    "record-large": ("Record 1 MiB responses on 4 connections", RecordRow(LARGE, 4)),
    "record-tls": ("Record 1 KB responses on 64 connections, with TLS on both sides",
                   RecordRow(SMALL, 64, tls=True)),
    "serve": ("Serve 1 KB responses on 64 connections, beside nginx", serve.beside_nginx),
    "shadow": ("Record with a hung shadow, beside recording without", shadow.beside_none),
    "extract": ("Extract each kind of traffic, beside tshark", extract.beside_tshark),
    "readers": ("The commands that read a corpus, beside extract", extract.beside_its_readers),
    "replay": ("Replay and compare on one connection", replay.beside_curl),
    "memory": ("The heap of replay and of extract", memory.measure),
    "check": ("Check the example again, with its baseline kept", check.beside_a_start),
    "explore": ("Explore the example: each fault alone, then 20 seeds with none", explore.measure),
    "secrets": ("Extract with few secrets and with many", extract.many_secrets),
    "scale": ("Every command at the usual size and at ten times it", scale.ten_times),
    "extremes": ("Many connections, a huge body and a gzip bomb", extremes.measure),
    "million": ("The heap of replay on a million transactions", memory.a_million),
}
# These take minutes, and run only when they are named.
SLOW_ROWS = ["explore", "secrets", "scale", "extremes", "million"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"of {', '.join(ROWS)} (default: all but "
                        f"{', '.join(SLOW_ROWS)})")
    parser.add_argument("--rounds", type=int, default=3, help="for each median (default: 3)")
    parser.add_argument("--seconds", type=int, default=1, help="of wrk in a round (default: 1)")
    parser.add_argument("--factor", type=float, default=1,
                        help="multiplies every count of transactions (default: 1)")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no row {', '.join(unknown)}; there are: {', '.join(ROWS)}")
    if min(arguments.rounds, arguments.seconds, arguments.factor) <= 0:
        parser.error("--rounds, --seconds and --factor must be above 0")
    return arguments


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = os.uname()
    return (f"{len(ALL_CORES)} cores of {model[1] if model else system.machine}, "
            f"Linux {system.release}, load average {os.getloadavg()[0]:.1f}")


def main() -> int:
    arguments = parse_arguments()
    # Debian keeps nginx and HAProxy off an ordinary user's PATH.
    os.environ["PATH"] += ":/usr/sbin"
    print(f"{describe_machine()}. Medians of {arguments.rounds} interleaved rounds.")
    status, began = 0, time.perf_counter()
    for name in arguments.rows or [name for name in ROWS if name not in SLOW_ROWS]:
        title, measure = ROWS[name]
        print(f"\n## {title} ({name})\n", flush=True)
        # In build/, since /tmp is often memory and would spare the recorder a real disk.
        with tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as folder:
            settings = Settings(Path(folder), arguments.rounds, arguments.seconds, arguments.factor)
            try:
                status = max(status, 0 if measure(settings) else 1)
            except CheckFailed as failure:
                print(f"CHECK FAILED: {failure}", file=sys.stderr)
                status = 2
    print(f"\nAll of it took {time.perf_counter() - began:.0f} s.")
    return status


sys.exit(main())
