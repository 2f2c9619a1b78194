"""Builds pcap and pcapng files packet by packet, sharing nothing with the product.

    flow = Flow()
    packets = flow.handshake() + flow.send(CLIENT, b"GET / HTTP/1.1\\r\\n\\r\\n") + flow.close()
    path.write_bytes(pcap(packets))
"""

import ipaddress
import struct
from dataclasses import dataclass

CLIENT, SERVER = 0, 1
FIN, SYN, RST, PSH, ACK = 1, 2, 4, 8, 16
START_US = 1_700_000_000_123_456


@dataclass
class Packet:
    source: tuple
    destination: tuple
    seq: int
    ack: int
    flags: int
    payload: bytes = b""
    time_us: int = None  # None is a millisecond for each place in the file
    protocol: int = 6
    offloaded: bool = False  # IP's length is left at 0
    options: bool = False  # IPv4 options or an IPv6 extension header, and TCP options

    @property
    def version(self):
        return ipaddress.ip_address(self.source[0]).version

    def ip(self):
        options = b"\x01" * 12 * self.options
        tcp = struct.pack(
            ">HHIIBBHHH", self.source[1], self.destination[1], self.seq % 2**32, self.ack % 2**32,
            (20 + len(options)) * 4, self.flags, 65535, 0, 0,
        ) + options + self.payload
        addresses = b"".join(
            ipaddress.ip_address(host).packed for host, _ in (self.source, self.destination)
        )
        if self.version == 4:
            length = 0 if self.offloaded else 20 + len(options) + len(tcp)
            return struct.pack(
                ">BBHHHBBH", 0x45 + len(options) // 4, 0, length, 1, 0, 64,
                self.protocol, 0,
            ) + addresses + options + tcp
        extension = bytes([self.protocol, 0, 1, 4, 0, 0, 0, 0]) * self.options
        length = 0 if self.offloaded else len(extension) + len(tcp)
        following = 60 if extension else self.protocol
        return struct.pack(">IHBB", 6 << 28, length, following, 64) + addresses + extension + tcp


