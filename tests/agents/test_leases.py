"""A working agent defers auto-stop, as the read model shows it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.agents.support import fire, lease_files, overview, report

DEV = ["--tenant", "acme", "--environment", "dev"]


@pytest.fixture
def idle(home, serve):
    """Reads the idle status of a managed environment that nothing else keeps awake."""
    policy = "idle:\n  timeout: 30m\n  workinghours: 00:00-23:59\n"
    home.add_environment("acme", "dev", "type: runtime\nmanagedcloud: true\n" + policy)
    server = serve()
    return lambda: server.get("/v1/environments/dev/read-model?preview=true")["idle"]


def last_activity(home, kind="cli"):
    path = home.activity / "local" / "host" / f"{kind}.json"
    return path.exists() and datetime.fromisoformat(json.loads(path.read_text())["lastActivity"])


def test_a_turn_defers_auto_stop_and_the_timeout_runs_from_its_end(agent, idle):
    def active():
        return [marker["name"] for marker in idle()["markers"] if not marker["idle"]]

    claude = agent().fire("SessionStart", flags=DEV)
    assert idle()["stopEligible"]
    claude.fire("UserPromptSubmit", flags=DEV)
    [lease] = idle()["leases"]
    assert (lease["id"], lease["pid"]) == ("ai-session-s", claude.pid)
    assert lease["name"] == "claude session s"
    claude.fire("PermissionRequest", flags=DEV, tool_name="Bash")
    assert "lease" in active()
    claude.fire("Stop", flags=DEV)
    assert "lease" not in active()
    assert "cli" in active()


@pytest.mark.parametrize(("tool", "kind"), [("claude", "cli"), ("codex", "codex")])
def test_a_prompt_and_the_end_of_any_work_are_activity(home, tool, kind):
    home.cli("activity", "touch", "--kind", kind, "--seen", "--bytes", 7, "--client-address", 'a"b')
    for event, fields, counts in [
        ("UserPromptSubmit", {}, True),
        ("SubagentStart", {"agent_id": "a"}, False),
        ("Stop", {}, True),
        ("SubagentStop", {"agent_id": "a"}, True),
        ("SessionEnd", {}, False),
    ]:
        before = datetime.now(UTC)
        fire(home, event, tool=tool, **fields)
        assert (last_activity(home, kind) >= before) == counts, event
    stored = json.loads((home.activity / "local" / "host" / f"{kind}.json").read_text())
    assert (stored["bytes"], stored["clients"]) == (7, {'a"b': {}})


@pytest.mark.parametrize(
    ("kind", "minutes"), [("shell", 30), ("monitor", 30), ("workflow", 120), ("a new kind", 120)]
)
def test_a_background_task_keeps_the_lease(home, kind, minutes):
    tasks = [{"id": "t", "type": kind}, {"id": "u", "type": "subagent", "status": "completed"}]
    before = datetime.now(UTC)
    fire(home, "Stop", background_tasks=tasks)
    [lease] = [json.loads(path.read_text()) for path in lease_files(home)]
    began = datetime.fromisoformat(lease["expiresAt"]) - timedelta(minutes=minutes)
    assert before <= began <= datetime.now(UTC)
    assert overview(home)["backgroundTasks"] == 1


def test_a_death_that_is_noticed_late_is_no_activity(home, agent):
    agent().fire("UserPromptSubmit").kill()
    prompted = last_activity(home)
    assert overview(home)["endReason"] == "vanished"
    assert last_activity(home) == prompted


def test_the_lease_goes_with_the_agent_even_with_no_server(home, agent):
    claude = agent().fire("UserPromptSubmit", flags=DEV)
    assert len(home.cli_json("activity", "lease", "list", *DEV)) == 1
    claude.kill()
    assert home.cli_json("activity", "lease", "list", *DEV) == []


@pytest.mark.parametrize("hours_old", [0, 1, 11, 13])
def test_it_lasts_two_hours_from_the_last_event_however_long_the_turn(home, hours_old):
    fire(home, "UserPromptSubmit")
    [path] = lease_files(home)
    began = datetime.now(UTC) - timedelta(hours=hours_old)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"startedAt": began.isoformat()}))
    before = datetime.now(UTC)
    fire(home, "PreToolUse", tool_name="Bash")
    lease = json.loads(path.read_text())
    expires = datetime.fromisoformat(lease["expiresAt"])
    assert before <= expires - timedelta(hours=2) <= datetime.now(UTC)
    # erun ends any lease twelve hours after it began.
    assert expires <= datetime.fromisoformat(lease["startedAt"]) + timedelta(hours=12)


def test_each_session_has_its_own_and_leaves_others_alone(home):
    home.cli("activity", "lease", "take", "--name", "build", "--tenant=local", "--environment=host")
    for session in ("a b", "a_b"):
        fire(home, "UserPromptSubmit", session)
    fire(home, "Stop", "a b")
    assert [path.stem for path in lease_files(home)] == ["ai-session-a_b", "build"]


def test_a_raw_report_takes_none_and_its_end_of_turn_releases(home):
    report(home, "s", "turn-start")
    assert not lease_files(home)
    fire(home, "PreToolUse", tool_name="Bash")
    assert lease_files(home)
    report(home, "s", "turn-end")
    assert not lease_files(home)
