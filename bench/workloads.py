"""The kinds of traffic that the offline commands are measured on."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from bench import servers, traffic
from bench.evidence import lines_with
from bench.process import Usage, free_port, run
from bench.settings import OFCAP, Settings, check

HTTP1_FIELDS = ["http.request.method", "http.request.uri", "http.request.line",
                "http.response.code", "http.response.line", "http.file_data"]
HTTP2_FIELDS = ["http2.header.name", "http2.header.value", "http2.data.data"]
IMPORTED_KINDS: list[tuple[str, int, traffic.Exchange]] = [
    ("JSON", 50_000, traffic.json_exchange), ("gzip JSON", 30_000, traffic.gzip_exchange),
    ("HTML pages", 10_000, traffic.html_exchange)]


@dataclass(frozen=True)
class Workload:
    """The same traffic as a pcap and as a capture, both in `folder`."""

    folder: Path
    transactions: int
    secrets: int
    http2_port: int = 0

    def extract(self) -> Usage:
        corpus = self.folder / "corpus.jsonl"
        usage = run([OFCAP, "extract", "--dir", self.folder, "-o", "-"], corpus)
        check(lines_with(corpus, b"itemList") == self.transactions, "the corpus lacks bodies")
        text = corpus.read_bytes()
        placeholders = len(set(re.findall(rb"__REDACTED_\d+__", text)))
        check(placeholders == self.secrets and traffic.token(0)[:24].encode() not in text,
              f"the corpus has {placeholders} placeholders for {self.secrets} secrets")
        corpus.unlink()
        return usage

    def tshark(self) -> Usage:
        printed = self.folder / "tshark.txt"
        choice = (["-Y", "http2", "-d", f"tcp.port=={self.http2_port},http2"] if self.http2_port
                  else ["-Y", "http"])
        fields = HTTP2_FIELDS if self.http2_port else HTTP1_FIELDS
        # Asked for the body's bytes alone, tshark need not take it apart.
        usage = run(["tshark", "-n", "-r", self.folder / "traffic.pcap", *choice,
                     "--disable-protocol", "json", "--disable-protocol", "data-text-lines",
                     "-T", "fields", *(f"-e{field}" for field in fields)], printed)
        answers = printed.read_bytes().lower().count(b"content-length")
        check(answers == self.transactions, f"tshark shows {answers} answers")
        printed.unlink()
        return usage


def imported(folder: Path, count: int, secrets: int,
             exchange: traffic.Exchange = traffic.json_exchange) -> Workload:
    folder.mkdir()
    traffic.write_pcap(folder / "traffic.pcap", count, secrets, exchange)
    run([OFCAP, "import", folder / "traffic.pcap", "--dir", folder])
    return Workload(folder, count, secrets)


def recorded_over_tls(folder: Path, count: int) -> Workload:
    """curl asks nginx in HTTP/2. The pcap has the plain bytes, so tshark need not decrypt."""
    folder.mkdir()
    port, captures = free_port(), folder / "captures"
    with servers.nginx(folder, tls=True) as origin, servers.recorder(folder, port, origin, True):
        run(["curl", "-q", "--silent", "--show-error", "--fail", "--noproxy", "*", "--http2",
             "--cacert", servers.certificate(folder), "--parallel", "--parallel-max", 8,
             "--header", f"X-UT-SID: {traffic.token(0)[:24]}00000000",
             f"https://127.0.0.1:{port}{servers.SESSIONS}[000000000-{count - 1:09}]"])
    run([OFCAP, "export", servers.recorded_capture(folder), "--dir", captures, "--format", "pcapng",
         "-o", captures / "traffic.pcap"])
    return Workload(captures, count, (count + 9) // 10, port)


def each_kind(settings: Settings) -> Iterator[tuple[str, Workload]]:
    """Each has a secret for every ten transactions."""
    for name, usual, exchange in IMPORTED_KINDS:
        count = settings.count(usual)
        yield name, imported(settings.folder / name, count, max(count // 20, 1) * 2, exchange)
    yield "HTTP/2 in TLS", recorded_over_tls(settings.folder / "tls", settings.count(30_000))
