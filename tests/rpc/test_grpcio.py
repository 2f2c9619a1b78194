"""Debian's grpcio as client and server, from the recording to the verdict."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.corpus import valid_extract
from support.http2 import replay
from support.program import ofcap, read_corpus
from support.recorder import Recorder
from support.restore import readings
from support.stage import result_of

SHOP = [sys.executable, str(Path(__file__).with_name("shop.py"))]
FAULTS = {
    "price": (3, "messages.1.body", "/3[1]/3", "value"),
    "order": (3, "messages.1.body", "/3", "order"),
    "cost": (3, "response.trailers", "cost-bin", "value"),
    "expiry": (2, "messages.1.body", "/4", "value"),
    "status": (5, "response.status", None, "value"),
    "message": (5, "response.trailers", "grpc-message", "value"),
    "short": (6, "messages.3", "message(grpc)", "removed"),
    "sum": (7, "messages.2.body", "/1", "value"),
    "echo": (8, "messages.1.body", "/1", "value")}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """One recording, and a server for each fault."""
    folder, names = tmp_path_factory.mktemp("shop"), ["none", "respelt", "unwritten", *FAULTS]
    with subprocess.Popen([*SHOP, "serve", *names], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as server:
        ports = {name: int(server.stdout.readline()) for name in names}
        with Recorder(folder, ports["none"], name="visit") as recorder:
            token, key = subprocess.check_output(
                [*SHOP, "visit", str(recorder.port), folder / "shop.protoset"], timeout=60).split()
        valid_extract(folder)
        ofcap("secrets", "--dir", folder)
        yield SimpleNamespace(folder=folder, ports=ports, secrets=[
            b"swordfish", b"hunter2", token, key, bytes.fromhex(key.decode())])


def places(result):
    return [(one["index"], one["where"], one["at"], one["kind"]) for one in result["differences"]]


def with_rules(shop, folder, text):
    shutil.copytree(shop.folder, folder, dirs_exist_ok=True)
    (folder / "ofcap.ini").write_text(text)
    return folder


def test_no_secret_is_in_the_corpus(shop):
    for reading in readings(read_corpus(shop.folder)):
        assert not any(secret in reading for secret in shop.secrets)
    assert "is what its captures give" in ofcap("audit", "--dir", shop.folder).stdout
    assert "OFCAP_SECRET_LOGIN_FIELD2_2=swordfish" in (shop.folder / "secrets.env").read_text()
    assert [row.split()[3] for row in ofcap("ls", "--dir", shop.folder).stdout.splitlines()] == [
        "UNAUTHENTICATED", "OK", "OK", "OK", "NOT_FOUND", "OK", "OK", "OK", "200"]


@pytest.mark.parametrize("source", [["visit"], []], ids=["capture", "corpus"])
def test_another_compression_order_of_a_map_or_split_of_metadata_passes(shop, source):
    result = replay(shop.folder, shop.ports["none"], shop.ports["respelt"], source=source)
    assert result["passed"] and not result["drift"] and not result["unchecked"], result.text
    assert {("/4", "order"), ("grpc-encoding", "compression")} <= {
        (one["at"], one["kind"]) for one in result["minor"]}
    assert ("/5", "clock") in result.masks()


@pytest.mark.parametrize("source", [["visit"], []], ids=["capture", "corpus"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_regression_is_found_in_its_place(shop, fault, source):
    result = replay(shop.folder, shop.ports["none"], shop.ports[fault], source=source)
    assert places(result)[:1] == [FAULTS[fault]] and not result["drift"], result.text
    assert not any(secret.decode("latin-1") in result.text for secret in shop.secrets)


def test_a_descriptor_set_names_places_and_rules_take_either(shop, tmp_path):
    rules = "[grpc]\ndescriptors = shop.protoset\n"
    hosts = shop.ports["none"], shop.ports["price"]
    result = replay(with_rules(shop, tmp_path, rules), *hosts)
    assert places(result)[0] == (3, "messages.1.body", "/items[1]/price", "value")
    rules += "[compare]\nignore = /3/3\n[compare POST /shop.Shop/ListItems]\nignore = price\n"
    assert replay(with_rules(shop, tmp_path, rules), *hosts)["passed"]


def test_check_learns_a_baseline_that_judges_without_the_capture(shop, tmp_path):
    def check(*flags, **hosts):
        (tmp_path / "ofcap.ini").write_text("".join(
            f"[host {name}]\naddress = {shop.ports[fault]}\nreset = true\n"
            for name, fault in hosts.items()))
        return result_of(ofcap("check", "--dir", tmp_path, "--json", "--runs", 1, *flags,
                               status=None))

    shutil.copytree(shop.folder, tmp_path, dirs_exist_ok=True)
    assert check("--learn", old="none")["passed"]
    ofcap("audit", "--dir", tmp_path)
    shutil.rmtree(tmp_path / "raw")
    assert check(new="respelt")["passed"]
    assert places(check("--html", tmp_path / "page.html", new="sum")) == [FAULTS["sum"]]
    page = (tmp_path / "page.html").read_bytes()
    assert b"sku" not in page and b"ball" in page and not any(secret in page
                                                              for secret in shop.secrets)
    unwritten, = check(new="unwritten")["differences"]
    assert (unwritten["expected"], unwritten["actual"]) == ("0 OK", "12 UNIMPLEMENTED")
    check("--accept", new="unwritten")
    assert check(new="unwritten")["not_written"] == ["POST /shop.Shop/AddItems"]


def test_a_pcap_of_it_imports_as_the_same_calls(shop, tmp_path):
    def calls(lines):
        return [(line["request"]["path"], [one["body"] for one in line["messages"]])
                for line in lines]

    ofcap("export", "visit", "--dir", shop.folder, "--format", "pcapng", "-o",
          tmp_path / "a.pcapng")
    ofcap("import", tmp_path / "a.pcapng", "--dir", tmp_path)
    assert calls(valid_extract(tmp_path)) == calls(read_corpus(shop.folder))


def test_a_curl_script_counts_the_length_of_a_secret(shop):
    script = ofcap("export", "--dir", shop.folder, "--format", "curl", "--index", 2).stdout
    given = {"OFCAP_BASE_URL": f"http://127.0.0.1:{shop.ports['none']}",
             "OFCAP_SECRET_LOGIN_FIELD2": "swordfish", "PATH": os.environ["PATH"]}
    answer = subprocess.run(["sh", "-s", "--", "-i"], input=script.encode(), env=given, timeout=30,
                            capture_output=True, check=True)
    assert b"grpc-status: 0" in answer.stdout
