"""A request signed with AWS SigV4 is signed again, with the host's own upload id in it."""

import hashlib
import hmac
import secrets
import time

from support.checks import CheckStage
from support.stage import NEW, reply

KEY = "harbour-kestrel-7741-meadow"


def authorization(method, target, headers, body):
    path, _, query = target.partition("?")
    names = ["host", "x-amz-content-sha256", "x-amz-date"]
    scope = [headers["x-amz-date"][:8], "eu-west-1", "s3", "aws4_request"]
    request = [method, path, query, *(f"{name}:{headers[name]}" for name in names), "",
               ";".join(names), hashlib.sha256(body).hexdigest()]
    text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], "/".join(scope),
            hashlib.sha256("\n".join(request).encode()).hexdigest()]
    key = b"AWS4" + KEY.encode()
    for word in *scope, "\n".join(text):
        key = hmac.digest(key, word.encode(), "sha256")
    return (f"AWS4-HMAC-SHA256 Credential=uploader/{'/'.join(scope)}, "
            f"SignedHeaders={';'.join(names)}, Signature={key.hex()}")


def bucket(host):
    upload = secrets.token_hex(12)

    def answer(request):
        if request.headers["Authorization"] != authorization(
                request.method, request.target, request.headers, request.body):
            return reply("bad signature", 403)
        if request.target.endswith("uploads="):
            return reply(f"<r><UploadId>{upload}</UploadId></r>", content_type="text/xml")
        is_known = upload in request.target and upload.encode() in request.body
        return reply("", 200 if is_known else 404)
    return answer


def visit(client):
    def post(target, body):
        headers = {"host": f"127.0.0.1:{client.port}",
                   "x-amz-date": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
                   "x-amz-content-sha256": hashlib.sha256(body).hexdigest()}
        return client(target, body, {**headers,
                                     "Authorization": authorization("POST", target, headers, body)})

    upload = post("/b/o?uploads=", b"")[13:37]
    post(f"/b/o?uploadId={upload}", f"<Done>{upload}</Done>".encode())
    assert client.response.status == 200


def test_it_is_signed_again_from_the_capture_and_from_the_corpus(tmp_path):
    with CheckStage(tmp_path, bucket, visit) as stage:
        unsigned = stage.check("--runs=1", status=1)
        assert "--secret aws-secret-key=VALUE" in unsigned["drift"][0]["likely_cause"]
        for result in stage.with_and_without_old(f"--secret=aws-secret-key={KEY}"):
            assert result.status == 0 and "warning" not in result.errors
        assert KEY not in stage.baseline()
        stage.check(folder=stage.clone, hosts=[NEW], status=1)
