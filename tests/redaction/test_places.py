"""Wherever a secret can stand. In each case, «this» must become a placeholder, ‹this› must become
0, and no other byte may change."""

import re

import pytest
from support.corpus import body_bytes
from support.exchanges import as_bytes, corpus_of, request, response

BODIES = {
    "key at any depth": '{"a":[{"b":{"password" :\t"«pw»"}}],"n":2.50}',
    "types stay": '{"password":‹424242›,"token":["«tok-AAAA1111»"],"n":2}',
    "structure stays": '{"token":{"a":"«x»","b":[‹-1.5e3›,null,true,""],"c":{}},"d":"y"}',
    "nested in a string": r'{"payload":"{\"password\":\"«pw-AAAA1111»\",\"token\":‹17›}"}',
    "nested twice": r'{"a":"{\"b\":\"{\\\"sid\\\":\\\"«x\\\\\\\"y»\\\"}\"}"}',
    "escapes in the value": r'{"token":"«a\"b\\»","next":[1]}',
    "escaped key": r'{"pass\u0077ord":"«x»"}',
    "duplicate keys": '{"sid":"«a»","sid":"«b»"}',
    "any case and separators": '{"ACCESS_TOKEN":"«a»","api-key":"«b»","clientSecret":"«c»"}',
    "the first user's names": '{"authCode":"«a»","funCaptchaToken":"«b»","oneTimeCode":"«c»"}',
    "look-alikes": '{"tokenCount":3,"side":"l","author":"a","token_type":"Bearer","s_id":4,'
    '"code":"461","method":"authcode","answer":"42","nextPageToken":"p2","pass":85,'
    '"authorization":"approved","session":{"n":1},"email":"a@b.example","inside":"x"}',
    "cut in the value": '{"a":1,"password":"«pw-AA»',
    "cut after the key": '{"a":1,"password":',
    "cut in a literal": '{"token":nu',
    "start missing": 'xyz","password":"«pw»","token":[‹1›]}',
    "cut line, then a whole one": '{"a":"cut\n{"password":"«x»"}\n{"sid":"«y»\n{"b":"z"}\n',
    "cut and glued": '{"a":"cut{"password":"«x»"}',
    "raw line break in the value": '{"password":"«a\nb»","c":1}',
    "not UTF-8": '{"name":"Pr\udceat","password":"«p\udce9w»"}',
    "BOM": '\ufeff{"password":"«x»"}',
    "NUL": '{"a":"\0","password":"«x\0y»"}',
    "JSON Lines": '{"sid":"«a»"}\n{"sid":"«b»"}\r\n',
    "event stream": 'event: a\ndata: {"token":"«a»"}\n\ndata: {"sid":\ndata: "«b»"}\n\n',
    "JSONP": ')]}\',\ncb({"token":"«a»"});',
    "a string alone": r'"{\"token\":\"«a»\"}"',
    "comments and trailing commas": '{/* c */ "token":"«a»", // d\n "sid":["«b»",],}',
    "Python repr": "KeyError in {'user': 'u', 'password': '«pw»', 'token': None, 'sid': ['«s»']}",
    "keyword arguments": "login(user='u', password='«p w»', token=«tok-AAAA1111»)",
    "JavaScript literal": 'var c = {token: "«a»", password: pw, sid: 0};',
    "bare value": '{"password": «hunter2», "a": 1}',
    "URL in a string": r'{"u":"https:\/\/h\/cb?a=1\u0026access_token=«k%2Fa\/b»\u0026z=2"}',
    "URL in a key": '{"/cb?token=«a»":1}',
    "URL in a URL": "next=https%3A%2F%2Fh%2Fcb%3Ftoken%3D«a%252Fb»%26x%3D1&y=2",
    "fragment": "go to https://h/#access_token=«a1»&token_type=Bearer now",
    "route in a fragment": '{"u":"https://h/#/in?x=1&token=«a»"}',
    "user info": '{"db":"postgres://app:«p%40ss»@db:5432/x","u":"https://h:8080/a@b"}',
    "no scheme, in JSON": '{"a":"//«f3A9k2Lm7Qx1Zp8R»@h/r.git","b":"//git@h/r.git","c":"a@b.c"}',
    "no scheme, in a link": '<p><a href="//«f3A9k2Lm7Qx1Zp8R»@h/">here</a></p>',
    "no scheme, in a page's text": "<p><i>//«f3A9k2Lm7Qx1Zp8R»@h</i></p>",
    "no scheme, in a form": "next=//«f3A9k2Lm7Qx1Zp8R»@h/a&b=1",
    "no scheme, as the body": "//«f3A9k2Lm7Qx1Zp8R»@h/a",
    "no scheme, in text": "clone //«f3A9k2Lm7Qx1Zp8R»@h/r.git or url(//ann:«hunter22»@h/a.png)",
    "no scheme, in a script": "<script>get('//ann:«hunter22»@h/a') //TODO:fix@once\n</script>",
    "a call's URL": "<script>get('https://ann:«hunter22»@h/a', `ftp://${u}:${p}@h`)</script>",
    "no scheme, in angle brackets": "see <//ann:«hunter22»@h/a>",
    "token as user": "clone https://«f3A9k2Lm7Qx1Zp8R»@h/r.git or ssh://git@h/r.git",
    "form": "u=a&pass%77ord=«pw-AAAA1111»&answer=«a+b,c;d»&user%5Bpassword%5D=«x»&tokenCount=1",
    "JSON in a form": "data=%7B%22password%22%3A%22«p+w»%22%7D&n=1",
    "empty values": "password=&token=",
    "prose": "login failed (password=«pw-AAAA1111»), token=«abc.def». Try sid=«a,b»; again",
    "prose without secrets": "Password: required. Send Bearer <token> with <b>each</b> call.",
    "log line": 'level=info token=«abc» password="«a b»" user=u',
    "settings": "password: «hunter22»\napi_key = «k3y-value-1»\nsecret: none\n",
    "quoted request": "GET /?sid=«a» HTTP/1.1\r\nAuthorization: Bearer «tok-AAAA1111»\r\n"
    "Cookie: a=«1»; b=«2»\r\nX-UT-SID: «sid-00001»\r\nAccept: */*\r\n",
    "headers listed": '{"headers":{"Authorization":"Bearer «a»","X-UT-SID":"«b»",'
    '"Cookie":"c=«d»"},"cookie":"chocolate"}',
    "escaped in prose": r"got \"password\":\"«a=b»\" and &quot;sid&quot;: &quot;«c»&quot;",
    "percent in prose": "see next%3Fa%3D1%26token%3D«abc» now",
    "XML": '<?xml version="1.0"?><a sid="«s»" side=\'l\'><w:Password t="1">«p&amp;w»</w:Password>'
    "<token>\n «t»\n</token><author>x</author><secret><![CDATA[«a<b»]]></secret></a>",
    "XML inside a secret": "<r><token><v>«a»</v><w>«b»</w></token><n>1</n></r>",
    "XML named by attribute": '<p><entry key="password">«a»</entry><entry key="u">b</entry></p>',
    "XML cut": "<login><password>«pw-AA»",
    "XML in JSON": '{"x":"<a><password>«pw»</password></a>"}',
    "HTML": '<!DOCTYPE html><meta name="csrf-token" content="«a»"><input value=«b» name=password>'
    '<input type="password" name="u" value="«c»"><a href="/x?a=1&amp;token=«d»">token</a>',
    "error page": "<p>Message: Bad syntax ('{&quot;password&quot;: &quot;«pw»&quot;}GET').</p>",
    "script": '<script>if(a<b){e.token=t;var c={"sid":"«s»"};u="/x?token="+t}</script>',
    "multipart": '--B\r\nContent-Disposition: form-data; name="password"\r\n\r\n«a\r\nb»\r\n'
    '--B\r\nContent-Disposition: form-data; filename="token"; name="f"\r\n\r\n{"sid":"«c»"}\r\n'
    '--B\r\nContent-Disposition: form-data; name="u"\r\n\r\nx\r\n--B--\r\n',
    "multipart cut": "--B\r\nContent-Disposition: form-data; name=token\r\n\r\n«abc»",
    "punctuation in a form": "password=«Tr0ub#dor=3xyz»&x=1",
    "spaces in a form": "user=John Doe&password=«correct horse»",
    "punctuation in prose": "bad: password=«ab..cd;;1», sid=«p@ss(w0rd)», otp=«[hunter22]».",
    "templates and code": "token={token} sid=get(name) password==null",
    "JSON after a name": 'a token={"v":"«a»"} b',
    "ampersand in a page": "<p>password=«ab&amp;cd1234»</p>",
    "unescaped JSON in a page": '<pre>{"password":"«ab<c>d123»"}</pre>',
    "Ruby and PHP": '{"password"=>"«a»", :token=>"«b»"} [secret] => «hunter22» sid => sid',
    "Python bytes": "{'password': b'«a»'}",
    "Python quoting JSON": r"""Unsupported method ('{"password":"«sec\\"ret»"}GET')""",
    "CGI variables": '{"HTTP_AUTHORIZATION":"Bearer «a»","HTTP_X_UT_SID":"«b»","HTTP_HOST":"h"}',
    "slash in a URL's password": "at postgres://user:«a/hunter22»@host/db",
    "scheme in prose": "Authorization: Bearer «abcdefghijkl», or Authorization: Bearer token",
    "a phrase is no scheme": '{"secret":"«Basic Instinct»"}',
    "keyboard shortcut": '<a accesskey="n" href="/">next</a>',
    "minified code": "f({password:!0,image:!0});const session = client[kHTTP2Session]",
    "closing quotes": "Error(\"Bad token: \" + a);\nask('New password: ')",
    "Latin-1 JSON in binary": '\0\0\x14{"password":"«p\udce9ss-AAAA1111»"}',
    "text in binary": '\0\1\udcff{"password":"«pw-é»"}\0\2sid=\udc80\0',
}

