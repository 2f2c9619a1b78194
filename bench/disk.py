"""Writes to the disk as a recorder must, and does nothing else."""

import ctypes
import mmap
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from bench.settings import PROXY_CORE

# As in ofcap: a block is written when it is full, or has waited this long.
BLOCK_BYTES, LONGEST_WAIT = 1 << 20, 0.02
HUGE_PAGE = 2 << 20


def write_until(stop: threading.Event, path: Path, bytes_per_second: float) -> None:
    os.sched_setaffinity(0, PROXY_CORE)
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    pages = max(1, int(min(BLOCK_BYTES, bytes_per_second * LONGEST_WAIT)) // mmap.PAGESIZE)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_DIRECT)
    path.unlink()
    # Huge pages make a block one piece for the disk.
    memory = mmap.mmap(-1, 2 * HUGE_PAGE, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    memory.write(os.urandom(len(memory)))
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % HUGE_PAGE
    block = memoryview(memory)[start:start + pages * mmap.PAGESIZE]
    with open(descriptor, "wb", buffering=0) as file:
        due = time.monotonic()
        while not stop.wait(due - time.monotonic()):
            due += file.write(block) / bytes_per_second


@contextmanager
def bare_writes(folder: Path, bytes_per_second: float) -> Iterator[None]:
    """On the proxy's core and past the page cache, at that rate or the disk's if that is lower."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write_until, stop, folder / "bare-writes", bytes_per_second)
        try:
            yield
        finally:
            stop.set()
        writing.result()
