import json

import pytest

from support.program import ofcap
from support.shapes import by_name, call, names, shapes_of, shapes_output

UUID = "123e4567-e89b-12d3-a456-426614174000"


def test_segments_that_are_parameters_at_first_sight(tmp_path):
    templates = {
        "/trade/7": "/trade/{id}",
        f"/u/{UUID}/posts/12": "/u/{id}/posts/{id2}",
        "/commit/5f2b9c0d7e1a4b3c": "/commit/{id}",
        "/list/1,2%2C3": "/list/{id}",
        "/file/9.json": "/file/{id}.json",
        "/job/9:cancel": "/job/{id}:cancel",
        "http://app.test:81/absolute/4?x=/1": "/absolute/{id}",
        "/api/v3/fifa14/1.0/decade/": "/api/v3/fifa14/1.0/decade/",
        "/day/2024-01-05": "/day/{id}",
        "/2010-04-01/accounts": "/2010-04-01/accounts",
        "/order/01ARZ3NDEKTSV4RRFFQ69G5FAV": "/order/{id}",
        "/cart;jsessionid=ABCDEF0123456789ABCD": "/cart;jsessionid={id}",
        "/car/7;colour=red;flag;=/8": "/car/{id};colour=red;flag;=/{id2}",
        "/odd/{id}/caf\xe9": "/odd/%7Bid%7D/caf%C3%A9",
    }
    shapes = shapes_of(tmp_path, *(call(f"GET {target}") for target in templates))
    assert names(shapes) == {f"GET {template}" for template in templates.values()}


def test_a_secret_in_a_path_is_a_parameter(tmp_path):
    shapes = shapes_of(tmp_path, call("POST /in", {"token": "tok-AAAA1111"}),
                       call("GET /s/tok-AAAA1111/me"))
    assert names(shapes) == {"POST /in", "GET /s/{id}/me"}


@pytest.mark.parametrize("answer, gives, segment", [
    ({"id": "ord_8f3k2"}, [], "ord_8f3k2"),
    ({"id": "a7"}, [], "a7"),
    ({"id": "order12"}, [], "order12"),
    ({"order": {"orderId": "blue-heron"}}, [], "blue-heron"),
    ({"ref": "QX7-22B"}, [], "QX7-22B"),
    ({"id": "a b/c d"}, [], "a%20b%2Fc%20d"),
    ({"orders": {"ord_8f3k2": {}}}, [], "ord_8f3k2"),
    (None, ["Location: http://app.test/api/orders/abc123"], "abc123"),
])
def test_an_id_is_a_parameter_once_it_is_issued(tmp_path, answer, gives, segment):
    fetch = call(f"GET /api/orders/{segment}")
    issue = call("POST /api/orders", answer, gives=gives, status=201)
    shapes = shapes_of(tmp_path / "after", issue, fetch, call("GET /api/orders/summary"))
    assert names(shapes) == {"POST /api/orders", "GET /api/orders/{id}", "GET /api/orders/summary"}
    assert len(shapes["links"]) == 1
    assert f"GET /api/orders/{segment}" in names(shapes_of(tmp_path / "before", fetch, issue))


def test_versions_titles_and_the_words_of_a_location_stay(tmp_path):
    answer = {"version": "v3", "apiId": "v3", "gameId": "fifa14", "next": "welcome",
              "id": "settings"}
    shapes = shapes_of(
        tmp_path, call("POST /in", answer, gives=["Location: /api/v3/game/fifa14/welcome"]),
        call("GET /api/v3/game/fifa14/welcome"), call("GET /settings"))
    assert names(shapes) == {"POST /in", "GET /api/v3/game/fifa14/welcome", "GET /settings"}
    assert shapes["links"] == []


def test_a_crowd_of_ids_that_nobody_issued_is_one_endpoint(tmp_path):
    calls = [call(f"GET /sku/K{number}X") for number in range(100, 160)]
    shapes = shapes_of(tmp_path, *calls, call("GET /sku/all"))
    assert names(shapes) == {"GET /sku/{id}", "GET /sku/all"}


def test_method_override(tmp_path):
    shapes = shapes_of(tmp_path, call("POST /item/1", None, "x-http-method-override: delete"),
                       call("DELETE /item/2"), call("POST /item/3"))
    assert [(e["name"], e["samples"], e["sent_as"]) for e in shapes["endpoints"]] == [
        ("DELETE /item/{id}", 2, "POST"), ("POST /item/{id}", 1, None)]


def test_errors_and_silence_are_listed_with_the_requests_that_met_them(tmp_path):
    (endpoint,) = shapes_of(
        tmp_path, call("GET /x?a=1", {"why": "no"}, status=512), call("GET /x?b=1", status=404),
        (call("GET /x")[0], None))["endpoints"]
    assert [(r["status"], r["first_index"], list(by_name(r["request"]["query"])))
            for r in endpoint["responses"]] == [(404, 2, ["b"]), (512, 1, ["a"]), (None, 3, [])]
    assert [(f["name"], f["seen"], f["of"]) for f in endpoint["request"]["query"]] == [
        ("b", 1, 3), ("a", 1, 3)]


