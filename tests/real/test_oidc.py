"""A JSON API that was not written for ofcap: an OAuth server, with which a client registers. It
issues the client's id, its secret and its tokens, and rotates one of those."""

import base64
import shlex
import time
from pathlib import Path
from urllib.parse import urlencode

import pytest

from real.project import Project
from support.stage import Client

SITE = ["node", str(Path(__file__).with_name("oidc_site.mjs"))]
DISCOVERY = "/.well-known/openid-configuration"
INVITATION = "damson-kiln-5082"
METADATA = {"client_name": "League table", "scope": "read write", "redirect_uris": [],
            "grant_types": ["client_credentials"], "response_types": []}


class Application(Client):
    def expect(self, status, *request):
        answer = self(*request)
        assert self.response.status == status, answer
        return answer

    def manage(self, status, method, target, token, metadata=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        return self.expect(status, target, metadata, headers, method)

    def post(self, status, target, client, **form):
        pair = base64.b64encode("{client_id}:{client_secret}".format(**client).encode()).decode()
        headers = {"Authorization": f"Basic {pair}",
                   "Content-Type": "application/x-www-form-urlencoded"}
        return self.expect(status, target, urlencode(form), headers)


def visit(port):
    app = Application(port)
    app.expect(200, DISCOVERY)
    client = app.manage(201, "POST", "/reg", INVITATION, METADATA)
    address, first = "/reg/" + client["client_id"], client["registration_access_token"]
    token = app.post(200, "/token", client, grant_type="client_credentials",
                     scope="read")["access_token"]
    time.sleep(1.2)  # so that a stored time differs from the present
    renamed = METADATA | {"client_id": client["client_id"], "client_name": "Cup draw"}
    second = app.manage(200, "PUT", address, first, renamed)["registration_access_token"]
    app.manage(401, "GET", address, first)
    app.manage(200, "GET", address, second)
    assert app.post(200, "/token/introspection", client, token=token)["active"]
    app.post(200, "/token/revocation", client, token=token)
    assert not app.post(200, "/token/introspection", client, token=token)["active"]
    app.manage(204, "DELETE", address, second)
    app.post(401, "/token", client, grant_type="client_credentials")
    app.close()
    return [INVITATION, client["client_secret"], first, second, token]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("oidc"), shlex.join(SITE), DISCOVERY, visit)


def test_nothing_committed_holds_a_secret(project):
    assert "captures/baseline.json" in project.committed
    assert not project.leaked(project.committed_text())


@pytest.mark.parametrize("source", ["capture", "clone"])
def test_the_server_passes_against_itself(project, source):
    assert project.check(source)["differences"] == []


def test_a_clone_names_each_regression_in_a_body(project):
    found = project.check("clone", faulty=True)["differences"]
    assert {d["where"] for d in found} == {"response.body"}
    assert sorted((d["index"], d["at"], d["kind"]) for d in found) == [
        (1, "/jwks_uri", "value"),
        (1, "/scopes_supported", "order"),
        (3, "/expires_in", "value"),
        (4, "/client_id_issued_at", "value"),
        (6, "/client_secret", "id"),
        (7, "/client_id", "id"),
        (7, "/exp", "value")]
