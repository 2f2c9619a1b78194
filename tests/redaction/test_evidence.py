"""Evidence beyond a value's own name, and what only looks like a secret. In each exchange, «this»
must become a placeholder, and no other byte may change."""

import json
import random
import re
import string

import pytest
from support.exchanges import corpus_of, request, response
from support.program import ofcap
from support.restore import fields_of

PASSWORD = "plum-Walrus-77"
RANDOM = "f3A9k2Lm7Qx1Zp8Rt5Vb6Nc4Hd0Je2Gs9WyU"
SHA = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
UUID = "5f0c2a9e-7b1d-4c3e-9a8f-0d6e4b2c1a7f"
KEY = "Zk3v+Q9x/Lm7Rt5Vb6Nc4Hd0Je2Gs9WyUf3A9k2Lm7Q="
BCRYPT = "$2b$10$" + RANDOM + "./aB3dE5gH7jK9mN1"
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", RANDOM])
PEM_LINES = ["-----BEGIN PRIVATE" + " KEY-----", RANDOM, RANDOM[::-1], "Ag==", "-----END KEY-----"]
PEM = "\n".join(PEM_LINES)
LINES = "\n".join([RANDOM, "second line 2", "Ag=="])
SCRIPT = "Content-Type: application/javascript"
HTML = "Content-Type: text/html"
P, R = f"«{PASSWORD}»", f"«{RANDOM}»"


def call(line="POST /", body="", answer="", *, sent=(), got=(), status="200 OK"):
    method, target = line.split()

    def exchange(fill):
        return (
            request(fill(target), *map(fill, sent), body=fill(body), method=method),
            response(fill(answer), *map(fill, got), status=status),
        )

    return exchange


def says(answer, *headers, line="GET /"):
    return [call(line, "", answer, got=headers)]


def sends(body, *headers, line="POST /"):
    return [call(line, body, sent=headers)]


def page(html, line="GET /app/in"):
    return call(line, "", html, got=[HTML])


def refused(body, answer, status="422 No"):
    return [call("POST /", body, answer, status=status)]


def parts(*texts):
    return "".join(f"--B\r\n{text}\r\n" for text in texts) + "--B--\r\n"


FORM = '<form action="../do?a=1&amp;b=2" method=post><input name=u><input type=password name=k>'

