"""What a right rewrite may do: it must pass, with the old server and without it."""

import base64
import hashlib
import itertools
import json
import random
import secrets
import time
import uuid
from collections import namedtuple
from email.utils import formatdate

import pytest

from support.checks import CheckStage, run_side_by_side
from support.stage import NEW, RECORDED, Client, Closing, reply
from support.values import basic, content_md5

HTML = "text/html"

# `minor` is the kinds of minor difference that it must have.
Case = namedtuple("Case", "make visit minor rules", defaults=[lambda client: client("/"), (), ""])


def answers(answer):
    return Case(lambda host: lambda request: answer())


def respelt(old, new, kind, **options):
    return Case(lambda host: lambda request: reply(new if host == NEW else old, **options),
                minor=[kind])


def header(name, old, new, kind):
    return Case(lambda host: lambda r: reply("", headers={name: new if host == NEW else old}),
                minor=[kind])


def port_of(request):
    return request.connection.getsockname()[1]


def refuse_unless(is_right, answer=None):
    return answer or {} if is_right else reply("refused", 403)


def redirects_with_a_code(host):
    pair = ["state=kept", f"ref={secrets.token_hex(8)}"]
    return lambda r: (refuse_unless(r.target == f"/take?{pair[1]}") if "take" in r.target else
                      {"next": "/back?" + "&".join(reversed(pair) if host == NEW else pair)})


def follow_with_the_code(client):
    client("/take?" + client("/")["next"].split("&")[1])


def captcha():
    return "Type this:\n" + "".join("".join(random.choices(" _|/\\()", k=30)) + "\n"
                                    for _ in range(random.randint(4, 7))) + "and press enter\n"


def equal_by_chance():
    runs = itertools.count()

    def make(host):
        order = 700001 + next(runs) * 1000
        invoice = order if order == 700001 else random.randrange(10**6, 10**7)
        return lambda r: ({"order_id": order, "invoice_id": invoice} if r.target == "/" else
                          refuse_unless(r.target == f"/invoices/{invoice}?order={order}"))

    return Case(make, lambda client: [client("/"), client("/invoices/700001?order=700001")])


def plain_word():
    words = itertools.cycle(["orders", "sunny", "cloudy"])

    def make(host):
        word = next(words)
        return lambda r: {"mood": word} if r.target == "/" else refuse_unless(r.target == "/orders")

    return Case(make, lambda client: [client("/"), client("/orders")])


def cookie_named_by_port(host):
    value = secrets.token_hex(16)

    def answer(request):
        pair = f"app{hashlib.md5(b'%d' % port_of(request)).hexdigest()}={value}"
        if request.target == "/login":
            return reply("", headers={"Set-Cookie": pair + "; HttpOnly"})
        return refuse_unless(request.headers["Cookie"] == pair)
    return answer


def send_the_cookie(client):
    client("/login")
    client("/me", headers={"Cookie": client.header("Set-Cookie").partition(";")[0]})


def one_cookie_for_two_paths(host):
    values = {path: secrets.token_hex(16) for path in ("/a", "/b")}

    def answer(request):
        if request.target != "/":
            return refuse_unless(request.headers["Cookie"] == f"step={values[request.target]}")
        return reply("", headers=[("Set-Cookie", cookie) for cookie in (
            "step=; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "one=1",
            f"step={values['/a']}; Path=/a; Expires={formatdate(time.time() + 3600, usegmt=True)}",
            "other=1", f"step={values['/b']}; Path=/b")])
    return answer


def send_each_cookie(client):
    client("/")
    cookies = client.response.headers.get_all("Set-Cookie")
    for path, cookie in ("/a", cookies[2]), ("/b", cookies[4]):
        client(path, headers={"Cookie": cookie.partition(";")[0]})


def header_named_like_a_cookie(host):
    name = "CSRF-" + ("".join(random.sample("KLMNPQ", 5)) if host == NEW else
                      f"{random.randrange(100, 1000)}KQ")
    token = secrets.token_hex(16)
    return lambda r: (reply("", headers={"Set-Cookie": f"{name}={token}"}) if r.target == "/" else
                      refuse_unless(r.headers[f"X-{name}"] == token))


def repeat_the_cookie_in_a_header(client):
    client("/")
    name, token = client.header("Set-Cookie").split("=")
    client("/me", headers={"Cookie": f"{name}={token}", f"X-{name}": token})


def check_and_set(host):
    index = 12 if host == RECORDED else random.randint(13, 15)
    return lambda r: ({"ModifyIndex": index} if r.target == "/key" else
                      refuse_unless(r.target == f"/key?cas={index}"))


def modified_at_the_start(host):
    dates = {name: formatdate(time.time() - (name == "/a") * random.randrange(2), usegmt=True)
             for name in ("/a", "/b")}
    return lambda r: (b"HTTP/1.1 304 Same\r\n\r\n" if r.headers["If-Modified-Since"] ==
                      dates[r.target] else
                      reply("file", headers={"Last-Modified": dates[r.target]}))


