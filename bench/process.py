"""Running a program while watching its time and memory."""

import os
import re
import shlex
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from bench.settings import ALL_CORES, check

Command = Sequence[object]


@dataclass
class Usage:
    seconds: float = 0
    cpu_seconds: float = 0
    resident_mib: float = 0
    heap_mib: float = 0  # resident, and not a mapped file


def memory_mib(pid: int) -> tuple[float, float]:
    """The peak resident size and the present heap of a process, with its children's."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0, 0
    kib = dict(re.findall(r"(VmHWM|RssAnon):\s+(\d+)", status))
    sizes = [(int(kib.get("VmHWM", 0)) / 1024, int(kib.get("RssAnon", 0)) / 1024)]
    sizes += [memory_mib(int(child)) for child in children]
    return sum(size[0] for size in sizes), sum(size[1] for size in sizes)


class Process:
    """Memory is sampled, since the kernel's own peak would include this Python's, from the fork."""

    def __init__(self, command: Command, cores: frozenset[int], output: Path, pause: float) -> None:
        self.usage = Usage()
        self.words = [str(word) for word in command]
        self.errors = tempfile.TemporaryFile("w+", errors="replace")
        os.sched_setaffinity(0, cores)
        with output.open("wb") as stdout:
            self.began = time.perf_counter()
            self.child = subprocess.Popen(
                self.words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=self.errors
            )
        os.sched_setaffinity(0, ALL_CORES)
        self.ended = threading.Event()
        threading.Thread(target=self.watch_memory, args=(pause,), daemon=True).start()

    def watch_memory(self, pause: float) -> None:
        while not self.ended.wait(pause):
            # Each sample takes a core from a program that uses them all.
            pause = max(pause, min(pause * 2, 0.05))
            resident, heap = memory_mib(self.child.pid)
            self.usage.resident_mib = max(self.usage.resident_mib, resident)
            self.usage.heap_mib = max(self.usage.heap_mib, heap)

    def wait(self, good_statuses: Sequence[int] = (0,)) -> Usage:
        _, status, resources = os.wait4(self.child.pid, 0)
        self.usage.seconds = time.perf_counter() - self.began
        self.usage.cpu_seconds = resources.ru_utime + resources.ru_stime
        self.ended.set()
        self.child.returncode = os.waitstatus_to_exitcode(status)
        with self.errors as errors:
            errors.seek(0)
            check(self.child.returncode in good_statuses,
                  f"{shlex.join(self.words)} exited with {self.child.returncode}\n{errors.read()}")
        return self.usage


def run(command: Command, output: Path = Path(os.devnull),
        cores: frozenset[int] = ALL_CORES) -> Usage:
    return Process(command, cores, output, pause=0.005).wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_listening(port: int) -> bool:
    """Asks the kernel, because a trial connection would be recorded."""
    return f":{port:04X} 00000000:0000 0A " in Path("/proc/net/tcp").read_text()


@contextmanager
def serving(command: Command, port: int, cores: frozenset[int],
            good_statuses: Sequence[int] = (0,)) -> Iterator[Usage]:
    """Runs a server for the length of the context. Its usage is complete afterwards."""
    process = Process(command, cores, Path(os.devnull), pause=0.2)
    try:
        while not is_listening(port):
            check(time.perf_counter() - process.began < 10, f"{command[0]} does not listen")
            time.sleep(0.01)
        yield process.usage
    finally:
        os.kill(process.child.pid, signal.SIGTERM)
        process.wait(good_statuses)
