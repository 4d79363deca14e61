"""The hosted API, as a tenant and its neighbour see it."""

import os
import re
import subprocess
import uuid
from pathlib import Path

import grpc
import jwt
import pytest

from tests.harness import ROOT
from tests.harness.postgres import sql
from tests.harness.server import grpc_reason
from tests.harness.tokens import Issuer

REGISTRY = "/v1/environments"
SESSIONS = "/v1/environments/dev/ai-sessions"
REPORT = {"sessionId": "s", "event": "turn-end"}


def test_the_registry(replica):
    server = replica()
    assert server.get(REGISTRY) == []
    notes = {"kubernetesContext": "kind-é", "contextId": "c'1", "runtimeVersion": "1.2.3"}
    created = server.http("POST", REGISTRY, {"name": " a1 ", "type": "local-agent", **notes})
    entry = created.json
    assert created.status == 201
    assert list(entry.items())[1:-2] == [
        ("tenantId", "acme"),
        ("name", "a1"),
        ("type", "local-agent"),
        *notes.items(),
        ("status", "registered"),
    ]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", entry["createdAt"])
    for key in ("a1", entry["environmentId"], entry["environmentId"].upper()):
        assert server.get(f"{REGISTRY}/{key}") == entry

    others = [("a-2", "remote-agent"), ("z" * 63, "runtime"), ("0", "host")]
    for name, kind in others:
        assert server.http("POST", REGISTRY, {"name": name, "type": kind}).status == 201
    listed = [(e["name"], e["type"]) for e in server.get(REGISTRY)]
    assert listed == sorted([*others, ("a1", "local-agent")])

    twice = server.http("POST", REGISTRY, {"name": "a1", "type": "host"})
    assert (twice.status, twice.json["code"]) == (409, "CONFLICT")

    server.report("a1", "s", "notify")
    assert [server.http("DELETE", f"{REGISTRY}/a1").status for _ in range(2)] == [204, 404]
    assert server.http("POST", REGISTRY, {"name": "a1", "type": "host"}).status == 201
    assert server.get(f"{REGISTRY}/a1/ai-sessions") == []
    assert server.http("GET", f"{REGISTRY}/{entry['environmentId']}").status == 404


def test_a_bad_registration_names_its_flaw(server):
    for change, cause in [
        ({"name": " "}, "name is required"),
        *[({"name": n}, "DNS-1123") for n in ("Dev", "-a", "a-", "a.b", "a b", "é", "a" * 64)],
        ({"name": str(uuid.uuid4())}, "UUID"),
        ({"type": None}, "type must be one of"),
        ({"type": "pod"}, "type must be one of"),
        ({"type": "runtime", "kubernetesContext": "c"}, "no kubernetesContext"),
        ({"contextId": "a\0b"}, "contextId"),
        ({"runtimeVersion": "1" * 1025}, "runtimeVersion"),
    ]:
        reply = server.http("POST", REGISTRY, {"name": "new", "type": "host"} | change)
        assert (reply.status, reply.json["code"]) == (400, "INVALID_BODY"), change
        assert cause in reply.json["message"]
    assert len(server.get(REGISTRY)) == 1


def test_the_contracts_answers(server, database):
    assert server.http("GET", SESSIONS).body.strip() == b"[]"
    server.report("dev", "b", "turn-start", tool="claude")
    by_id = server.get(f"{REGISTRY}/dev")["environmentId"]
    ended = server.report(by_id, "b", "exit", exitCode=2**63 - 1)
    assert (ended["tool"], ended["state"], ended["exitCode"]) == ("claude", "exited", 2**63 - 1)
    waiting = server.report("dev", "C", "turn-end")
    assert server.get(SESSIONS) == [waiting, ended]
    assert server.get(f"{SESSIONS}?session=new")[0]["state"] == "idle"
    assert server.grpc("ListAISessions", environment_id=by_id).environment == "dev"
    [seen] = server.get("/v1/overview")["environments"]
    assert (seen["state"], seen["type"]) == ("unknown", "host")
    assert [s.get("waitReason") for s in seen["sessions"]] == ["finished", None]

    for bad in (REPORT | {"sessionId": " "}, REPORT | {"event": "nap"}, "{"):
        assert server.http("POST", SESSIONS, bad).status == 400

    sql(database.owner, "REVOKE ALL ON erun_status.ai_sessions FROM erun_status_tenant")
    failed = server.http("GET", SESSIONS)
    assert (failed.status, failed.json["code"]) == (500, "INTERNAL_SERVER_ERROR")
    assert "ai_sessions" in server.log and b"ai_sessions" not in failed.body


