"""HAR import, where one writer or another departs from what the format suggests."""

import gzip
import json

import pytest

from support.corpus import body_bytes
from support.har import entry, har, lines_of, pairs
from support.interop import import_bytes, kinds
from support.program import ofcap


def post(headers=(), **data):
    return entry(request={"method": "POST", "headers": pairs(*headers), "postData": data})


def length(count):
    return "Content-Length", str(count)


def test_parameters_and_cookies_that_are_only_listed_are_kept(tmp_path):
    listed = {"queryString": pairs(("q", "a b&c"), ("n", "1")),
              "cookies": pairs(("sid", "tok-AAAA1111"), ("theme", "dark"))}
    alone, repeated = lines_of(
        tmp_path,
        entry("http://app.test/a", request=listed, response={"content": {"text": "tok-AAAA1111"}}),
        entry("http://app.test/a?q=a+b%26c&n=1",
              request={**listed, "headers": pairs(("cookie", "sid=tok-AAAA1111"))}),
    )
    assert alone["request"]["query"] == "q=a%20b%26c&n=1"
    assert alone["request"]["headers"] == [["Cookie", "sid=__REDACTED_1__; theme=__REDACTED_2__"]]
    assert alone["response"]["body"] == "__REDACTED_1__"
    assert repeated["request"]["query"] == "q=a+b%26c&n=1"
    assert repeated["request"]["headers"] == [["cookie", "sid=__REDACTED_1__"]]


def test_cookies_that_are_joined_by_commas_all_lose_their_values(tmp_path):
    joined = "a=AAAA1111; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=BBBB2222; Path=/, c=CCCC3333"
    (line,) = lines_of(tmp_path, entry(response={"headers": pairs(("Set-Cookie", joined))}))
    assert line["response"]["headers"] == [[
        "Set-Cookie", "a=__REDACTED_1__; Expires=Wed, 21 Oct 2026 07:28:00 GMT, "
        "b=__REDACTED_2__; Path=/, c=__REDACTED_3__"
    ]]


def test_a_made_up_boundary_is_named_in_the_header(tmp_path):
    kind = "multipart/form-data"
    (line,) = lines_of(tmp_path, post([("Content-Type", kind)], params=pairs(("a", "b"))))
    assert line["request"]["headers"] == [["Content-Type", kind + "; boundary=ofcap-part"]]
    assert line["request"]["body"].startswith("--ofcap-part\r\n")


@pytest.mark.parametrize("sent", ["a=x%40y", "a=x%2540y"])
def test_the_length_tells_whether_parameters_are_decoded(tmp_path, sent):
    (line,) = lines_of(tmp_path, post([length(len(sent))], params=pairs(("a", "x%40y"))))
    assert line["request"]["body"] == sent


@pytest.mark.parametrize(
    "headers, params, body, anomalies",
    [
        ([length(8)], [{"name": '{"n": 1}'}], '{"n": 1}', set()),
        ([], pairs(('{"u": "?a', "1"), ('b"}', "")), '{"u": "?a=1&b"}', set()),
        ([("Content-Type", "text/plain")], pairs(("a b", "")), "a b", set()),
        ([length(5)], pairs(("a", "b c")), "a=b+c", set()),
        ([length(7)], pairs(("a", "b c")), "a=b%20c", set()),
        ([length(8)], pairs(("a", "@"), ("on", "")), "a=%40&on", set()),
        ([length(9)], pairs(("a", "@"), ("on", "")), "a=%40&on=", set()),
        ([length(99)], pairs(("a", "@")), "a=%40", {"imported"}),
    ],
)
def test_parameters_are_spelt_as_they_were_sent(tmp_path, headers, params, body, anomalies):
    (line,) = lines_of(tmp_path, post(headers, params=params))
    assert (line["request"]["body"], kinds(line)) == (body, anomalies)


