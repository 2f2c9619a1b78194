"""A secret that is found anywhere goes everywhere."""

import base64
import json

import pytest
from support.capture_file import SERVER, CaptureWriter, write_capture
from support.corpus import body_bytes
from support.exchanges import corpus_of, request, response
from support.program import corpus_path, extract

ONE, TWO = "__REDACTED_1__", "__REDACTED_2__"


def echo_of(folder, secret, text):
    """The sanitised `text`, answered before anything showed that `secret` is one."""
    login = request(), response(json.dumps({"token": secret}))
    return corpus_of(folder, (request(), response(text)), login)[0]


@pytest.mark.parametrize(
    "written, spelling",
    [
        ("k/A+A 1111é'", "plain"),
        ("k%2FA%2BA%201111%C3%A9%27", "percent"),
        ("k%2fA%2bA+1111%c3%a9%27", "form-case"),
        ("k/A%2BA%201111%C3%A9'", "percent-slash-marks"),
        (r"k\/A+A 1111\u00e9'", "json-slash-ascii"),
        (r"k/A\u002BA 1111\u00E9\u0027", "json-case-ascii-web"),
        ("k/A+A 1111é&#39;", "html-decimal"),
        ("k%252FA%252BA%25201111%25C3%25A9%2527", "percent+percent"),
        (r"k\/A%2BA%201111%C3%A9%27", "percent-slash+json-slash"),
        ("%6b/A+A 1111é'", "percent-mixed"),
    ],
)
def test_each_spelling(tmp_path, written, spelling):
    line = echo_of(tmp_path, "k/A+A 1111é'", f"50% & more: {written}!")
    assert line["response"]["body"] == f"50% & more: {ONE}!"
    assert [(r["rule"], r["spelling"]) for r in line["redactions"]] == [("echo", spelling)]


def test_one_placeholder_from_login_to_last_use(tmp_path):
    token = "tok-AAAA1111"
    first, second = corpus_of(
        tmp_path,
        (request(), response("", f"Location: /cb?access_token={token}", status=f"302 {token}")),
        (
            request(
                f"/u/{token}/x?t={token}",
                f"Referer: http://h/cb?access_token={token}",
                f"X-{token}: 1",
                f"Authorization: Bearer {token}",
                body=b"\0\xfftok-AAAA1111\0",
            ),
            response(json.dumps({token: {"password": "x"}, "error": f"bad key {token}"})),
        ),
    )
    assert token not in corpus_path(tmp_path).read_text()
    assert first["response"]["reason"] == ONE
    assert (second["request"]["path"], second["request"]["query"]) == (f"/u/{ONE}/x", f"t={ONE}")
    assert second["request"]["headers"][:3] == [
        ["Referer", f"http://h/cb?access_token={ONE}"],
        [f"X-{ONE}", "1"],
        ["Authorization", f"Bearer {ONE}"],
    ]
    assert body_bytes(second["request"]) == b"\0\xff" + ONE.encode() + b"\0"
    body = {ONE: {"password": TWO}, "error": f"bad key {ONE}"}
    assert json.loads(second["response"]["body"]) == body
    assert [r["at"] for r in second["redactions"][-2:]] == [f"/{ONE}/password", "/error"]


def test_a_pointer_does_not_spell_out_a_secret_key(tmp_path):
    line = echo_of(tmp_path, "k/AAAA~1111", '{"k/AAAA~1111":{"sid":"x"}}')
    assert line["redactions"][1]["at"] == f"/{ONE}/sid"


def test_numbers_follow_first_appearance_across_captures(tmp_path):
    write_capture(
        tmp_path, [(request("/tok-BBBB2222/tok-AAAA1111"), response())], name="z", start_us=10**15
    )
    write_capture(
        tmp_path,
        [(request("/?sid=tok-AAAA1111&token=tok-BBBB2222"), response())],
        name="a",
        start_us=2 * 10**15,
    )
    earlier, later = extract(tmp_path)
    assert earlier["request"]["path"] == f"/{ONE}/{TWO}"
    assert later["request"]["query"] == f"sid={TWO}&token={ONE}"


