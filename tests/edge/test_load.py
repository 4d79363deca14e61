"""What is slow delays nothing else, and what is large is bounded and let go."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import grpc
import pytest

from tests.edge.support import model, preview
from tests.harness import wait_for

SESSIONS = "/v1/environments/host/ai-sessions"


def store(home, count, **fields):
    folder = home.activity / "local/host/ai-sessions"
    first = home.write(folder / "s0.json", {"event": "exit", **fields})
    for number in range(1, count):
        os.link(first, folder / f"s{number}.json")  # A session's id is its file's name.
    return folder


def test_a_hung_cluster_hides_no_failed_deploy_on_another(home, tools, serve):
    hung = [f"e{number}" for number in range(140)]
    for name in [*hung, "read", "watched"]:
        context = "hung" if name in hung else "healthy"
        home.add_environment("acme", name, f"type: remote-agent\nkubernetescontext: {context}\n")
    tools.set("helm", "[ $6 = hung ] && exec sleep 600; echo 'STATUS: failed'")
    server = serve("--diagnosis-timeout=10m")
    with contextlib.ExitStack() as clients:
        for name in hung:
            client = clients.enter_context(socket.create_connection(server.http_address.split(":")))
            client.sendall(f"GET /v1/environments/{name}/read-model HTTP/1.1\r\n\r\n".encode())
        wait_for(lambda: len(tools.calls("helm")) == 64)
        assert model(server, "read")["state"] == "deploy-failed"
        changed = (e for line in server.watch() for e in line["result"].get("environments", []))
        assert any((e["name"], e["state"]) == ("watched", "deploy-failed") for e in changed)
        server.stop()


def test_a_diagnosis_goes_with_its_environment(home, tools, serve):
    config = home.add_environment("acme", "dev", "type: remote-agent\nkubernetescontext: kind\n")
    server, text = serve("--diagnosis-max-age=1h"), config.read_text()
    model(server)
    config.write_text(text + "# An edit keeps it.\n")
    model(server)
    assert len(tools.calls("helm")) == 1
    config.unlink()
    assert server.http("GET", "/v1/environments/dev/read-model").status == 404
    config.write_text(text)
    model(server)
    assert len(tools.calls("helm")) == 2


def test_a_report_keeps_4_kib_and_a_longer_record_is_whole_only_by_id(home, serve):
    server, text, kept = serve(), "x" + "é" * 50_000, "x" + "é" * 2047
    status = server.report("host", "new", "exit", tool=text, exitReason=text)
    assert (status["tool"], status["reason"]) == (kept, kept)
    store(home, 1, tool=text, exitReason=text)
    assert [(s["tool"], s["reason"]) for s in server.get(SESSIONS)] == [(kept, kept)] * 2
    (whole,) = server.get(f"{SESSIONS}?session=s0")
    assert (whole["tool"], whole["reason"]) == (text, text)


def test_a_stock_grpc_client_takes_a_large_overview_in_pages(home, serve):
    store(home, 600, tool="t" * 4096, exitReason="r" * 4096)
    server, ids = serve(), []
    with pytest.raises(grpc.RpcError, match="larger than max"):
        server.grpc("GetOverview")
    for page in server.grpc("Watch"):
        ids += [session.status.session_id for session in page.sessions]
        if not page.more:
            break
    assert ids == sorted(f"s{number}" for number in range(600))


@pytest.mark.unsanitized
def test_memory_comes_back_unasked_once_the_sessions_are_gone(home, serve):
    folder, server = store(home, 4000, tool="t" * 4096, exitReason="r" * 4096), serve()

    def megabytes():
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) >> 10

    idle = megabytes()
    watch = server.grpc("Watch")
    assert next(watch).more
    assert megabytes() > idle + 25
    watch.cancel()
    shutil.rmtree(folder)
    wait_for(lambda: megabytes() < idle + 10, timeout=30)


def test_a_zombie_holds_no_lease_however_many_processes_hold_one(home, serve):
    """With so few descriptors, the kernel watches only the first eight for the server."""
    home.add_environment("acme", "dev")
    server = serve(launcher=["prlimit", "--nofile=128"])
    with contextlib.ExitStack() as running:
        holders = {}
        for name in "abcdefghijkl":
            holders[name] = running.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
            lease = {"id": name, "name": name, "pid": holders[name].pid}
            home.write(home.activity / f"acme/dev/leases/{name}.json", lease)
        while holders:
            assert [lease["id"] for lease in preview(server)["idle"]["leases"]] == list(holders)
            holder = holders.pop((max if len(holders) % 2 == 0 else min)(holders))
            holder.kill()
            os.waitid(os.P_PID, holder.pid, os.WEXITED | os.WNOWAIT)
        assert "leases" not in preview(server)["idle"]
