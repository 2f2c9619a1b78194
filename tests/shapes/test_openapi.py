import json
import random
import re
import subprocess

import pytest
from jsonschema import Draft202012Validator

from support import game
from support.program import ROOT, extract, ofcap, public_files
from support.recorder import Recorder
from support.shapes import JSON, call, shapes_output

TOOLS = ROOT / "node_modules" / ".bin"


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def validated(folder, text):
    (folder / "openapi.json").write_text(text)
    result = run(TOOLS / "validate-api", folder / "openapi.json")
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(text)


def validator_of(holder):
    schema = holder["content"]["application/json"]["schema"]
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


@pytest.fixture(scope="module")
def visit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("visit")
    with game.old_server() as port, Recorder(folder, port) as recorder:
        game.visit(recorder.port)
    lines = extract(folder)
    return folder, lines, validated(folder, ofcap("shapes", "--openapi", "--dir", folder).stdout)


def test_the_validator_can_refuse(visit, tmp_path):
    with pytest.raises(AssertionError, match="in"):
        validated(tmp_path, json.dumps(visit[2]).replace('"in": "path"', '"in": "nowhere"'))


def test_every_body_of_the_visit_is_valid_against_its_own_schema(visit):
    _, lines, document = visit
    for line in lines:
        request, response = line["request"], line["response"]
        path = re.sub(r"/\d+$", "/{id}", request["path"])
        operation = document["paths"][path][request["method"].lower()]
        answers = validator_of(operation["responses"][str(response["status"])])
        answers.validate(json.loads(response["body"]))
        assert not answers.is_valid({})
        if request["body"].startswith("{"):
            validator_of(operation["requestBody"]).validate(json.loads(request["body"]))


def test_the_login_links_to_each_operation_that_needs_its_sid(visit):
    document = visit[2]
    operations = {operation["operationId"]: operation
                  for item in document["paths"].values() for operation in item.values()}
    login = operations.pop("postUtAuth")
    links = login["responses"]["200"]["links"].values()
    assert "security" not in login
    assert {link["operationId"] for link in links} == set(operations)
    assert all(link["parameters"] == {"X-UT-SID": "$response.body#/sid"} for link in links)
    assert all("xUtSid" in operation["security"][0] for operation in operations.values())
    assert document["components"]["securitySchemes"]["xUtSid"] == {
        "type": "apiKey", "in": "header", "name": "X-UT-SID"}


def test_the_typescript_recipe_of_the_docs(visit, tmp_path):
    docs = (ROOT / "docs" / "shapes.md").read_text()
    (tmp_path / "use.ts").write_text(re.search(r"```ts\n(.*?)```", docs, re.S)[1])
    made = run(TOOLS / "openapi-typescript", visit[0] / "openapi.json", "-o", "api.ts",
               cwd=tmp_path)
    assert made.returncode == 0, made.stderr
    checked = run(TOOLS / "tsc", "--strict", "--noEmit", "--lib", "es5", "use.ts", cwd=tmp_path)
    assert checked.returncode == 0, checked.stdout


def test_what_openapi_has_no_field_for(tmp_path):
    calls = [call("PURGE /a", {"id": 1234567}), call("OPTIONS *"), call("get /a"),
             call("GET /a/1234567", {"a": 1}, status=999), call("GET /a/2", {"b": 1}, status=600),
             call("GET /a-b?=1&%ff=2&q=1&q=2", None, "Bad Name: 1", "Authorization: Basic dTpw"),
             call("GET /a/b?api_key=key-AAAA1111", None, "Authorization: Bearer tok-AAAA1111"),
             call("GET /a/b"), call("POST /a", None, JSON, body=b"{cut"),
             call("POST /a", body=[]),
             (call("GET /silent")[0], None)]
    document = validated(tmp_path, shapes_output(tmp_path, calls, "--openapi"))
    paths = document["paths"]
    assert set(paths["/a"]["x-oai-additionalOperations"]) == {"PURGE", "get"}
    assert paths["/a"]["post"]["requestBody"]["content"]["application/json"]["schema"][
        "type"] == "array"
    assert validator_of(paths["/a/{id}"]["get"]["responses"]["default"]).is_valid({"b": 2})
    assert paths["/a-b"]["get"]["operationId"] != paths["/a/b"]["get"]["operationId"]
    assert paths["/a/b"]["get"]["security"] == [{"apiKey": [], "bearer": []}, {}]
    assert document["components"]["securitySchemes"]["basic"] == {"type": "http", "scheme": "basic"}


