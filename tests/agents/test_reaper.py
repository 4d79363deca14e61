"""A session belongs to its processes, and what no hook reports is found all the same."""

import json
import os
import signal
import subprocess

import pytest

from tests.agents.support import (
    CONTAINER,
    edit_memory,
    expect,
    fire,
    lease_files,
    logged,
    memory,
    overview,
    record,
    record_path,
    report,
    shown,
    status,
)
from tests.harness import BIN, wait_for

LONG_AGO = "2020-01-01T00:00:00Z"


def test_a_killed_agent_has_exited_in_all_its_sessions(home, serve, agent):
    server = serve()
    agent().fire("UserPromptSubmit", "alive")
    claude = agent().fire("UserPromptSubmit", "busy").fire("Stop", "waiting")
    claude.fire("SessionEnd", "cleared", reason="clear")
    os.kill(claude.pid, signal.SIGKILL)  # It is not waited for, and so is a zombie.
    expect(server, "busy", "exited")
    expect(server, "waiting", "exited")
    gone = status(home, "busy")
    assert (gone["tool"], gone["reason"], gone.get("exitCode")) == ("claude", "exited", None)
    assert status(home, "cleared")["reason"] == "clear"
    assert [overview(home, name)["endReason"] for name in ("busy", "cleared")] == [
        "vanished",
        "quit",
    ]
    assert shown(server)["alive"] == "busy"
    assert [path.stem for path in lease_files(home)] == ["ai-session-alive"]


def test_it_finds_deaths_across_its_own_restart(serve, agent):
    first = serve()
    early, late = (agent().fire("UserPromptSubmit", name) for name in ("early", "late"))
    first.kill()
    early.kill()
    second = serve()
    expect(second, "early", "exited")
    assert shown(second)["late"] == "busy"
    late.kill()
    expect(second, "late", "exited")


def test_a_reused_pid_is_another_process(home, serve, agent):
    agent().fire("UserPromptSubmit")
    edit_memory(home, pidStarted=memory(home)["pidStarted"] + 1)
    expect(serve(), "s", "exited")


@pytest.mark.parametrize(
    "reader",
    [[], ["statusline"], ["activity", "ai-session", "status"], ["activity", "status"]],
    ids=str,
)
def test_with_no_server_each_reader_sees_a_death(home, agent, reader):
    home.add_environment("local", "host", "type: host\n")
    agent().fire("UserPromptSubmit").kill()
    home.cli(*reader)
    assert logged(home) == ["turn-start", "exit"]


def test_and_one_that_waits_or_serves_mcp_sees_a_later_death(home, agent):
    for session, command in [
        ("w", ["wait", "--session", "w", "--until", "exited"]),
        ("m", ["mcp"]),
    ]:
        witness, claude = (agent().fire("UserPromptSubmit", name) for name in ("witness", session))
        witness.kill()
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        with subprocess.Popen([BIN / "erun-status", *command], env=home.env, **pipes) as reader:
            wait_for(lambda: record(home, "witness")["event"] == "exit")
            claude.kill()
            wait_for(lambda name=session: record(home, name)["event"] == "exit")
            reader.communicate(timeout=60)
        assert reader.returncode == 0


def test_a_second_terminal_does_not_end_the_first(home, agent):
    first = agent().fire("UserPromptSubmit")
    began = overview(home)["since"]
    agent().fire("SessionStart", source="resume").fire("SessionEnd", reason="logout")
    agent().fire("SessionStart", source="resume").fire("UserPromptSubmit").kill()
    assert (status(home)["state"], overview(home)["since"]) == ("busy", began)
    assert [json.loads(path.read_text())["pid"] for path in lease_files(home)] == [first.pid]
    first.fire("SessionEnd", reason="logout")
    assert logged(home) == ["turn-start", "exit"]


def test_a_session_resumed_after_an_unseen_death_keeps_nothing_of_it(home, agent):
    agent().fire("PermissionRequest", tool_name="Bash", agent_id="a").kill()
    agent().fire("SessionStart", source="resume")
    assert logged(home) == ["permission", "started"]
    assert not lease_files(home)


