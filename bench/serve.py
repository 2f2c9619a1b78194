"""wrk against `serve`, and against the nginx that was recorded for it."""

import subprocess
from statistics import median
from urllib.request import urlopen

from bench import servers
from bench.process import free_port, serving
from bench.record import Load, RecordRow
from bench.settings import OFCAP, PROXY_CORE, Settings, check
from bench.table import MEMORY_HEADINGS, Target, memory_cells, print_table

OURS, PEER = "ofcap serve", "nginx"
TARGET = Target(floor=0.5, goal=1.0)
ROW = RecordRow(servers.SMALL, 64)


def fetch(port: int) -> bytes:
    with urlopen(f"http://127.0.0.1:{port}{ROW.path}") as response:
        return bytes(response.read())


def record(settings: Settings) -> bytes:
    port = free_port()
    with servers.nginx(settings.folder) as origin, servers.recorder(settings.folder, port, origin):
        body = fetch(port)
    subprocess.run([OFCAP, "extract", "--dir", settings.folder / "captures"], check=True,
                   capture_output=True)
    return body


def measure(settings: Settings, name: str, body: bytes) -> Load:
    port = free_port()
    ours = [OFCAP, "serve", "--dir", settings.folder / "captures", "--listen", port]
    theirs = servers.nginx_command(settings.folder, port, workers=1)
    with serving(ours if name == OURS else theirs, port, PROXY_CORE) as usage:
        load = ROW.apply_load(settings, port)
        check(fetch(port) == body, f"{name} does not give the recorded body")
    load.proxy = usage
    return load


def beside_nginx(settings: Settings) -> bool:
    body = record(settings)
    loads: dict[str, list[Load]] = {OURS: [], PEER: []}
    names = list(loads)
    for _ in range(settings.rounds):
        for name in names:
            loads[name].append(measure(settings, name, body))
        names.reverse()
    print_table(["", "requests/s", "CPU µs/request", *MEMORY_HEADINGS], [
        [name, f"{median(load.rate for load in rounds):,.0f}",
         f"{median(load.proxy.cpu_seconds / load.requests for load in rounds) * 1e6:.1f}",
         *memory_cells([load.proxy for load in rounds])] for name, rounds in loads.items()])
    rates = {name: [load.rate for load in loads[name]] for name in loads}
    return TARGET.judge(f"{OURS} against {PEER}", rates[OURS], rates[PEER])