GONE = {
    "words of a name": sends(f"new_password1={P}&userpass=«a»&pw=«b»&sectok=«{SHA}»&bypass=c"),
    "a password that is typed again": sends('{"newPasswordConfirmed":"«a»","pw_repeated":"«b»"}'),
    "what a secret is for": sends(
        '{"password_for_smtp":"«a»","apiKeyForMaps":"«b»","waiting_for_otp":"«481516»",'
        '"token_for_ci":"off","nextPageTokenForLogs":"c","token_format":"d","for_pass_rate":"e",'
        '"tiktok_for_business_token":"«f»","pass_for_event":"g","secret_for":"h"}'
    ),
    "secret_id": says(f'{{"secret_id":"«{UUID}»","SecretId":"orders/db"}}'),
    "short JSON keys": sends('{"pass":"«a»","pin":"«4821»","oldPwd":"«b»","password_new":"«c»"}'),
    "short names in XML": sends(f"<a><pin>«4821»</pin><AccountKey>«{KEY}»</AccountKey></a>"),
    "declared": [page(FORM), call("POST /do?c=3", f"x=1&k={P}", f"was {P}")],
    "declared later": [call("POST /do", f"x=1&k={P}", f"was {P}"), page(FORM)],
    "declared for there only": [page(FORM), call("POST /other", "k=2"), call("GET /do?k=3")],
    "declared, in a query": [
        page("<form><input type=PASSWORD name=k>"),
        call("GET /other?k=a"),
        call("GET /app/in?k=«a»"),
    ],
    "declared, sent by a script": [
        page("<input id=k autocomplete=current-password>"),
        call("POST /api", '{"k":"«a»","l":"b"}', sent=["Referer: http://h/app/in?x=1"]),
    ],
    "p after u": [call(f"GET /query?u=reader&p={P}"), call("GET /?q=a&p=b")],
    "issued on a path": [
        call(
            "POST /users/ann/tokens",
            '{"name":"ci-2024"}',
            f'{{"id":"{UUID}","name":"ci-2024","sha1":"«{SHA}»"}}',
        )
    ],
    "issued as the body": says(f"{R}\n", line="POST /api_key"),
    "issued in a page": [page(f"<p>Your key is</p><pre>{R}</pre>", "GET /my/api_key")],
    "issued in a sentence": [
        page(f"<p>Your feed has (value: {R})</p>", "GET /i.php?title=ResetTokens")
    ],
    "a key in base64": sends('{"key":"ZGIvcGFzc3dvcmQ=","value":"«YQ==»"}'),
    "issued at a login": [call("POST /login", "", f'{{"grant":"{R}","user":"{UUID}"}}')],
    "under a parent": says(
        f'{{"keys":["«{SHA}»"],"keys_base64":["«{KEY}»"],"codes":["«8h2k-9x1q»"]}}'
    ),
    "the one value written": sends(f'{{"data":"{P}"}}', line="PUT /repos/a/b/secrets/DEPLOY"),
    "words written": sends('{"v":"«two words»","name":"n"}', line="PUT /secret/data/a/b"),
    "the body written": sends(P, line="PUT /kv/db/password"),
    "after token in a path": [call(f"GET /reset/token/{R}"), call(f"GET /tokens/{SHA}")],
    "a name beside it": sends(
        f'[{{"name":"DB_PASSWORD","value":"{P}"}},{{"name":"TZ","value":"UTC"}},'
        '{"value":"«a»","tags":[{"x":"}"}],"type":"password"}]'
    ),
    "a JSON Patch": sends('[{"op":"replace","path":"/user/password","value":"«a»"}]'),
    "beside it in XML": sends(
        "<member><name>password</name> <value><string>«a»</string></value>"
        "</member><key>api_key</key><string>«b»</string><name>n</name><value>c</value>"
    ),
    "beside it in a form": sends("env%5Bname%5D=DB_PASSWORD&env%5Bvalue%5D=«a»&name=TZ&value=b"),
    "beside it in a table": [
        page(f"<th>Password</th><th>Role</th><td>SECRET_KEY</td><td>{P}</td>")
    ],
    "arguments of a login": sends(f'{{"method":"auth.login","params":["ann","{P}"],"id":1}}'),
    "connection string": says(f'{{"c":"AccountName=shop;AccountKey=«{KEY}»;Suffix=app.test"}}'),
    "spaces in one": says(
        '{"c":"Data Source=db;Password=«two words»;Initial Catalog=c;Pwd=«{a;b}»"}'
    ),
    "SQL": sends(
        """{"q":"CREATE USER a WITH PASSWORD '«b c»'","r":"ALTER USER a IDENTIFIED BY '«d»'"}"""
    ),
    "password hashes": says(f'{{"h":"«{BCRYPT}»","s":"ann:«$6$Vb6Nc4Hd${RANDOM}»:19000:0"}}'),
    "an escaped hash": sends("h=«" + BCRYPT.replace("$", "%24").replace("/", "%2F") + "»"),
    "a JWT": says(f'{{"blob":"see «{JWT}»."}}'),
    "issued and sent back": [
        call("GET /", "", f"take {R}"),
        call("GET /", sent=[f"X-Pass-Word-9: {R}"]),
    ],
    "a key header": sends("", f"X-Game-Key: {R}", f"Idempotency-Key: {UUID}"),
    "a request in a batch": sends(
        parts(
            "Content-Type: application/http\r\n\r\nPOST /a?sid=«s» HTTP/1.1\r\n"
            "Authorization: Basic «YTpi»\r\n"
            "X-Api-Key: «k»\r\nContent-Type: application/x-www-form-urlencoded\r\n\r\n"
            "u=a&password=«b+c»"
        )
    ),
    "a folded disposition": sends(
        parts('Content-Disposition: form-data;\r\n name="password"\r\n\r\n«a»')
    ),
    "an answer that is kept in a cookie": [
        call("GET /a", "", f'{{"user":{{"token":"{R}"}},"name":"Ann"}}'),
        call("GET /b", sent=[f'Cookie: auth=«{{"user":{{"token":"{RANDOM}"}},"name":"Ann"}}»']),
    ],
    "the same where no name says which part is secret": [
        call("GET /a", "", f'{{"«t»":"{R}"}}'),
        call("GET /b", sent=[f'Cookie: auth=«{{"t":"{RANDOM}"}}»']),
    ],
    "the same where a name says that of only one part": [
        call("GET /a", "", f'{{"«token»":"«{SHA}»","«t»":"{R}"}}'),
        call("GET /b", sent=[f'Cookie: auth=«{{"token":"{SHA}","t":"{RANDOM}"}}»']),
    ],
    "SQL that sets a user's password": [
        call(body=f"SET PASSWORD FOR {user} = '«b c»'") for user in ("a", '"a"', "'a'@'%'")
    ] + [call(body='{"q":"set password for a=\'«d»\'","r":"SET NAME FOR a = \'e\'"}')],
    "JSON in a cookie": says("", f'Set-Cookie: j=«{{"a":"b;{PASSWORD}"}}»; Path=/'),
    "a tag as a browser reads it": [
        page(
            f'<input [x]="1" #f name="password" value="{P}">'
            '<input/class="a"" name=token / value=«b»>'
            "<textarea name=private_key>«a<b>c»</textarea>"
        )
    ],
    "JSON after a stray <": says('x <y {"password": "«a b»"} > z'),
    "an entity": [
        call("POST /", '{"password":"«plum£Walrus…77»"}', "<p>«plum&pound;Walrus&hellip;77»")
    ],
    "deep in elements": says(
        "<a>" * 250 + "<password>«a»</password><token><v>«b»</v></token><n>c</n>"
    ),
    "after unclosed items": says("<ul>" + "<li>x" * 450 + '<b name="api_key">«a»</b><i>b</i>'),
    "short, quoted by its error": refused(
        '{"password":"«hunter2»","again":"«hunter2»"}', '{"e":"«hunter2» is weak; try hunter22"}'
    ),
    "letters, quoted by its error": refused(
        "password=«correcthorsebat»", "not%20«correcthorsebat»"
    ),
    "a word, quoted by its error": refused(
        "password=«sunshine»", "'«sunshine»' is weak in the sunshine"
    ),
    "short, in Basic": [
        call("GET /", "", "ann:«hunter2»", sent=["Authorization: Basic «YW5uOmh1bnRlcjI=»"])
    ],
    "a key in text": says(f'A=1\nPRIVATE_KEY="«{PEM}»"\nB=2'),
    "a key with other breaks": [
        call(
            "POST /",
            '{"private_key":"«%s»"}' % r"\n".join(PEM_LINES),
            "<p>«%s»</p>" % "<br>".join(PEM_LINES),
        ),
        *says("«%s»\r\n" % "\r\n".join(PEM_LINES)),
    ],
    "lines with other breaks": [
        call(
            "POST /",
            '{"secret":"«%s»"}' % LINES.replace("\n", r"\n"),
            "«%s»" % LINES.replace("\n", "<br />\n"),
        ),
        *says('{"a":"«%s»"}' % LINES.replace("\n", r"\r\n")),
    ],
    "a wrapped token": [
        call(f"GET /?sid={R}", "", f"id=«{RANDOM[:9]}=\r\n{RANDOM[9:20]}\n  {RANDOM[20:]}» end")
    ],
    "a signature": sends(
        "",
        "Authorization: AWS4-HMAC-SHA256 Credential=archivist/20261227/eu/s3/aws4_request, "
        f"SignedHeaders=host;x-amz-date, Signature=«{SHA}»",
    ),
    "a vendor's key id": sends(
        "",
        "Authorization: AWS4-HMAC-SHA256 Credential=«AK"
        "IAA1B2C3D4E5F6G7H8»/1/eu/s3/"
        "aws4_request,SignedHeaders=host,Signature=«a1»",
    ),
    "Digest": sends(
        "", 'Authorization: Digest username="ann", realm="a, b", uri="/", response="«a1»", nc=01'
    ),
    "links that are credentials": [
        call(f"GET /accounts/reset/MQ/«c5k2ab-{SHA[:32]}»/"),
        call(f"GET /verify-email/«{UUID}»?id=1"),
        *says(f"see /a/{RANDOM.swapcase()} or /reset/a/«{RANDOM[::2] * 2}»"),
        call(f"POST /hooks/«{RANDOM[:26]}»"),
        *says('{"url":"https:\\/\\/a.test\\/join\\/«%s»"}' % RANDOM[::-1]),
        *says("", f"Location: /passwords/«{SHA[::-1]}»/edit"),
        *sends(f'{{"url":"https://hooks.chat.test/services/T01/«{RANDOM[5:29]}»"}}'),
    ],
    "one-time codes": [
        call("POST /api/2fa/enable", '{"code":"«483920»","remember":"week1"}', f'{{"seed":"{R}"}}'),
        call("POST /phone/verify", "phone=4915112345678&code=«4821»"),
        call("POST /", "user%5Botp_attempt%5D=«112233»&Input.TwoFactorCode=«332211»"),
        call("POST /invitations", "", f'{{"id":"{UUID}","code":"«{SHA}»"}}'),
    ],
    "an authenticator's key, in groups": [
        page('<kbd>«jbsw y3dp ehpk 3pxp»</kbd><a href="otpauth://totp/?secret=«JBSWY3DPEHPK3PXP»">')
    ],
    "recovery codes": [
        *says('{"list":["«63854661»"],"left":"1"}', line="POST /2fa/backup-codes"),
        page("<li><code>«b2eef-1ee35»</code></li><li>«a26fb-969d4»</li>", "GET /recovery_codes"),
        *says("«ej9m5-t4q0l»\n«7y0o2-ryvya»\n", line="GET /recovery-codes.txt"),
    ],
    "a device's code": says(f'{{"device_code":"{R}","user_code":"«WDJB-MJHT»"}}')
    + [page("<p>Enter «WDJB-MJHT»")],
    "beside a user's name": [call(f"GET /a?p={P}&v=1&u=ann"), call(f"GET /a?u=ann&t=«{SHA}»&s=x")],
    "a private JWK": says(f'{{"kty":"RSA","n":"{RANDOM[::-1]}","q":"{R}","d":"«{SHA}»"}}'),
    "what an RPC login answers": [
        call("POST /", '{"method":"user.login","params":[]}', f'{{"result":"«{UUID}»"}}'),
        call("POST /", f"<n:login><arg0>ann001</arg0><arg1>{P}</arg1></n:login>",
             f"<n:loginResponse><return>«{SHA}»</return></n:loginResponse>"),
    ],
    "announced": [
        page(f"<p>Your new token: <a>«{SHA}»</a>. Your password is <b>«Tr0ub4dor»</b>"),
        *sends(f'[["X-Api-Key","{R}"],"Bearer «{RANDOM[::-1]}»","the API key is «{KEY}»."]'),
    ],
    "in a settings file": sends(f"db:\n  password: «correcthorse»\nPrivateKey = «{KEY}»\n"),
    "in YAML": says(
        f"env:\n- name: DB_PASSWORD\n  value: {P}\n- name: 'API_KEY'\r\n  value: \"«a b»\"\n"
        "- name: REGION\n  value: north-1a\nsecret: |-\n  «gorse-4471»\nnote: |\n  berth-4471\n"
    ),
    "an address with a random part": says(
        f'{{"secret":"«/hold/{RANDOM}»","a":"«/hold/{RANDOM}»"}}'
    ),
    "under a subscript": says(f"$db['password'] = '{P}'; $db['host'] = 'berth01';"),
    "a connection string with no scheme": says(
        '{"a":"app:«p@ss:word»@tcp(db:3306)/shop","b":"app@tcp(db:3306)/shop"}'
    ),
    "a change of password": sends("old=«a b»&new=«c d»&lang=en", line="POST /password/change"),
    "a key in a script": says(
        f'const api_key = "{R}"; get("/a?token={SHA[:12].join("«»")}")', SCRIPT
    ),
}

