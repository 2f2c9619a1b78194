"""What the tests of import, export and the queries share."""

from dataclasses import dataclass
from pathlib import Path

from support.capture_file import read_capture
from support.corpus import anomaly_kinds, valid_extract
from support.program import ofcap


def request(target="/", body=b"", method=None, headers=b""):
    method = method or ("POST" if body else "GET")
    length = b"Content-Length: %d\r\n" % len(body) if body else b""
    start = f"{method} {target} HTTP/1.1\r\nHost: app.test\r\n".encode("latin-1")
    return start + headers + length + b"\r\n" + body


def response(body=b"ok", status="200 OK", headers=b""):
    start = f"HTTP/1.1 {status}\r\n".encode("latin-1")
    return start + headers + b"Content-Length: %d\r\n\r\n" % len(body) + body


def kinds(line):
    return set(anomaly_kinds(line))


@dataclass
class Imported:
    folder: Path
    said: str

    @property
    def path(self):
        (path,) = (self.folder / "raw").glob("*.ofcap")
        return path

    @property
    def capture(self):
        return read_capture(self.path)

    def lines(self, status=0):
        return valid_extract(self.folder, status=status)


def import_bytes(tmp_path, content, *flags, status=0):
    """Import `content` into a folder of its own, from a file whose name says nothing."""
    folder = tmp_path / f"import-{len(list(tmp_path.glob('import-*')))}"
    folder.mkdir()
    (folder / "traffic.dat").write_bytes(content)
    result = ofcap("import", folder / "traffic.dat", "--dir", folder, *flags, status=status)
    assert result.stdout == ""
    return Imported(folder, result.stderr)
