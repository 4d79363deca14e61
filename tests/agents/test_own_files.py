"""The tools' own files correct their hooks, in both directions. No server runs here."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.agents.support import edit_memory, fire, lease_files, memory, overview

TOUCH = {"tool_name": "Bash", "tool_input": {"command": "touch x"}}
PROMPT, STOP, ASK = ("UserPromptSubmit", {}), ("Stop", {}), ("PermissionRequest", TOUCH)
PRE = ("PreToolUse", TOUCH | {"tool_use_id": "u1"})


def shown(home):
    """The wait reason or the state. "+" marks a lease, and a number the background tasks."""
    session = overview(home)
    state = session.get("waitReason", session["status"]["state"])
    return f"{state}{'+' * len(lease_files(home))}{session.get('backgroundTasks', '')}"


def age(home):
    """Has all that the hooks said be a minute old."""
    then = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    calls = [call | {"asked": then} for call in memory(home).get("calls", []) if "asked" in call]
    edit_memory(home, lastHook=then, turnChanged=then, calls=calls)


def stop_with(kind):
    return "Stop", {"background_tasks": [{"id": "t", "type": kind}]}


OLD = {"statusUpdatedAt": 1}
CLAUDE = {
    "granted": ([PROMPT, ASK], {"status": "busy"}, "busy+"),
    "granted by another hook": ([PROMPT, ASK], {"status": "busy"} | OLD, "busy+"),
    "still asking": ([PROMPT, ASK], {"status": "waiting"}, "permission+"),
    "interrupted": ([PROMPT, ASK], {"status": "idle"}, "finished"),
    "interrupted with a shell": ([PROMPT], {"status": "shell"}, "finished+1"),
    "a refused stop": ([PROMPT, STOP], {"status": "busy"} | OLD, "busy+"),
    "work with no hook": ([PROMPT, STOP], {"status": "busy"}, "busy+"),
    "only a subagent works": ([stop_with("subagent")], {"status": "busy"}, "finished+1"),
    "a shell has ended": ([stop_with("shell")], {"status": "idle"}, "finished"),
    "a workflow goes on": ([stop_with("workflow")], {"status": "idle"}, "finished+1"),
    "a dialog with no hook": (
        [PROMPT],
        {"status": "waiting", "waitingFor": "sandbox request"},
        "permission+",
    ),
    "a question with no hook": (
        [PROMPT],
        {"status": "waiting", "waitingFor": "input needed"},
        "question+",
    ),
    "the person's own dialog": (
        [STOP],
        {"status": "waiting", "waitingFor": "dialog open"},
        "finished",
    ),
    "idle before the turn": ([PROMPT], {"status": "idle"} | OLD, "busy+"),
    "another session": ([PROMPT], {"status": "idle", "sessionId": "other"}, "busy+"),
    "a new word": ([PROMPT], {"status": "pondering"}, "busy+"),
    "a new type": ([PROMPT], {"status": "idle", "statusUpdatedAt": "today"}, "busy+"),
}


def claude_says(home, says):
    now = {"sessionId": "s", "statusUpdatedAt": time.time_ns() // 1_000_000}
    home.write(f".claude/sessions/{os.getpid()}.json", now | says)


def claude_fires(home, events):
    for event, fields in events:
        fire(home, event, transcript_path=str(home.path / ".claude/projects/w/s.jsonl"), **fields)


@pytest.mark.parametrize("name", CLAUDE)
def test_claude_s_status_file(home, name):
    events, says, expected = CLAUDE[name]
    claude_fires(home, events)
    age(home)
    claude_says(home, says)
    assert shown(home) == expected


@pytest.mark.parametrize(("last", "expected"), [(STOP, "finished"), (ASK, "permission+")])
def test_the_file_is_given_time_to_follow_a_hook(home, last, expected):
    claude_fires(home, [PROMPT, last])
    later = (datetime.now(UTC) + timedelta(minutes=1)).isoformat()
    calls = [call | {"asked": later} for call in memory(home).get("calls", [])]
    edit_memory(home, turnChanged=later, calls=calls)
    claude_says(home, {"status": "busy"} | OLD)
    assert shown(home) == expected


def output(text):
    return {"type": "function_call_output", "call_id": "u1", "output": text}


def completed(kind, **fields):
    return {"type": "item_completed", "turn_id": "t", "item": {"type": kind, **fields}}


BEGUN, DONE = ({"type": kind, "turn_id": "t"} for kind in ("task_started", "task_complete"))
RUNS_ON = output("Chunk ID: 1\nProcess running with session ID 7\nOutput:\n")
ENDED = completed("CommandExecution", id="u1")
CODEX = {
    "a failed turn": ([PROMPT], [BEGUN, DONE | {"error": {}}], "error"),
    "a refused prompt": ([PROMPT], [BEGUN, DONE], "finished"),
    "the end of another turn": ([PROMPT], [DONE | {"turn_id": "before"}], "busy+"),
    "its words in a message": ([PROMPT], [{"type": "message", "text": json.dumps(DONE)}], "busy+"),
    "a refused stop": ([PROMPT, STOP], [completed("HookPrompt")], "busy+"),
    "an accepted stop": ([PROMPT, STOP], [BEGUN, DONE], "finished"),
    "a turn with no hook": ([PROMPT, STOP], [DONE, BEGUN | {"turn_id": "next"}], "busy+"),
    "a refused call": ([PROMPT, PRE, ASK], [output("Rejected")], "busy+"),
    "another call's end": ([PROMPT, PRE, ASK], [ENDED | {"item": {"id": "u12"}}], "permission+"),
    "a long command": ([PROMPT, PRE, ASK], [RUNS_ON], "busy+1"),
    "that has ended": ([PROMPT, PRE, ASK], [RUNS_ON, ENDED], "busy+"),
}


def append(path, *lines):
    with path.open("a") as file:
        for line in lines:
            print(json.dumps({"timestamp": datetime.now(UTC).isoformat()} | line), file=file)


@pytest.fixture
def transcript(home):
    return home.write("log.jsonl", "x" * 2_000_000 + "\n")


def fire_all(home, tool, transcript, events):
    for event, fields in events:
        fire(home, event, tool=tool, turn_id="t", transcript_path=str(transcript), **fields)


@pytest.mark.parametrize("name", CODEX)
def test_codex_s_transcript(home, transcript, name):
    events, payloads, expected = CODEX[name]
    fire_all(home, "codex", transcript, events)
    append(transcript, *({"payload": payload} for payload in payloads))
    assert shown(home) == expected


def test_a_command_of_codex_s_outlives_the_turn_though_nobody_read(home, transcript):
    fire_all(home, "codex", transcript, [PROMPT, PRE])
    append(transcript, {"payload": RUNS_ON})
    fire_all(home, "codex", transcript, [STOP])
    assert lease_files(home)
    append(transcript, {"payload": DONE}, {"payload": ENDED})
    assert shown(home) == "finished"


SHELL = {"tool_name": "run_shell_command", "tool_input": {"command": "touch x"}}
NOTICE = {"notification_type": "ToolPermission", "details": {"command": "touch x"}}
BEGIN = ("BeforeAgent", {})
ASKING = [BEGIN, ("BeforeTool", SHELL), ("Notification", NOTICE)]


def cancelled(command):
    call = {"name": "run_shell_command", "args": {"command": command}, "status": "cancelled"}
    return {"toolCalls": [call | {"timestamp": "2999-01-01T00:00:00Z"}]}


GEMINI = {
    "an interrupt": ([BEGIN], {"type": "info", "content": "Request cancelled."}, "finished"),
    "its words in a prompt": ([BEGIN], {"type": "user", "content": "Request cancelled."}, "busy+"),
    "a refused prompt": (
        [BEGIN],
        {"type": "warning", "content": "Agent execution blocked: no"},
        "finished",
    ),
    "a refused call": (ASKING, cancelled("touch x"), "busy+"),
    "another refused call": (ASKING, cancelled("ls"), "permission+"),
}


@pytest.mark.parametrize("name", GEMINI)
def test_gemini_s_transcript(home, transcript, name):
    events, line, expected = GEMINI[name]
    append(transcript, {"type": "info", "content": "Request cancelled."})
    fire_all(home, "gemini", transcript, events)
    append(transcript, line)
    assert shown(home) == expected


def test_a_command_of_gemini_s_runs_until_its_process_ends(home, transcript):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as command:
        moved = {"returnDisplay": f"Command moved to background (PID: {command.pid})."}
        after = ("AfterTool", SHELL | {"tool_response": moved})
        fire_all(home, "gemini", transcript, [*ASKING, after, ("AfterAgent", {})])
        assert shown(home) == "finished+1"
    assert shown(home) == "finished"


def test_a_transcript_that_is_a_fifo_says_nothing(home):
    os.mkfifo(home.path / "fifo")
    fire_all(home, "codex", home.path / "fifo", [PROMPT, ASK, PRE])
    assert shown(home) == "permission+"