@pytest.mark.parametrize("login", ["server", "superuser"])
def test_another_tenants_environment_is_like_one_that_never_existed(
    replica, database, issuer, login
):
    server, globex = replica(url=getattr(database, login)), issuer.token(org="globex")
    entry = server.http("POST", REGISTRY, {"name": "dev", "type": "host"}).json
    ours = server.report("dev", "s", "notify")
    keys = ["dev", entry["environmentId"], "never", uuid.uuid4(), "Not%20A%20Name", "dev%00"]

    answers = set()
    for key in keys:
        for verb, tail, body in [
            ("GET", "", None),
            ("DELETE", "", None),
            ("GET", "/read-model", None),
            ("GET", "/explanation", None),
            ("DELETE", "/ai-sessions/s", None),
            ("GET", "/ai-sessions", None),
            ("GET", "/ai-sessions?session=s", None),
            ("GET", "/ai-sessions?tenant=acme", None),
            ("POST", "/ai-sessions", REPORT),
            ("POST", "/ai-sessions?tenant=acme", REPORT),
            ("POST", "/ai-sessions", "{"),
        ]:
            reply = server.http(verb, f"{REGISTRY}/{key}{tail}", body, token=globex)
            headers = tuple(h for h in reply.headers.items() if h[0] != "Date")
            answers.add((reply.status, headers, reply.body))
    assert [status for status, _, _ in answers] == [404]

    with pytest.raises(grpc.RpcError) as error:
        server.grpc("ListAISessions", token=globex, tenant="acme", environment_id="dev")
    assert error.value.details() == reply.json["message"]
    assert server.get(REGISTRY, token=globex) == []
    assert server.get("/v1/overview", token=globex) == {"environments": []}
    for path in ("/v1/overview", "/v1/watch"):
        assert server.http("GET", f"{path}?tenant=acme", token=globex).status == 404

    # The name is free for the neighbour, and means its own environment.
    server.http("POST", REGISTRY, {"name": "dev", "type": "host"}, token=globex)
    server.report("dev", "s", "exit", token=globex)
    assert server.get(SESSIONS) == [ours]


def test_an_issuers_own_tenant_outranks_the_claim(server, replica, home, issuer):
    own = Issuer(home, "own")
    both = replica("--trusted-issuer", f"{own.url}=initech")
    assert both.get(REGISTRY, token=own.token(org="acme")) == []
    assert len(both.get(REGISTRY)) == 1
    for org in (None, "", 7, ["acme", "globex"], "acme\0", " acme"):
        assert both.http("GET", REGISTRY, token=issuer.token(org=org)).status == 401
    assert replica("--tenant", "globex").http("GET", REGISTRY).status == 401


def test_what_no_edge_publishes_is_unknown(server):
    model = server.get(f"{REGISTRY}/dev/read-model")
    assert (model["state"], model["environment"]["type"]) == ("unknown", "host")
    assert list(model) == ["tenant", "environment", "state"]
    assert "--uplink" in server.get(f"{REGISTRY}/dev/explanation")["advice"]
    assert "edge-only" in server.http("GET", "/v1/list").json["message"]
    with pytest.raises(grpc.RpcError) as error:
        server.grpc("GetListing")
    assert grpc_reason(error.value) == "UNSUPPORTED"


def test_the_cli(replica, home):
    server = replica()
    assert "hosted-only" in home.cli("environments", "list", check=False).stderr
    home.env |= {"ERUN_STATUS_SERVER": server.grpc_address, "ERUN_STATUS_TOKEN": server.token}
    assert home.cli("environments", "list").stdout == "no environments registered\n"

    create = ["environments", "create", "dev", "--type", "runtime", "--runtime-version", "1.0"]
    entry = home.cli_json(*create)
    assert entry == server.get(f"{REGISTRY}/dev") == home.cli_json("environments", "get", "dev")
    assert home.cli_json("environments", "list") == [entry]
    row = home.cli("environments", "list").stdout.splitlines()[1]
    assert row.split() == ["dev", "runtime", entry["environmentId"], "1.0"]
    assert home.cli(*create, check=False).stderr.startswith("CONFLICT")

    assert len(home.cli("environment", "--environment=dev").stdout.splitlines()) == 2
    assert "no edge" in home.cli("activity", "status", "--environment=dev", check=False).stderr

    session = ["activity", "ai-session"]
    home.cli(*session, "report", "--environment=dev", "--session=s", "--event=turn-end")
    [status] = home.cli_json(*session, "status", "--environment=dev")
    assert status["state"] == "awaiting-input" and server.get(SESSIONS) == [status]

    assert home.cli("environments", "delete", "dev", "--tenant=globex", check=False).returncode == 1
    home.cli("environments", "delete", entry["environmentId"])
    assert home.cli("environments", "get", "dev", check=False).stderr.startswith("NOT_FOUND")


def test_dev_run_hosted_publishes_this_machine_and_prints_lines_that_work(home):
    ports = ["--grpc-listen=127.0.0.1:0", "--http-listen=127.0.0.1:0"]
    command = [ROOT / "dev", "run", "--hosted", *ports]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    home.env["XDG_STATE_HOME"] = str(home.path / "state")
    folders = {name: path for name, path in home.env.items() if name.startswith("XDG_")}
    home.cli("activity", "ai-session", "report", "--session=here", "--event=notify")
    with subprocess.Popen(command, env=os.environ | folders, **pipes) as dev:
        try:
            printed = ""
            while not (curl := next(dev.stdout)).startswith("curl "):
                printed += curl
            assert re.search(r"the board, open http://127.0.0.1:\d+/ ", printed)
            exported = dict(re.findall(r"^export (\w+)=(.*)", printed, re.MULTILINE))
            home.cli("wait", "--mine", "--session=here", "--until=needs-you", env=exported)
            reply = subprocess.run(["sh", "-c", f"no_proxy=127.0.0.1 {curl}"], **pipes)
            assert '"state":"awaiting-input"' in reply.stdout
        finally:
            dev.terminate()
        # The servers share the pipe, so this returns only once they have gone too.
        dev.communicate(timeout=60)
    claims = jwt.decode(re.search(r"Bearer (.*?)'", curl)[1], options={"verify_signature": False})
    assert not Path(claims["iss"].removeprefix("file://")).parent.exists()
