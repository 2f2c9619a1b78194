"""[corpus] split and exclude: what extract writes, and how the files read as one corpus."""

import json
import shutil

import pytest
from support.capture_file import START_US, write_capture
from support.exchanges import request, response, write_rules
from support.program import corpus_path, extract, ofcap

SPLIT = "[corpus]\nsplit = yes\n"
TOKEN = "k7Qw9zXp2Lm4Rt8v"


def visit(folder, name, minute, *more):
    """A login with nine secrets and more, so that later numbers have another digit."""
    keys = "&".join(f"token={name}-{n}-Zq81x7Tk" for n in range(9))
    session = f"{name}-session-4821"
    wide = f"<a>{session}</a>".encode("utf-16")
    answer = json.dumps({"token": session, "pin": 482135, session: {"password": "pw"}})
    exchanges = [
        (request(f"/login?{keys}"), response(answer, "Content-Type: application/json")),
        (request(f"/{name}", f"Authorization: Bearer {session}"),
         response(wide, "Content-Type: text/xml; charset=utf-16")),
        *more]
    return write_capture(folder, exchanges, name=name, start_us=START_US + minute * 60 * 10**6)


def files(folder):
    return {path.name: path.read_bytes() for path in (folder / "sanitized").iterdir()}


def run(folder, *arguments, **options):
    return ofcap(arguments[0], "--dir", folder, *arguments[1:], **options)


@pytest.fixture
def split(tmp_path):
    """Two recordings, of which the older comes later by name."""
    write_rules(tmp_path, SPLIT + "[redact]\nkeys = pin\n")
    visit(tmp_path, "shop", 1), visit(tmp_path, "admin", 2)
    run(tmp_path, "extract")
    return tmp_path


def set_split(folder, word):
    write_rules(folder, f"[corpus]\nsplit = {word}\n[redact]\nkeys = pin\n")


def test_a_file_that_would_not_change_is_left_alone(split):
    shop, admin = split / "sanitized/shop.jsonl", split / "sanitized/admin.jsonl"
    inode, whole = shop.stat().st_ino, files(split)
    for spoilt in (whole[admin.name] + b"\n", whole[admin.name][:-1],
                   whole[admin.name].replace(b"/admin", b"/nimda")):
        admin.write_bytes(spoilt)
        run(split, "extract")
        assert files(split) == whole and shop.stat().st_ino == inode


def test_a_large_file_that_changes_late_is_written_whole(tmp_path):
    exchanges = [(request(f"/{number}"), response("x" * 5000)) for number in range(300)]
    write_capture(tmp_path, exchanges, name="long")
    run(tmp_path, "extract")
    whole = corpus_path(tmp_path).read_bytes()
    corpus_path(tmp_path).write_bytes(whole.replace(b"/290", b"/999"))
    run(tmp_path, "extract")
    assert corpus_path(tmp_path).read_bytes() == whole


@pytest.mark.parametrize("command", [["audit"], ["shapes"], ["report", "-o", "-"],
                                     ["export", "--format", "curl", "--carry"]],
                         ids=lambda command: command[0])
def test_a_command_that_reads_twice_refuses_a_pipe(split, command):
    lines = files(split)["shop.jsonl"].decode()
    result = run(split, *command, "/dev/stdin", input=lines, status=2)
    assert "reads it again" in result.stderr and not result.stdout


def test_a_mistyped_name_is_told_the_nearest(split):
    assert "did you mean 'admin'?" in run(split, "ls", "admn", status=2).stderr


def test_each_file_is_what_its_capture_gives_alone(split):
    assert files(split) == {
        f"{name}.jsonl": run(split, "extract", name, "-o", "-", text=False).stdout
        for name in ("shop", "admin")}
    assert all(b'"__REDACTED_1__"' in text for text in files(split).values())


def test_a_secret_is_learnt_from_every_capture_and_from_a_replaced_one(tmp_path):
    write_rules(tmp_path, SPLIT)
    page = response(f"hello {TOKEN}", 'ETag: "5d41402abc4b2a76b9719d91"')
    revalidation = request("/", 'If-None-Match: "5d41402abc4b2a76b9719d91"'), response()
    teacher = write_capture(
        tmp_path, [(request(f"/?token={TOKEN}"), response()), (request("/"), page)], name="a")
    visit(tmp_path, "b", 1, (request("/"), response(f"see {TOKEN}")), revalidation)
    run(tmp_path, "extract", "b")
    ((name, alone),) = files(tmp_path).items()
    assert name == "b.jsonl" and TOKEN.encode() not in alone and b"5d41402a" not in alone
    run(tmp_path, "extract")
    assert files(tmp_path)["b.jsonl"] == alone
    (tmp_path / "raw/replaced").mkdir()
    teacher.rename(tmp_path / "raw/replaced/a.ofcap")
    visit(tmp_path, "a", 2)
    assert "'a' was recorded again" in run(tmp_path, "extract").stderr
    assert files(tmp_path)["b.jsonl"] == alone
    assert "2 files of the corpus are what" in run(tmp_path, "audit").stdout


