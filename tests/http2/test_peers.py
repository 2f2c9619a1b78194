"""Clients and servers that others wrote, from the recording to the verdict."""

import json
import re
import subprocess
from contextlib import ExitStack

import pytest

from support.browser import chromium
from support.corpus import valid_extract
from support.http2 import SITE, nghttpd, nginx, replay, run_client, site, system_program
from support.program import corpus_path, ofcap
from support.recorder import Recorder
from support.stage import result_of
from support.tls import authority, certificate, key_of

SECRET = "tok-7Hq2LmX9vB4nR8sW"
BEARER = ["-H", f"authorization: Bearer {SECRET}"]
SOURCES = [["visit"], []]
GIVEN = ["--secret", f"authorization={SECRET}"]


def keys_if(is_tls):
    return (certificate(), key_of(certificate())) if is_tls else None


def address(port, is_tls):
    return f"{'https' if is_tls else 'http'}://127.0.0.1:{port}"


def minor(result):
    return {(item["where"], item["kind"]) for item in result["minor"]}


def files(folder, name, credits):
    (root := folder / name).mkdir()
    (root / "a.json").write_text(json.dumps({"credits": credits}))
    (root / "b.txt").write_text("b")
    return root


def serve_nghttpd(folder, name, credits, is_tls):
    return nghttpd(files(folder, name, credits), "--push=/a.json=/b.txt", "--padding=9",
                   "--trailer=took: 3", keys=keys_if(is_tls))


def serve_nginx(folder, name, credits, is_tls, listen="http2"):
    return nginx(folder, f"""
        location /a.json {{ default_type application/json; return 200 '{{"credits": {credits}}}'; }}
        location /b.txt {{ return 200 b; }}""", listen, keys_if(is_tls))


def with_curl(base):
    for path in ["/a.json", "/b.txt"]:
        run_client("curl", "-sfk", "--http2-prior-knowledge", *BEARER, base + path)


def with_nghttp(base):
    run_client(
        "nghttp", "--continuation", "--padding=7", *BEARER, base + "/a.json", base + "/b.txt")


def record(folder, port, visit, is_tls=False):
    options = {"listen": "https://127.0.0.1:0"} if is_tls else {}
    flags = ["--ca", authority()] if is_tls else []
    with Recorder(folder, address(port, is_tls), *flags, name="visit", **options) as recorder:
        visit(address(recorder.port, is_tls))
    return valid_extract(folder)


@pytest.mark.parametrize("is_tls", [False, True], ids=["clear", "tls"])
@pytest.mark.parametrize("serve, visit", [(serve_nghttpd, with_nghttp), (serve_nginx, with_curl)])
def test_a_secret_goes_and_a_regression_is_found(tmp_path, serve, visit, is_tls):
    (tmp_path / "ofcap.ini").write_text("[compare]\nignore = Last-Modified\n")
    with serve(tmp_path, "old", 9700, is_tls) as old, serve(tmp_path, "new", 9600, is_tls) as new:
        lines = record(tmp_path, old, visit, is_tls)
        assert {line["request"]["path"] for line in lines} == {"/a.json", "/b.txt"}
        assert {line["response"]["version"] for line in lines} == {"HTTP/2"}
        assert SECRET in ofcap("show", "visit", 1, "--raw", "--dir", tmp_path).stdout
        assert SECRET not in corpus_path(tmp_path).read_text()
        ofcap("audit", "--dir", tmp_path)
        for source in SOURCES:
            result = replay(tmp_path, address(old, is_tls), address(new, is_tls), source=source,
                            flags=["--ca", authority(), *GIVEN])
            assert result.places() == [(1, "/credits", "value")]
            assert not result["drift"] and not result["minor"]


@pytest.mark.parametrize("is_tls", [False, True], ids=["clear", "tls"])
@pytest.mark.parametrize("recorded, other", [("http2", ""), ("", "http2")])
def test_one_version_judges_the_other(tmp_path, recorded, other, is_tls):
    def visit(base):
        version = "--http2-prior-knowledge" if recorded else "--http1.1"
        run_client("curl", "-sfk", version, base + "/a.json")

    with ExitStack() as stack:
        old, new = (stack.enter_context(serve_nginx(tmp_path, "", 9700, is_tls, listen))
                    for listen in (recorded, other))
        record(tmp_path, old, visit, is_tls)
        result = replay(tmp_path, address(new, is_tls), flags=["--ca", authority()])
    # Over TLS nginx has both, so HTTP/1.1 is played as it was recorded.
    expected = set() if is_tls and other else {("response.version", "spelling")}
    assert result["passed"] and minor(result) == expected


@pytest.mark.parametrize("limit", ["keepalive_requests 2;", "http2_max_concurrent_streams 2;"])
def test_a_host_that_takes_a_few_streams_on_each_connection_gets_them_all(tmp_path, limit):
    answer = "location / { return 200 a; }"
    with nginx(tmp_path, answer) as old, nginx(tmp_path, limit + answer) as new:
        record(tmp_path, old, lambda base: run_client("nghttp", "--multiply=30", base))
        result = replay(tmp_path, new)
    assert result["passed"], result.text