@pytest.mark.parametrize(
    "secret, echoed",
    [
        ("null", False),
        ("0", False),
        ("abcdef1", False),
        ("abcdefg1", True),
        ("abcdefghijklmno", False),
        ("abcdefghijklmnop", True),
    ],
)
def test_only_distinctive_values_echo(tmp_path, secret, echoed):
    line = echo_of(tmp_path, secret, f"({secret})")
    assert line["response"]["body"] == f"({ONE if echoed else secret})"


def test_an_echo_is_never_part_of_a_longer_number(tmp_path):
    stay = '[912345678,123456789,0.12345678,12345678.5,-12345678,12345678e2,"123456780"]'
    line = echo_of(tmp_path, "12345678", '{"a":12345678,"b":"n%2012345678.","c":' + stay + "}")
    assert line["response"]["body"] == '{"a":0,"b":"n%20' + ONE + '.","c":' + stay + "}"
    assert [(r["at"], r["spelling"], r["placeholder"]) for r in line["redactions"]] == [
        ("/a", "json-number", ONE),
        ("/b", "plain", ONE),
    ]


@pytest.mark.parametrize(
    "secret, text, sanitised",
    [
        ("12345678", "12345678", "0"),
        ('abc12345"', '"abc12345"', f'"{ONE}"'),
        ('abc12345":true', '{"abc12345":true}', f'{{"{ONE}":true}}'),
        ("abc12345\\", r'["abc12345\n"]', f'["{ONE}"]'),
        ("tok-AAAA1111", r'"a\tok-AAAA1111"', f'"a{ONE}"'),
        ("tok-AAAA1111", r'"a\\tok-AAAA1111"', rf'"a\\{ONE}"'),
        ("abc12345", r'["\u00abc12345"]', f'["{ONE}"]'),
    ],
)
def test_json_still_parses(tmp_path, secret, text, sanitised):
    assert echo_of(tmp_path, secret, text)["response"]["body"] == sanitised


@pytest.mark.parametrize(
    "written, spelling",
    [
        ("pä,ssword12".encode("latin-1"), "latin1"),
        (b"p%E4%2Cssword12", "latin1+percent"),
        ("pÃ¤,ssword12".encode(), "widened"),
        (b"p&auml;,ssword12", "html-mixed"),
        (r"pä\054ssword12".encode(), "json-mixed"),
    ],
)
def test_a_secret_past_ascii_in_other_encodings(tmp_path, written, spelling):
    (line,) = corpus_of(tmp_path, (request(body='{"password":"pä,ssword12"}'), response(written)))
    assert [(r["spelling"], r["placeholder"]) for r in line["redactions"]] == [
        ("plain", ONE),
        (spelling, ONE),
    ]
    assert line["response"]["body"] == ONE


def test_a_revision_as_entity_tag_goes_only_where_it_is_one(tmp_path):
    _, line = corpus_of(
        tmp_path,
        (request(), response('{"sid":"a"}', 'ETag: "20240101"')),
        (request("/", 'If-None-Match: "20240101"'), response('{"day":20240101}')),
    )
    assert line["request"]["headers"][0][1] == f'"{ONE}"'
    assert line["response"]["body"] == '{"day":20240101}'


def test_the_longer_of_two_secrets_wins(tmp_path):
    (line,) = corpus_of(
        tmp_path,
        (
            request("/?sid=tok-AAAA1111&token=tok-AAAA1111-B"),
            response("tok-AAAA1111-B tok-AAAA1111"),
        ),
    )
    assert line["response"]["body"] == f"{TWO} {ONE}"


def test_an_echo_of_json_leaves_json(tmp_path):
    line = echo_of(tmp_path, '{"k":"abcd","n":1234}', '{"got":{"k":"abcd","n":1234}}')
    assert json.loads(line["response"]["body"]) == {"got": {ONE: TWO, "__REDACTED_3__": 0}}