HEADERS = {
    "scheme stays": "Authorization: Bearer «tok-AAAA1111»",
    "unusual scheme": "authorization: AWS4-HMAC-SHA256 Credential=«a», Signature=«b»",
    "scheme with a digit": "Authorization: OAuth2 «abcd1234»",
    "no scheme": "Proxy-Authorization: «abc123»",
    "scheme alone": "Authorization: Bearer",
    "space before the colon": "X-UT-SID : «abc»",
    "short": "X-UT-PHISHING-TOKEN: «0»",
    "other services": "X-Goog-Api-Key: «k»",
    "personal, not secret": "Easw-Session-Data-Nucleus-Id: 2370000001",
    "cookies": 'Cookie: a=«1»; b="«x;y»";c=; «bare»; d=«e=f»',
    "set-cookie": "set-cookie: sid=«tok-AAAA1111»; Path=/; Expires=Wed, 21 Oct 2026 07:28:00 GMT",
    "joined set-cookie": "Set-Cookie: a=«1»; Expires=Wed, 21 Oct 2026 07:28:00 GMT, b=«2»; Secure",
    "location": "Location: https://u:«pw»@h/cb?state=1&access_token=«a»#id_token=«b»&x=1",
    "location with no scheme": "Location: //«f3A9k2Lm7Qx1Zp8R»@h/cb",
    "link": 'Link: <https://h/p?page=2&api_key=«k»>; rel="next"',
    "refresh": "Refresh: 0; url=/in?token=«a»",
    "JSON": 'X-Args: {"password":"«a»"}',
}