def test_a_hook_that_outlives_its_agent_leaves_no_ghost(home, agent):
    claude = agent().fire("UserPromptSubmit")
    claude.kill()
    fire(home, "PreToolUse", tool_name="Bash", env={"CLAUDE_PID": str(claude.pid)})
    assert overview(home)["endReason"] == "vanished"


def test_a_session_in_another_pid_namespace_is_stale_and_left_alone(home, serve, agent, swept):
    agent(CONTAINER).fire("UserPromptSubmit").quit()
    assert memory(home)["pidNamespace"] != os.stat("/proc/self/ns/pid").st_ino
    swept(serve())
    assert (overview(home)["stale"], status(home)["state"]) == (True, "busy")


def test_only_a_server_of_a_newer_namespace_ends_it_as_lost(home, agent):
    """The agent's container is still there, as a sidecar's is, so a later event revives it."""
    claude = agent(CONTAINER).fire("UserPromptSubmit")
    fire(home, "UserPromptSubmit", "host")
    edit_memory(home, "host", pidNamespace=0xEFFFFFFC)
    for name in ("s", "host"):
        edit_memory(home, name, lastHook=LONG_AGO)
    home.run(*["/usr/bin/env", *CONTAINER, BIN / "erun-status"])
    assert record(home)["event"] == "turn-start"

    listen = ["--grpc-listen", "127.0.0.1:0", "--http-listen", "127.0.0.1:0"]
    with subprocess.Popen([*CONTAINER, BIN / "erun-statusd", *listen], env=home.env) as server:
        try:
            wait_for(lambda: record(home)["event"] == "exit")
            assert overview(home)["endReason"] == "lost"
            assert record(home, "host")["event"] == "turn-start"
            claude.fire("Stop")
            assert overview(home)["waitReason"] == "finished"
        finally:
            server.kill()


def test_a_pid_of_another_boot_is_not_taken_for_today_s(home, serve):
    fire(home, "UserPromptSubmit")
    edit_memory(home, boot="another", lastHook=LONG_AGO)
    assert overview(home)["stale"]
    expect(serve(), "s", "exited")
    assert overview(home)["endReason"] == "lost"
    assert not lease_files(home)


def test_it_leaves_a_session_that_was_resumed_or_reported_since(home, serve, agent, swept):
    server = serve()
    old = agent().fire("UserPromptSubmit", "resumed").fire("UserPromptSubmit", "reported")
    swept(server)
    agent().fire("SessionStart", "resumed", source="resume")
    report(home, "reported", "tool-use")
    old.kill()
    swept(server)
    assert (shown(server)["resumed"], shown(server)["reported"]) == ("started", "busy")


def test_a_bound_server_leaves_other_environments(home, serve, agent, swept):
    dev = ["--tenant", "acme", "--environment", "dev"]
    agent().fire("UserPromptSubmit").kill()
    swept(serve(*dev), dev)
    assert record(home)["event"] == "turn-start"


def test_a_server_logs_what_erun_writes_itself(home, serve, swept):
    def put(event):
        home.write(record_path(home), {"sessionId": "s", "event": event})

    swept(serve())
    before = logged(home)
    for count, event in enumerate(["turn-start", "turn-end"], start=1):
        put(event)
        wait_for(lambda count=count: len(logged(home)) == len(before) + count)
    assert logged(home)[len(before) :] == ["turn-start", "finished"]


def test_ended_sessions_go_only_with_keep_ended(home, serve):
    def kept(server):
        return [s["sessionId"] for s in server.get("/v1/environments/host/ai-sessions")]

    plain = serve()
    plain.report("host", "recent", "exit")
    for name, event in (("ended", "exit"), ("waits", "notify")):
        old = {"sessionId": name, "event": event, "at": LONG_AGO}
        home.write(home.activity / f"local/host/ai-sessions/{name}.json", old)
    assert kept(plain) == ["ended", "recent", "waits"]
    serve("--keep-ended=1d")
    wait_for(lambda: kept(plain) == ["recent", "waits"])
