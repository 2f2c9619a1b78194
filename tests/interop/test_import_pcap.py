"""pcap and pcapng import, on files that are built packet by packet."""

import hashlib
import json
import random
import struct
from dataclasses import replace

import pytest

from support.capture_file import CONNECT_FAILED, DATA, GAP
from support.corpus import body_bytes, payload_bytes, target
from support.interop import import_bytes, kinds, request, response
from support.packets import (
    ACK, CLIENT, FIN, LINKS, RST, SERVER, START_US, SYN, Flow, Fragment, pcap, pcapng,
)
from support.program import ofcap, public_files

BODY = b"".join(b"line %04d\n" % number for number in range(300))
FIRST = (request("/first", b"name=" + b"x" * 300), response(BODY))
SECOND = (request("/second"), response(b"two"))
THIRD = (request("/third"), response(b"three"))
IPV6 = {"client": ("2001:db8::1", 40000), "server": ("2001:db8::2", 8080)}


def joined(*exchanges):
    return tuple(b"".join(side) for side in zip(*exchanges))


def summary(lines):
    return [
        (line["request"] and line["request"]["path"],
         line["response"] and line["response"]["complete"] and body_bytes(line["response"]))
        for line in lines
    ]


def streams_of(tmp_path, packets):
    return list(import_bytes(tmp_path, pcap(packets)).capture.streams().values())


@pytest.mark.parametrize("link", LINKS)
def test_every_link_type_carries_both_ip_versions(tmp_path, link):
    packets = Flow().conversation(FIRST) + Flow(**IPV6).conversation(SECOND, size=3)
    packets = [replace(packet, options=place % 2 == 1) for place, packet in enumerate(packets)]
    capture = import_bytes(tmp_path, pcap(packets, link)).capture
    assert capture.streams() == {1: FIRST, 2: SECOND}


@pytest.mark.parametrize(
    "write",
    [pcapng, lambda packets: pcap(packets, order=">"),
     lambda packets: pcap(packets, nanoseconds=True)],
    ids=["pcapng", "big-endian", "nanoseconds"],
)
def test_a_line_has_the_packets_own_times_and_addresses(tmp_path, write):
    imported = import_bytes(tmp_path, write(Flow(**IPV6).conversation(FIRST, SECOND)))
    first, second = imported.lines()
    assert (first["time"], first["t_ms"]) == ("2023-11-14T22:13:20.126456Z", 3)
    assert (first["elapsed_ms"], first["keep_alive"], first["exact"]) == (3, True, True)
    assert first["upstream"] == first["listen"] == "[2001:db8::2]:8080"
    assert (second["closed_by"], second["anomalies"]) == ("client", [])
    assert imported.path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("order", "<>")
def test_the_interfaces_of_a_pcapng_file_may_differ(tmp_path, order):
    packets = Flow().conversation(FIRST, size=50) + Flow(**IPV6).conversation(SECOND, size=3)
    two_sections = pcapng(packets[:30], ["raw"], order) + pcapng(packets[30:], list(LINKS), order)
    assert import_bytes(tmp_path, two_sections).capture.streams() == {1: FIRST, 2: SECOND}


def test_the_sections_of_a_pcapng_file_may_differ_in_byte_order(tmp_path):
    packets = Flow().conversation(FIRST, size=200)
    content = (pcapng(packets[:5], ["loopback"], "<")
               + pcapng(packets[5:9], ["loopback-big-endian"], ">") + pcapng(packets[9:]))
    assert import_bytes(tmp_path, content, "--filter", "tcp").capture.streams() == {1: FIRST}


@pytest.mark.parametrize("clock", [(9, 0), (128 + 30, 0), (12, 1_700_000_000), (6, -5)])
def test_a_pcapng_interface_has_its_own_clock(tmp_path, clock):
    content = pcapng(Flow().conversation(SECOND), order=">", clock=clock)
    (line,) = import_bytes(tmp_path, content).lines()
    assert (line["time"], line["elapsed_ms"]) == ("2023-11-14T22:13:20.126456Z", 1)


def test_a_simple_packet_ends_at_the_snap_length_and_takes_a_neighbours_time(tmp_path):
    content = pcapng(Flow().conversation(FIRST, SECOND), ["raw"], snap=1001, simple=[0, 3, 4])
    imported = import_bytes(tmp_path, content, status=1)
    assert "lack 439 bytes" in imported.said and "no time for 3 packets" in imported.said
    first, second = imported.lines(status=1)
    assert first["time"] == "2023-11-14T22:13:20.125456Z" and second["response"]["body"] == "two"