TARGETS = {
    "order and escapes stay": "/?z=1&api_key=«k%2FAAAA1111»&a=%7e",
    "semicolons": "/a;jsessionid=«ABC»/b?x=1;token=«t»",
    "no scheme": "//«f3A9k2Lm7Qx1Zp8R»@h/p?next=//«g3A9k2Lm7Qx1Zp8R»@h/",
    "absolute form": "http://u:«pw»@h/p?sid=«s»",
    "fragment": "/p?a=1#access_token=«t»",
    "code only if random": "/cb?code=«f3A9k2Lm7Qx1Zp8R»&key=name&sig=1",
    "JSON as the query": "/p?%7B%22token%22%3A%22«a%3D»%22%7D",
}


def original(case):
    return re.sub("[«»‹›]", "", case)


def expected(case):
    return as_bytes(re.sub("‹.*?›", "0", re.sub("«.*?»", "<gone>", case, flags=re.S)))


def unnumbered(sanitised):
    return re.sub(rb"__REDACTED_\d+__", b"<gone>", sanitised)


def assert_recorded(line, case):
    assert len(line["redactions"]) == len(re.findall("[«‹]", case))


@pytest.mark.parametrize("case", BODIES.values(), ids=BODIES)
def test_body(tmp_path, case):
    sent, answered = corpus_of(
        tmp_path, (request(body=original(case)), response()), (request(), response(original(case)))
    )
    assert unnumbered(body_bytes(sent["request"])) == expected(case)
    assert unnumbered(body_bytes(answered["response"])) == expected(case)
    assert_recorded(sent, case)
    assert sent["request"]["body_len"] == len(as_bytes(original(case)))


