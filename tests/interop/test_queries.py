"""Every recipe in docs/queries.md, run as it stands there."""

import re
import shutil
import subprocess

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.corpus import valid_extract
from support.interop import request, response
from support.program import ROOT

JSON = b"Content-Type: application/json\r\n"
SID = b"X-UT-SID: tok-AAAA1111\r\n"
# Milliseconds, request, response.
TRAFFIC = [
    (5, request("/auth", b'{"password":"pw-AAAA1111"}'),
     response(b'{"sid":"tok-AAAA1111"}', headers=JSON)),
    (30, request("/item/7", headers=SID), response(b'{"credits":9700}', headers=JSON)),
    (10, request("/item/8", headers=SID), response(b'[{"credits":9700},{"a":{"credits":50}}]')),
    (2, request("/logo"), response(b"\xff", "500 Oops", b"content-type: image/png\r\n")),
    (3, request("/a/1/2/3b"), response()),
    (1, request("/unanswered"), b""),
    (1, b"\x00not HTTP", b""),
]
EXPECTED = {
    "sh": {
        "Slowest endpoints": [
            "30 2 GET /item/{id}", "5 1 POST /auth", "3 1 GET /a/{id}/{id}/3b", "2 1 GET /logo"
        ],
        "Every value of a field": ["1 50", "2 9700"],
        "Who used this token": [
            "1 /auth response.body /sid",
            "2 /item/7 request.headers X-UT-SID",
            "3 /item/8 request.headers X-UT-SID",
        ],
        "Every value of a header": ["application/json", "image/png"],
        "Anomalies by kind": ["1 no-response", "1 not-http"],
    },
    "sql": {
        "DuckDB": [],
        "Slowest endpoints": [
            "GET /item/{id} 2 20.0 30.0", "POST /auth 1 5.0 5.0",
            "GET /a/{id}/{id}/3b 1 3.0 3.0", "GET /logo 1 2.0 2.0",
        ],
        "Every value of a field": ["50 1", "9700 2"],
        "Who used this token": [
            "visit 1 1 /auth response.body /sid",
            "visit 2 1 /item/7 request.headers X-UT-SID",
            "visit 3 1 /item/8 request.headers X-UT-SID",
        ],
        "Every value of a header": ["application/json", "image/png"],
        "Many corpora": ["captures/sanitized/transactions.jsonl 7 1"],
    },
}


def recipes(language):
    sections = re.split(r"^#+ ", (ROOT / "docs" / "queries.md").read_text(), flags=re.M)
    return [
        (section.split("\n")[0], code)
        for section in sections
        for code in re.findall(rf"```{language}\n(.*?)```", section, flags=re.S)
    ]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = tmp_path_factory.mktemp("queries")
    with CaptureWriter(project / "captures" / "raw" / "visit.ofcap") as capture:
        for milliseconds, sent, answer in TRAFFIC:
            connection = capture.open()
            capture.data(connection, CLIENT, sent)
            capture.time_us += (milliseconds - 1) * 1000
            capture.data(connection, SERVER, answer)
    valid_extract(project / "captures")
    return project


def rows(project, *command):
    result = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return [" ".join(line.split()).removeprefix("./") for line in result.stdout.splitlines()]


def test_the_jq_recipes(project):
    found = [
        (title, rows(project, "bash", "-o", "pipefail", "-c", code))
        for title, code in recipes("sh")
    ]
    assert found == list(EXPECTED["sh"].items())


@pytest.mark.skipif(
    not shutil.which("duckdb"), reason="duckdb is not on PATH; conda-forge has it as duckdb-cli"
)
def test_the_duckdb_recipes(project):
    view = recipes("sql")[0][1]
    duckdb = ["duckdb", "-init", "/dev/null", "-batch", "-list", "-noheader", "-separator", " "]
    found = [
        (title, rows(project, *duckdb, "-c", view if code == view else view + code))
        for title, code in recipes("sql")
    ]
    assert found == list(EXPECTED["sql"].items())


def test_each_recipe_reads_the_corpus_with_the_options_of_the_view():
    view, *others = [
        set(re.findall(r"\w+ = [^,)]+", call))
        for _, code in recipes("sql") for call in re.findall(r"read_json\(.*?\)", code, re.S)
    ]
    assert len(view) == 3 and others and all(view <= options for options in others)
