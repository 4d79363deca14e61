"""Each way to break the contract fails the drift check, on a copy of the project."""

import shutil
import subprocess

import pytest

from tests.harness import ROOT

SESSION = "proto/erun/status/v1/session.proto"
SERVICE = "proto/erun/status/v1/service.proto"
ENVIRONMENT = "proto/erun/status/v1/environment.proto"
SWIFT = "client/swift/ErunStatus/Generated/session.pb.swift"
ALWAYS = " [(erun.json.v1.field).always = true]"


@pytest.fixture
def project(tmp_path):
    for folder in ["proto", "client/swift", "docs"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copytree(
        ROOT / ".tools/googleapis/google/api", tmp_path / ".tools/googleapis/google/api"
    )
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    return tmp_path


def drift(project, command):
    line = [ROOT / "dev", "with", "lint,python", "python", "-m", "proto.drift", command]
    return subprocess.run(line, cwd=project, capture_output=True, text=True)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("file", "old", "new", "complaint"),
    [
        (SESSION, "exit_code = 6", "exit_code = 9", 'field "6" with name "exit_code"'),
        (SESSION, "optional int64 exit_code", "int64 exit_code", "changed cardinality"),
        (ENVIRONMENT, '"HelmStatus"', '"helmStatus"', 'changed option "json_name"'),
        (SESSION, '"oom-killed"]', '"oom_killed"]', "OOM_KILLED changed (erun.json.v1.spelling)"),
        (SESSION, "reason = 4" + ALWAYS, "reason = 4", "AISessionStatus.reason changed"),
        (SESSION, "tool = 2", "tool = 2" + ALWAYS, "AISessionStatus.tool changed"),
        (SERVICE, "status: 201", "status: 202", "ReportAISession changed"),
        (SERVICE, 'name: "ai_sessions"', 'name: "sessions"', "ListAISessions changed"),
        (SERVICE, '"/v1/list"', '"/v1/listing"', "GetListing changed (google.api.http)"),
        (SERVICE, "= NO_SIDE_EFFECTS", "= IDEMPOTENT", "GetReadModel is no longer marked"),
        (SESSION, "The session's id", "Its id", "docs/reference.md is stale"),
        (SWIFT, "var sessionID", "var id", "Generated is stale or was edited"),
    ],
)
def test_a_change_is_caught(project, file, old, new, complaint):
    edit(project / file, old, new)
    result = drift(project, "check")
    assert result.returncode == 1
    assert complaint in result.stderr


def test_a_new_field_needs_only_generating(project):
    edit(project / SESSION, "exit_code = 6;", "exit_code = 6;\n  string model = 99;")
    complaints = drift(project, "check").stderr.splitlines()
    assert [line.partition(": ")[2] for line in complaints] == [
        "run ./dev generate",
        "run ./dev generate swift",
    ]
    for command in ["reference", "stamp-swift", "baseline", "check"]:
        assert drift(project, command).returncode == 0
    assert "| `model` | string | unless empty |" in (project / "docs/reference.md").read_text()


def test_a_new_baseline_cannot_hide_a_break(project):
    edit(project / SESSION, '"busy"]', '"working"]')
    assert drift(project, "baseline").returncode == 1
    assert "BUSY changed" in drift(project, "check").stderr
