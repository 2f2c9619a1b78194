"""replay beside one curl process that fetches the same URLs."""

import json
from pathlib import Path

from bench import servers
from bench.process import Command, Usage, free_port, run
from bench.settings import ALL_CORES, LOAD_CORES, OFCAP, Settings, check
from bench.table import Target, print_timings, rates, ratios

# A client, like a proxy, stays off the origin's cores.
CLIENT_CORES = ALL_CORES - LOAD_CORES or ALL_CORES


def curl_command(port: int, count: int) -> Command:
    return ["curl", "-q", "--silent", "--show-error", "--fail", "--noproxy", "*",
            f"http://127.0.0.1:{port}{servers.SMALL}[1-{count}]"]


def record_visit(folder: Path, origin: int, count: int) -> Usage:
    port = free_port()
    with servers.recorder(folder, port, origin) as usage:
        run(curl_command(port, count), cores=LOAD_CORES)
    return usage


def replay(folder: Path, source: Path, origin: int, count: int) -> Usage:
    verdict = folder / "verdict.json"
    usage = run([OFCAP, "replay", source, "--dir", folder / "captures", "--to", origin, "--json"],
                verdict, CLIENT_CORES)
    replayed = json.loads(verdict.read_text())["transactions"]
    check(replayed == count, f"replay compared {replayed} of {count} transactions")
    return usage


def beside_curl(settings: Settings) -> bool:
    folder, count = settings.folder, settings.count(20_000)
    sources = {"ofcap replay CAPTURE": servers.recorded_capture(folder),
               "ofcap replay CORPUS": folder / "corpus.jsonl"}
    timings: dict[str, list[Usage]] = {name: [] for name in [*sources, "curl"]}
    with servers.nginx(folder) as origin:
        record_visit(folder, origin, count)
        run([OFCAP, "extract", "--dir", folder / "captures", "-o", folder / "corpus.jsonl"])
        for _ in range(settings.rounds):
            for name, source in sources.items():
                timings[name].append(replay(folder, source, origin, count))
            timings["curl"].append(run(curl_command(origin, count), cores=CLIENT_CORES))
    print_timings(count, timings)
    print("Each replay compared every transaction, and found no difference.")
    for name in sources:
        print(f"{name} against curl, by CPU time: {ratios(timings['curl'], timings[name])[1]:.2f}x")
    target = Target(floor=2, goal=3)
    return all([target.judge(f"{name} against curl", rates(timings[name]), rates(timings["curl"]))
                for name in sources])
