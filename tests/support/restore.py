"""Reads a corpus as docs/redaction.md describes it: its bytes, and how to put secrets back."""

import base64
import gzip
import re
import zlib

from support.corpus import body_bytes


def _percent(text, styles, form):
    kept = b"-._" + (b"*" if "web" in styles else b"~")
    for style, more in (("slash", b"/"), ("marks", b"!*'()"), ("bare", b"$,:;=?@")):
        kept += more if style in styles else b""
    if "web" in styles:
        kept = kept.replace(b"~", b"")

    def one(byte):
        if form and byte == b" ":
            return b"+"
        if "all" not in styles and (byte.isalnum() or byte in kept):
            return byte
        return (b"%%%02x" if "case" in styles else b"%%%02X") % byte[0]

    return b"".join(one(bytes([byte])) for byte in text)


def _json(text, styles):
    numbered = "".join(
        characters
        for style, characters in (("marks", "<>&"), ("web", "'+="), ("numeric", '"'))
        if style in styles
    )
    short = {'"': '"', "\\": "\\", "\b": "b", "\f": "f", "\n": "n", "\r": "r", "\t": "t"}
    short.update({"/": "/"} if "slash" in styles else {})
    if "bare" in styles:
        short["'"] = "'"
        del short['"']

    def one(character):
        forced = "all" in styles or character in numbered or "ascii" in styles and character > "~"
        if character in short and not forced:
            return "\\" + short[character]
        if not forced and character >= " ":
            return character
        units = character.encode("utf-16-be").hex()
        return "".join(
            "\\u" + (unit.upper() if "case" in styles else unit)
            for unit in re.findall("....", units)
        )

    return "".join(map(one, text.decode())).encode()


def _html(text, styles):
    names = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    names.update({} if "numeric" in styles else {'"': "&quot;"})
    names.update({"'": "&apos;"} if "web" in styles else {})

    def one(character):
        if character == "'" and "marks" in styles or character == '"' and "bare" in styles:
            return character
        if character in names and "all" not in styles:
            return names[character]
        if (
            character in "\"'"
            or "all" in styles
            or "ascii" in styles
            and character > "~"
            or "slash" in styles
            and character in "/="
        ):
            return ("&#%d;" if "decimal" in styles else "&#x%X;") % ord(character)
        return character

    return "".join(map(one, text.decode())).encode()


def spell(secret, spelling):
    for layer in spelling.split("+"):
        kind, *styles = layer.split("-")
        assert "mixed" not in styles, spelling
        if kind in ("percent", "form"):
            secret = _percent(secret, styles, kind == "form")
        elif kind == "json" and styles != ["number"]:
            secret = _json(secret, styles)
        elif kind == "html":
            secret = _html(secret, styles)
        elif kind == "hex":
            secret = (secret.hex().upper() if "case" in styles else secret.hex()).encode()
        elif kind == "base64":
            secret = base64.b64encode(secret, b"-_" if "web" in styles else None)
            secret = secret.rstrip(b"=" if "bare" in styles else b"")
        elif kind.startswith("utf16"):
            secret = secret.decode().encode("utf-16-" + kind[-2:])
        else:
            assert layer in ("plain", "json-number"), spelling
    return secret


def fields_of(line):
    """{(where, item): bytes} for each field of a corpus line's messages."""
    messages = {"request": line["request"], "response": line["response"]}
    messages.update({f"interim.{i}": message for i, message in enumerate(line["interim"])})
    fields = {}
    for role, message in messages.items():
        if message is None:
            continue
        for part in ("method", "path", "query", "reason", "version"):
            if message.get(part) is not None:
                fields[f"{role}.{part}", None] = message[part].encode("latin-1")
        for part in ("header", "trailer"):
            for item, (name, value) in enumerate(message[part + "s"]):
                fields[f"{role}.{part}_names", item] = name.encode("latin-1")
                fields[f"{role}.{part}s", item] = value.encode("latin-1")
        if message["body"] is not None:
            fields[f"{role}.body", None] = body_bytes(message)
    for i, message in enumerate(line.get("messages", [])):
        if message["body"] is not None:
            fields[f"messages.{i}.body", None] = body_bytes(message)
    return fields


def restored(line, secrets):
    """The line's fields with each record undone. `secrets` maps placeholders to bytes."""
    fields = fields_of(line)
    for record in reversed(line["redactions"]):
        key = record["where"], record["item"]
        start, end = record["offset"], record["offset"] + record["length"]
        secret = spell(secrets[record["placeholder"]], record["spelling"])
        fields[key] = fields[key][:start] + secret + fields[key][end:]
    return fields


def readings(value):
    """Every way to read a corpus value's text: as it is, and through base64 and inflating."""
    if isinstance(value, (dict, list)):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from readings(inner)
    elif isinstance(value, str):
        yield value.encode()
        yield value.encode("latin-1", "ignore")
        try:
            decoded = base64.b64decode(value, validate=True)
        except ValueError:
            return
        yield decoded
        for inflate in (gzip.decompress, zlib.decompress, lambda raw: zlib.decompress(raw, -15)):
            try:
                yield inflate(decoded)
            except (OSError, EOFError, zlib.error):
                continue
