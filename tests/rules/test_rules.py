"""The rules file: as people save it, what it does, and its mistakes."""

import json

import pytest
from support.exchanges import corpus_of, request, response, write_rules
from support.program import ROOT, corpus_path, ofcap

CLEAN = """[redact]
headers = X-Game-Key, X-*-Secret
keys = nucleusId, /user/email
params = ticket
keep = locale

[compare]
ignore = Server, /debug

[compare GET /trade/{id}]
unordered = /items
volatile = /itemList/*/id

[replay]
skip = GET /metrics

[host old]
start = serve --port $PORT
ready = /health
"""

SAVED = {
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "UTF-16": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode("utf-16-le"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "comments": "# caf\udce9\n; b\n" + CLEAN.replace("\n", " ; c\n", 2).replace("le\n", "le # d\n"),
    "letter case": CLEAN.replace("[redact]", "[Redact]")
    .replace("keys", "KEYS")
    .replace("compare GET", "COMPARE get"),
    "indented": CLEAN.replace("\n", "\n\t "),
    "spacing": CLEAN.replace(" = ", "=").replace(", ", " ,").replace("[redact]", "[ redact ] "),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "colons": CLEAN.replace(" =", ":"),
    "quotes": CLEAN.replace("ticket", '"ticket"').replace("Server, /debug", "'Server, /debug'"),
    "a list over lines": CLEAN.replace("= nucleusId, ", "=\n  nucleusId,\n\n  ; c\n  "),
    "a command over lines": CLEAN.replace("serve ", "serve \\ \r\n"),
    "a quoted host": CLEAN.replace("old", '"old"').replace("/health", '"/health" ; c'),
    "repeated keys": CLEAN.replace(", /user", ",\nkeys = /user"),
}

MISTAKES = {
    "[redact]\n\nheadres = a": (3, "'headers'"),
    "[redcat]": (1, "[redact]"),
    "[redact]\r\n[compar GET /a]\r\nignore = a": (2, "[compare]"),
    "[compare]\nvolatil = /a": (2, "'volatile'"),
    "keys = a": (1, "[redact]"),
    "[redact]\nignore = a": (2, "[compare]"),
    "[redact]\nkeys = a,\nb": (3, "indent"),
    "[redact]\nkeys": (2, "key = value"),
    "[redact\nkeys = a": (1, "]"),
    "[compare /a]": (1, "method"),
    "[redact]\nheaders = X-A X-B": (2, "commas"),
    "[redact]\nkeys = a; b": (2, "commas"),
    "[redact]\nkeys = “a”": (2, "U+201C"),
    "[redact]\nparams = /a": (2, "keys"),
    "[redact]\nformats = jtw": (2, "'jwt'"),
    "[redact]\nmax_decompressed_mib = 1GB": (2, "whole number"),
    "[redact]\nkeys = a".encode("utf-16-le"): (1, "UTF-8"),
    "[redact /a]": (1, "[redact GET"),
    "[redact POST /rpc login]": (1, "space"),
    "[redact GET /a?b]": (1, "query"),
    "[redact GET /a]\nmax_decompressed_mib = 1": (2, "no endpoint"),
    "[redact]\nkeys = css(a)": (2, "[compare]"),
    "[compare]\nignore = css(a, b": (2, "not closed"),
    "[compare]\nignore = css(a) b": (2, "commas"),
    "[endpoints]\npath = repos/{owner}": (2, "begin with /"),
    "[endpoints]\npath = /repos/{owner/x": (2, "without its }"),
    "[endpoints]\npath = /repos/*": (2, "{name}"),
    "[endpoints]\npath = /a/{id}/{id}": (2, "a name of its own"),
    "[endpoints]\noperation = POST /rpc": (2, "by /method"),
    "[endpoints]\nskip = /a": (2, "[replay]"),
    "[replay]\nskip = GET /a GET /b": (2, "space"),
    "[replay GET /a]": (1, "nothing after"),
    "start = a": (1, "[host NAME]"),
    "[hosts old]": (1, "[host]"),
    "[host]\nstart = a": (1, "name"),
    "[host 8080]\nstart = a": (1, "letter"),
    "[host a]\nstart = a\n[host A]": (3, "already"),
    "[host a]\nstart = a\nstart = b": (3, "already has 'start'"),
    "[host a]\nstart = a\n  --port 1": (3, "backslash"),
    "[host a]\nstart = a \\\n b\nredy = /": (4, "'ready'"),
    "[host a]\nstart =": (2, "no value"),
    "[host a]\nstart = a # caf\udce9": (2, "UTF-8"),
    "[host a]\nstart = a\naddress = 80\n[redact]": (1, "both"),
    "\n[host a]\nready = /": (2, "needs 'start'"),
    "[host a]\nstart = a\nreset = b": (1, "only with 'address'"),
    "[host a]\naddress = 80\nseed = b": (1, "only with 'start'"),
    "[host a]\naddress = 80\nport = 81": (1, "only with 'start'"),
    "[host a]\nstart = a\nport = 65536": (3, "65535"),
    "[host a]\nstart = a\nready = http://localhost/health": (3, "such as /health"),
}


def in_force(folder, text):
    write_rules(folder, text)
    return ofcap("rules", "--dir", folder).stdout


def test_rules_prints_the_users_and_the_defaults_as_a_rules_file(tmp_path):
    printed = in_force(tmp_path, CLEAN)
    assert set(CLEAN.splitlines()) <= set(printed.splitlines())
    assert "X-UT-SID" in printed
    assert in_force(tmp_path, printed) == printed


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_as_people_save_it(tmp_path, text):
    assert in_force(tmp_path, text) == in_force(tmp_path, CLEAN)


def test_utf16_that_is_cut_short_is_named(tmp_path):
    write_rules(tmp_path, CLEAN.encode("utf-16")[:-1])
    assert "ofcap.ini begins as UTF-16" in ofcap("rules", "--dir", tmp_path, status=2).stderr


@pytest.mark.parametrize("typed, key", [("cle\u0301", "cl\xe9"), ("कुंजी", "कुंजी")])
def test_a_name_with_combining_marks_is_redacted(tmp_path, typed, key):
    body = json.dumps({key: "open-sesame-1"}, ensure_ascii=False)
    corpus = corpus_of(tmp_path, (request(body=body), response()), rules=f"[redact]\nkeys={typed}")
    assert "open-sesame-1" not in json.dumps(corpus)


@pytest.mark.parametrize("name", ["rules-v1.ini", "rules-v2.ini"])
def test_a_released_file_reads_whole(name):
    path = ROOT / "tests" / "fixtures" / name
    written = path.read_text().splitlines()[1:]
    printed = ofcap("rules", "--rules", path).stdout.splitlines()[1:]
    assert printed[: len(written)] == written


def test_long_lines(tmp_path):
    names = [f"field{number}" for number in range(3000)]
    section = "[compare GET " + "/segment" * 60 + "]"
    rules = f"[redact]\nkeys = {', '.join(names)}\n{section}\nignore = a"
    body = json.dumps(dict.fromkeys(names, "x"))
    (line,) = corpus_of(tmp_path, (request(), response(body)), rules=rules)
    assert set(json.loads(line["response"]["body"]).values()) == {"__REDACTED_1__"}
    assert section in in_force(tmp_path, rules)
    command = "start = " + " ; # ".join(names)
    assert command in in_force(tmp_path, f"[host a]\n{command}").splitlines()


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, text):
    corpus_of(tmp_path, (request(), response()))
    corpus_path(tmp_path).unlink()
    write_rules(tmp_path, text)
    (message,) = ofcap("extract", "--dir", tmp_path, status=2).stderr.splitlines()
    line, hint = MISTAKES[text]
    assert f"ofcap.ini, line {line}: " in message and hint in message
    assert list(corpus_path(tmp_path).parent.iterdir()) == []


