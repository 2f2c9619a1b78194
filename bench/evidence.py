"""Checks that speed did not come from loss."""

import struct
import subprocess
from pathlib import Path

from bench.settings import OFCAP, check

# From docs/capture-format.md.
FILE_HEADER_SIZE = 128
BLOCK_HEAD = struct.Struct("<4xI24x")
RECORD_HEAD = struct.Struct("<BB2xIQ8xQ")
DATA, GAP, FROM_SERVER = 2, 6, 1


def server_bytes(capture: Path) -> int:
    """How much the capture holds of the server's streams. No stream may have a hole."""
    lengths: dict[tuple[int, int], int] = {}
    with capture.open("rb") as file:
        file.seek(FILE_HEADER_SIZE)
        while head := file.read(BLOCK_HEAD.size):
            records, position = file.read(BLOCK_HEAD.unpack(head)[0]), 0
            while position < len(records):
                kind, sender, size, connection, offset = RECORD_HEAD.unpack_from(records, position)
                position += RECORD_HEAD.size + size
                if kind in (DATA, GAP):
                    whole = kind == DATA and offset == lengths.get((sender, connection), 0)
                    check(whole, "the capture has a hole")
                    lengths[sender, connection] = offset + size
    return sum(length for (sender, _), length in lengths.items() if sender == FROM_SERVER)


def answered_requests(capture: Path) -> int:
    """How many lines of the capture's corpus have a 200. The corpus is counted, not stored."""
    command = [str(OFCAP), "extract", str(capture), "--dir", str(capture.parents[1]), "-o", "-"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as extract:
        count = subprocess.run(["grep", "-c", '"status": *200'], stdin=extract.stdout,
                               capture_output=True, env={"LC_ALL": "C"})
    check(extract.returncode == 0, f"extract of {capture} exited with {extract.returncode}")
    return int(count.stdout)


def lines_with(path: Path, text: bytes) -> int:
    with path.open("rb") as file:
        return sum(text in line for line in file)
