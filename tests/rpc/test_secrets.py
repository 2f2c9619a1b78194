"""Secrets in fields that have only numbers, and in those that a descriptor set names."""

import base64
import gzip
import json

import pytest

from support.corpus import anomaly_kinds, body_bytes, valid_extract
from support.program import ofcap
from support.protobuf import call, descriptor_set, encode, framed, write_calls

TOKEN = "Zk3Vq8Lm2Xw7Rt5Yb9Nc4Hd6"
KEY = bytes.fromhex("ff9c41e07ad2b8135fc6098e77a1d34b")
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ.c2lnbmF0dXJlLXNpZ25hdHVyZS0xMjM"
ONE, TWO, THREE = (f"__REDACTED_{number}__" for number in (1, 2, 3))


def sanitised(folder, *calls, rules=""):
    write_calls(folder, *calls)
    (folder / "ofcap.ini").write_text(rules)
    lines = valid_extract(folder)
    ofcap("audit", "--dir", folder)
    return lines


def messages(line):
    return [body_bytes(message) for message in line["messages"]]


SENT = [
    ("a.Auth/Login", {1: "ann", 2: "swordfish"}, {1: "ann", 2: ONE}),
    ("a.S/SignIn", {1: "user01", 2: "pw-1", 3: "1.2.0"}, {1: "user01", 2: ONE, 3: "1.2.0"}),
    ("a.S/LogIn", {1: "hunter2", 2: "ann@example.com"}, {1: ONE, 2: "ann@example.com"}),
    ("a.S/Unlock", {1: "opensesame"}, {1: ONE}),
    ("a.S/OpenSession", {3: {1: "ann", 2: "correct horse"}}, {3: {1: "ann", 2: ONE}}),
    ("a.S/Authenticate", {1: "ann", 2: "pw", 3: 493817, 4: 604800},
     {1: "ann", 2: ONE, 3: 0, 4: 604800}),
    ("a.S/ChangePassword", {1: "before", 2: "after"}, {1: ONE, 2: TWO}),
    ("a.S/VerifyOtp", {1: "ann", 2: "0042"}, {1: "ann", 2: ONE}),
    ("a.Auth/UserAdd", {1: "root", 2: "letmein"}, {1: "root", 2: ONE}),
    ("a.Users/Create", {1: "ann", 2: "Ann Lee", 3: "letmein"}, {1: "ann", 2: "Ann Lee", 3: ONE}),
    ("a.Vault/Put", {1: "db/main", 2: "plain words"}, {1: "db/main", 2: ONE}),
    ("a.KV/Put", {1: "/app/db_password", 2: "letmein"}, {1: "/app/db_password", 2: ONE}),
    ("a.S/Set", {1: {1: "password", 2: {3: "letmein"}}}, {1: {1: "password", 2: {3: ONE}}}),
    ("a.S/Any", {1: "Tr0ub4dor&3"}, {1: ONE}),
    ("a.S/Any", {1: 'see {"password": "abc"}'}, {1: 'see {"password": "%s"}' % ONE}),
    # The next tag is a letter, and so is a length.
    ("a.S/Any", {1: {6: JWT, 9: "x" * 70}}, {1: {6: ONE, 9: "x" * 70}}),
    ("a.S/Any", {1: {6: JWT}}, {1: {6: ONE}}),
    ("a.S/Any", {1: "Bearer " + TOKEN * 4}, {1: f"Bearer {ONE}"}),
    ("a.S/GetLoginHistory", {1: "ann"}, None),
    ("a.S/GetUser", {1: "ann", 2: "profile"}, None),
    ("a.KV/Put", {1: "/app/colour", 2: "red", 3: KEY}, None)]


@pytest.mark.parametrize("method, sent, kept", SENT)
def test_what_a_call_is_for_tells_its_secrets(tmp_path, method, sent, kept):
    line, = sanitised(tmp_path, call(f"/{method}", sent, {1: "Ann Lee"}))
    assert messages(line) == [encode(kept or sent), encode({1: "Ann Lee"})]


