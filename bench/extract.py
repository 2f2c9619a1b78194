"""extract beside tshark, and beside itself with many more secrets."""

import re
from pathlib import Path
from typing import Callable

from bench.evidence import lines_with
from bench.process import Usage, run
from bench.settings import OFCAP, Settings, check
from bench.table import Target, print_timings, rates
from bench.traffic import token, write_pcap


class Workload:
    """The same traffic as a pcap and as a capture."""

    def __init__(self, folder: Path, transactions: int, secrets: int) -> None:
        self.folder, self.transactions, self.secrets = folder, transactions, secrets
        self.pcap = folder / "traffic.pcap"
        folder.mkdir(exist_ok=True)
        write_pcap(self.pcap, transactions, secrets)
        run([OFCAP, "import", self.pcap, "--dir", folder])

    def extract(self) -> Usage:
        corpus = self.folder / "corpus.jsonl"
        usage = run([OFCAP, "extract", "--dir", self.folder, "-o", "-"], corpus)
        check(lines_with(corpus, b"itemList") == self.transactions, "the corpus lacks bodies")
        text = corpus.read_bytes()
        placeholders = len(set(re.findall(rb"__REDACTED_\d+__", text)))
        check(placeholders == self.secrets and token(0).encode() not in text,
              f"the corpus has {placeholders} placeholders for {self.secrets} secrets")
        corpus.unlink()
        return usage

    def tshark(self) -> Usage:
        printed = self.folder / "tshark.txt"
        fields = ["request.method", "request.uri", "request.line", "response.code", "response.line",
                  "file_data"]
        # Asked for the body's bytes alone, tshark need not take the JSON apart.
        usage = run(["tshark", "-n", "-r", self.pcap, "--disable-protocol", "json", "-Y", "http",
                     "-T", "fields", *(f"-ehttp.{field}" for field in fields)], printed)
        check(lines_with(printed, b"Content-Length") == self.transactions, "tshark lacks answers")
        printed.unlink()
        return usage


def take_turns(settings: Settings, *contenders: Callable[[], Usage]) -> list[list[Usage]]:
    rounds = [[contender() for contender in contenders] for _ in range(settings.rounds)]
    return [list(usages) for usages in zip(*rounds)]


def beside_tshark(settings: Settings) -> bool:
    workload = Workload(settings.folder, settings.count(50_000), settings.count(5_000))
    ours, theirs = take_turns(settings, workload.extract, workload.tshark)
    print_timings(workload.transactions, {"ofcap extract": ours, "tshark": theirs})
    print("Each corpus held every body, and one placeholder for each secret.")
    return Target(floor=15, goal=50).judge("extract against tshark", rates(ours), rates(theirs))


def many_secrets(settings: Settings) -> bool:
    count = settings.count(100_000)
    few, many = take_turns(settings,
                           Workload(settings.folder / "few", count, min(10, count)).extract,
                           Workload(settings.folder / "many", count, count).extract)
    print_timings(count, {"10 secrets": few, f"{count:,} secrets": many})
    return Target(floor=0.5, goal=1).judge("many secrets against few", rates(many), rates(few))