def test_a_token_sent_without_escaping_keeps_its_placeholder(tmp_path):
    (line,) = corpus_of(tmp_path, (request("/?sid=a+b%2Fc"), response('{"sid":"a+b%2Fc"}')))
    assert [(r["spelling"], r["placeholder"]) for r in line["redactions"]] == [("plain", ONE)] * 2


@pytest.mark.parametrize("pair", [b"ann:pw-AAAA1111", b"pw-AAAA1111:"])
def test_the_password_in_basic_credentials(tmp_path, pair):
    header = b"Authorization: Basic " + base64.b64encode(pair)
    (line,) = corpus_of(tmp_path, (request("/", header), response("ann gave pw-AAAA1111")))
    assert line["response"]["body"] == f"ann gave {TWO}"


@pytest.mark.parametrize(
    "cookie, echoed",
    [
        ("sid=tok-AAAA1111", True),
        ("x=f3A9k2Lm7Qx1Zp8R", True),
        ("tz=America/Los_Angeles", False),
        ("seen=2026-12-25T10:00:00Z", False),
        ("theme=dark-mode-v2", False),
        ("assessment=mathematics-advanced", False),
        ("u=5f0c2a9e-7b1d-4c3e-9a8f-0d6e4b2c1a7f", True),
    ],
)
def test_a_cookie_echoes_if_named_as_a_secret_or_random(tmp_path, cookie, echoed):
    name, value = cookie.split("=")
    (line,) = corpus_of(tmp_path, (request("/", f"Cookie: {cookie}"), response(value)))
    assert line["request"]["headers"][0] == ["Cookie", f"{name}={ONE}"]
    assert line["response"]["body"] == (ONE if echoed else value)


@pytest.mark.parametrize("body", ['{"sid":"tok-AAAA1111"}', "just an echo: tok-AAAA1111"])
def test_the_digest_of_a_redacted_body_goes_wherever_it_travels(tmp_path, body):
    tag = 'W/"0123456789abcdef"'
    revalidated = request("/", f"If-None-Match: {tag}"), response("", f"ETag: {tag}")
    lines = corpus_of(
        tmp_path,
        revalidated,
        (request(), response(body, f"ETag: {tag}", "Content-Digest: sha-256=:abc=:")),
        (request("/?sid=tok-AAAA1111"), response("plain", 'ETag: "fedcba9876543210"')),
    )
    assert lines[0]["request"]["headers"][0][1] == f'W/"{ONE}"'
    assert lines[1]["response"]["headers"][:2] == [["ETag", f'W/"{ONE}"'], ["Content-Digest", TWO]]
    assert lines[2]["response"]["headers"][0] == ["ETag", '"fedcba9876543210"']


def test_an_unread_body_quoted_in_a_reason(tmp_path):
    _, line = corpus_of(
        tmp_path,
        (request(body="u=a&password=pw-AAAA1111"), response()),
        (request(), response(status="501 Unsupported method ('u=a&password=pw-AAAA1111GET')")),
    )
    assert line["response"]["reason"] == f"Unsupported method ('u=a&password={ONE}GET')"


def test_anomaly_details(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "visit.ofcap") as capture:
        connection = capture.open()
        capture.data(connection, 0, request("/?sid=tok-AAAA1111"))
        capture.note(connection, SERVER, "failed", "tok-AAAA1111 refused, password=x")
        capture.data(connection, SERVER, response())
    (line,) = extract(tmp_path)
    assert line["anomalies"] == [{"kind": "failed", "detail": f"{ONE} refused, password={TWO}"}]


def test_many_secrets_that_start_alike(tmp_path):
    tokens = [f"eyJhbGciOi{number}x" for number in range(20_000)]
    (line,) = corpus_of(
        tmp_path, (request(body=" ".join(tokens)), response(json.dumps({"token": tokens[::-1]})))
    )
    placeholders = [f"__REDACTED_{number + 1}__" for number in range(len(tokens))]
    assert line["request"]["body"].split() == placeholders
    assert json.loads(line["response"]["body"])["token"] == placeholders[::-1]
