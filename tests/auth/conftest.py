import grpc
import pytest

from tests.auth.oidc import installed, start_provider  # noqa: F401
from tests.harness.server import grpc_reason
from tests.harness.tokens import Issuer


@pytest.fixture
def issuer(home):
    return Issuer(home)


@pytest.fixture
def guarded(home, serve):
    """Starts servers that are bound to acme/dev, with the given authentication settings."""
    home.add_environment("acme", "dev", "type: remote-agent\nkubernetescontext: test\n")
    return lambda *flags, **options: serve("--tenant=acme", "--environment=dev", *flags, **options)


@pytest.fixture
def verdict():
    """Asks for the read model on all three surfaces, which must agree: "OK", or the error."""

    def ask(server, token):
        web = server.http("GET", "/v1/environments/dev/read-model", token=token)
        mcp = server.mcp("environment", token=token)
        try:
            server.grpc("GetReadModel", token=token)
        except grpc.RpcError as error:
            assert web.json == {"code": grpc_reason(error), "message": error.details()}
            assert mcp.json["error"]["data"]["errorCode"] == web.json["code"]
            assert not token or token.encode() not in web.body + mcp.body
            if web.status in (401, 403):
                assert mcp.status == web.status
            if web.status == 401:
                assert "id" not in mcp.json
                for challenge in (reply.headers["WWW-Authenticate"] for reply in (web, mcp)):
                    assert challenge.startswith("Bearer")
                    assert ('error="invalid_token"' in challenge) == bool(token)
            return f"{web.status} {error.details()}"
        assert web.json["tenant"] == mcp.json["result"]["structuredContent"]["tenant"] == "acme"
        return "OK"

    return ask
