"""Actions inside an endpoint, ids inside a segment, chosen names, and the rules that overrule."""

import json

import pytest

from support.exchanges import write_rules
from support.shapes import by_name, call, names, shapes_of

FORM = "Content-Type: application/x-www-form-urlencoded"
SOAP = b"""<?xml version="1.0"?><s:Envelope xmlns:s="urn:s"><s:Header><Trace/></s:Header>
<s:Body><m:GetQuote xmlns:m="urn:m"><Symbol>A</Symbol></m:GetQuote></s:Body></s:Envelope>"""
S3 = "X-Amz-Content-Sha256: UNSIGNED-PAYLOAD"


def rpc(method):
    return {"jsonrpc": "2.0", "id": 1, "method": method}


# The query, the body, any header, and the action.
ACTIONS = [
    ("", {"query": "query Balance($a: A = {b: 1}) @c { me { credits } }"}, [], "Balance"),
    ("", {"query": "query A { a } query B { b }", "operationName": "B"}, [], "B"),
    ("", {"query": '# c\n{ mine: balance(of: "}") @live { a }, dice }'}, [], "balance,dice"),
    ("", {"query": "fragment F on T { x } mutation { buy { ...F } }"}, [], "buy"),
    ("", {"operationName": "Feed", "extensions": {"persistedQuery": {}}}, [], "Feed"),
    ("", [{"query": "{ a }"}, {"query": "{ b }"}, {"query": "{ a }"}], [], "a,b"),
    ("?query=%7Bbalance%7D", None, [], "balance"),
    ("", b"query Me { me }", ["Content-Type: application/graphql"], "Me"),
    ("", {"query": "query planner"}, [], None),
    ("", {"query": '{job="api"}'}, [], None),
    ("", {"query": {"match": {"method": "a"}}}, [], None),
    ("", rpc("tools/list"), [], "tools/list"),
    ("", {"arguments": {"method": "inner"}, "method": "torrent-get"}, [], "torrent-get"),
    ("", [rpc("sum"), rpc("notify")], [], "sum,notify"),
    ("", rpc("a b]\x1b"), [], None),
    ("", b"<methodCall><methodName>wp.getPost</methodName></methodCall>", [], "wp.getPost"),
    ("", SOAP, ['SOAPAction: "http://tempuri.org/IStock/Quote"'], "Quote"),
    ("", SOAP, ['SOAPAction: ""'], "GetQuote"),
    ("", {}, ["X-Amz-Target: DynamoDB_20120810.GetItem"], "GetItem"),
    ("?tagging", None, [], "?tagging"),
    ("?versions&prefix=a", None, [], "?versions"),
    ("?prefix=a&versions", None, [S3], "?versions"),
    ("?tagging=", None, [S3], "?tagging"),
    ("?q=", None, [], None),
    ("?1700000000", None, [], None),
    ("?id=tides&do=edit", None, [], "edit"),
    ("?do=edit", b"Version=1&Action=SendMessage", [FORM], "SendMessage"),
    ("", {"method": "card"}, [], None),
]


def test_what_a_request_says_of_its_action(tmp_path):
    calls = [call(f"POST /{chr(97 + n // 26)}/{chr(97 + n % 26)}{query}", None, *headers, body=body)
             for n, (query, body, headers, _) in enumerate(ACTIONS)]
    found = shapes_of(tmp_path, *calls)["endpoints"]
    assert [endpoint["action"] for endpoint in found] == [case[-1] for case in ACTIONS]
    assert (found[0]["name"], found[0]["path"]) == ("POST /a/a Balance", "/a/a")


@pytest.mark.parametrize("line, field, more, answers, status, is_action", [
    ("POST /game", "method", {}, "aa", 200, True),
    ("POST /game", "method", {"user": 1}, "ab", 200, True),
    ("POST /game/rpc", "method", {"user": 1}, "aa", 200, True),
    ("POST /jobs/7", "op", {"user": 1}, "aa", 200, True),
    ("POST /checkout", "method", {"amount": 5}, "aa", 200, False),
    ("POST /checkout", "method", {}, "ab", 201, False),
    ("POST /payments", "method", {}, "ab", 200, False),
    ("POST /orders/7/pay", "method", {}, "ab", 200, False),
    ("PUT /firewall", "action", {}, "ab", 200, False),
])
def test_a_field_picks_the_action_where_the_traffic_shows_it(
        tmp_path, line, field, more, answers, status, is_action):
    calls = [call(line, {key: 1}, body={field: value, **more}, status=status)
             for value, key in zip(["card", "cash"], answers)]
    found = [endpoint["action"] for endpoint in shapes_of(tmp_path, *calls)["endpoints"]]
    assert found == (["card", "cash"] if is_action else [None])


