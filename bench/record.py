"""wrk through each proxy to nginx."""

import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Callable

from bench import evidence, servers
from bench.disk import bare_writes
from bench.process import Usage, free_port, run
from bench.settings import LOAD_CORES, Settings, check
from bench.table import MEMORY_HEADINGS, Target, memory_cells, print_table

DIRECT, OURS, PEER = "no proxy", "ofcap record", "HAProxy"
# What the disk costs any recorder. No floor depends on it.
PEER_WRITING = "HAProxy, beside bare writes"
RATE = Target(floor=0.9, goal=1.1)
MOST_TIMES_P99 = 1.5
Proxies = dict[str, Callable[[Path, int, int], servers.Proxy]]
PROXIES: Proxies = {
    OURS: servers.recorder,
    PEER: servers.haproxy,
    "socat": servers.socat,
}
TLS_PROXIES: Proxies = {
    OURS: partial(servers.recorder, tls=True),
    PEER: partial(servers.haproxy, tls=True),
}


@dataclass
class Load:
    requests: int
    bytes_read: int
    duration_us: int
    p50_us: int
    p99_us: int
    proxy: Usage = field(default_factory=Usage)

    @property
    def rate(self) -> float:
        return self.requests / self.duration_us * 1e6


@dataclass(frozen=True)
class RecordRow:
    path: str
    connections: int
    tls: bool = False  # on both sides of the proxy

    @property
    def proxies(self) -> Proxies:
        return TLS_PROXIES if self.tls else PROXIES

    def __call__(self, settings: Settings) -> bool:
        loads: dict[str, list[Load]] = {name: [] for name in [DIRECT, *self.proxies, PEER_WRITING]}
        names = list(loads)
        with servers.nginx(settings.folder, self.tls) as origin:
            for _ in range(settings.rounds):
                for name in names:
                    loads[name].append(
                        self.measure_writing(settings, origin, loads[OURS][-1])
                        if name == PEER_WRITING else self.measure(settings, name, origin))
                names.reverse()
        print_loads(loads)
        print("Each capture held every byte that wrk read, and its corpus every request.")
        rates = {name: [load.rate for load in loads[name]] for name in loads}
        return all([RATE.judge(f"{OURS} against {PEER}", rates[OURS], rates[PEER]),
                    judge_latency(loads)])

    def measure(self, settings: Settings, name: str, origin: int) -> Load:
        if name == DIRECT:
            return self.apply_load(settings, origin)
        port = free_port()
        with self.proxies[name](settings.folder, port, origin) as usage:
            load = self.apply_load(settings, port)
        load.proxy = usage
        if name == OURS:
            self.check_capture(servers.recorded_capture(settings.folder), load)
            shutil.rmtree(settings.folder / "captures")
        return load

    def measure_writing(self, settings: Settings, origin: int, recorded: Load) -> Load:
        with bare_writes(settings.folder, recorded.bytes_read / recorded.duration_us * 1e6):
            return self.measure(settings, PEER, origin)

    def apply_load(self, settings: Settings, port: int) -> Load:
        output = settings.folder / "wrk.txt"
        threads = min(self.connections, len(LOAD_CORES) // 2 or 1)
        scheme = "https" if self.tls else "http"
        # wrk spins through its handshakes, on the core that nginx needs for them.
        seconds = settings.seconds * (4 if self.tls else 1)
        run(["wrk", "--threads", threads, "--connections", self.connections, "--timeout", 10,
             "--duration", seconds, "--script", Path(__file__).parent / "wrk_summary.lua",
             f"{scheme}://127.0.0.1:{port}{self.path}"], output, LOAD_CORES)
        requests, size, duration, p50, p99, errors = map(int, output.read_text().split()[-6:])
        check(requests > 0 and errors == 0, f"wrk saw {errors} errors in {requests} requests")
        return Load(requests, size, duration, p50, p99)

    def check_capture(self, capture: Path, load: Load) -> None:
        # When wrk stops, each connection may have one answer on its way.
        held = evidence.server_bytes(capture)
        on_the_way = self.connections * load.bytes_read / load.requests
        check(0 <= held - load.bytes_read <= on_the_way,
              f"wrk read {load.bytes_read} bytes, and the capture holds {held}")
        answered = evidence.answered_requests(capture)
        check(0 <= answered - load.requests <= self.connections,
              f"wrk made {load.requests} requests, and the corpus holds {answered}")


def added_p99_us(loads: dict[str, list[Load]], name: str) -> float:
    return median(load.p99_us - direct.p99_us for load, direct in zip(loads[name], loads[DIRECT]))


def judge_latency(loads: dict[str, list[Load]]) -> bool:
    """Where the peer adds nothing, as when it smooths a queue, the whole p99s are compared."""
    what, ours, theirs = "added p99", added_p99_us(loads, OURS), added_p99_us(loads, PEER)
    if theirs <= 0:
        what = "p99"
        ours, theirs = (median(load.p99_us for load in loads[name]) for name in (OURS, PEER))
    is_met = ours <= MOST_TIMES_P99 * theirs
    print(f"{what}, against {PEER}'s: {ours / theirs:.2f}x; at most {MOST_TIMES_P99:g}x:",
          "met" if is_met else "NOT MET", flush=True)
    return is_met


def print_loads(loads: dict[str, list[Load]]) -> None:
    rows = []
    for name, rounds in loads.items():
        pairs = list(zip(rounds, loads[DIRECT]))
        rate = median(load.rate for load in rounds)
        ratio = median(load.rate / peer.rate for load, peer in zip(rounds, loads[PEER]))
        cpu = median(load.proxy.cpu_seconds / load.requests for load in rounds)
        p50 = median(load.p50_us - direct.p50_us for load, direct in pairs)
        costs = [f"{cpu * 1e6:.1f}", f"{p50:+,.0f}", f"{added_p99_us(loads, name):+,.0f}"]
        if name == DIRECT:
            costs = [""] * len(costs)
        rows.append([name, f"{rate:,.0f}", f"{ratio:.2f}", *costs,
                     *memory_cells([load.proxy for load in rounds])])
    print_table(["", "requests/s", f"x {PEER}", "CPU µs/request", "added p50 µs", "added p99 µs",
                 *MEMORY_HEADINGS], rows)