def test_headers_merge_in_any_case_and_parameters_have_types(tmp_path):
    (endpoint,) = shapes_of(
        tmp_path, call("GET /x/4?n=1&tag=a&tag=b&verbose", None, "X-Mode: a", "Cookie: sid=abc"),
        call("GET /x/9?n=20", None, "x-mode: b"))["endpoints"]
    request = endpoint["request"]
    query = by_name(request["query"])
    assert by_name(request["headers"])["X-Mode"]["seen"] == 2
    assert [query["n"][key] for key in ("types", "minimum", "maximum")] == [["integer"], "1", "20"]
    assert query["tag"]["repeated"] and query["verbose"]["optional"]
    assert request["path"][0]["maximum"] == "9" and request["cookies"][0]["secret"]


def test_filters_choose_the_transactions_and_keep_their_indexes(tmp_path):
    calls = [call("GET /a"), call("GET /b")]
    shapes = json.loads(shapes_output(tmp_path, calls, "--json", "--path", "/b"))
    assert [(e["name"], e["first_index"]) for e in shapes["endpoints"]] == [("GET /b", 2)]


def test_mistaken_arguments(tmp_path):
    assert "not both" in ofcap("shapes", "--json", "--openapi", status=2).stderr


def test_the_name_of_a_service_leaves_its_routes_alone(tmp_path):
    routes = ["GET /api", "GET /api/status", "GET /api/v1/info", "GET /api/v1/shop/items"]
    answers = [{"name": "status"}, None, {"name": "shop"}, None]
    assert names(shapes_of(tmp_path, *map(call, routes, answers))) == set(routes)


@pytest.mark.parametrize("issue, answer, fetch", [
    ("GET /feed", {"posts": [{"author": {"username": "anna"}}]}, "/profiles/anna"),
    ("POST /api/keys", {"key": "blue-heron"}, "/api/keys/blue-heron"),
    ("GET /projects", [{"name": "alpha"}], "/projects/alpha"),
    ("GET /home", {"country": {"code": "fr"}}, "/countries/fr"),
    ("POST /jobs", {"job": "abcdefgh"}, "/jobs/abcdefgh"),
    ("GET /articles", [{"slug": "tea"}], "/articles/tea"),
])
def test_a_name_is_an_id_under_a_path_that_says_the_same(tmp_path, issue, answer, fetch):
    parent, _, word = fetch.rpartition("/")
    shapes = shapes_of(tmp_path, call(issue, answer), call(f"GET {fetch}"), call(f"GET /go/{word}"))
    assert names(shapes) == {issue, f"GET {parent}/{{id}}", f"GET /go/{word}"}
    assert len(shapes["links"]) == 1


def test_among_slugs_a_known_or_missing_one_is_a_parameter_too(tmp_path):
    shapes = shapes_of(
        tmp_path, call("GET /posts/older-post"),
        call("GET /posts", [{"slug": "newer-post"}, {"slug": "older-post"}]),
        call("GET /posts/newer-post"), call("GET /posts/older-post"),
        call("GET /posts/no-such-post", status=404), call("GET /posts/feed"),
        call("POST /items", {"id": 7}), call("GET /items/7"), call("GET /items/old", status=404))
    assert {e["path"]: e["samples"] for e in shapes["endpoints"]} == {
        "/posts": 1, "/posts/older-post": 1, "/posts/{id}": 3, "/posts/feed": 1,
        "/items": 1, "/items/{id}": 1, "/items/old": 1}


def test_hosts_are_merged_unless_asked_apart(tmp_path):
    calls = [call("GET /users/1", {"name": "a"}, "Host: api.test"),
             call("GET /users/2", {"size": 5}, "Host: cdn.test")]
    assert names(shapes_of(tmp_path, *calls)) == {"GET /users/{id}"}
    apart = json.loads(shapes_output(tmp_path, calls, "--json", "--by-host"))["endpoints"]
    assert [(endpoint["name"], endpoint["host"], endpoint["path"]) for endpoint in apart] == [
        (f"GET {host}/users/{{id}}", host, "/users/{id}") for host in ("api.test", "cdn.test")]
    assert "--by-host" in ofcap("shapes", "--by-host", "--openapi", status=2).stderr


def test_the_same_answer_issues_its_names_again_at_another_endpoint(tmp_path):
    listing = [{"name": "harbour"}]
    fetch = call("GET /api/teams/harbour")
    first = call("GET /api/colours", listing)
    assert "GET /api/teams/harbour" in names(shapes_of(tmp_path / "alone", first, fetch))
    both = shapes_of(tmp_path, first, call("GET /api/teams", listing), fetch)
    assert "GET /api/teams/harbour" not in names(both)
