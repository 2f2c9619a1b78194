"""Builds HAR files entry by entry."""

import json

from support.interop import import_bytes


def pairs(*items):
    return [{"name": name, "value": value} for name, value in items]


def entry(url="http://app.test/", second=0, request=(), response=(), **members):
    return {
        "startedDateTime": f"2024-05-01T10:00:{second:02}.250Z",
        "time": 12.5,
        "request": {"method": "GET", "url": url, "httpVersion": "HTTP/1.1", "headers": [],
                    **dict(request)},
        "response": {"status": 200, "statusText": "OK", "httpVersion": "HTTP/1.1", "headers": [],
                     "content": {"size": 2, "text": "ok"}, **dict(response)},
        **members,
    }


def har(*entries):
    log = {"version": "1.2", "pages": [{"title": '"entries": ['}], "entries": entries}
    return json.dumps({"log": log}, indent=1).encode()


def lines_of(tmp_path, *entries):
    return import_bytes(tmp_path, har(*entries)).lines()
