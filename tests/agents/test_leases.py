"""A working agent defers auto-stop, as the read model shows it."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.agents.support import fire, lease_files, report

DEV = ["--tenant", "acme", "--environment", "dev"]


@pytest.fixture
def idle(home, serve):
    """Reads the idle status of a managed environment that nothing else keeps awake."""
    home.add_environment("acme", "dev", "type: runtime\nmanagedcloud: true\n")
    server = serve()
    return lambda: server.get("/v1/environments/dev/read-model?preview=true")["idle"]


def test_a_turn_defers_auto_stop_until_it_ends(agent, idle):
    claude = agent().fire("SessionStart", flags=DEV)
    assert idle()["stopEligible"]
    claude.fire("UserPromptSubmit", flags=DEV)
    assert idle()["stopBlockedReason"] == "lease: held by claude session s"
    [lease] = idle()["leases"]
    assert (lease["id"], lease["pid"]) == ("ai-session-s", claude.pid)
    claude.fire("PermissionRequest", flags=DEV, tool_name="Bash")
    assert not idle()["stopEligible"]
    claude.fire("Stop", flags=DEV)
    assert idle()["stopEligible"]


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
