"""Each maker's own agent, from `hooks install` to its exit, as a person drives it."""

import os
import signal

import pytest

from tests.agents.model import FAIL, HANG
from tests.agents.real import RealAgent
from tests.agents.support import TOOLS, lease_files, record, shown, status
from tests.harness import BIN, wait_for

# It ends when the test lets it.
COMMAND = "touch began; until test -e may-end; do sleep 0.1; done"
SHELL = {
    "claude": ("Bash", {"command": COMMAND}),
    "codex": ("exec_command", {"cmd": COMMAND, "sandbox_permissions": "require_escalated"}),
    "gemini": ("run_shell_command", {"command": COMMAND}),
}
READY = {"claude": "for shortcuts", "codex": "Ask Codex", "gemini": "Type your message"}
DIALOG = {"claude": "1. Yes", "codex": "1. Yes, proceed", "gemini": "1. Allow once"}
# Gemini's hook for the end of a turn does not say that it failed.
AFTER_FAILURE = {"claude": "error", "codex": "error", "gemini": "finished"}


@pytest.fixture
def real(home, tool):
    started = RealAgent(home, tool)
    yield started
    started.stop()


@pytest.mark.parametrize("tool", TOOLS)
def test_a_real_agent(home, serve, real, tool):
    assert home.cli_json("hooks", "install", tool)["installed"]
    server = serve()
    real.start([BIN / "erun-status", "run", "--"])
    if tool == "codex":
        real.expect("Trust all and continue")
        real.insist("2", lambda: "› 2." in real.screen)
        real.choose("Trust all and continue", "Enter")
    real.expect(READY[tool])

    def expect(state):
        wait_for(lambda: list(shown(server).values()) == [state])

    real.prompt("build it", SHELL[tool])
    expect("permission")
    real.choose(DIALOG[tool], "Enter")
    wait_for((real.project / "began").exists)
    # Only Claude Code says that a permission was granted. The lease covers the others.
    expect("busy" if tool == "claude" else "permission")
    assert lease_files(home)
    (real.project / "may-end").touch()
    expect("finished")
    assert not lease_files(home)

    real.prompt("think for ever", HANG)
    wait_for(real.model.hanging.is_set)
    expect("busy")
    real.press("Escape")
    expect("finished")

    real.prompt("fail", FAIL)
    real.expect("refused by the mock")
    expect(AFTER_FAILURE[tool])

    [session] = shown(server)
    assert home.cli_json("hooks", "status", tool)["lastEvent"]["sessionId"] == session
    assert record(home, session)["erunStatus"]["project"] == str(real.project)
    os.kill(record(home, session)["erunStatus"]["pid"], signal.SIGKILL)
    expect("exited")
    assert wait_for(lambda: status(home, session).get("exitCode")) in (1, 137)