@pytest.mark.parametrize(
    "at, cause",
    [(4, "impossible length"), (8, "an interface"), (21, "too short"), (-4, "another length")],
)
def test_a_damaged_pcapng_block_is_named(tmp_path, at, cause):
    packets = Flow().conversation(SECOND)
    start, content = len(pcapng(packets[:-1])), bytearray(pcapng(packets))
    content[at if at < 0 else start + at] ^= 1
    imported = import_bytes(tmp_path, bytes(content), status=1)
    assert f"at byte {start}" in imported.said and cause in imported.said
    assert imported.capture.streams() == {1: SECOND}


def test_the_filter_applies_to_each_interface(tmp_path):
    packets = Flow().conversation(FIRST, size=50) + Flow(**IPV6).conversation(SECOND, size=3)
    content = pcapng(packets, ["ethernet", "loopback", "raw", "cooked-v2"])
    assert import_bytes(tmp_path, content, "--filter", "ip6").capture.streams() == {1: SECOND}


def test_a_merged_file_keeps_times_before_its_first_packet(tmp_path):
    earlier = Flow(client=("10.0.0.3", 40000)).conversation(SECOND)
    earlier = [replace(packet, time_us=START_US - 60 * 10**6) for packet in earlier]
    lines = import_bytes(tmp_path, pcap(Flow().conversation(FIRST) + earlier)).lines()
    times = {line["request"]["path"]: line["time"] for line in lines}
    assert times["/second"] == "2023-11-14T22:12:20.123456Z"


