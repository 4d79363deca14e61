"""The overview, and its stream in each of three forms."""

import datetime
import json
import shutil
import socket

import pytest

from tests.harness import protos


def as_grpc(server):
    return map(protos.to_contract, server.grpc("Watch"))


def as_lines(server):
    return (line["result"] for line in server.watch())


def as_events(server):
    with server.open("GET", "/v1/watch", headers={"Accept": "text/event-stream"}) as response:
        assert response.headers["Content-Type"] == "text/event-stream"
        for line in response:
            assert line.startswith(b"data: ") and response.readline() == b"\n"
            yield json.loads(line[6:])["result"]


def first(messages, key):
    return next(message[key] for message in messages if key in message)


@pytest.mark.parametrize("flags", [[], ["--no-inotify"]], ids=["inotify", "polling"])
@pytest.mark.parametrize("form", [as_grpc, as_lines, as_events])
def test_a_snapshot_then_upserts_and_removals(home, serve, form, flags):
    home.add_environment("acme", "dev", "type: host\n")
    server = serve(*flags)
    server.report("dev", "old", "turn-start")
    messages = form(server)
    snapshot = next(messages)
    assert snapshot["reset"] and "more" not in snapshot
    assert [e["name"] for e in snapshot["environments"]] == ["dev"]
    assert [s["status"]["sessionId"] for s in snapshot["sessions"]] == ["old"]

    target = ["--tenant=acme", "--environment=dev"]
    home.cli("activity", "ai-session", "report", *target, "--session=new", "--event=turn-end")
    (session,) = first(messages, "sessions")
    assert (session["status"]["sessionId"], session["waitReason"]) == ("new", "finished")
    assert server.get("/v1/overview")["environments"][0]["sessions"][0] == session

    (home.activity / "acme/dev/ai-sessions/old.json").unlink()
    removal = {"tenant": "acme", "environment": "dev", "sessionId": "old"}
    assert first(messages, "removals") == [removal]

    other = home.add_environment("acme", "other", "type: host\n")
    assert any(e["name"] == "other" for m in messages for e in m.get("environments", []))
    shutil.rmtree(other.parent)
    assert first(messages, "removals") == [{"tenant": "acme", "environment": "other"}]


def test_a_state_that_changes_with_the_clock_is_pushed_and_a_quiet_stream_has_heartbeats(
    home, serve
):
    home.add_environment("acme", "dev", "type: runtime\nmanagedcloud: true\n")
    messages = as_lines(serve())
    next(messages)
    now = datetime.datetime.now(datetime.UTC)
    lease = {"id": "l", "name": "build", "startedAt": now.isoformat()}
    lease["expiresAt"] = (now + datetime.timedelta(seconds=8)).isoformat()
    home.write(home.activity / "acme/dev/leases/l.json", lease)

    def held(message):
        return "build" in json.dumps(message.get("environments"))

    assert any(map(held, messages))
    assert any("environments" in message and not held(message) for message in messages)
    assert any(list(message) == ["time"] for message in messages)


def fill(home, count, tool):
    for number in range(count):
        record = {"sessionId": f"s{number}", "event": "notify", "tool": tool}
        home.write(home.activity / f"local/host/ai-sessions/s{number}.json", record)


@pytest.mark.parametrize("form", [as_grpc, as_lines])
def test_a_large_snapshot_comes_in_chunks(home, serve, form):
    fill(home, 500, "t" * 1000)
    chunks = []
    for message in form(serve()):
        chunks.append(message)
        if "more" not in message:
            break
    assert [chunk.get("reset") for chunk in chunks[:3]] == [True, None, None]
    assert sum(len(chunk["sessions"]) for chunk in chunks) == 500


def test_a_slow_reader_gets_a_reset_while_a_quick_one_misses_nothing(serve):
    server = serve()
    quick = as_lines(server)
    next(quick)
    with socket.socket() as slow:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        host, port = server.http_address.split(":")
        slow.connect((host, int(port)))
        slow.sendall(b"GET /v1/watch HTTP/1.0\r\n\r\n")
        lines = (json.loads(x)["result"] for x in slow.makefile("rb") if x.startswith(b"{"))
        assert next(lines)["reset"]
        # More than the kernel's buffers and the server's log together, in few reports: the
        # server drops a reader that takes nothing for a minute.
        for number in range(700):
            tool = str(number).ljust(4096, "t")
            server.report("host", "s", "exit", tool=tool, exitReason=tool)
            assert first(quick, "sessions")[0]["status"]["tool"] == tool
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
        slow.settimeout(60)
        snapshot = next(message for message in lines if "reset" in message)
        assert snapshot["sessions"][0]["status"]["tool"] == tool


def test_a_binding_or_a_tenant_narrows_what_is_shown(home, serve):
    home.copy_sample()

    def shown(server, query=""):
        overview = server.get(f"/v1/overview{query}")["environments"]
        names = [e["name"] for e in next(server.watch(query))["result"]["environments"]]
        assert names == [environment["name"] for environment in overview]
        return names

    unbound, bound = serve(), serve("--tenant=acme", "--environment=dev")
    assert shown(unbound) == ["cloud", "dev", "prod"]
    assert shown(unbound, "?tenant=globex") == ["prod"]
    assert shown(bound) == ["dev"]
    assert bound.http("GET", "/v1/watch?tenant=globex").status == 404