KEYS = ["a", "b", "id", "7", "8", "usr_8f3k2a", "usr_77b1c9", "", "\0", "a/~", "\xe9", "$ref",
        "required", "\ud800"]
SCALARS = [None, True, 0, -1, 2**31, 2**70, 1.5, 1e300, "", "a", "b", "b", "x" * 300, "\x7f\u2028",
           "2024-02-29", "2024-02-29T10:00:00Z", "123e4567-e89b-12d3-a456-426614174000"]


def any_json(chance, depth):
    kind = chance.randrange(3) if depth else 0
    size = range(chance.randrange(4))
    if kind == 1:
        return [any_json(chance, depth - 1) for _ in size]
    if kind == 2:
        return {chance.choice(KEYS): any_json(chance, depth - 1) for _ in size}
    return chance.choice(SCALARS)


def check_all_valid(folder, groups):
    """Each group of JSON texts is sent to an endpoint of its own, and comes back."""
    paths = {"/" + "".join(chr(103 + int(digit)) for digit in str(number)): texts
             for number, texts in enumerate(groups)}
    calls = [call(f"PUT {path}", text, JSON, body=text, gives=[JSON], status=200 + turn % 2)
             for path, texts in paths.items() for turn, text in enumerate(texts)]
    document = validated(folder, shapes_output(folder, calls, "--openapi"))
    for path, texts in paths.items():
        operation = document["paths"][path]["put"]
        sent = validator_of(operation["requestBody"])
        given = [validator_of(answer) for answer in operation["responses"].values()]
        for turn, text in enumerate(texts):
            sent.validate(json.loads(text))
            given[turn % 2].validate(json.loads(text))


def test_generated_bodies_are_valid_against_their_schemas(tmp_path):
    chance = random.Random(5)
    groups = [[json.dumps(any_json(chance, 4)).encode() for _ in range(chance.randint(1, 12))]
              for _ in range(60)]
    check_all_valid(tmp_path, [*groups, [b"[" * 40 + b"1" + b"]" * 40]])


def test_the_public_json_files_are_valid_against_their_schemas(tmp_path):
    texts = [path.read_bytes() for path in sorted(public_files("json").glob("*.json"))]
    assert texts
    check_all_valid(tmp_path, [texts, *([text] for text in texts)])


def test_the_actions_of_an_endpoint_are_one_operation(tmp_path):
    pairs = [({"method": "dice"}, {"roll": 4}), ({"method": "balance"}, {"credits": 9700})]
    calls = [call("POST /rpc", answer, body=body) for body, answer in pairs]
    document = validated(tmp_path, shapes_output(tmp_path, calls, "--openapi"))
    operation = document["paths"]["/rpc"]["post"]
    assert (operation["operationId"], operation["x-actions"]) == ("postRpc", ["dice", "balance"])
    for body, answer in pairs:
        validator_of(operation["requestBody"]).validate(body)
        validator_of(operation["responses"]["200"]).validate(answer)


def test_a_link_names_the_location_of_a_parameter_whose_name_is_in_two(tmp_path):
    calls = []
    for number in range(4):
        ids = {name: f"{number + at}f3c9a7e1b2d4c6a" for at, name in enumerate("abc", 4 * number)}
        calls += [call("POST /notes", ids),
                  call(f"GET /notes/{ids['a']}?id={ids['b']}&other={ids['c']}", {})]
    paths = validated(tmp_path, shapes_output(tmp_path, calls, "--openapi"))["paths"]
    links = paths["/notes"]["post"]["responses"]["200"]["links"].values()
    assert {key: value for link in links for key, value in link["parameters"].items()} == {
        "path.id": "$response.body#/a", "query.id": "$response.body#/b",
        "other": "$response.body#/c"}