@pytest.mark.parametrize("seed", range(8))
def test_reordering_repeats_overlap_and_wrap_change_no_byte(tmp_path, seed):
    chance = random.Random(seed)
    isns = [2**32 - chance.randrange(1, 400), 2**32 - chance.randrange(1, 3000)]
    packets = Flow(isns=isns).conversation(FIRST, SECOND, THIRD, size=chance.choice([7, 100, 900]))
    resent = Flow(isns=isns).conversation(FIRST, SECOND, THIRD, size=chance.choice([11, 250]))
    middle = packets[3:] + chance.sample(resent[3:], len(resent) // 2)
    chance.shuffle(middle)
    imported = import_bytes(tmp_path, pcap(packets[:3] + middle))
    assert imported.capture.streams() == {1: joined(FIRST, SECOND, THIRD)}
    lines = imported.lines()
    assert summary(lines) == [("/first", BODY), ("/second", b"two"), ("/third", b"three")]
    assert [line["anomalies"] for line in lines] == [[], [], []]


def test_a_handshake_may_come_after_the_data(tmp_path):
    packets = Flow().conversation(FIRST)
    assert streams_of(tmp_path, packets[3:5] + packets[:3] + packets[5:]) == [FIRST]


def test_every_packet_twice_as_from_two_interfaces(tmp_path):
    packets = [twin for packet in Flow().conversation(FIRST, SECOND) for twin in (packet, packet)]
    assert streams_of(tmp_path, packets) == [joined(FIRST, SECOND)]


def test_the_first_copy_of_a_byte_wins_and_a_conflict_is_told(tmp_path):
    flow = Flow()
    packets = flow.handshake()
    start, end = flow.send(CLIENT, SECOND[0], 30)
    forged = replace(start, payload=start.payload + b"XXXX")
    imported = import_bytes(tmp_path, pcap(packets + [end, forged]))
    assert imported.capture.streams() == {1: (SECOND[0], b"")}
    assert "1 retransmission differed" in imported.said


@pytest.mark.parametrize("probe", [b"", b"\0", b"G"])
@pytest.mark.parametrize("start", [0, 5], ids=["after a handshake", "as the first packet"])
def test_a_keep_alive_probe_adds_nothing(tmp_path, probe, start):
    flow = Flow()
    packets = flow.handshake() + flow.exchange(*SECOND)
    packets.append(replace(flow.packet(CLIENT, ACK), seq=flow.seqs[CLIENT] - 1, payload=probe))
    packets += flow.exchange(*THIRD)
    assert streams_of(tmp_path, packets[start:]) == [THIRD if start else joined(SECOND, THIRD)]


@pytest.mark.parametrize("isns", [(1000, 5000), (1010, 5010), (900, 4000), (3 << 30, 7)])
@pytest.mark.parametrize("ending", ["close", "reset"])
def test_a_reused_port_pair_is_a_new_connection(tmp_path, isns, ending):
    flow = Flow()
    packets = flow.handshake() + flow.exchange(*FIRST)
    packets += flow.close() if ending == "close" else [flow.packet(CLIENT, RST)]
    assert streams_of(tmp_path, packets + Flow(isns=isns).conversation(SECOND)) == [FIRST, SECOND]


def test_a_port_pair_is_reused_though_the_close_or_the_handshake_was_missed(tmp_path):
    old, new = Flow().conversation(FIRST), Flow(isns=(900_000, 7_000_000)).conversation(SECOND)
    assert streams_of(tmp_path, old[:-3] + new) == [FIRST, SECOND]
    assert streams_of(tmp_path, old + new[3:]) == [FIRST, SECOND]


def test_a_straggler_of_the_former_connection_stays_there(tmp_path):
    old, new = Flow(isns=(900_000, 7_000_000)).conversation(FIRST), Flow().conversation(SECOND)
    assert streams_of(tmp_path, old + new[:4] + [old[4]] + new[4:]) == [FIRST, SECOND]


def test_a_start_between_messages_loses_nothing_whichever_port_is_lower(tmp_path):
    flow = Flow(client=("10.0.0.1", 1025), server=("10.0.0.2", 50000))
    imported = import_bytes(tmp_path, pcap(flow.conversation(SECOND, THIRD)[3:]))
    assert "1 connection began before" in imported.said
    lines = imported.lines()
    assert summary(lines) == [("/second", b"two"), ("/third", b"three")]
    assert lines[0]["upstream"] == "10.0.0.2:50000"


@pytest.mark.parametrize("start", range(4, 13))
def test_a_start_within_an_exchange_finds_the_later_ones(tmp_path, start):
    packets = Flow().conversation(FIRST, SECOND, THIRD, size=200)
    lines = import_bytes(tmp_path, pcap(packets[start:])).lines(status=None)
    asked = [line for line in lines if line["request"]]
    assert summary(asked) == [("/second", b"two"), ("/third", b"three")]
    assert any(line["anomalies"] for line in lines)


def test_an_answer_to_a_pipelined_request_from_before_the_start_is_not_paired(tmp_path):
    flow = Flow()
    earlier = flow.send(SERVER, SECOND[1])
    asked, answer = flow.exchange(*THIRD)
    packets = [replace(asked, ack=earlier[0].seq), *earlier, answer]
    lines = import_bytes(tmp_path, pcap(packets)).lines()
    assert summary(lines) == [(None, b"two"), ("/third", b"three")]


def test_an_end_within_a_message_is_a_cut_message(tmp_path):
    (line,) = import_bytes(tmp_path, pcap(Flow().conversation(FIRST)[:5])).lines()
    assert (line["response"]["complete"], line["closed_by"], kinds(line)) == (False, None, {"cut"})
    assert BODY.startswith(body_bytes(line["response"]))


@pytest.mark.parametrize(
    "lost, expected",
    [
        (4, [("/first", None), ("/second", b"two"), ("/third", b"three")]),
        (5, [("/first", False), ("/second", b"two"), ("/third", b"three")]),
        (6, [("/first", False), ("/second", b"two"), ("/third", b"three")]),
        (7, [("/first", BODY), (None, b"two"), ("/third", b"three")]),
        (8, [("/first", BODY), ("/second", None), ("/third", b"three")]),
        (10, [("/first", BODY), ("/second", b"two"), ("/third", None)]),
    ],
)
def test_a_missing_segment_is_a_gap_and_later_messages_are_found(tmp_path, lost, expected):
    packets = Flow().conversation(FIRST, SECOND, THIRD)
    size = len(packets.pop(lost).payload)
    imported = import_bytes(tmp_path, pcap(packets), status=1)
    assert f"lack {size} bytes" in imported.said
    assert [gap.body for gap in imported.capture.of_kind(GAP)] == [struct.pack("<Q", size)]
    lines = imported.lines(status=1)
    assert summary(lines) == expected
    assert any("gap" in kinds(line) for line in lines)
    assert lines[0]["response"] is None or BODY.startswith(body_bytes(lines[0]["response"]))


@pytest.mark.parametrize("seed", range(6))
def test_under_random_loss_and_disorder_every_byte_keeps_its_offset(tmp_path, seed):
    chance = random.Random(seed)
    packets = Flow(isns=(2**32 - 99, 7)).conversation(*[FIRST, SECOND, THIRD] * 3, size=150)
    kept = [packet for packet in packets[3:] if chance.random() > 0.1]
    places = sorted(range(len(kept)), key=lambda place: place + chance.randrange(8))
    capture = import_bytes(
        tmp_path, pcap(packets[:3] + [kept[place] for place in places]), status=1
    ).capture
    sent = joined(*[FIRST, SECOND, THIRD] * 3)
    pieces = capture.of_kind(DATA)
    assert all(sent[piece.direction][piece.offset:].startswith(piece.body) for piece in pieces)
    assert sum(len(piece.body) for piece in pieces) == sum(len(each.payload) for each in kept)


def test_a_gap_delays_no_request_past_those_of_other_connections(tmp_path):
    lossy = Flow().conversation(FIRST, SECOND)
    del lossy[5]
    packets = lossy[:-3] + Flow(client=("10.0.0.3", 40000)).conversation(THIRD) + lossy[-3:]
    lines = import_bytes(tmp_path, pcap(packets), status=1).lines(status=1)
    assert [line["request"]["path"] for line in lines] == ["/first", "/second", "/third"]


def test_a_missed_fin_is_no_gap(tmp_path):
    packets = Flow().conversation(SECOND)
    del packets[-3]
    assert streams_of(tmp_path, packets) == [SECOND]


def test_a_short_snap_length_is_a_gap(tmp_path):
    packets = Flow().conversation((SECOND[0], FIRST[1]), THIRD)
    imported = import_bytes(tmp_path, pcap(packets, snap=200), status=1)
    assert "snap length cut 3 packets" in imported.said
    lines = imported.lines(status=1)
    assert summary(lines) == [("/second", False), ("/third", b"three")]
    assert BODY.startswith(body_bytes(lines[0]["response"]))


def split(packet, *cuts):
    return [Fragment(packet, start, end) for start, end in zip((0, *cuts), (*cuts, None))]


@pytest.mark.parametrize("peers", [{}, IPV6])
@pytest.mark.parametrize("order", ["012", "210", "102", "001122"])
def test_fragments_are_joined_before_the_filter_though_they_share_an_id(tmp_path, peers, order):
    packets = Flow(**peers).conversation(FIRST)
    del packets[-3:]
    packets[-1].flags |= FIN
    packets[3:] = [
        split(replace(packet, options=number == 1), 8 + 96 * (number % 2), 200)[int(place)]
        for number, packet in enumerate(packets[3:]) for place in order
    ]
    imported = import_bytes(tmp_path, pcap(packets), "--filter", "ip6 or tcp port 8080")
    assert imported.capture.streams() == {1: FIRST}
    assert "IP fragments" not in imported.said and "malformed" not in imported.said


@pytest.mark.parametrize("peers", [{}, IPV6])
@pytest.mark.parametrize("fault", ["lost", "disagrees", "late", "of another packet"])
def test_a_fragment_is_never_joined_over_a_missing_one(tmp_path, peers, fault):
    packets = Flow(**peers).conversation(FIRST, SECOND)
    first, middle, last = split(packets[5], 520, 800)
    late = replace(middle, time_us=START_US + 60 * 10**6)
    instead = {"lost": [], "late": [late], "of another packet": [replace(middle, id=2)],
               "disagrees": [Fragment(replace(packets[5], payload=b"?" * 1400), 512, 800)]}
    packets[5:6] = [first, *instead[fault], last]
    imported = import_bytes(tmp_path, pcap(packets), status=1)
    assert "IP fragments whose other parts" in imported.said and "lack 900 bytes" in imported.said
    assert summary(imported.lines(status=1)) == [("/first", False), ("/second", b"two")]


@pytest.mark.parametrize("peers", [{}, IPV6])
def test_segmentation_offload_leaves_the_ip_length_at_zero(tmp_path, peers):
    exchange = (FIRST[0], response(BODY * 30))
    packets = Flow(**peers).conversation(exchange, size=100_000)
    packets[4] = replace(packets[4], offloaded=True)
    assert streams_of(tmp_path, packets) == [exchange]


def test_a_reset_and_a_refusal_are_kept(tmp_path):
    refused, reset = Flow(client=("10.0.0.3", 40000)), Flow()
    packets = [refused.packet(CLIENT, SYN), replace(refused.packet(SERVER, RST | ACK), seq=0)]
    packets += reset.handshake() + reset.exchange(SECOND[0], b"HTTP/1.0 200 OK\r\n\r\nab")
    imported = import_bytes(tmp_path, pcap(packets + [reset.packet(SERVER, RST)]))
    assert [event.connection for event in imported.capture.of_kind(CONNECT_FAILED)] == [1]
    line = imported.lines()[-1]
    assert (line["closed_by"], line["response"]["complete"]) == ("server", False)


def test_the_filter_chooses_packets_and_each_skip_has_its_reason(tmp_path):
    wanted, other = Flow().conversation(SECOND), Flow(server=("10.0.0.2", 99)).conversation(THIRD)
    arp = b"\x02" * 12 + b"\x08\x06" + bytes(46)
    malformed = b"\x02" * 12 + b"\x08\x00\x41" + wanted[0].ip()[1:]
    content = pcap([arp, replace(wanted[3], protocol=17), malformed] + other + wanted)
    said = import_bytes(tmp_path, content).said
    for reason in ("not IP", "not TCP", "malformed"):
        assert f"Skipped 1 packet: {reason}" in said
    imported = import_bytes(tmp_path, content, "--filter", "tcp port 8080")
    assert imported.capture.streams() == {1: SECOND}
    assert "Skipped 11 packets: not matched by --filter" in imported.said


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_a_cut_file_gives_what_can_be_read_and_the_place(tmp_path, write):
    packets = Flow().conversation(SECOND, THIRD)
    whole = len(write(packets[:5]))
    imported = import_bytes(tmp_path, write(packets)[:whole + 40], status=1)
    assert f"at byte {whole}, packet 6" in imported.said
    assert summary(imported.lines()) == [("/second", b"two")]


def test_standard_input_may_be_a_pipe(tmp_path):
    content = pcap(Flow().conversation(SECOND))
    ofcap("import", "-", "--dir", tmp_path, "--name", "piped", input=content, text=False)
    assert b"/second" in (tmp_path / "raw" / "piped.ofcap").read_bytes()


def test_a_second_import_overwrites_nothing(tmp_path):
    (tmp_path / "dump.pcap").write_bytes(pcap(Flow().conversation(SECOND)))
    for _ in range(2):
        ofcap("import", tmp_path / "dump.pcap", "--dir", tmp_path)
    assert {path.stem for path in (tmp_path / "raw").glob("*.ofcap")} == {"dump", "dump-2"}


@pytest.mark.parametrize(
    "content, flags, cause",
    [
        (b"", [], "pcap, pcapng or HAR"),
        (b"\x1f\x8b\x08\x00", [], "uncompressed"),
        (b"GET / HTTP/1.1\r\n\r\n", [], "pcap, pcapng or HAR"),
        (b'{"log": "text"}', [], "pcap, pcapng or HAR"),
        (b'{"log": {"level": 3}}', [], "pcap, pcapng or HAR"),
        (pcap([])[:10], [], "header"),
        (pcap([])[:20] + struct.pack("<I", 105) + pcap([b"frame"])[24:], [], "link type 105"),
        (pcap([b"frame"]), ["--filter", "tcp prot 80"], "--filter 'tcp prot 80'"),
        (b'{"log": {"entries": []}}', ["--filter", "tcp"], "HAR"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_no_capture(tmp_path, content, flags, cause):
    imported = import_bytes(tmp_path, content, *flags, status=2)
    assert cause in imported.said and imported.said.count("\n") == 1
    assert not list(imported.folder.glob("raw/*.ofcap"))


def test_the_public_files_give_what_is_expected(tmp_path):
    expected = json.loads(public_files("expected.json").read_text())
    assert len(expected) == 13
    for name, transactions in expected.items():
        status = int(any(each["response_body_len"] is None for each in transactions))
        content = (public_files("pcap") / name).read_bytes()
        lines = import_bytes(tmp_path, content, status=status).lines(status)
        lines.sort(key=lambda line: (line["conn"], line["seq"]))
        assert [as_expected(line) for line in lines] == transactions, name


def as_expected(line):
    asked, answer = line["request"], line["response"]
    digest = hashlib.sha256(payload_bytes(answer)).hexdigest()
    whole = "gap" not in kinds(line)
    return {
        "stream": line["conn"] - 1,
        "method": asked["method"],
        "target": target(asked),
        "status": answer["status"],
        "response_body_len": answer["body_len"] if whole else None,
        "response_body_sha256": digest if whole else None,
    }
