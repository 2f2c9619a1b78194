"""Secrets planted in generated traffic, in every place and spelling. The encoders are Python's."""

import base64
import gzip
import html
import io
import json
import re
import tempfile
import zipfile
import zlib
from pathlib import Path
from urllib.parse import quote, quote_plus, unquote_plus, unquote_to_bytes

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from support.exchanges import corpus_of, request, response
from support.restore import fields_of, readings, restored
from support.values import zip_of


def in_json(text):
    return json.dumps(text)[1:-1]


def in_repr(text):
    return repr(text + '"')[1:-2]


def in_url(text):
    return quote(text, safe="")


def lower_hex(text):
    return re.sub("%..", lambda escape: escape[0].lower(), in_url(text))


def then(*encoders):
    def encode(text):
        for encoder in encoders:
            text = encoder(text)
        return text

    return encode


JSON_STYLES = [
    in_json,
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: in_json(text).replace("/", "\\/"),
]
URL_STYLES = [in_url, lower_hex, quote]
FORM_STYLES = URL_STYLES + [quote_plus]
MULTIPART = '--b\r\nContent-Disposition: form-data; name="token"\r\n\r\n§\r\n--b--\r\n'

# (part, template, encoders). A named place shows a value to be secret; an echo relies on that.
NAMED = [
    ("body", '{"n":1.50,"a":[{"password" : "§"}],"tokenCount":2}', JSON_STYLES),
    ("body", '{"token":{"v":["§",null]}}', JSON_STYLES),
    ("body", r'{"p":"{\"sid\":\"§\"}"}', [then(style, in_json) for style in JSON_STYLES]),
    ("body", '{"u":"/cb?a=1&access_token=§#f"}', [then(in_url, s) for s in JSON_STYLES]),
    ("body", '\ufeff{"a":"\udce9"}\n{"sid":"§"}\n{"cut":"', JSON_STYLES),
    ("body", 'event: e\ndata: {"accessToken":"§"}\n\n', JSON_STYLES),
    ("body", "u=a&pass%77ord=§&z=%7e", FORM_STYLES),
    ("body", "d=%7B%22sid%22%3A%22§%22%7D", [then(in_json, style) for style in FORM_STYLES]),
    ("body", '<r a="1"><password>§</password></r>', [html.escape]),
    ("body", '<r><u sid="§"/></r>', [html.escape]),
    ("body", '<a href="/x?a=1&amp;token=§">x</a>', [in_url]),
    ("body", MULTIPART, [str]),
    ("header", "X-UT-SID: §", [str]),
    ("header", "Authorization: Bearer §", [str]),
    ("header", "Cookie: sid=§", [in_url]),
    ("header", "Set-Cookie: token=§; Path=/", [in_url]),
    ("header", "Location: https://u:§@h/", [in_url]),
    ("header", "Location: /cb#access_token=§&token_type=Bearer", [in_url]),
    ("target", "/p?z=1&api_key=§&a=%7e", FORM_STYLES),
    ("reason", 'bad (\'{"password":"§"}GET\')', [then(in_json, in_repr)]),
]
ECHOES = [
    ("body", '{"error":"bad key §.","n":18446744073709551617}', JSON_STYLES),
    ("body", '{"§":{"a":[]}}', JSON_STYLES),
    ("body", r'["[\"§\"]"]', [then(in_json, in_json)]),
    ("body", '{"next":"/p?t=§"}', [then(style, in_json) for style in FORM_STYLES]),
    ("body", "<p>Unknown: §</p>", [html.escape, then(in_url, html.escape)]),
    ("body", "\0\udcff\1§\0", [str]),
    ("header", "X-Debug: was §", [str, in_url]),
    ("target", "/u/§/x", URL_STYLES),
    ("target", "/p?r=§", FORM_STYLES + [then(in_url, in_url)]),
    ("reason", "no § here", [str]),
]
CODINGS = {None: bytes, "gzip": gzip.compress, "deflate": zlib.compress}


@st.composite
def plantings(draw):
    """Secrets, and (secret, part, text, is a request, coding) for each exchange."""
    middles = draw(
        st.lists(st.text("abXY09-_./+= \"'\\<>&é😀~*:@", max_size=8), min_size=1, max_size=4)
    )
    secrets = [f"Zq{number}k{middle}v7Wj" for number, middle in enumerate(middles)]
    plants = []
    for secret in secrets:
        places = draw(st.lists(st.sampled_from(NAMED), min_size=1, max_size=4))
        places += draw(st.lists(st.sampled_from(ECHOES), max_size=4))
        for part, template, encoders in places:
            text = template.replace("§", draw(st.sampled_from(encoders))(secret))
            sent = part == "target" or part != "reason" and draw(st.booleans())
            plants.append((secret, part, text, sent, draw(st.sampled_from(list(CODINGS)))))
    return draw(st.permutations(plants))


