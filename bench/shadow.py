"""wrk through the recorder, with a shadow whose host never answers and without one."""

import shutil
import socket
from statistics import median

from bench import servers
from bench.process import free_port, serving
from bench.record import Load, RecordRow
from bench.settings import OFCAP, PROXY_CORE, Settings, check
from bench.table import MEMORY_HEADINGS, Target, memory_cells, print_table

ALONE, SHADOWED = "ofcap record", "with a hung shadow"
TARGET = Target(floor=0.95, goal=1.0)
ROW = RecordRow(servers.SMALL, 64)
# The shadow reads more than a second of traffic before it sends any, so a round must be longer.
SHORTEST_SECONDS = 3


def record(settings: Settings, origin: int, flags: list[object]) -> Load:
    port = free_port()
    command = [OFCAP, "record", "--dir", settings.folder / "captures", "--name", "load",
               "--listen", port, "--upstream", origin, *flags]
    with serving(command, port, PROXY_CORE) as usage:
        load = ROW.apply_load(settings, port)
    load.proxy = usage
    shutil.rmtree(settings.folder / "captures")
    return load


def record_with_hung_shadow(settings: Settings, origin: int) -> Load:
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as hung:
        load = record(settings, origin, ["--shadow", hung.getsockname()[1]])
        hung.setblocking(False)
        try:
            hung.accept()[0].close()
        except BlockingIOError:
            check(False, "the shadow never connected to its host")
    return load


def beside_none(settings: Settings) -> bool:
    settings = Settings(settings.folder, settings.rounds, max(settings.seconds, SHORTEST_SECONDS),
                        settings.factor)
    loads: dict[str, list[Load]] = {ALONE: [], SHADOWED: []}
    names = list(loads)
    with servers.nginx(settings.folder) as origin:
        for _ in range(settings.rounds):
            for name in names:
                loads[name].append(record(settings, origin, []) if name == ALONE
                                   else record_with_hung_shadow(settings, origin))
            names.reverse()
    print_table(["", "requests/s", "p99 µs", *MEMORY_HEADINGS], [
        [name, f"{median(load.rate for load in rounds):,.0f}",
         f"{median(load.p99_us for load in rounds):,.0f}",
         *memory_cells([load.proxy for load in rounds])] for name, rounds in loads.items()])
    rates = {name: [load.rate for load in loads[name]] for name in loads}
    return TARGET.judge(f"{SHADOWED} against none", rates[SHADOWED], rates[ALONE])