@pytest.mark.parametrize("absent", [[], ["shop"], ["admin"], ["shop", "admin"]])
def test_turning_it_off_and_on_loses_nothing(split, absent):
    before = files(split)
    # A value that two recordings share is one secret only where both captures show it.
    whole = run(split, "extract", "-o", "-", text=False).stdout
    for name in absent:
        (split / "raw" / f"{name}.ofcap").unlink()
    set_split(split, "no")
    assert len(run(split, "ls").stdout.splitlines()) == 4
    assert "Removed the 2 files" in run(split, "extract").stderr
    ((name, joined),) = files(split).items()
    assert name == "transactions.jsonl" and (absent or joined == whole)
    numbers = [{record["placeholder"] for record in json.loads(line)["redactions"]}
               for line in joined.splitlines()]
    assert not absent or not (numbers[0] | numbers[1]) & (numbers[2] | numbers[3])
    set_split(split, "yes")
    said = run(split, "extract").stderr
    assert files(split) == before
    assert "Removed" in said and (f"Moved {2 * len(absent)} lines" in said) == bool(absent)


def test_moved_lines_have_the_numbers_that_their_captures_would_give(tmp_path):
    for name, minute in ("a", 1), ("b", 2):
        write_capture(tmp_path, [
            (request("/?" + "&".join(f"token={name}-{n}-Zq81x7Tk" for n in range(12))),
             response(f"{name}-3-Zq81x7Tk and __REDACTED_99__".encode("utf-16"),
                      "Content-Type: text/plain; charset=utf-16"))],
            name=name, start_us=START_US + minute)
    extract(tmp_path)
    whole = files(tmp_path)
    write_rules(tmp_path, SPLIT)
    run(tmp_path, "extract")
    shutil.rmtree(tmp_path / "raw")
    write_rules(tmp_path, "")
    run(tmp_path, "extract")
    assert files(tmp_path) == whole


def test_an_interrupted_split_is_finished(split):
    before = files(split)
    run(split, "extract", "-o", corpus_path(split))
    (split / "raw/shop.ofcap").unlink()
    (split / "ofcap.ini").write_text(SPLIT + "[redact]\nkeys = pin\n[host new]\nstart = false\n")
    assert "run 'ofcap extract'" in run(split, "check", status=2).stderr
    run(split, "extract")
    assert files(split) == before


def test_a_recording_may_be_named_transactions(tmp_path):
    for minute, name in enumerate(["transactions", "other"]):
        visit(tmp_path, name, minute)
    extract(tmp_path)
    shutil.rmtree(tmp_path / "raw")
    for rules, lines in (SPLIT, [2, 2]), ("", [4]):
        write_rules(tmp_path, rules)
        run(tmp_path, "extract")
        assert [text.count(b"\n") for text in files(tmp_path).values()] == lines


def test_a_line_cannot_name_a_file_elsewhere(tmp_path):
    capture = visit(tmp_path, "a", 1)
    extract(tmp_path)
    capture.unlink()
    corpus = corpus_path(tmp_path)
    corpus.write_text(corpus.read_text().replace('"capture":"a"', '"capture":"../a"'))
    write_rules(tmp_path, SPLIT)
    assert "cannot name a file" in run(tmp_path, "extract", status=2).stderr
    assert list(tmp_path.rglob("*.jsonl")) == [corpus]


def test_a_file_that_was_written_with_o_is_not_the_corpus(tmp_path):
    visit(tmp_path, "a", 1)
    extract(tmp_path)
    run(tmp_path, "extract", "-o", tmp_path / "sanitized/a.jsonl")
    assert len(extract(tmp_path)) == 2 and len(files(tmp_path)) == 2
    assert run(tmp_path, "ls", "--json").stdout.count("\n") == 2