def test_ids_inside_a_segment(tmp_path):
    templates = {
        "/Orders(513653999)/Lines": "/Orders({id})/Lines",
        "/Notes('0b9f4c1e-77aa-4e0d-9c55-3f1a2b6d8e90')": "/Notes('{id}')",
        "/Customers('ALFKI,x')": "/Customers('{id}')",
        "/People%28%27anna%27%29": "/People%28%27{id}%27%29",
        "/Lines(order=7,sku='a')": "/Lines(order={id},sku='{id2}')",
        "/jobs/513653999:cancel": "/jobs/{id}:cancel",
        "/invoice-513653999.pdf": "/invoice-{id}.pdf",
        "/run_123e4567-e89b-12d3-a456-426614174000": "/run_{id}",
        "/Reset()/Heron_(bird)/icon-512.png/(')/(": "/Reset()/Heron_(bird)/icon-512.png/(')/(",
    }
    shapes = shapes_of(tmp_path, *(call(f"GET {target}") for target in templates))
    assert names(shapes) == {f"GET {template}" for template in templates.values()}


def made_by_body(owner, name):
    return [call("POST /users", body={"username": owner}, status=201),
            call("POST /user/repos", body={"name": name}, status=201)]


def made_by_target(owner, name):
    return [call(f"PUT /users/{owner}", status=201), call(f"PUT /repos/{owner}/{name}", status=201)]


def made_under_a_known_user(owner, name):
    return [call("GET /user", {"login": owner}), call("POST /repo/create", body={"name": name})]


@pytest.mark.parametrize("make", [made_by_body, made_by_target, made_under_a_known_user])
@pytest.mark.parametrize("prefix", ["/repos", ""])
def test_names_that_were_made_earlier_are_one_endpoint(tmp_path, make, prefix):
    calls = [*make("reader", "notes"), *make("editor", "plans")]
    paths = ["/reader/notes", "/editor/plans", "/editor/plans/issues", "/search"]
    shapes = shapes_of(tmp_path, *calls, *(call(f"HEAD {prefix}{path}") for path in paths))
    found = {e["path"]: e["samples"] for e in shapes["endpoints"] if e["method"] == "HEAD"}
    both = prefix + "/{id}/{id2}"
    assert found == {both: 2, f"{both}/issues": 1, f"{prefix}/search": 1}


def test_a_route_stays_although_its_word_was_chosen_as_a_name(tmp_path):
    routes = ["GET /admin/users", "GET /api/admin/stats", "GET /repos/search", "GET /user/issues",
              "GET /repos/refused", "PUT /user/avatar", "PUT /sys/init", "PUT /sys/unseal"]
    choices = [call("POST /login", body={"username": "admin"}), call("GET /repos/search"),
               call("POST /labels", body={"name": "issues"}, status=201),
               call("POST /repos", body={"name": "search"}, status=201),
               call("POST /repos", body={"name": "refused"}, status=422)]
    visits = [call(line, status=201 if "avatar" in line else 200) for line in routes]
    assert set(routes) <= names(shapes_of(tmp_path, *choices, *visits))
    parts = [call("PUT /users/anna", status=201), call("PUT /users/anna/avatar", status=201)]
    assert names(shapes_of(tmp_path / "parts", *parts)) == {
        "PUT /users/{id}", "PUT /users/{id}/avatar"}


def test_the_rules_overrule(tmp_path):
    write_rules(tmp_path, """[endpoints]
        path = /repos/{owner}/{repo}, /repos/search, /years/2024, GET /f/{id}-v{n}.zip
        operation = POST /pay by /how/kind, /soap by X-Verb, /q by mode, /wiki by nothing""")
    expected = {
        "GET /repos/{owner}/{repo}/issues/{id}": call("GET /repos/a/b%20c/issues/7"),
        "GET /repos/search/code": call("GET /repos/search/code"),
        "GET /years/2024/{id}": call("GET /years/2024/5"),
        "GET /f/{id}-v{n}.zip/{id2}": call("GET /f/tide-table-v2.zip/9"),
        "POST /pay by%20card": call("POST /pay", body={"how": {"kind": "by card"}, **rpc("a")}),
        "POST /pay 1,2": call("POST /pay", body=[{"how": {"kind": n}} for n in (1, 2)]),
        "POST /soap Ask": call("POST /soap", None, "x-verb: Ask", body=SOAP),
        "GET /q fast": call("GET /q?tagging&mode=fast"),
        "GET /wiki": call("GET /wiki?do=edit"),
    }
    found = by_name(shapes_of(tmp_path, *expected.values())["endpoints"])
    assert set(found) == set(expected)
    values = [{field["name"]: field["example"] for field in found[name]["request"]["path"]}
              for name in ("GET /repos/{owner}/{repo}/issues/{id}", "GET /f/{id}-v{n}.zip/{id2}")]
    assert values == [{"owner": "a", "repo": "b c", "id": "7"},
                      {"id": "tide-table", "n": "2", "id2": "9"}]


def test_each_action_has_its_own_schema_and_links(tmp_path):
    shapes = shapes_of(tmp_path, call("POST /rpc", {"id": 513653999}, body=rpc("buy")),
                       call("POST /rpc", {"ok": True}, body={**rpc("sell"), "params": [513653999]}))
    bodies = [e["responses"][0]["response"]["bodies"][0]["schema"] for e in shapes["endpoints"]]
    assert [list(by_name(body["fields"])) for body in bodies] == [["id"], ["ok"]]
    (link,) = shapes["links"]
    assert link["from"]["endpoint"] == "POST /rpc buy"
    assert "POST /rpc sell" in json.dumps(link["endpoints"])
