"""Hook payloads and stand-in agents."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from tests.harness import BIN, TESTDATA, wait_for

HOOK = BIN / "erun-status-hook"
STAND_IN = [sys.executable, "-I", "-S", Path(__file__).with_name("stand_in.py")]
TOOLS = ["claude", "codex", "gemini"]
FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
PAYLOADS = TESTDATA / "agent-payloads"
UNSHARE = ["unshare", "--map-root-user"]
CONTAINER = [*UNSHARE, "--pid", "--fork", "--mount-proc", "--kill-child"]
SESSIONS = "/v1/environments/host/ai-sessions"


def payload(event, session="s", **fields):
    return json.dumps({"session_id": session, "cwd": "/w", "hook_event_name": event} | fields)


def fire(home, event, session="s", tool="claude", flags=(), env=None, **fields):
    """Runs the hook, with the test's own process as the agent."""
    result = home.run(HOOK, tool, *flags, input=payload(event, session, **fields), env=env)
    assert result.stdout + result.stderr == ""


def tell(home, event, session="s", flags=(), env=None, **fields):
    """Reports in our own vocabulary, with the test's own process as the agent."""
    report = json.dumps({"session": session, "tool": "mine", "event": event} | fields)
    result = home.run(HOOK, "event", *flags, input=report, env=env)
    assert result.stdout + result.stderr == ""


def recording(name):
    return [json.loads(line) for line in (PAYLOADS / f"{name}.jsonl").read_text().splitlines()]


def record_path(home, session="s"):
    return home.activity / "local" / "host" / "ai-sessions" / f"{session}.json"


def record(home, session="s"):
    return json.loads(record_path(home, session).read_text())


def memory_path(home, session="s"):
    return home.activity / "local" / "host" / "erun-status" / f"{session}.session"


def memory(home, session="s"):
    """What the tracker remembers of the process that it heard from last."""
    return json.loads(memory_path(home, session).read_text())["processes"][-1]


def edit_memory(home, session="s", **changes):
    stored = json.loads(memory_path(home, session).read_text())
    stored["processes"][-1] |= changes
    memory_path(home, session).write_text(json.dumps(stored))
    record_path(home, session).touch()


def sessions_of(overview):
    return {
        session["status"]["sessionId"]: session
        for environment in overview["environments"]
        for session in environment.get("sessions", [])
    }


def overview(home, session="s"):
    """A session as the CLI gives it, with no server."""
    return sessions_of(home.cli_json())[session]


def logged(home):
    """The wait reason, else the state, of each event in the log."""
    folder = home.path / ".local" / "state" / "erun-status" / "events"
    lines = [line for path in sorted(folder.glob("*")) for line in path.read_text().split("\n")]
    sessions = [json.loads(line).get("session") for line in lines if line]
    return [session.get("waitReason", session["event"]) for session in sessions if session]


def status(home, session="s", *flags):
    return home.cli_json("activity", "ai-session", "status", "--session", session, *flags)[0]


def report(home, session, event, *flags, **options):
    words = ["activity", "ai-session", "report", "--session", session, "--event", event]
    return home.cli(*words, *flags, **options)


def lease_files(home):
    return sorted(home.activity.glob("*/*/leases/*.json"))


def state_of(session):
    """Its wait reason, or else its state."""
    return session.get("waitReason", session.get("status", {}).get("state"))


def shown(server):
    return {
        name: state_of(session) for name, session in sessions_of(server.get("/v1/overview")).items()
    }


def expect(server, session, state):
    wait_for(lambda: shown(server).get(session) == state)


class StandIn:
    """A process that fires hooks and can be killed. `launcher` is a command to run it under."""

    def __init__(self, home, launcher=(), env=None):
        self.process = subprocess.Popen(
            [*launcher, *STAND_IN],
            env=home.env | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.pid = int(self.process.stdout.readline())

    def order(self, order):
        """Returns whether it lived to carry the order out."""
        print(json.dumps(order), file=self.process.stdin, flush=True)
        return self.process.stdout.readline() == "done\n"

    def fire(self, event, session="s", tool="claude", flags=(), **fields):
        command = shlex.join([str(HOOK), tool, *flags]) + " >/dev/null 2>&1 || true"
        assert self.order([command, payload(event, session, **fields)])
        return self

    def kill(self):
        os.kill(self.pid, signal.SIGKILL)
        return self.quit()

    def quit(self):
        self.process.stdin.close()
        self.process.stdout.close()
        return self.process.wait(timeout=60)
