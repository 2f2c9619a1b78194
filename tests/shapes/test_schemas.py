import re

import pytest

from support.shapes import by_name, call, shapes_of, shapes_output


def response_of(folder, *calls):
    return shapes_of(folder, *calls)["endpoints"][0]["responses"][0]["response"]


def schema_of(folder, *answers):
    (body,) = response_of(folder, *(call("GET /x", answer) for answer in answers))["bodies"]
    return body["schema"]


def test_each_claim_has_its_samples(tmp_path):
    answers = [{"n": 5, "note": None, "mixed": 1}, {"n": -20, "note": "hi", "mixed": "1"},
               {"n": 2**64 + 1, "mixed": 1.5}]
    fields = by_name(schema_of(tmp_path, *answers)["fields"])
    assert [fields["n"][key] for key in ("types", "minimum", "maximum", "optional", "seen")] == [
        ["integer"], "-20", "18446744073709551617", False, 3]
    assert [fields["note"][key] for key in ("types", "nullable", "seen", "of", "example")] == [
        ["string", "null"], True, 2, 3, "hi"]
    assert fields["mixed"]["types"] == ["string", "number"]
    assert fields["mixed"]["type_samples"] == {"string": 1, "integer": 1, "number": 1}

    text = shapes_output(tmp_path / "text", [call("GET /x", answer) for answer in answers])
    assert re.search(r"/n +integer +3 of 3 +-20 to 18446744073709551617\n", text)
    assert re.search(r'/note +string or null, optional +2 of 3 +e.g. "hi"\n', text)


@pytest.mark.parametrize("values, enum", [
    (["b", "a", "b", "a", None], ["a", "b"]),
    (["a", "b", "c"], None),
    (["a"] * 9, None),
    (["Ann Lee", "Bo Chan"] * 5, None),
    (["a", "b", 1] * 5, None),
    ([f"w{letter}" for letter in "abcdefghijklm"] * 3, None),
])
def test_likely_enums(tmp_path, values, enum):
    assert schema_of(tmp_path, values)["items"]["enum"] == enum


def test_formats_hold_for_every_sample(tmp_path):
    answer = {"time": ["2024-02-29T10:00:00Z", "2024-01-01T23:59:59.5+01:00"],
              "no_zone": ["2024-02-29T10:00:00Z", "2024-02-29T10:00:00"],
              "day": ["2024-02-29"], "no_day": ["2023-02-29"],
              "uuid": ["123e4567-e89b-12d3-a456-426614174000"]}
    assert {f["name"]: f["items"]["format"] for f in schema_of(tmp_path, answer)["fields"]} == {
        "time": "date-time", "no_zone": None, "day": "date", "no_day": None, "uuid": "uuid"}


@pytest.mark.parametrize("answers", [
    [{"1001": {"n": 1}, "1002": {"n": 2}}],
    [{"usr_8f3k2a": {"n": 1}}, {"usr_77b1c9": {"n": 2}}],
    [{"ann": {"id": "ann", "n": 1}, "bo": {"id": "bo", "n": 2}}],
    [{first + second: {"n": 1}} for first in "abcdef" for second in "uvwxyz"],
    [{"".join(chr(97 + int(digit)) for digit in str(key)): {"n": 1} for key in range(1100)}],
], ids=["numbers", "generated", "own ids", "scattered", "very many"])
def test_an_object_keyed_by_ids_is_a_map(tmp_path, answers):
    schema = schema_of(tmp_path, *answers)
    assert schema["fields"] == []
    assert by_name(schema["map"]["fields"])["n"]["seen"] == sum(map(len, answers))


def test_ordinary_keys_are_no_map(tmp_path):
    schema = schema_of(tmp_path, {"sha256": "a", "line1": "b", "image_512": "c", "7": 1})
    assert list(by_name(schema["fields"])) == ["sha256", "line1", "image_512"]
    assert schema["map"]["samples"] == 1


def test_a_redacted_number_is_not_a_zero_in_the_range(tmp_path):
    (field,) = schema_of(tmp_path, {"password": 424242})["fields"]
    assert (field["types"], field["secret"], field["minimum"]) == (["integer"], True, None)


def test_a_repeated_key_counts_once(tmp_path):
    fields = by_name(schema_of(tmp_path, b'{"a":1,"a":"x"}', b"{}")["fields"])
    assert (fields["a"]["seen"], fields["a"]["types"]) == (1, ["string", "integer"])


def test_each_format_of_body(tmp_path):
    part = b'--B\r\nContent-Disposition: form-data; name="f"\r\n\r\nv\r\n--B--\r\n'
    answers = [(b'{"j":1}', "text/html"), (b"a=1&b=2", "application/x-www-form-urlencoded"),
               (part, "multipart/form-data; boundary=B"), (b'<r k="1"><e>t</e></r>', "TEXT/XML"),
               (b"42", "text/plain"), (b"\x89PNG\x00", "image/png")]
    calls = [call("GET /x", body, gives=[f"Content-Type: {label}"]) for body, label in answers]
    broken = call("GET /x", b"not gzip", gives=["Content-Encoding: gzip"])
    response = response_of(tmp_path, *calls, broken)
    assert [(body["media_type"], body["format"], list(by_name(body["schema"]["fields"])))
            for body in response["bodies"]] == [
        ("text/html", "json", ["j"]), ("application/x-www-form-urlencoded", "form", ["a", "b"]),
        ("multipart/form-data", "multipart", ["f"]), ("text/xml", "xml", ["/r/@k", "/r/e"]),
        ("text/plain", "text", []), ("image/png", "binary", [])]
    assert response["unread_bodies"] == 1


def test_polling_makes_no_enum_of_names_and_ids(tmp_path):
    users = [{"id": "ab", "firstName": "Anna", "role": "admin"},
             {"id": "cd", "firstName": "Bob", "role": "guest"}]
    (endpoint,) = shapes_of(tmp_path, *[call("GET /users", users)] * 3)["endpoints"]
    fields = endpoint["responses"][0]["response"]["bodies"][0]["schema"]["items"]["fields"]
    assert [field["enum"] for field in fields] == [None, None, ["admin", "guest"]]


@pytest.mark.parametrize("earlier, number", [("7", 7), (10**130, 10**130 + 1)],
                         ids=["as a string", "with the same start"])
def test_a_number_that_seems_to_have_come_before_still_counts(tmp_path, earlier, number):
    assert schema_of(tmp_path, [earlier], [number])["items"]["maximum"] == str(number)