def test_an_index_counts_through_the_files_oldest_first(split):
    written = files(split)
    assert run(split, "ls", "--json", text=False).stdout == (
        written["shop.jsonl"] + written["admin.jsonl"])
    (split / "sanitized/shop.jsonl").write_bytes(
        b"\xef\xbb\xbf" + written["shop.jsonl"].replace(b"\n", b"\r\n") + b"\r\n")
    (split / "sanitized/._shop.jsonl").write_bytes(b"\0\5\x16\7")
    (split / "sanitized/empty.jsonl").touch()
    assert "/login?token=__REDACTED_1__&" in run(split, "show", 3).stdout
    assert "/admin" in run(split, "ls", "--index", 4).stdout
    assert "lines 1 to 4" in run(split, "show", 5, status=2).stderr
    shutil.rmtree(split / "raw")
    assert run(split, "ls", "admin", "--json", text=False).stdout == written["admin.jsonl"]
    (split / "sanitized/admin.jsonl").write_bytes(written["admin.jsonl"] + b"=======\n")
    assert "admin.jsonl, line 3" in run(split, "ls", status=2).stderr


def test_what_reads_across_files_keeps_their_secrets_apart(split):
    # Its tenth secret has the number of the session that the others were given.
    keys = "&".join(f"token=own-{n}-Zq81x7Tk" for n in range(10))
    write_capture(split, [(request(f"/?{keys}"), response())], start_us=2 * START_US)
    run(split, "extract")
    links = json.loads(run(split, "shapes", "--json").stdout)["links"]
    assert [(link["from_index"], link["index"]) for link in links] == [(1, 2)]
    entries = json.loads(run(split, "export", "--format", "har").stdout)["log"]["entries"]
    sent = [entries[at]["request"]["headers"][0]["value"] for at in (1, 3)]
    assert sent == ["Bearer __REDACTED_10__", "Bearer __REDACTED_22__"]
    script = run(split, "export", "--format", "curl").stdout
    assert "$OFCAP_SECRET_SHOP__TOKEN_9" in script and "$OFCAP_SECRET_ADMIN__TOKEN_9" in script
    assert "Wrote 5 " in run(split, "report", "-o", split / "page.html").stderr
    said = run(split, "report", "-o", split / "sanitized/admin.jsonl", status=2).stderr
    assert "overwrite the source" in said


def test_audit_compares_each_file_whose_capture_is_here(split):
    (split / "raw/shop.ofcap").unlink()
    said = run(split, "audit").stdout
    assert "1 file of the corpus is what" in said and "for 1 file whose capture" in said
    edited = split / "sanitized/admin.jsonl"
    edited.write_text(edited.read_text().replace('"/admin"', '"/other"'))
    assert "admin.jsonl, line 2: differs" in run(split, "audit", status=1).stdout


def test_audit_gives_its_advice_once_and_a_finding_for_each_file(tmp_path):
    write_rules(tmp_path, SPLIT)
    for name in "abc":
        answer = json.dumps({"share": TOKEN + name + TOKEN, "surname": "Lee"})
        write_capture(tmp_path, [(request(), response(answer))], name=name)
    run(tmp_path, "extract")
    said = run(tmp_path, "audit").stdout
    assert said.count("advice: ") == 2 and "applies 4 more times" in said
    assert "3 findings" in run(tmp_path, "audit", "--strict", status=1).stdout


def test_exclude_keeps_paths_out_and_still_learns_from_them(tmp_path):
    paths = ["/static/js/app.js?v=1", "/fonts/A.WOFF2", "/img/7/raw", "/static", "/api/static/1"]
    exchanges = [(request(path, method="GET"), response(TOKEN)) for path in paths]
    exchanges[0] = request(paths[0] + f"&token={TOKEN}", method="GET"), response()
    write_capture(tmp_path, [*exchanges, (request("/img/7/raw"), response())])
    assert len(extract(tmp_path)) == 6
    rule = "[corpus]\nexclude = /static/*, *.woff2\n  GET /img/{id}/raw\n"
    write_rules(tmp_path, rule)
    assert "Left out 3 transactions" in run(tmp_path, "extract").stderr
    lines = extract(tmp_path)
    assert [line["request"]["path"] for line in lines] == [*paths[3:], "/img/7/raw"]
    assert lines[0]["response"]["body"] == "__REDACTED_1__"
    assert "is what its captures give" in run(tmp_path, "audit").stdout
    assert run(tmp_path, "ls", "visit", "--json").stdout.count("\n") == 6
    write_rules(tmp_path, run(tmp_path, "rules").stdout)
    assert extract(tmp_path) == lines


@pytest.mark.parametrize(("rule", "said"), [
    ("split = maybe", "yes or no"), ("exclude = static/*", "begin with / or *"),
    ("exclude = /a?b", "has a query"), ("exclude = *.js *.css", "has a space"),
    ("splt = yes", "did you mean 'split'")])
def test_a_mistake_in_the_section_is_named(tmp_path, rule, said):
    write_rules(tmp_path, f"[corpus]\n{rule}\n")
    message = run(tmp_path, "rules", status=2).stderr
    assert "line 2" in message and said in message