def test_a_time_that_is_no_number_is_summed_or_marked(tmp_path):
    timings = {"blocked": -1, "connect": 3, "ssl": 2, "wait": 4.5}
    summed, unknown = lines_of(tmp_path, entry(time="n/a", timings=timings), entry(time="n/a"))
    assert (summed["elapsed_ms"], kinds(summed)) == (7.5, set())
    assert (unknown["elapsed_ms"], kinds(unknown)) == (0, {"imported"})


def test_a_body_that_was_left_out_keeps_its_size(tmp_path):
    lines = lines_of(
        tmp_path,
        entry(request={"method": "POST", "bodySize": 7}, response={"content": {"size": 5000}}),
        entry(response={"content": {"size": 0}, "headers": pairs(length(90))}),
        entry(response={"content": {}, "headers": pairs(length(90), ("Content-Encoding", "br"))}),
    )
    assert [(line["request"]["body_len"], line["response"]["body_len"]) for line in lines] == [
        (7, 5000), (0, 90), (0, 0)
    ]
    assert [line["response"]["body"] for line in lines] == [None] * 3


def test_ls_and_export_give_a_size_only_where_it_is_known(tmp_path):
    zipped, text = ("Content-Encoding", "gzip"), {"size": 900, "text": "x" * 900}
    cases = [(text, [zipped, length(70)]), (text, [zipped]), ({}, [zipped, length(90)]), ({}, []),
             ({"size": 0, "text": ""}, [])]
    capture = import_bytes(tmp_path, har(*(
        entry(response={"content": content, "headers": pairs(*headers), "bodySize": -1})
        for content, headers in cases))).path
    rows = ofcap("ls", capture).stdout.splitlines()
    assert [row.split()[4] for row in rows] == ["70B", "900B", "90B", "?", "0B"]
    entries = json.loads(ofcap("export", capture, "--format=har").stdout)["log"]["entries"]
    assert [one["response"]["bodySize"] for one in entries] == [70, -1, 90, -1, 0]


def test_bytes_that_were_written_as_text_come_back(tmp_path):
    binary, accented = b"\xff\xfe\x00a", "caf\u00e9".encode()
    packed = gzip.compress(b'{"password":"pw-AAAA1111"}')
    lines = lines_of(
        tmp_path,
        post([length(4)], text=binary.decode("latin-1")),
        post(text=(accented + binary).decode(errors="surrogateescape")),
        post([length(5)], text=accented.decode("latin-1")),
        post([length(5)], text=accented.decode()),
        post([length(4)], text=accented.decode()),
        post([("Content-Encoding", "gzip")], text=packed.decode("latin-1")),
    )
    assert [body_bytes(line["request"]) for line in lines] == [
        binary, accented + binary, *[accented] * 3, b'{"password":"__REDACTED_1__"}'
    ]


@pytest.mark.parametrize(
    "members, body",
    [
        ({"bodySize": 500}, None),
        ({"bodySize": 300, "headersSize": 300}, ""),
        ({"bodySize": 300, "headers": pairs(length(0))}, ""),
        ({"headers": pairs(("Content-Encoding", "gzip"), length(200))}, None),
        ({"headers": pairs(("Content-Encoding", "gzip"), length(20))}, ""),
    ],
)
def test_a_size_of_0_does_not_hide_a_body_that_was_left_out(tmp_path, members, body):
    (line,) = lines_of(tmp_path, entry(response={"content": {"size": 0}, **members}))
    assert (line["response"]["body"], "missing-body" in kinds(line)) == (body, body is None)


def test_a_body_that_is_there_in_part_is_an_anomaly(tmp_path):
    form = '--B\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\n\r\n--B--\r\n'
    kind = "multipart/form-data; boundary=B"
    lines = lines_of(
        tmp_path,
        post([length(9000)], mimeType=kind, text=form),
        entry(response={"content": {"size": 9000, "text": "ab"}, "headers": pairs(length(9000))}),
        entry(response={"_error": "net::ERR_INCOMPLETE_CHUNKED_ENCODING"}),
        post([length(len(form))], mimeType=kind, text=form),
    )
    assert [[each["kind"] for each in line["anomalies"]] for line in lines] == [
        *[["imported"]] * 3, []
    ]