STAYS = {
    "a path as a key": says(
        '{"token/":{"type":"token","description":"token based credentials"},'
        '"/v1/token":{"get":{"summary":"token based credentials"}}}'
    ),
    "a secret word in a key": says(
        '{"passwordPolicy":{"min":8,"rule":"sha256-v2"},"password_new":{"min":8}}'
    ),
    "a released name still wipes": says(
        '{"token":{"type":"«token based credentials»"},"d":"token based credentials"}'
    ),
    "a script": says(
        "var token = sha256(form); a.password=b2c3d4; $.cookie=function(k,v){v=1};"
        'x={token:"keyword.operator",password:"Mot de passe",secret:1};'
        'document.cookie="a=b; path=/"',
        SCRIPT,
    ),
    "a page's script": [
        page('<script>var token = sha256(form), l = {password: "Password"};</script>')
    ],
    "code as text": says('{"f":"var token = sha256(form);","q":"login(password: $password1)"}'),
    "a source map": says(
        '{"sourcesContent":["x = {cancelToken: defaultToConfig2, password: \'Password\'}"]}'
    ),
    "a dependency": says('{"minipass":"^3.0.0"}'),
    "details on a path of tokens": says(
        f'{{"versions":{{"1":{{"dist":{{"sum":"{SHA}"}}}}}}}}', line="GET /tokens"
    ),
    "a complaint": refused(
        '{"password":"«open the door»"}', '{"password":["Must have 20 letters.","«open the door»"]}'
    ),
    "commits": says(f'[{{"sha":"{SHA}"}}]', line="GET /commits"),
    "public keys": says(
        f'{{"keys":[{{"kid":"{SHA}","n":"{RANDOM}","x5c":["{KEY}"]}}]}}', line="GET /keys"
    ),
    "keys that are looked up": sends(f'{{"keys":["{SHA}"]}}'),
    "a store's keys": sends("value=blue", line="PUT /v2/keys/colour"),
    "an error on a path of tokens": [
        call("GET /tokens", "", f'{{"ref":"{SHA}"}}', status="404 No")
    ],
    "a version": says(
        '{"token":"«v1.22.3-rc1»","sid":"«2026-12-27T09:46:00Z»",'
        '"a":"v1.22.3-rc1 of 2026-12-27T09:46:00Z"}'
    ),
    "a plain word": says(
        '{"token":"«internationalization»","password":"«This field is required»",'
        '"a":"internationalization: This field is required"}'
    ),
    "what describes a token": says(
        '{"token":{"user":"«reader01»","expires":"«1735689600»"},"a":"reader01 1735689600"}'
    ),
    "a role that is the password": refused(
        '{"password":"«admin»","role":"admin"}', '{"role":"admin"}'
    ),
    "the password 'password'": refused("password=«password»", '{"loc":["password"]}'),
    "a short password elsewhere": sends("password=«hunter2»") + says("hunter2"),
    "small numbers and settings": says(
        '{"pass":85,"pin":17,"map_pin":"red","sec_pw":"off","spin":"123456"}'
    ),
    "ids on paths like those of links": [
        call(f"DELETE /invitations/{RANDOM[:26]}"),
        call(f"GET /webhooks/{RANDOM[:26]}"),
        call(f"POST /orders/confirm/{UUID}"),
        call(f"GET /login/{SHA}.css"),
        *says(f"https://login.a.test/{RANDOM} /ann/magic/commit/{SHA}"),
        call("POST /invite", "", f'{{"id":"{UUID}"}}'),
        call(f"DELETE /invite/{UUID}"),
    ],
    "a page about passwords": [page("<li>8+letters</li><b>reader01</b>", "GET /password")],
    "other codes": [
        call("POST /coupons/verify", '{"code":"SAVE20","note":"a","n":"b"}'),
        call("POST /orders", '{"code":"104233","user_code":"WDJB-MJHT"}'),
        call("POST /login", "", '{"field":"password","code":"100200"}'),
    ],
    "words that announce nothing": says(
        f"token {UUID} not found; next_page_token is {RANDOM}; its key is {SHA}\n"
        "password: required\npassword = new_value\n"
    ),
    "an address that stood under a secret name": [
        *says('{"change_password":"«/api/account/password»","token":"«https://id.test/v2/token»"}'),
        call("POST /api/account/password", "", '{"issuer":"https://id.test/v2/token"}'),
    ],
    "a caption that stood under a secret name": [
        *says('{"bad_password":"«Passwords need 8 letters»","password":"«パスワード入力»"}'),
        page("<p>Passwords need 8 letters<p>パスワード入力"),
    ],
    "a caption under a subscript": says("$text['password'] = 'Your password';"),
    "beside a JWK": says(f'[{{"k":"{SHA}"}},{{"k":"{R}","kty":"oct"}},{{"d":"{SHA}"}}]'),
    "a range of versions": says('{"basic-auth":"~2.0.1","bcrypt-pw":"^5.1.0"}'),
    "keys in base64": says('{"keys":["L2JlcnRocy9lYXN0"]}'),
    "what a list of tokens refers to": says(f'[{{"made_for":"{UUID}"}}]', line="GET /tokens"),
    "a key of the keyboard": says('[{"accessKey":"b"},{"accessKey":"§"}]'),
    "markup for code": [page(f"<code>{SHA}</code>"), *says(f"<Key>{RANDOM}</Key>")],
}


