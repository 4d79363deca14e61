"""`erun-status acp` between an editor and real agents, with and without their own hooks."""

import subprocess

import pytest

from tests.agents.editor import Editor
from tests.agents.habits import HABITS
from tests.agents.model import FAIL, HANG
from tests.agents.real import RealAgent
from tests.agents.support import expect, logged, overview, shown
from tests.harness import BIN, wait_for

SPEAKS = {"opencode": "acp", "copilot": "--acp", "qwen": "--acp"}


@pytest.mark.parametrize("hooks", ["hooks", "no hooks"])
@pytest.mark.parametrize("tool", SPEAKS)
def test_a_real_agent_behind_the_proxy(home, serve, request, tool, hooks):
    real = RealAgent(home, tool)
    request.addfinalizer(real.stop)
    if hooks == "hooks":
        home.cli("hooks", "install", tool, "--environment", "elsewhere")
    server = serve()
    command = [BIN / "erun-status", "acp", "--details", "--", *real.command, SPEAKS[tool]]
    editor = Editor(real.spawn(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    editor.ask("initialize", protocolVersion=1, clientCapabilities={})
    editor.next()
    editor.ask("session/new", cwd=str(real.project), mcpServers=[])
    session = editor.next()["result"]["sessionId"]

    def prompt(*steps):
        real.model.script = list(steps)
        editor.ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "go"}])

    prompt([HABITS[tool].call("touch one")])
    asked = editor.next()
    assert shown(server) == {session: "permission"}
    assert overview(home, session)["detail"].endswith(": touch one")
    [once] = (each for each in asked["params"]["options"] if each["kind"] == "allow_once")
    editor.send(
        id=asked["id"], result={"outcome": {"outcome": "selected", "optionId": once["optionId"]}}
    )
    assert editor.next()["result"]["stopReason"] == "end_turn"
    assert (real.project / "one").exists()

    prompt(HANG)
    wait_for(real.model.hanging.is_set)
    editor.send(method="session/cancel", params={"sessionId": session})
    editor.next()
    prompt(FAIL)
    editor.next()
    # Copilot tells a failure only to its hooks.
    failure = "finished" if (tool, hooks) == ("copilot", "no hooks") else "error"
    expect(server, session, failure)

    editor.process.terminate()
    code = editor.process.wait(timeout=60)
    ended = overview(home, session)
    assert (ended["status"]["tool"], ended["project"]) == (tool, str(real.project))
    assert ended["status"]["exitCode"] == (code if code >= 0 else 128 - code)
    assert list(shown(server)) == [session] and not (home.activity / "local/elsewhere").exists()
    assert logged(home) == [
        *("started", "turn-start", "permission", "tool-use", "finished"),
        *("turn-start", "finished", "turn-start", failure, "exit"),
    ]
