"""The origin, and the proxies that can stand in front of it."""

import os
import signal
import time
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Iterator

from bench.process import Usage, free_port, serving
from bench.settings import LOAD_CORES, OFCAP, PROXY_CORE
from bench.traffic import items_json

SMALL, LARGE = "/items/", "/large"
Proxy = AbstractContextManager[Usage]
STOPPED = (0, -signal.SIGTERM, 128 + signal.SIGTERM)


@contextmanager
def nginx(folder: Path) -> Iterator[int]:
    """Gives the port. Anything under SMALL is 1 KB of JSON, and LARGE is 1 MiB."""
    port = free_port()
    (folder / "large").write_bytes(b"Sixteen of text\n" * 65536)
    temporary = "".join(f"{kind}_temp_path .;" for kind in
                        ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off;
        {"user root;" if os.geteuid() == 0 else ""}
        worker_processes {len(LOAD_CORES) // 2 or 1};
        pid nginx.pid;
        events {{ worker_connections 1024; }}
        http {{
            access_log off; sendfile on; keepalive_requests 1000000000; {temporary}
            server {{
                listen 127.0.0.1:{port};
                location {SMALL} {{
                    default_type application/json;
                    return 200 '{items_json(100_000_000_000):1000}';
                }}
                location {LARGE} {{ root .; }}
            }}
        }}""")
    with serving(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"], port, LOAD_CORES):
        yield port


def recorder(folder: Path, port: int, origin: int) -> Proxy:
    command = [OFCAP, "record", "--dir", folder / "captures", "--name", "load",
               "--listen", port, "--upstream", origin]
    return serving(command, port, PROXY_CORE)


def recorded_capture(folder: Path) -> Path:
    return folder / "captures" / "raw" / "load.ofcap"


def haproxy(folder: Path, port: int, origin: int) -> Proxy:
    (folder / "haproxy.cfg").write_text(f"""
        global
            nbthread 1
            maxconn 256
        listen load
            mode tcp
            bind 127.0.0.1:{port}
            timeout connect 5s
            timeout client 1m
            timeout server 1m
            server origin 127.0.0.1:{origin}\n""")
    return serving(["haproxy", "-db", "-f", folder / "haproxy.cfg"], port, PROXY_CORE, STOPPED)


@contextmanager
def socat(folder: Path, port: int, origin: int) -> Iterator[Usage]:
    command = ["socat", "-b", 65536, "-t", 0.05,
               f"TCP4-LISTEN:{port},bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=256",
               f"TCP4:127.0.0.1:{origin},nodelay"]
    with serving(command, port, PROXY_CORE, STOPPED) as usage:
        yield usage
        # Its children do the work, and their time counts only once they have ended.
        time.sleep(0.3)