@dataclass
class Fragment:
    """The bytes from `start` to `end` of what follows a packet's IP header."""

    packet: Packet
    start: int
    end: int = None  # None is to the last byte
    id: int = 1
    time_us: int = None
    offloaded = False

    @property
    def version(self):
        return self.packet.version

    def ip(self):
        whole = self.packet.ip()
        size = (whole[0] & 15) * 4 if self.version == 4 else 40
        part, more = whole[size:][self.start:self.end], self.end is not None
        if self.version == 4:
            fields = struct.pack(">3H", size + len(part), self.id, more << 13 | self.start // 8)
            return whole[:2] + fields + whole[8:size] + part
        header = struct.pack(">BxHI", whole[6], self.start | more, self.id)
        return whole[:4] + struct.pack(">HB", 8 + len(part), 44) + whole[7:size] + header + part


class Flow:
    """One TCP connection, which keeps its own sequence numbers."""

    def __init__(self, client=("10.0.0.1", 40000), server=("10.0.0.2", 8080), isns=(1000, 5000)):
        self.peers = (client, server)
        self.seqs = list(isns)

    def packet(self, side, flags, payload=b""):
        packet = Packet(
            self.peers[side], self.peers[1 - side], self.seqs[side],
            self.seqs[1 - side] if flags & ACK else 0, flags, payload,
        )
        self.seqs[side] += len(payload) + bool(flags & (SYN | FIN))
        return packet

    def handshake(self):
        return [self.packet(CLIENT, SYN), self.packet(SERVER, SYN | ACK), self.packet(CLIENT, ACK)]

    def send(self, side, data, size=1400):
        return [
            self.packet(side, ACK | PSH, data[at:at + size]) for at in range(0, len(data), size)
        ]

    def exchange(self, request, response, size=1400):
        return self.send(CLIENT, request, size) + self.send(SERVER, response, size)

    def close(self, side=CLIENT):
        return [
            self.packet(side, FIN | ACK), self.packet(1 - side, FIN | ACK), self.packet(side, ACK)
        ]

    def conversation(self, *exchanges, size=1400):
        packets = self.handshake()
        for request, response in exchanges:
            packets += self.exchange(request, response, size)
        return packets + self.close()


def _ether_type(packet):
    return b"\x08\x00" if packet.version == 4 else b"\x86\xdd"


def _ethernet(tags):
    def frame(packet):
        padded = (b"\x02" * 12 + tags + _ether_type(packet) + packet.ip()).ljust(60, b"P")
        return padded if packet.offloaded else padded + b"FCS!"
    return frame


def _loopback(layout, ipv6_family):
    return lambda packet: struct.pack(
        layout, 2 if packet.version == 4 else ipv6_family
    ) + packet.ip()


# name: (LINKTYPE number, what makes a frame of a packet)
LINKS = {
    "ethernet": (1, _ethernet(b"")),
    "vlan": (1, _ethernet(b"\x81\x00\x00\x07")),
    "two-vlans": (1, _ethernet(b"\x88\xa8\x00\x07\x81\x00\x00\x08")),
    "loopback": (0, _loopback("<I", 30)),
    "loopback-big-endian": (0, _loopback(">I", 28)),
    "loopback-openbsd": (108, _loopback(">I", 24)),
    "raw": (101, lambda packet: packet.ip()),
    "cooked": (113, lambda packet: bytes(14) + _ether_type(packet) + packet.ip()),
    "cooked-vlan": (
        113, lambda packet: bytes(14) + b"\x81\x00\x00\x07" + _ether_type(packet) + packet.ip()
    ),
    "cooked-v2": (276, lambda packet: _ether_type(packet) + bytes(18) + packet.ip()),
}


def _timed_frame(place, packet, link):
    """A packet may also be the bytes of a whole frame."""
    time_us = getattr(packet, "time_us", None)
    frame = packet if isinstance(packet, bytes) else LINKS[link][1](packet)
    return START_US + place * 1000 if time_us is None else time_us, frame


def pcap(packets, link="ethernet", snap=262144, order="<", nanoseconds=False):
    magic = 0xA1B23C4D if nanoseconds else 0xA1B2C3D4
    parts = [struct.pack(order + "IHHiIII", magic, 2, 4, 0, 0, snap, LINKS[link][0])]
    for place, packet in enumerate(packets):
        time_us, frame = _timed_frame(place, packet, link)
        seconds, fraction = divmod(time_us, 10**6)
        fraction *= 1000 if nanoseconds else 1
        parts.append(struct.pack(order + "IIII", seconds, fraction, len(frame[:snap]), len(frame)))
        parts.append(frame[:snap])
    return b"".join(parts)


def _block(order, kind, body):
    body += bytes(-len(body) % 4)
    length = struct.pack(order + "I", len(body) + 12)
    return struct.pack(order + "I", kind) + length + body + length


def pcapng(packets, links=("ethernet",), order="<", snap=9000, clock=None, simple=()):
    """One interface for each of `links`, with a snap length of its own. Packets take turns.

    `clock` is if_tsresol and if_tsoffset. `simple` has the places of simple packet blocks.
    """
    parts = [_block(order, 0x0A0D0D0A, struct.pack(order + "IHHq", 0x1A2B3C4D, 1, 0, -1))]
    resolution, offset = clock or (6, 0)
    rate = 2 ** (resolution - 128) if resolution > 127 else 10**resolution
    options = struct.pack(order + "HHB3xHHq4x", 9, 1, resolution, 14, 8, offset) * bool(clock)
    for number, link in enumerate(links):
        head = struct.pack(order + "HHI", LINKS[link][0], 0, snap + number)
        parts.append(_block(order, 1, head + options))
    for place, packet in enumerate(packets):
        interface = place % len(links)
        time_us, frame = _timed_frame(place, packet, links[interface])
        if place in simple:
            parts.append(_block(order, 3, struct.pack(order + "I", len(frame)) + frame[:snap]))
            continue
        ticks = -((offset * 10**6 - time_us) * rate // 10**6)
        head = struct.pack(order + "5I", interface, *divmod(ticks, 2**32), len(frame), len(frame))
        parts.append(_block(order, 6, head + frame))
    return b"".join(parts)
