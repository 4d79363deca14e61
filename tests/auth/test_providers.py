"""Tokens in each provider's shape, under the flags that docs/security.md gives for it."""

import json
import re
import shlex
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.harness import ROOT

KEY = rsa.generate_private_key(65537, 2048)
VALUES = {"TENANT": "acme", "DIRECTORY": "9188040d", "CLIENT": "6e74172b", "PROJECT": "2231"}
ORGANISATION = "urn:zitadel:iam:user:resourceowner:id"

# The issuer's path, the claims that say whose token it is, the claim that allows a read, and the
# flags and claims that name the tenant where tenants share the issuer.
TOKENS = {
    "Okta": (
        "/oauth2/default",
        {"ver": 1, "aud": "api://default", "sub": "ann@acme.test", "cid": "0oa1", "uid": "00u1"},
        {"scp": ["openid", "erun:read"]},
        None,
    ),
    "Entra": (
        "/9188040d/v2.0",
        {"ver": "2.0", "aud": "6e74172b", "sub": "HKZpfa", "tid": "9188040d", "azp": "c1"},
        {"scp": "User.Read erun:read"},
        None,
    ),
    "Keycloak": (
        "/realms/main",
        {"typ": "Bearer", "aud": ["erun-status", "account"], "scope": "openid profile email"},
        {"realm_access": {"roles": ["offline_access", "erun:read"]}},
        {"organization": ["acme"]},
    ),
    "Zitadel": (
        "",
        {"aud": ["2232@status", "2231"], "sub": "2233", "client_id": "2232@status"},
        {"urn:zitadel:iam:org:project:2231:roles": {"erun:read": {"acme": "acme.test"}}},
        {ORGANISATION: "acme"},
    ),
    "Auth0": (
        "/",
        {"aud": ["erun-status", "https://id.test/userinfo"], "sub": "auth0|65", "scope": "openid"},
        {"permissions": ["erun:read"]},
        {"org_id": "acme"},
    ),
}


class Discovery(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/keys":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
            page = {"keys": [key | {"kid": "k", "use": "sig"}]}
        else:
            assert self.path == f"{self.server.path.rstrip('/')}/.well-known/openid-configuration"
            origin = self.server.origin
            page = {"issuer": origin + self.server.path, "jwks_uri": origin + "/keys"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())


@pytest.fixture
def provider():
    with HTTPServer(("127.0.0.1", 0), Discovery) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


def documented(name, origin):
    """Returns the issuer, the other flags and the tenant claim in the provider's row."""
    row = re.search(rf"^\| {name} \|.*", (ROOT / "docs/security.md").read_text(), re.MULTILINE)[0]
    row = re.sub("|".join(VALUES), lambda word: VALUES[word[0]], row)
    cells = [" ".join(re.findall("`(.*?)`", cell)) for cell in row.split("|")[2:5]]
    return re.sub("https://[^/]+", origin, cells[0]), shlex.split(cells[1]), cells[2]


@pytest.mark.parametrize("name", TOKENS)
def test_an_ordinary_token_works_with_the_documented_flags(name, provider, guarded, verdict):
    provider.path, identity, read, tenant = TOKENS[name]
    issuer, flags, tenant_claim = documented(name, provider.origin)

    def token(claims):
        usual = {"iss": provider.origin + provider.path, "exp": int(time.time()) + 600}
        return jwt.encode(usual | identity | claims, KEY, "RS256", {"kid": "k"})

    server = guarded(f"--trusted-issuer={issuer}=acme", *flags)
    assert verdict(server, token(read)) == "OK"
    assert verdict(server, token({})).startswith("403")
    assert (
        server.http("POST", "/v1/environments/dev/ai-sessions", {}, token=token(read)).status == 403
    )
    if tenant:
        shared = guarded(f"--trusted-issuer={issuer}", *flags, f"--tenant-claim={tenant_claim}")
        assert verdict(shared, token(read | tenant)) == "OK"
        other = json.loads(json.dumps(tenant).replace("acme", "globex"))
        assert "tenant does not match" in verdict(shared, token(read | other))