def test_what_a_login_issues_goes_wherever_it_stands(tmp_path):
    def issued(token, key, number):
        return {1: {2: 14841639068965178418}, 2: token, 3: key, 4: number, 5: "user01",
                6: 1798000000}

    def used(token, key, number):
        return {1: {2: {3: f"{token} " + "and so on " * 11}, 4: key}, 2: number}

    number = 7306529147770981123
    login, use = sanitised(
        tmp_path, call("/a.S/Login", {1: "user01", 2: "1.0"}, issued(TOKEN, KEY, number)),
        call("/a.S/Use", used(TOKEN, KEY, number), metadata=[("k-bin", base64.b64encode(KEY))]))
    assert messages(login)[1] == encode(issued(ONE, TWO, 0))
    assert messages(use)[0] == encode(used(ONE, TWO, 0))
    assert [(r["at"], r["spelling"], r["placeholder"]) for r in use["redactions"]] == [
        ("k-bin", "bytes+base64", TWO), ("/1/2/3", "plain", ONE), ("/1/4", "bytes", TWO),
        ("/2", "varint", THREE)]
    for record in use["redactions"][1:]:
        written = messages(use)[0][record["offset"]:][:record["length"]]
        assert written == (b"\0" if record["at"] == "/2" else record["placeholder"].encode())


@pytest.mark.parametrize("header, value, issued", [
    ("authorization", f"Bearer {TOKEN}", TOKEN), ("x-visitor", TOKEN, TOKEN),
    ("x-visitor-bin", base64.b64encode(KEY).rstrip(b"="), KEY), ("x-token-bin", b"\0" + KEY, KEY)])
def test_a_method_whose_answer_travels_as_a_credential_is_a_login(tmp_path, header, value, issued):
    hello, use, confirm = sanitised(
        tmp_path, call("/a.S/Hello", {1: "ann", 2: "swordfish"}, {1: issued}),
        call("/a.S/Use", {1: "plain"}, metadata=[(header, value)]),
        call("/a.S/Confirm", {1: "order", 2: "swordfish"}))
    assert messages(hello) == [encode({1: "ann", 2: ONE}), encode({1: TWO})]
    assert use["request"]["headers"][-1][1].endswith(TWO) and not use["anomalies"]
    assert messages(use)[0] == encode({1: "plain"})
    assert messages(confirm)[0] == encode({1: "order", 2: ONE})


def test_an_error_that_quotes_the_password_loses_it(tmp_path):
    details = base64.b64encode(encode({1: 16, 2: "'hunter2hunter2' is wrong"}))
    short, long = sanitised(
        tmp_path,
        call("/a.S/Login", {1: "ann", 2: "hunter2"}, status=16,
             trailers=[("grpc-message", "%22hunter2%22 is wrong")]),
        call("/a.S/Login", {1: "ann", 2: "hunter2hunter2"}, status=16,
             trailers=[("grpc-status-details-bin", details)]))
    assert short["response"]["trailers"][1][1] == f"%22{ONE}%22 is wrong"
    assert long["response"]["trailers"][1][1].startswith("__REDACTED_")
    assert long["response"]["trailers"][1][1].endswith("__")


def test_a_compressed_field_with_a_secret_withholds_its_message(tmp_path):
    line, = sanitised(tmp_path, call("/a.S/Put", {1: gzip.compress(b'{"password": "abc"}')}))
    assert line["messages"][0]["body"] is None and anomaly_kinds(line) == ["body-withheld"]


def test_what_could_not_be_checked_is_said_until_a_rule_decides(tmp_path):
    write_calls(tmp_path, call("/a.S/Do", {1: "order", 2: {4: "swordfish"}, 3: 7}))
    assert "a password outside a login may stay" in ofcap("extract", "--dir", tmp_path).stderr
    assert "/a.S/Do: /1, /2/4\n" in ofcap("audit", "--dir", tmp_path).stdout
    ofcap("audit", "--dir", tmp_path, "--secret", "password=swordfish", status=1)
    (tmp_path / "ofcap.ini").write_text("[redact POST /a.S/Do]\nkeys = /2/4, 3\nkeep = /1\n")
    assert "unredacted secret" in ofcap("audit", "--dir", tmp_path, status=1).stdout
    line, = valid_extract(tmp_path)
    assert messages(line)[0] == encode({1: "order", 2: {4: ONE}, 3: 0})
    assert "have no name" not in ofcap("audit", "--dir", tmp_path).stdout


