"""The Swift client against the built server. Only `./dev test-swift` runs this."""

import json
import os
import subprocess
import time

import pytest

from tests.harness import ROOT
from tests.harness.certificates import make_certificate
from tests.harness.tokens import Issuer
from tests.interop.support import Running, bound, check_example, furnish, report_every_state


@pytest.fixture(scope="module")
def built():
    command = ["swift", "build", "--show-bin-path"]
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


@pytest.fixture
def issuer(home):
    home.add_environment("acme", "dev", "type: host\n")
    return Issuer(home)


@pytest.fixture
def secure(home, serve, issuer):
    """A server with TLS and tokens."""
    certificate, key = make_certificate(home)
    tls = ["--tls-cert", certificate, "--tls-key", key]
    return serve(*bound(issuer), *tls, ca=certificate, token=issuer.token())


def example(built, server, host="localhost"):
    return [f"{built}/erun-status-example", server.grpc_address.replace("127.0.0.1", host)]


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_the_example_reads_reports_and_watches_with_tls_and_a_token(built, secure, host):
    env = {"ERUN_STATUS_TOKEN": secure.token, "ERUN_STATUS_CA_FILE": str(secure.ca)}
    with Running(*example(built, secure, host), env=env) as running:
        check_example(running, secure)


def test_a_refusal_says_why(built, home, issuer, secure):
    stranger, _ = make_certificate(home, "stranger")
    for token, authority, reason in [
        (issuer.token(exp=1), secure.ca, "UNAUTHENTICATED: "),
        (issuer.token(scope="erun:read"), secure.ca, "FORBIDDEN: "),
        (secure.token, stranger, "unavailable: "),
    ]:
        env = os.environ | {"ERUN_STATUS_TOKEN": token, "ERUN_STATUS_CA_FILE": str(authority)}
        result = subprocess.run(
            example(built, secure), env=env, capture_output=True, text=True, timeout=120
        )
        assert result.returncode == 1
        assert result.stderr.startswith(reason)


def test_the_watch_outlives_its_token_and_its_server(built, home, serve, issuer):
    def until(wanted):
        """Reads updates up to one with these sessions, or up to None for reconnecting."""
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            update = json.loads(probe.line())
            sessions = update and update["environments"][0].get("sessions", [])
            if (update and [s["status"]["sessionId"] for s in sessions]) == wanted:
                return
        pytest.fail(f"never saw {wanted}")

    server = serve(*bound(issuer), token=issuer.token())
    server.report("dev", "b", "turn-start")
    token = home.write("token", issuer.token(exp=int(time.time()) + 15))
    port = server.grpc_address.split(":")[1]
    with Running(f"{built}/erun-status-probe", "watch", port, token) as probe:
        until(["b"])
        token.write_text(server.token)
        until(None)  # The first token has expired.
        server.report("dev", "a", "turn-start")
        server.report("dev", "c", "turn-start")
        until(["a", "b", "c"])
        (home.activity / "acme/dev/ai-sessions/c.json").unlink()
        until(["a", "b"])

        server.kill()
        until(None)
        (home.activity / "acme/dev/ai-sessions/b.json").unlink()
        server = serve(*bound(issuer), "--grpc-listen", server.grpc_address)
        until(["a"])

        # A token that is refused ends it.
        token.write_text("nonsense")
        server.stop()
        serve(*bound(issuer), "--grpc-listen", server.grpc_address)
        assert probe.process.wait(timeout=120) == 1


def test_codable_types_from_the_contract_page_read_real_replies(built, home, serve):
    furnish(home)
    server = serve()
    report_every_state(server)

    def decoded(kind, path):
        command = [f"{built}/erun-status-probe", kind, f"{server.url}/v1/environments/{path}"]
        return json.loads(subprocess.check_output(command, timeout=120))

    for path in ["dev/ai-sessions", "dev/ai-sessions?session=new", "cloud/ai-sessions"]:
        assert decoded("sessions", path) == server.get(f"/v1/environments/{path}")
    dev, cloud = (decoded("read-model", f"{name}/read-model") for name in ("dev", "cloud"))
    assert dev["state"] == "deploy-failed"
    assert dev["idle"]["policy"]["timeout"] == 300_000_000_000
    assert dev["idle"]["leases"][0]["name"] == "a build"
    assert dev["idle"]["activity"]["cli"] == {"lastActivity": "2026-05-04T09:10:02Z"}
    assert "STATUS: failed" in dev["health"]["deploy"]["HelmStatus"]
    assert (cloud["state"], cloud["cloudContext"]["region"]) == ("unknown", "eu-west-2")
    assert "health" not in decoded("read-model", "dev/read-model?preview=true")