def plain(text):
    return re.sub("[«»]", "", text)


def texts(lines):
    """The sanitised fields, but for Content-Length, which keeps its original value."""
    return [
        re.sub(rb"__REDACTED_\d+__", b"GONE", text)
        for line in lines
        for (where, item), text in fields_of(line).items()
        if item is None or item + 1 < len(line[where.split(".")[0]]["headers"])
    ]


def unsanitised(folder, exchanges):
    rules = "[redact]\nkeep = *, request.*, response.*"
    return corpus_of(folder, *exchanges, rules=rules)


def check(tmp_path, case, rules=None):
    lines = corpus_of(tmp_path, *(exchange(plain) for exchange in case), rules=rules)
    gone = [exchange(lambda text: re.sub("«.*?»", "GONE", text, flags=re.S)) for exchange in case]
    assert texts(lines) == texts(unsanitised(tmp_path / "expected", gone))
    ofcap("audit", "--dir", tmp_path)
    return lines


@pytest.mark.parametrize("case", GONE.values(), ids=GONE)
def test_what_goes(tmp_path, case):
    check(tmp_path, case)


@pytest.mark.parametrize("case", STAYS.values(), ids=STAYS)
def test_what_stays(tmp_path, case):
    check(tmp_path, case)


def test_a_record_gives_the_format_unless_a_person_chose_the_value(tmp_path):
    body = (
        f'{{"password":"«{SHA}»","pin":"«4821»","hash":"«{BCRYPT}»","pwd":"«{BCRYPT}»",'
        f'"sid":"«{UUID}»","token":["«{JWT}»","«{KEY}»","«{SHA[::-1]}»","«483920»","«a»"]}}'
    )
    (line,) = check(tmp_path, sends(body))
    assert [record["format"] for record in line["redactions"]] == [
        None,
        None,
        "bcrypt",
        "bcrypt",
        "uuid",
        "jwt",
        "base64",
        "hex",
        "digits",
        None,
    ]


