"""The commands that erun has too, whose lines must be erun's."""

import json
import os
import re

import pytest

from tests.cli.scene import report


def test_session_lines(home):
    def status(*flags):
        return home.cli("activity", "ai-session", "status", *flags).stdout

    assert status() == "  ai sessions: none recorded\n"
    assert status("--json") == "[]\n"
    assert report(home, "b", "turn-start", "--tool", "claude").stdout == ""
    report(home, " b ", " turn-end ")
    report(home, "a", "exit", "--exit-code", "0")
    report(home, "c", "exit", "--exit-code", "-1", "--exit-reason", "oom")
    assert status("--session", " ") == (
        "  a: exited (exited with code 0)\n"
        "  b: claude: awaiting-input (finished its turn and is waiting for your next message)\n"
        "  c: oom-killed (the tool's process was killed by an out-of-memory event)\n"
    )
    assert status("--session", "x") == "  x: idle (no AI session activity recorded for this id)\n"
    assert [s.get("exitCode") for s in json.loads(status("--json"))] == [0, None, -1]


def test_one_session_is_deleted(home):
    for name in ("a", "b"):
        report(home, name, "turn-start")
    delete = ["activity", "ai-session", "delete", "--session"]
    assert home.cli(*delete, " a ").stdout == ""
    assert [s["sessionId"] for s in home.cli_json("activity", "ai-session", "status")] == ["b"]
    assert 'no such AI session: "a"' in home.cli(*delete, "a", check=False).stderr
    assert "INVALID_ARGUMENT" in home.cli(*delete, "../b", check=False).stderr


def test_the_target_is_flags_then_variables_then_local_host(home):
    home.write(home.config / "config.yaml", "defaulttenant: [broken")
    variables = {"ERUN_TENANT": "vt", "ERUN_ENVIRONMENT": "ve"}
    report(home, "1", "notify")
    report(home, "2", "notify", env=variables)
    report(home, "3", "notify", "--environment", "fe", env=variables)
    assert sorted(str(p.relative_to(home.activity)) for p in home.activity.rglob("?.json")) == [
        "local/host/ai-sessions/1.json",
        "vt/fe/ai-sessions/3.json",
        "vt/ve/ai-sessions/2.json",
    ]


@pytest.mark.parametrize(
    ("session", "event", "message"),
    [
        (" ", "", "is required"),
        ("a/b", "exit", 'invalid AI session id "a/b"'),
        ("a", "Exit", 'unsupported AI session event "Exit"'),
        (os.fsdecode(b"\xff"), "exit", "not valid UTF-8"),
    ],
)
def test_a_bad_report_stores_nothing(home, session, event, message):
    result = report(home, session, event, check=False)
    assert result.returncode == 1
    assert re.match(f"INVALID_(BODY|ARGUMENT): .*{message}", result.stderr)
    assert not list(home.path.rglob("*.json"))


def test_lease_lines(home):
    def lease(line):
        return home.cli("activity", "lease", *line.split()).stdout

    assert lease("list") == "no leases held\n"
    assert lease("list --json") == "[]\n"
    assert lease("take --name a/b") == "lease held: a/b (id a_b), expires in 900s\n"
    assert lease("take --name job --id j --exclusive --orchestrator ci") == (
        "lease held: job (id j), expires in 300s\n"
    )
    lease(f"take --name z --ttl 1h --pid {os.getpid()}")
    assert re.sub(r"in \d+s", "in Ns", lease("list")) == (
        "  a_b: a/b, expires in Ns\n"
        "  j: job, exclusive on worktree, held by orchestrator ci, expires in Ns\n"
        f"  z: z, expires in Ns, pid {os.getpid()}\n"
    )
    renewed = json.loads(lease("take --name a/b --json"))
    assert list(renewed) == ["id", "name", "startedAt", "renewedAt", "expiresAt", "holder"]
    assert json.loads(lease("list --json"))[0] == renewed

    clash = home.cli("activity", "lease", "take", "--name", "other", "--exclusive", check=False)
    assert (clash.returncode, clash.stderr) == (
        1,
        'CONFLICT: exclusive lease scope "worktree" is already held by '
        "orchestrator ci (job, id j)\n",
    )
    assert lease("release --id j").startswith("lease not released: j is held as an exclusive claim")
    assert lease("release --id j --exclusive") == "lease released: j\n"
    assert lease("release --id j") == "lease not held: j\n"


def test_a_dry_run_changes_nothing(home):
    home.cli("activity", "lease", "take", "--name", "kept")
    for line in ("take --name new", "release --id kept"):
        assert "dry run" in home.cli("activity", "lease", *line.split(), "--dry-run").stderr
    assert [lease["id"] for lease in home.cli_json("activity", "lease", "list")] == ["kept"]


def test_touch_shows_in_status(home):
    client = ("--client-address", "laptop", "--client-bytes", "4")
    assert home.cli("activity", "touch", "--kind", "ssh", "--bytes", "9", *client).stdout == ""
    home.cli("activity", "touch", "--kind", "codex", "--seen")
    activity = home.cli_json("activity", "status")["activity"]
    assert (activity["ssh"]["bytes"], activity["ssh"]["clients"]["laptop"]["bytes"]) == (9, 4)
    assert "lastSeen" in activity["codex"]
    text = home.cli("activity", "status").stdout
    assert re.search(r"ssh +recent activity, \w+ left\n", text)
    assert re.search(r"codex +no activity recorded\n", text)

    bad = home.cli("activity", "touch", "--kind", "mouse", check=False)
    assert bad.stderr.startswith('INVALID_ARGUMENT: unsupported activity kind "mouse"')