def revalidate(client):
    client("/a")
    date = client.header("Last-Modified")
    client("/b")
    client("/a", headers={"If-Modified-Since": date})


def id_inside(template):
    def make(host):
        number = random.randrange(10**8, 10**9)
        return lambda r: ({"id": number} if r.target == "/" else
                          refuse_unless(r.target == template.format(number)))

    return Case(make, lambda client: client(template.format(client("/")["id"])))


def issues_a_token(host):
    token = secrets.token_hex(20)
    return lambda r: ({"token": token} if r.target == "/" else
                      refuse_unless(r.headers["Authorization"] == basic("ann", token)))


def takes_unpadded_credentials(host):
    token = secrets.token_hex(20)
    return lambda r: ({"token": token} if r.target == "/" else
                      refuse_unless(r.headers["Authorization"] in (
                          basic("ann", token), basic("ann", token).rstrip("="))))


def digest_of_a_slow_clock():
    starts = itertools.count()

    def make(host):
        minute = 2 if host == NEW else int(next(starts) >= 3)
        return lambda request: {"version": hashlib.sha1(b"%d" % minute).hexdigest()}

    return Case(make)


def checks_the_digest(host):
    ref = secrets.token_hex(8)
    return lambda r: {"ref": ref} if r.target == "/" else refuse_unless(
        r.headers["Content-MD5"] == content_md5(r.body) and ref.encode() in r.body)


def send_a_digest(client):
    body = json.dumps(client("/")).encode()
    client("/file", body, {"Content-MD5": content_md5(body)})


def drops_the_first_try(host):
    count = itertools.count(1)
    tries = itertools.count()
    return lambda request: ({} if request.method == "GET" else
                            Closing(b"") if host == 0 and not next(tries) else {"n": next(count)})


def try_again(client):
    client("/")
    with pytest.raises(OSError):
        client("/deposit", {})
    (other := Client(client.port))("/deposit", {})
    other.close()


def slower(host):
    def answer(request):
        started = time.time()
        time.sleep(0.2 * (host == NEW))
        return {"took_ms": round((time.time() - started) * 1000), "at": time.time()}
    return answer


def stored_a_while_ago(host):
    made = time.time()
    return lambda r: reply("<!doctype html><p>Made %s, %d seconds ago</p>" % (
        time.strftime("%b. %-d, %Y, %-I:%M %p", time.gmtime(made)), time.time() - made),
        content_type=HTML)