@pytest.mark.parametrize("case", HEADERS.values(), ids=HEADERS)
def test_header(tmp_path, case):
    (line,) = corpus_of(tmp_path, (request(), response("", original(case))))
    name, value = line["response"]["headers"][0]
    assert unnumbered(f"{name}: {value}".encode()) == expected(case)
    assert_recorded(line, case)


@pytest.mark.parametrize("case", TARGETS.values(), ids=TARGETS)
def test_target(tmp_path, case):
    (line,) = corpus_of(tmp_path, (request(original(case)), response()))
    target = line["request"]["path"] + "?" + line["request"]["query"]
    assert unnumbered(target.encode()) == expected(case)
    assert_recorded(line, case)


@pytest.mark.parametrize(
    "label", ["application/merge-patch+json", "text/json", "application/x-www-form-urlencoded"]
)
def test_json_is_told_by_its_content(tmp_path, label):
    sent = request("/", f"Content-Type: {label}", body='{"a":"b&c=d","password":"x&y"}')
    (line,) = corpus_of(tmp_path, (sent, response()))
    assert line["request"]["body"] == '{"a":"b&c=d","password":"__REDACTED_1__"}'


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16(tmp_path, encoding):
    text = '{"token":"tök-AAAA1111","note":"was tök-AAAA1111"}'
    (line,) = corpus_of(tmp_path, (request(), response(text.encode(encoding))))
    sanitised = text.replace("tök-AAAA1111", "__REDACTED_1__")
    assert body_bytes(line["response"]) == sanitised.encode(encoding)


def test_interim_reason_trailer_and_split_chunks(tmp_path):
    answer = (
        b"HTTP/1.1 103 Early\r\nSet-Cookie: a=b\r\n\r\n"
        b"HTTP/1.1 400 bad password=pw-1\r\nTransfer-Encoding: chunked\r\n\r\n"
        b'10\r\n{"token":"tok-AA\r\n8\r\nAA1111"}\r\n0\r\nX-Auth-Token: t\r\n\r\n'
    )
    (line,) = corpus_of(tmp_path, (request(), answer))
    assert line["response"]["reason"] == "bad password=__REDACTED_1__"
    assert line["response"]["trailers"] == [["X-Auth-Token", "__REDACTED_2__"]]
    assert line["response"]["body"] == '{"token":"__REDACTED_3__"}'
    assert line["interim"][0]["headers"] == [["Set-Cookie", "a=__REDACTED_4__"]]
    assert [record["where"] for record in line["redactions"]] == [
        "response.reason",
        "response.trailers",
        "response.body",
        "interim.0.headers",
    ]


def test_a_record_says_where_and_how(tmp_path):
    sent = request("/?a=1&sid=a%2Fb", "Accept: */*", "X-UT-SID: a/b", body='{"x":[{"otp":12}]}')
    (line,) = corpus_of(tmp_path, (sent, response()))
    keys = "where", "at", "item", "offset", "length", "spelling", "rule", "placeholder"
    assert line["redactions"] == [
        dict(zip(keys, values), format="digits" if "json-number" in values else None)
        for values in (
            ("request.query", "sid", None, 8, 14, "percent", "param:sid", "__REDACTED_1__"),
            ("request.headers", "X-UT-SID", 1, 0, 14, "plain", "header:X-UT-SID", "__REDACTED_1__"),
            ("request.body", "/x/0/otp", None, 13, 1, "json-number", "key:otp", "__REDACTED_2__"),
        )
    ]


@pytest.mark.parametrize("depth", [500, 512, 513, 100_000])
def test_depth_hides_nothing(tmp_path, depth):
    body = '{"a":' * depth + '{"password":"x"}' + "}" * depth
    under_secret = '{"token":' + "[" * depth + '"hidden"' + "]" * depth + "}"
    line, other = corpus_of(
        tmp_path, (request(), response(body)), (request(), response(under_secret))
    )
    assert line["response"]["body"] == body.replace('"x"', '"__REDACTED_1__"')
    assert [anomaly["kind"] for anomaly in line["anomalies"]] == ["json-too-deep"] * (depth > 511)
    assert "hidden" not in other["response"]["body"]