def test_a_rule_for_one_endpoint(tmp_path):
    rules = (
        "[redact PUT /a/{id}]\nkeys = data\nheaders = X-H\n"
        "[redact GET /public]\nkeep = token\n[redact * /all]\nformats = random"
    )
    check(
        tmp_path,
        [
            call("PUT /b/1", '{"data":"b"}', sent=["X-H: h"]),
            call("PUT /a/1", '{"data":"«a»"}', '{"data":"«c»"}', sent=["X-H: «h»"]),
            call("POST /a/1", '{"data":"d"}', sent=["X-H: h"]),
            call("GET /public", "", f'{{"token":"e","sha":"{SHA}"}}'),
            call("GET /all", "", f'{{"token":"«f»","id":"«{UUID}»"}}'),
        ],
        rules,
    )


def test_every_random_value_goes_if_asked(tmp_path):
    escaped = KEY.replace("/", r"\/")
    body = (
        f'{{"sha":"«{SHA}»","url":"/commit/«{SHA}»/files","k":"«{escaped}»",'
        f'"«{UUID}»":1,"n":1.2345678901234567e10,'
        f'"kept":"{RANDOM}","t":"20261227T094600Z","type":"Uint8ClampedArray2"}}'
    )
    check(tmp_path, says(body), "[redact]\nformats = random\nkeep = kept")
    ofcap("audit", "--strict", "--dir", tmp_path)


def test_a_name_of_the_users_spares_no_words(tmp_path):
    name = "«Ann Marie Harbour»"
    case = refused("", f'{{"who":"{name}"}}') + says('x={who:"«Bo»"}', SCRIPT) + says(f"by {name}")
    check(tmp_path, case, "[redact]\nkeys = who")


@pytest.mark.parametrize("alphabet", [
    string.ascii_letters, string.ascii_lowercase + string.digits, string.ascii_uppercase + "234567"
])
def test_few_tokens_of_any_alphabet_pass_for_words(tmp_path, alphabet):
    chance = random.Random(1)
    tokens = ["".join(chance.choices(alphabet, k=26)) for _ in range(200)]
    (line,) = corpus_of(tmp_path, (request("/tokens"), response(json.dumps(tokens))))
    assert len(line["redactions"]) >= 194


def test_a_rule_that_stands_twice_has_fired(tmp_path):
    rules = "[redact]\nkeys = who, Who\nkeep = sid\nkeep = sid\n[redact GET /b]\nkeys = who"
    check(tmp_path, says('{"who":"«ann»","sid":"a"}'), rules)
    said = ofcap("extract", "--dir", tmp_path).stderr
    assert re.findall(r"line (\d).*never fired", said) == ["6"]