CASES = {
    "lines that come and go": answers(lambda: reply("Jobs\n" + "".join(
        f"job {n} took {random.random():.3f} s\n" for n in range(random.randint(1, 9))) + "End\n")),
    "rows that come and go": answers(lambda: reply("<!doctype html><h1>Jobs</h1><ul>" + "".join(
        f"<li>job {n}</li>" for n in range(random.randint(1, 9))) + "</ul>", content_type=HTML)),
    "a duration": answers(lambda: reply(f"Done, took {random.uniform(0.001, 0.03):.3f} s")),
    "durations that change places": Case(lambda host: lambda r: reply("<!doctype html>" + "".join(
        f"<b>{name}</b> <i>({0.001 * (name == {RECORDED: 'a', NEW: 'c'}.get(host)):.3f} s)</i>\n"
        for name in "abc"), content_type=HTML)),
    "a duration with a unit": answers(lambda: {"d": random.choice(["850µs", "1.2ms", "31ms"])}),
    "a captcha": answers(lambda: reply(captcha())),
    "a captcha in JSON": answers(lambda: {"captcha": captcha()[11:-17]}),
    "an element that a rule names": Case(
        lambda host: lambda r: reply('<!doctype html><p>a</p><div class="captcha x">%s</div>' % (
            "<b>new</b>" if host == NEW else "<i>old</i>"), content_type=HTML),
        rules="[compare]\nignore = css(div.captcha)\n"),
    "base64 with slashes": answers(lambda: reply("nonce: " + base64.b64encode(
        random.choice([b"\xff\xff", b"\x03"]) + random.randbytes(18)).decode() + " end")),
    "a list in any order": answers(lambda: random.sample(
        [{"name": name, "id": str(uuid.uuid4())} for name in "abcdef"], 6)),
    "a list of any length": answers(lambda: [
        {"id": secrets.token_hex(6), "n": 1} for _ in range(random.randint(0, 12))]),
    "a map with fresh keys": answers(lambda: {str(uuid.uuid4()): {"n": n} for n in range(3)}),
    "a set of methods": answers(lambda: reply("", headers={
        "Allow": ", ".join(random.sample(["GET", "HEAD", "PUT"], 3))})),
    "a slower rewrite": Case(slower, lambda client: [client("/"), client("/")]),
    "times for people": Case(stored_a_while_ago, lambda client: [client("/"), client("/")]),
    "values that were equal by chance": equal_by_chance(),
    "a plain word that varied": plain_word(),
    "a cookie named after the port": Case(cookie_named_by_port, send_the_cookie),
    "one cookie for two paths": Case(one_cookie_for_two_paths, send_each_cookie),
    "a header named like a cookie": Case(header_named_like_a_cookie, repeat_the_cookie_in_a_header),
    "a check-and-set": Case(
        check_and_set, lambda c: c(f"/key?cas={c('/key')['ModifyIndex']}", "v")),
    "a name that repeats in a form": answers(lambda: reply(
        f"a=1&b=2&a={secrets.token_hex(8)}", content_type="application/x-www-form-urlencoded")),
    "a list sorted by random ids": answers(lambda: [
        {"n": 1, "id": key} for key in sorted(str(uuid.uuid4()) for _ in range(4))]),
    "a duration that was the same by chance": Case(
        lambda host: lambda r: time.sleep(0.004) or reply(
            f"CPU usage: 0.00{2 if host == NEW else 3} seconds")),
    "a revalidation": Case(modified_at_the_start, revalidate),
    "an id in parentheses": id_inside("/Orders({})"),
    "an id before a colon": id_inside("/jobs/{}:cancel"),
    "an id in an expression": id_inside("/orders?filter=id%20eq%20{}"),
    "Basic credentials without their padding": Case(
        takes_unpadded_credentials, lambda client: client(
            "/me", headers={"Authorization": basic("ann", client("/")["token"]).rstrip("=")})),
    "a digest of a clock that ticked once while it was learnt": digest_of_a_slow_clock(),
    "Basic credentials with a token": Case(
        issues_a_token,
        lambda client: client(
            "/me", headers={"Authorization": basic("ann", client("/")["token"])})),
    "a digest of a changed body": Case(checks_the_digest, send_a_digest),
    "a time that was now": Case(
        lambda host: lambda r: refuse_unless(
            abs(json.loads(r.body)["at"] / 1000 - time.time()) < 1),
        lambda client: client("/", {"at": int(time.time() * 1000)})),
    "a time that was now, in a text": Case(
        lambda host: lambda r: refuse_unless(abs(int(r.body.split()[2]) / 1e9 - time.time()) < 1),
        lambda client: client("/", f"tide metres=5.5 {time.time_ns()}\n")),
    "a request that was sent again": Case(drops_the_first_try, try_again),
    "the host's address": Case(lambda host: lambda r: {
        "self": f"http://127.0.0.1:{port_of(r)}/", "asked": r.headers["Host"]}),
    "a namespace's prefix": respelt(*(f'<{n}:order xmlns:{n}="urn:shop">1</{n}:order>'
                                      for n in ("ns1", "ns2")),
                                    "spelling", content_type="text/xml"),
    "the order of attributes": respelt('<p id="a" class="b">x</p>', "<p class=b id=a>x</p>",
                                       "order", content_type=HTML),
    "spacing in an event": respelt('data: {"a": 1}\n\n', 'data: {"a":1}\n\n', "spacing",
                                   content_type="text/event-stream"),
    "a charset": header("Content-Type", "text/html; charset=UTF-8", 'text/html;charset="utf-8"',
                        "spelling"),
    "dashes in a cookie's date": header(
        "Set-Cookie", *(f"a=b; Expires=Fri, 31{c}Dec{c}2049 23:59:59 GMT" for c in "- "),
        "spelling"),
    "a file's name without quotes": header(
        "Content-Disposition", 'attachment; filename="a.csv"', "attachment;filename=a.csv",
        "spelling"),
    "a link's parameters": header("Location", "/a?x=1%202&y=%2F", "/a?y=/&x=1+2", "spelling"),
    "a link's parameters, one of which comes back": Case(
        redirects_with_a_code, follow_with_the_code, ["spelling"]),
    "a comment in a stream": respelt("data: 1\n\n", ": hello\n\n:\ndata: 1\n: bye\n\n", "spacing",
                                     content_type="text/event-stream"),
    "a fault's prefix": respelt(*(f'<{n}:F xmlns:{n}="urn:soap"><code>{n}:Client</code></{n}:F>'
                                  for n in ("soap", "env")), "spelling", content_type="text/xml"),
    "another boundary": Case(lambda host: lambda r: reply(
        "--{0}\r\n\r\none\r\n--{0}--\r\n".format(word := ["a", "a", "next-part"][host]),
        content_type=f"multipart/mixed; boundary={word}")),
    "Server": header("Server", "BaseHTTP/0.6 Python/3.11", "axum", "stack"),
    "X-Powered-By": header("X-Powered-By", "Express", "PHP/8.2", "stack"),
}


@pytest.fixture(scope="module")
def verdicts(request, tmp_path_factory):
    def judge(name, folder):
        case = CASES[name]
        with CheckStage(folder, case.make, case.visit, case.rules) as stage:
            return stage.with_and_without_old(), stage.baseline()

    return run_side_by_side(request, tmp_path_factory, judge)


@pytest.mark.parametrize("name", CASES)
def test_a_right_rewrite_passes(verdicts, name):
    results, baseline = verdicts[name].result()
    for result in results:
        assert result.status == 0, result.text + baseline
        assert "response.status" not in [place["where"] for place in result["unchecked"]]
        assert {minor["kind"] for minor in result["minor"]} >= set(CASES[name].minor)
