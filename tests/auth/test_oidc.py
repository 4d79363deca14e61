"""Tokens of a real OpenID provider: the npm package oidc-provider, on loopback."""

import socket
import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness import VERSION, wait_for
from tests.harness.certificates import make_certificate


def test_each_algorithm_and_claim(start_provider, guarded, verdict):
    provider = start_provider()
    server = guarded(*provider.flags, "--tenant-claim=org")
    assert "tenant" in verdict(server, provider.token("RS256-globex"))
    assert provider.tell("fetches") == 0

    for algorithm in ("RS256", "ES256", "ES384", "EdDSA"):
        token = provider.token(f"{algorithm}-acme")
        assert jwt.get_unverified_header(token)["alg"] == algorithm
        assert verdict(server, token) == "OK"
    assert "audience" in verdict(server, provider.token(resource="urn:another"))
    assert verdict(server, provider.token(scope="")).startswith("403")
    assert provider.tell("fetches") == 1

    # A token cannot bring its own key, nor use a key under another algorithm.
    real = provider.token()
    claims = jwt.decode(real, options={"verify_signature": False})
    key = ec.generate_private_key(ec.SECP256R1())
    own = jwt.algorithms.ECAlgorithm.to_jwk(key.public_key(), as_dict=True)
    for header in ({"jwk": own}, {"kid": jwt.get_unverified_header(real)["kid"]}):
        assert "signature" in verdict(server, jwt.encode(claims, key, "ES256", header))

    metadata = server.get("/.well-known/oauth-protected-resource")
    assert metadata["authorization_servers"] == [provider.url]
    provider.process.terminate()
    provider.process.wait()
    assert verdict(server, real) == "OK"


def test_an_mcp_client_signs_in_for_the_advertised_resource(start_provider, guarded, verdict):
    provider = start_provider()

    def resource(server, host):
        return server.get("/.well-known/oauth-protected-resource/mcp", headers={"Host": host})[
            "resource"
        ]

    local = guarded(*provider.flags)
    for host in (local.http_address, local.http_address.replace("127.0.0.1", "localhost")):
        assert resource(local, host) == f"http://{host}/mcp"
        assert verdict(local, provider.token(resource=f"http://{host}/mcp")) == "OK"

    # A header cannot make another server's token good here.
    token = provider.token(resource=resource(local, "other.test"))
    refused = local.http("POST", "/mcp", {}, {"Host": "other.test"}, token)
    assert refused.status == 401 and "--audience" in refused.json["error"]["message"]

    public = "https://status.test/mcp"
    proxied = guarded(*provider.flags, "--audience", public)
    assert resource(proxied, "status.test") == resource(proxied, "backend:7411") == public
    assert verdict(proxied, provider.token(resource=public)) == "OK"
    assert verdict(proxied, provider.token()) == "OK"
    assert "audience" in verdict(proxied, provider.token(resource=f"{proxied.url}/mcp"))


def test_one_setting_gives_the_scopes_to_every_client(guarded, issuer):
    zed, abe = (f"http://127.0.0.1:1/{name}" for name in ("zed", "abe"))
    flags = [*(f"--trusted-issuer={url}" for url in (issuer.url, zed, abe)), "--audience=us"]
    standard = ["openid", "profile", "email", "offline_access"]
    clients = [f"--board-client-id={abe}=web", "--cli-client-id=cli"]
    for more, scopes, issuers in [
        ([], [*standard, "erun:read", "erun:operate"], [zed, abe]),
        (["--scope-claim=/realm_access/roles"], standard, [zed, abe]),
        (
            [*clients, "--board-scope=openid api://a/erun:read"],
            ["openid", "api://a/erun:read"],
            [abe, zed],
        ),
    ]:
        server = guarded(*flags, *more)
        # It needs no token, and a bad one does no harm.
        platform = server.get("/v1/platform", token="expired")
        named = {"cliClientId": "cli", "consoleClientId": "web"} if clients[0] in more else {}
        usual = {"version": VERSION, "issuer": issuers[0], "audience": "us", "scopes": scopes}
        assert platform == usual | named
        assert server.grpc("GetPlatform").scopes == scopes
        metadata = server.get("/.well-known/oauth-protected-resource")
        assert (metadata["scopes_supported"], metadata["authorization_servers"]) == (
            scopes,
            issuers,
        )
        assert f'scope="{" ".join(scopes)}"' in server.mcp("overview").headers["WWW-Authenticate"]


def test_a_server_with_no_provider_gives_only_its_version(serve):
    assert serve().get("/v1/platform") == {"version": VERSION}


def test_key_rotation(start_provider, guarded, verdict):
    provider = start_provider()
    server = guarded(*provider.flags)
    first = provider.token()
    assert verdict(server, first) == "OK"

    provider.tell("add")
    second = provider.token()
    assert verdict(server, second) == verdict(server, first) == "OK"

    provider.tell("replace")
    assert verdict(server, provider.token()) == "OK"
    # Both were remembered. Each of these asks for keys that the server does not have.
    began, before = time.monotonic(), provider.tell("fetches")
    for _ in range(10):
        assert "signature" in verdict(server, first) and "signature" in verdict(server, second)
    assert provider.tell("fetches") - before <= 3 + (time.monotonic() - began) / 5


def test_https_needs_a_trusted_certificate(home, start_provider, guarded, verdict):
    certificate, key = make_certificate(home)
    provider = start_provider(certificate, key)
    trusting = guarded(*provider.flags, env={"SSL_CERT_FILE": str(certificate)})
    assert verdict(trusting, provider.token()) == "OK"
    wary = guarded(*provider.flags)
    assert verdict(wary, provider.token()).startswith("500 the keys of the token's issuer")
    assert "certificate" in wary.log


def test_a_silent_provider_is_a_time_out_and_delays_no_other_issuer(guarded, issuer, verdict):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        server = guarded(*(f"--trusted-issuer={i}" for i in (url, issuer.url)), "--audience=us")
        stream = server.grpc("Watch", token=issuer.token(iss=url, aud="us"))
        silent.settimeout(60)
        with silent.accept()[0]:
            assert verdict(server, issuer.token(aud="us")) == "OK"
            wait_for(stream.done)
    assert stream.code().name == "UNAVAILABLE" and "Timeout" in server.log
