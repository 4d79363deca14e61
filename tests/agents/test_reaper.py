"""The edge server reports what no hook does."""

import json
import os
import signal
import time
from datetime import UTC, datetime

import pytest

from tests.agents.support import (
    UNSHARE,
    expect,
    lease_files,
    record,
    record_path,
    report,
    shown,
    status,
)


def edit_memory(home, **changes):
    stored = record(home)
    stored["erunStatus"] |= changes
    record_path(home).write_text(json.dumps(stored))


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
    edit_memory(home, pidStarted=record(home)["erunStatus"]["pidStarted"] - 1)
    expect(serve(), "s", "exited")


def test_it_says_nothing_of_another_pid_namespace(home, serve, agent, swept):
    agent([*UNSHARE, "--pid", "--fork", "--mount-proc"]).fire("UserPromptSubmit").quit()
    assert record(home)["erunStatus"]["pidNamespace"] != os.stat("/proc/self/ns/pid").st_ino
    server = serve()
    swept(server)
    assert shown(server)["s"] == "busy"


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


def claude_says(home, claude, state, session="s", ms=None):
    ms = ms or time.time_ns() // 1_000_000 + 1
    says = {"sessionId": session, "status": state, "statusUpdatedAt": ms}
    home.write(f".claude/sessions/{claude.pid}.json", says)


def test_claude_s_status_file_counts_only_when_it_is_news(home, serve, agent, swept):
    server = serve()
    transcript = str(home.path / ".claude/projects/w/any.jsonl")
    cases = {
        "stale": {"state": "idle", "ms": 1},
        "another session": {"state": "idle", "session": "other"},
        "still asking": {"state": "waiting"},
        "a new word": {"state": "pondering"},
        "a new type": {"state": "idle", "ms": "today"},
        "granted": {"state": "busy"},
        "interrupted": {"state": "shell"},
    }
    for name, says in cases.items():
        claude = agent().fire("PermissionRequest", name, transcript_path=transcript)
        claude_says(home, claude, **{"session": name} | says)
    swept(server)
    expected = dict.fromkeys(cases, "permission") | {"granted": "busy", "interrupted": "finished"}
    assert {name: shown(server)[name] for name in cases} == expected
    assert len(lease_files(home)) == len(cases) - 1


@pytest.mark.parametrize(
    ("tool", "prompt", "outcome"),
    [("codex", "UserPromptSubmit", "error"), ("gemini", "BeforeAgent", "finished")],
)
def test_a_transcript_ends_only_the_turn_that_it_names(
    home, serve, agent, swept, tool, prompt, outcome
):
    def ending(turn):
        if tool == "codex":
            return {"payload": {"type": "task_complete", "turn_id": turn, "error": {}}}
        now = datetime.now(UTC).isoformat()
        return {"timestamp": now, "type": "info", "content": "Request cancelled."}

    server = serve()
    transcript = home.write("log.jsonl", "x" * 2_000_000 + f"\n{json.dumps(ending('t1'))}\n")
    os.mkfifo(home.path / "fifo")
    running = agent().fire(prompt, tool=tool, turn_id="t2", transcript_path=str(transcript))
    running.fire(prompt, "fifo", tool, turn_id="t2", transcript_path=str(home.path / "fifo"))
    with transcript.open("a", buffering=1) as lines:
        print(json.dumps({"type": "user", "content": json.dumps(ending("t2"))}), file=lines)
        swept(server)
        assert shown(server)["s"] == "busy"
        print(json.dumps(ending("t2")), file=lines)
    expect(server, "s", outcome)