def test_a_descriptor_set_names_secrets_and_rules_by_number_still_hold(tmp_path):
    (tmp_path / "api.protoset").write_bytes(descriptor_set(
        Ask=[("note", "string"), ("inner", "Inner"), ("hint", "string", {8: {16: 1}}),
             ("extra", "string"), ("pin", "uint64"), ("sizes", "sint32", {4: 3})],
        Inner=[("password", "string")], Reply=[("ok", "bool")]))
    line, = sanitised(
        tmp_path,
        call("/S/Call", {1: "hi", 2: {1: "a"}, 3: "b", 4: "c", 5: 4711, 6: b"\1\4"}, {1: 1}),
        rules="[grpc]\ndescriptors = api.protoset\n[redact]\nkeys = /4\n")
    assert messages(line)[0] == encode({1: "hi", 2: {1: ONE}, 3: TWO, 4: THREE, 5: 0, 6: b"\1\4"})
    assert [(record["at"], record["rule"]) for record in line["redactions"]] == [
        ("/inner/password", "key:*password"), ("/hint", "declared"), ("/extra", "key:/4"),
        ("/pin", "key:*_pin")]
    shown = ofcap("show", "--dir", tmp_path, 1).stdout
    assert "  sizes: -1\n  sizes: 2\n" in shown and "  ok: true\n" in shown


@pytest.mark.parametrize("content, complaint", [
    (None, "cannot read the descriptors"), (b"", "is no descriptor set"),
    (b'syntax = "proto3";\n', "make one with 'protoc --include_imports")])
def test_a_bad_descriptor_set_is_refused_with_its_line(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "api.proto").write_bytes(content)
    (tmp_path / "ofcap.ini").write_text("[grpc]\ndescriptors = api.proto\n")
    errors = ofcap("rules", "--dir", tmp_path, status=2).stderr
    assert complaint in errors and "line 2" in errors


def test_a_split_corpus_still_parses_once_it_is_numbered_on(tmp_path):
    for name, count in [("a", 9), ("b", 1)]:
        sent = {1: {1: "ann", 2: [f"{name}-{i}" for i in range(count)]}, 2: 493817}
        write_calls(tmp_path, call("/a.S/Login", framed(sent)))
        (tmp_path / "raw" / "visit.ofcap").rename(tmp_path / "raw" / f"{name}.ofcap")
    (tmp_path / "ofcap.ini").write_text("[corpus]\nsplit = yes\n")
    ofcap("extract", "--dir", tmp_path)
    har = json.loads(ofcap("export", "--format", "har", "--dir", tmp_path).stdout)
    assert har["log"]["entries"][1]["request"]["postData"]["text"].encode() == framed(
        {1: {1: "ann", 2: "__REDACTED_11__"}, 2: 0})


def test_a_type_is_found_by_a_relative_name_as_protobuf_js_writes_it(tmp_path):
    inner = {1: "Inner", 2: {1: "password", 3: 1, 5: 9}}
    (tmp_path / "api.protoset").write_bytes(encode({1: {
        2: "a.b", 4: {1: "Ask", 2: {1: "inner", 3: 1, 5: 11, 6: "Inner"}, 3: inner},
        6: {1: "S", 2: {1: "Call", 2: "Ask", 3: "b.Ask"}}}}))
    line, = sanitised(tmp_path, call("/a.b.S/Call", {1: {1: "a"}}, {1: {1: "b"}}),
                      rules="[grpc]\ndescriptors = api.protoset\n")
    assert [record["at"] for record in line["redactions"]] == ["/inner/password"] * 2
