"""The heap of replay on a long recording, and of extract on many idle connections."""

from pathlib import Path

from bench import servers, traffic
from bench.evidence import lines_with
from bench.process import Usage, run
from bench.replay import record_visit, replay
from bench.settings import OFCAP, Settings, check
from bench.table import MEMORY_HEADINGS, both_times, memory_cells, print_table

IDLE_CONNECTIONS = 5_000
ANSWER_BYTES = 100_000
SEGMENT_BYTES = 50_000


def long_replay(folder: Path, count: int) -> Usage:
    with servers.nginx(folder) as origin:
        record_visit(folder, origin, count)
        return replay(folder, servers.recorded_capture(folder), origin, count)


def idle_connections(folder: Path, count: int) -> Usage:
    """Each has one exchange, and stays open until the recording ends."""
    pcap = folder / "idle.pcap"
    answer = traffic.answer("", b"Sixteen of text " * (ANSWER_BYTES // 16))
    with pcap.open("wb") as file:
        file.write(traffic.PCAP_HEADER)
        for number in range(count):
            connection = traffic.Connection(file, 1024 + number, number * 100)
            connection.send(0, b"GET / HTTP/1.1\r\nHost: game.test\r\n\r\n", number * 100)
            for start in range(0, len(answer), SEGMENT_BYTES):
                connection.send(1, answer[start:start + SEGMENT_BYTES], number * 100 + 50)
    run([OFCAP, "import", pcap, "--dir", folder])
    pcap.unlink()
    usage = run([OFCAP, "extract", "--dir", folder, "-o", "-"], corpus := folder / "corpus.jsonl")
    check(lines_with(corpus, b"Sixteen") == count, "the corpus lacks bodies")
    return usage


def judge(cases: list[tuple[str, Usage, int]]) -> bool:
    print_table(["Work", "Seconds (CPU)", *MEMORY_HEADINGS, "most heap MiB"],
                [[name, both_times([usage]), *memory_cells([usage]), str(most)]
                 for name, usage, most in cases])
    over = [name for name, usage, most in cases if usage.heap_mib > most]
    print("Over its limit:", "; ".join(over) or "none")
    return not over


def measure(settings: Settings) -> bool:
    count, idle = settings.count(50_000), settings.count(IDLE_CONNECTIONS)
    return judge([(f"replay, {count:,} transactions", long_replay(settings.folder, count), 64),
                  (f"extract, {idle:,} idle connections",
                   idle_connections(settings.folder, idle), 64)])


def a_million(settings: Settings) -> bool:
    count = settings.count(1_000_000)
    return judge([(f"replay, {count:,} transactions", long_replay(settings.folder, count), 512)])
