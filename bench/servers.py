"""The origin, and the proxies that can stand in front of it."""

import os
import signal
import subprocess
import time
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Iterator

from bench.process import Command, Usage, free_port, serving
from bench.settings import LOAD_CORES, OFCAP, PROXY_CORE
from bench.traffic import items_json, token

SMALL, LARGE, SESSIONS = "/items/", "/large", "/squad/"
Proxy = AbstractContextManager[Usage]
STOPPED = (0, -signal.SIGTERM, 128 + signal.SIGTERM)


def certificate(folder: Path) -> Path:
    """A self-signed one with its key, which every server presents and every proxy trusts."""
    path = folder / "both.pem"
    if not path.exists():
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-keyout", str(path), "-out", str(path)],
                       check=True, capture_output=True)
    return path


def nginx_command(folder: Path, port: int, workers: int, tls: bool = False) -> Command:
    """Anything under SMALL is 1 KB of JSON, and LARGE is 1 MiB.

    Nine digits under SESSIONS give JSON with a session id, which is the same for ten numbers.
    """
    secure = (f" ssl http2; ssl_protocols TLSv1.3; ssl_certificate {certificate(folder)}; "
              f"ssl_certificate_key {certificate(folder)}" if tls else "")
    (folder / "large").write_bytes(b"Sixteen of text\n" * 65536)
    temporary = "".join(f"{kind}_temp_path .;" for kind in
                        ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(f"""
        daemon off;
        {"user root;" if os.geteuid() == 0 else ""}
        worker_processes {workers};
        pid nginx.pid;
        events {{ worker_connections 1024; }}
        http {{
            access_log off; sendfile on; keepalive_requests 1000000000; {temporary}
            server {{
                listen 127.0.0.1:{port}{secure};
                location {SMALL} {{
                    default_type application/json;
                    return 200 '{items_json(100_000_000_000):1000}';
                }}
                location ~ ^{SESSIONS}([0-9]+)[0-9]$ {{
                    default_type application/json;
                    return 200 '{{"sid":"{token(0)[:24]}$1",{items_json(100_000_000_000)[1:]}';
                }}
                location {LARGE} {{ root .; }}
            }}
        }}""")
    return ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]


@contextmanager
def nginx(folder: Path, tls: bool = False) -> Iterator[int]:
    """Gives the port."""
    port = free_port()
    with serving(nginx_command(folder, port, len(LOAD_CORES) // 2 or 1, tls), port, LOAD_CORES):
        yield port


def recorder(folder: Path, port: int, origin: int, tls: bool = False) -> Proxy:
    scheme = "https://" if tls else ""
    command = [OFCAP, "record", "--dir", folder / "captures", "--name", "load",
               "--listen", f"{scheme}{port}", "--upstream", f"{scheme}{origin}"]
    command += ["--cert", certificate(folder), "--ca", certificate(folder)] if tls else []
    return serving(command, port, PROXY_CORE)


def recorded_capture(folder: Path) -> Path:
    return folder / "captures" / "raw" / "load.ofcap"


def haproxy(folder: Path, port: int, origin: int, tls: bool = False) -> Proxy:
    near = f"ssl crt {certificate(folder)}" if tls else ""
    far = f"ssl verify required ca-file {certificate(folder)}" if tls else ""
    (folder / "haproxy.cfg").write_text(f"""
        global
            nbthread 1
            maxconn 256
        listen load
            mode tcp
            bind 127.0.0.1:{port} {near}
            timeout connect 5s
            timeout client 1m
            timeout server 1m
            server origin 127.0.0.1:{origin} {far}\n""")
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