def test_http1_is_played_as_http2_to_a_tls_host_with_nothing_else(tmp_path):
    with serve_nginx(tmp_path, "", 9700, False, "") as old:
        record(tmp_path, old, lambda base: run_client("curl", "-sf", base + "/b.txt"))
    with serve_nghttpd(tmp_path, "new", 9700, True) as new:
        result = replay(tmp_path, address(new, True), flags=["--ca", authority()])
    assert {item["where"] for item in result["differences"]} <= {
        "response.headers", "response.trailers"}
    assert ("response.version", "spelling") in minor(result)


@pytest.fixture(scope="module")
def visited(tmp_path_factory):
    """Split cookies, a stream that is left, one that waits for another, Expect and trailers."""
    folder = tmp_path_factory.mktemp("visited")
    with site(2) as port:
        record(folder, port, lambda base: run_client("node", SITE, base.split(":")[2], "visit"))
    return folder


@pytest.mark.parametrize("version", [1, 2])
def test_a_whole_visit_is_played_in_either_version(visited, version):
    assert "correct-horse" not in corpus_path(visited).read_text()
    with site(version, "faulty") as port:
        for source in SOURCES:
            result = replay(visited, port, source=source, flags=["--secret", "password=x"])
            assert result.places() == [(3, "/credits", "value")]
            assert minor(result) - {("response.headers", "order")} == (
                {("response.version", "spelling")} if version == 1 else set())


def test_every_reader_takes_it(visited, tmp_path):
    def printed(*arguments):
        return ofcap(*arguments, "--dir", visited).stdout

    assert "stream 5" in printed("show", 3) and "HTTP/2 200" in printed("show", 3)
    assert "correct-horse-7" in printed("show", "visit", 1, "--raw")
    assert "sid" in printed("shapes")
    assert "/credits" in json.loads(printed("shapes", "--openapi"))["paths"]
    entries = json.loads(printed("export", "--format", "har"))["log"]["entries"]
    assert [cookie["name"] for cookie in entries[2]["request"]["cookies"]] == ["theme", "sid"]
    said = ofcap("export", "visit", "--dir", visited, "--format", "pcapng",
                 "-o", tmp_path / "out.pcapng").stderr
    assert "/credits" in subprocess.check_output(
        [system_program("tshark"), "-nr", tmp_path / "out.pcapng",
         *re.search("tshark: (.*)", said)[1].split()], text=True)
    ofcap("import", tmp_path / "out.pcapng", "--dir", tmp_path)
    assert [(line["stream"], line["response"]["body"]) for line in valid_extract(tmp_path)] == [
        (line["stream"], line["response"]["body"]) for line in valid_extract(visited)]


@pytest.mark.parametrize("version, flags", [(2, []), (1, ["--http1.1"])])
def test_the_curl_script_has_the_version_and_one_cookie_header(visited, version, flags):
    script = ofcap("export", "--dir", visited, "--format", "curl", "--index", 3).stdout
    assert script.count("cookie") == 1
    with site(version) as port:
        printed = subprocess.run(
            ["sh", "-c", script, "sh", "--include", *flags], capture_output=True, text=True,
            env={"PATH": "/usr/bin:/bin", "OFCAP_BASE_URL": address(port, False)} | {
                name: "x" for name in set(script.replace(":", " ").replace("{", " ").split())
                if name.startswith("OFCAP_SECRET_")})
    assert printed.stdout.startswith(f"HTTP/{version}"), printed.stderr


def test_check_starts_hosts_that_speak_only_http2(tmp_path):
    roots = {"old": files(tmp_path, "old", 9700), "new": files(tmp_path, "new", 9600)}
    (tmp_path / "ofcap.ini").write_text("[compare]\nignore = Last-Modified\n" + "".join(
        f"[host {name}]\nready = /b.txt\n"
        f"start = exec {system_program('nghttpd')} --no-tls -a 127.0.0.1 -d {root} $PORT\n"
        for name, root in roots.items()))
    with Recorder(tmp_path, "old", name="visit") as recorder:
        run_client("nghttp", address(recorder.port, False) + "/a.json")
    result = result_of(ofcap("check", "--dir", tmp_path, "--json", "--runs", 2, status=1))
    assert result.places() == [(1, "/credits", "value")]


def test_chromium_over_tls(tmp_path):
    def visit(base):
        with chromium("--ignore-certificate-errors") as browser:
            browser.driver.get(base)
            browser.wait_until(lambda: "9700" in browser.driver.title)

    with site(2, *keys_if(True)) as old:
        lines = record(tmp_path, old, visit, True)
    assert [line["request"]["path"] for line in lines if line["stream"]] == [
        "/", "/login", "/credits"]
    assert "correct-horse" not in corpus_path(tmp_path).read_text()
    for version, source in zip([2, 1], SOURCES):
        with site(version, "faulty", *keys_if(True)) as new:
            result = replay(tmp_path, address(new, True), source=source,
                            flags=["--ca", authority(), "--secret", "password=x"])
        assert [place[1:] for place in result.places()] == [("/credits", "value")]
