"""`explore` on the example: how soon it finds each fault, and that it invents none."""

import json
import os
import re
import subprocess
import time
from statistics import median
from typing import Any

from bench.check import GAME, record_visit
from bench.settings import OFCAP, CheckFailed, Settings
from bench.table import print_table

SEEDS = 20
SECONDS_FOR_A_FAULT = 12  # confirming may take as long again
SECONDS_FOR_A_SEED = 15
MOST_SECONDS = 30
MOST_REQUESTS = 5


def faults() -> list[str]:
    """Those of the README's table that no visit shows."""
    table = (GAME / "README.md").read_text().partition("## What only `explore` finds")[2]
    return re.findall(r"^\| `([a-z-]+)` \|", table, re.MULTILINE)


def explore(settings: Settings, seed: int, seconds: int, flags: str) -> tuple[Any, float]:
    command = [str(OFCAP), "explore", "--dir", str(settings.folder), "--json", "--seed", str(seed),
               "--seconds", str(seconds)]
    began = time.perf_counter()
    done = subprocess.run(command, env=os.environ | {"FLAGS": flags}, capture_output=True,
                          text=True, check=False)
    if done.returncode not in (0, 1):
        raise CheckFailed(done.stderr)
    return json.loads(done.stdout), time.perf_counter() - began


def measure(settings: Settings) -> bool:
    record_visit(settings.folder)
    rows, holds = [], True
    for seed, fault in enumerate(faults()):
        result, seconds = explore(settings, seed, SECONDS_FOR_A_FAULT, f"--regression={fault}")
        if not result["differences"]:
            raise CheckFailed(f"{fault} was not found")
        requests = min(len(found["requests"]) for found in result["differences"])
        causes = len({found["cause"] for found in result["differences"]})
        rows.append([fault, f"{seconds:.1f}", str(requests), str(causes)])
        holds &= seconds <= MOST_SECONDS and requests <= MOST_REQUESTS
    print_table(["fault", "seconds in all", "requests", "causes"], rows)
    results = [explore(settings, seed, SECONDS_FOR_A_SEED, "")[0] for seed in range(SEEDS)]
    if alarms := [result["seed"] for result in results if not result["passed"]]:
        raise CheckFailed(f"the faithful rewrite failed with the seeds {alarms}")
    count = median(result["variations"] for result in results)
    rate = median(result["variations"] / result["search_seconds"] for result in results)
    print(f"The faithful rewrite passed on {SEEDS} seeds: {count:.0f} variations, "
          f"at {rate:.0f} a second.")
    return holds