def exchange(part, text, sent, coding):
    """The messages, and the (where, item) and bytes of the field that holds the secret."""
    role = "request" if sent else "response"
    raw = text.encode("utf-8", "surrogateescape")
    if part == "target":
        path, _, query = raw.partition(b"?")
        return (
            (request(raw), response()),
            (f"request.{'query' if query else 'path'}", None),
            (query or path),
        )
    if part == "reason":
        return (request(), response(status=b"400 " + raw)), ("response.reason", None), raw
    if part == "header":
        headers, body, key, value = [raw], b"", (f"{role}.headers", 0), raw.split(b": ", 1)[1]
    else:
        headers = [f"Content-Encoding: {coding}"] if coding else []
        body, key, value = CODINGS[coding](raw), (f"{role}.body", None), raw
    if sent:
        return (request("/", *headers, body=body), response()), key, value
    return (request(), response(body, *headers)), key, value


def parses(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


@seed(20_26)
@settings(
    max_examples=150,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
    report_multiple_bugs=False,
)
@given(plantings())
def test_planted_secrets(plants):
    exchanges = [exchange(*plant[1:]) for plant in plants]
    with tempfile.TemporaryDirectory() as folder:
        lines = corpus_of(Path(folder), *(messages for messages, _, _ in exchanges))
    assert len(lines) == len(plants)

    # Each secret starts and ends with letters that no spelling changes.
    for reading in readings(lines):
        assert not re.search(rb"Zq\dk|v7Wj", unquote_to_bytes(reading))

    first_seen = list(dict.fromkeys(plant[0] for plant in plants))
    secrets = {f"__REDACTED_{i + 1}__": secret.encode() for i, secret in enumerate(first_seen)}
    for line, plant, (_, key, value) in zip(lines, plants, exchanges):
        assert [secrets.get(r["placeholder"]) for r in line["redactions"]] == [plant[0].encode()]
        assert restored(line, secrets)[key] == value
        if parses(value):
            assert parses(fields_of(line)[key])


def unzipped(content):
    return zipfile.ZipFile(io.BytesIO(content)).read("a.txt")


def b64(content):
    return base64.b64encode(content).decode()


# name: (how a text is put inside another, how it is taken out again)
LAYERS = {
    "JSON": (lambda t: json.dumps({"a": t}), lambda t: json.loads(t)["a"]),
    "form": (lambda t: "a=" + quote_plus(t), lambda t: unquote_plus(t[2:])),
    "XML": (lambda t: f"<a>{html.escape(t)}</a>", lambda t: html.unescape(t[3:-4])),
    "prose": (lambda t: f"was {t}, then", lambda t: t[4:-6]),
    "hex": (lambda t: t.encode().hex(), lambda t: bytes.fromhex(t).decode()),
    "base64": (lambda t: b64(t.encode()), lambda t: base64.b64decode(t).decode()),
    "base64url": (
        lambda t: base64.urlsafe_b64encode(t.encode()).decode().rstrip("="),
        lambda t: base64.urlsafe_b64decode(t + "==").decode(),
    ),
    "MIME": (
        lambda t: base64.encodebytes(t.encode()).decode(),
        lambda t: base64.b64decode(t).decode(),
    ),
    "gzip": (
        lambda t: b64(gzip.compress(t.encode())),
        lambda t: gzip.decompress(base64.b64decode(t)).decode(),
    ),
    "zip": (lambda t: b64(zip_of({"a.txt": t})),
            lambda t: unzipped(base64.b64decode(t)).decode()),
}


@seed(20_26)
@settings(
    max_examples=12,
    deadline=None,
    database=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=True))
def test_no_secret_is_left_under_layers_of_encoding(random):
    """Half are named inside the layers, and half are echoes of what the request names."""
    stacks, exchanges = [], []
    for number in range(150):
        middle = "".join(random.choices("abXY09-_./+= \"'<>&é~*:@?", k=random.randrange(9)))
        secret = f"Zq{number}k{middle}v7Wj"
        named = json.dumps({"password": secret})
        sent, text = ("", named) if number % 2 else (named, secret)
        stacks.append(random.choices(list(LAYERS), k=random.randint(1, 3)))
        for layer in stacks[-1]:
            text = LAYERS[layer][0](text)
        exchanges.append((request(body=sent), response(text)))
    with tempfile.TemporaryDirectory() as folder:
        lines = corpus_of(Path(folder), *exchanges)
    for stack, line in zip(stacks, lines, strict=True):
        text = line["response"]["body"]
        assert text is not None, stack
        for layer in reversed(stack):
            if not re.fullmatch(r"__REDACTED_\d+__\n?|0", text):
                text = LAYERS[layer][1](text)
        assert re.fullmatch(r'(\{"password": ")?__REDACTED_\d+__("\}|\n)?|0', text), stack