def test_a_named_rules_file_must_exist(tmp_path):
    assert "absent.ini" in ofcap("rules", "--rules", tmp_path / "absent.ini", status=2).stderr


def test_rules_add_to_the_defaults(tmp_path):
    sent = request("/?TICKET=a&sid=b", "x-game-key: c", "X-Any-Secret: d", "Cookie: locale=e; f=g")
    body = '{"NUCLEUSID":7,"user":{"email":"h"},"email":"i","ticket":"j"}'
    (line,) = corpus_of(tmp_path, (sent, response(body)), rules=CLEAN)
    assert [(record["at"], record["rule"]) for record in line["redactions"]] == [
        ("TICKET", "param:ticket"),
        ("sid", "param:sid"),
        ("x-game-key", "header:X-Game-Key"),
        ("X-Any-Secret", "header:X-*-Secret"),
        ("Cookie", "cookie"),
        ("/NUCLEUSID", "key:nucleusId"),
        ("/user/email", "key:/user/email"),
    ]
    assert line["request"]["headers"][2][1] == "locale=e; f=__REDACTED_5__"


@pytest.mark.parametrize(
    "rules, body, places",
    [
        ("keys = /a/*/id", '{"a":[{"id":1},{"b":{"id":2}}],"id":3}', ["/a/0/id"]),
        ("keys = /a/1, /b~1c", '{"a":[1,2],"b/c":[3]}', ["/a/1", "/b~1c/0"]),
        ("keys = /r/u/@id, mail", '<r><u id="1"><mail>m</mail></u></r>', ["/r/u/@id", "/r/u/mail"]),
        (r"keys = a\,b, c\*", '{"a,b":1,"c*":2,"cd":3}', ["/a,b", "/c*"]),
        ("keys = a,\n  ns:b", '{"ns:b":1}', ["/ns:b"]),
        ("keep = meta", '{"token":{"meta":{"a":1},"v":"b"}}', ["/token/v"]),
        ("keep = token", '{"token":"a","sid":"b"}', ["/sid"]),
        ("keep = /page/token", '{"page":{"token":"a"},"token":"b"}', ["/token"]),
        ("keep = type", '{"token":{"type":"a","v":"b"}}', ["/token/v"]),
        ("keep = note", '{"note":"tok-AAAA1111","sid":"tok-AAAA1111"}', ["/note", "/sid"]),
        ("keys = nextPageToken", '{"nextPageToken":"a"}', ["/nextPageToken"]),
        ("formats = email\nkeep = b", '{"a":"to x@y.example.","b":"z@y.example"}', ["/a"]),
    ],
)
def test_what_a_rule_takes(tmp_path, rules, body, places):
    (line,) = corpus_of(tmp_path, (request(), response(body)), rules="[redact]\n" + rules)
    assert [record["at"] for record in line["redactions"]] == places


def test_the_summary_counts_by_rule_and_names_rules_that_never_fired(tmp_path):
    sent = request("/?ticket=a&ticket=b", "Cookie: locale=en")
    corpus_of(tmp_path, (sent, response('{"sid":"c"}')), rules=CLEAN)
    said = ofcap("extract", "--dir", tmp_path).stderr.splitlines()
    assert [line.split() for line in said[2:4]] == [["2", "param:ticket"], ["1", "key:sid"]]
    assert [line.split(", line ")[1] for line in said[4:]] == [
        "2: the rule 'headers = X-Game-Key' never fired",
        "2: the rule 'headers = X-*-Secret' never fired",
        "3: the rule 'keys = nucleusId' never fired",
        "3: the rule 'keys = /user/email' never fired",
    ]
