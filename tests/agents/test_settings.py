"""`hooks install`, `uninstall` and `status`."""

import json
import shutil
import subprocess

import pytest

from tests.agents.support import HOOK, TOOLS, fire, payload
from tests.harness import BIN

FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
CLAUDE = FILES["claude"]
THEIRS = {"matcher": "Bash", "hooks": [{"type": "command", "command": "say 'café' \\ done"}]}
SETTINGS = {"z": 1.5, "hooks": {"Stop": [THEIRS], "Setup": [THEIRS]}, "env": {"A": "}],"}}


def commands(path, event="SessionEnd"):
    groups = json.loads(path.read_bytes().decode("utf-8-sig", "replace"))["hooks"][event]
    return [handler["command"] for group in groups for handler in group["hooks"]]


@pytest.mark.parametrize("tool", TOOLS)
def test_install_status_uninstall(home, tool):
    path = home.path / FILES[tool]
    assert "not installed" in home.cli("hooks", "status", tool).stdout
    assert str(HOOK) in home.cli("hooks", "install", tool, "--dry-run").stdout
    assert not path.parent.exists()

    said = home.cli("hooks", "install", tool, "--tenant", "it's", "--environment", "$dev").stdout
    assert str(path) in said
    assert "trust" in said
    assert "none has arrived" in home.cli("hooks", "status", tool).stdout

    [command] = commands(path)
    subprocess.run(command, shell=True, input=payload("SessionStart"), text=True, env=home.env)
    seen = home.cli_json("hooks", "status", tool)
    assert seen["installed"]
    assert (seen["lastEvent"]["tenant"], seen["lastEvent"]["environment"]) == ("it's", "$dev")
    assert "from session s in it's/$dev" in home.cli("hooks", "status", tool).stdout

    assert home.cli_json("hooks", "uninstall", tool, "--dry-run")["changed"]
    assert commands(path) == [command]
    home.cli("hooks", "uninstall", tool)
    assert json.loads(path.read_text()) == {}
    assert not home.cli_json("hooks", "uninstall", tool)["changed"]


PRETTY = json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n"
AS_SAVED = {
    "plain": PRETTY.encode(),
    "one line": json.dumps(SETTINGS, separators=",:").encode(),
    "tabs": json.dumps(SETTINGS, indent="\t").encode(),
    "CRLF and a BOM": PRETTY.replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": PRETTY.encode("latin-1"),
    "stray spaces": ("\n " + PRETTY.replace("\n", "  \n\n")).encode(),
    "exact numbers": PRETTY.replace(
        "1.5", '[1.50, 1E400, 12345678901234567890123, "\\ud83d"]'
    ).encode(),
    "a key twice": PRETTY.replace('"z"', '"hooks": 0, "z"').encode(),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_everything_else_is_kept_to_the_byte(home, form):
    path = home.write(CLAUDE, AS_SAVED[form])
    home.cli("hooks", "install", "claude")
    ours = f"{HOOK} claude >/dev/null 2>&1 || true"
    assert commands(path, "Stop")[1:] == commands(path) == [ours]
    installed = path.read_bytes(), path.stat().st_ino
    assert installed[0].count(b"\r") == (installed[0].count(b"\n") if "CRLF" in form else 0)
    assert "already" in home.cli("hooks", "install", "claude").stdout
    assert (path.read_bytes(), path.stat().st_ino) == installed
    home.cli("hooks", "uninstall", "claude")
    assert path.read_bytes() == AS_SAVED[form]


@pytest.mark.parametrize("text", ["", " \n", "{}", '{"hooks": {}}', '{"hooks": {"Stop": []}}'])
def test_empty_settings(home, text):
    path = home.write(CLAUDE, text)
    assert home.cli_json("hooks", "install", "claude")["installed"]
    assert len(commands(path, "Stop")) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n}', "line 3"),
        ('{\n// mine\n"a": 1}', "line 2: JSON has no comments"),
        ('{"a": 1', "line 1"),
        ("{} {}", "line 1"),
        ("{}".encode("utf-16"), "line 1"),
        ("[" * 100, "too deep"),
        ("[]", "not a JSON object"),
        ('{"hooks": []}', '"hooks" is not an object'),
        ('{"hooks": {"Stop": {}}}', "hooks.Stop is not an array"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_parsed_is_refused(home, content, cause):
    path = home.write(CLAUDE, content)
    before = path.read_bytes()
    for verb in ("install", "uninstall", "status"):
        result = home.cli("hooks", verb, "claude", check=False)
        assert result.returncode == 1
        assert f"INVALID_CONFIG: cannot parse {path}" in result.stderr
        assert cause in result.stderr
    assert path.read_bytes() == before


def test_a_new_target_replaces_ours_even_in_someone_s_group(home):
    ours = {"type": "command", "command": "'/old place/erun-status-hook' claude"}
    path = home.write(CLAUDE, {"hooks": {"Stop": [{"hooks": [ours, *THEIRS["hooks"], ours]}]}})
    result = home.cli("hooks", "status", "claude")
    assert "/old place/erun-status-hook is gone" in result.stderr
    assert "missing for SessionStart" in result.stdout
    home.cli("hooks", "install", "claude", "--environment", "dev")
    assert commands(path, "Stop") == [
        THEIRS["hooks"][0]["command"],
        f"{HOOK} claude --environment dev >/dev/null 2>&1 || true",
    ]


def test_a_linked_file_stays_linked_and_keeps_its_mode(home):
    real = home.write("dotfiles/claude.json", SETTINGS)
    real.chmod(0o640)
    (home.path / ".claude").mkdir()
    (home.path / CLAUDE).symlink_to("../dotfiles/claude.json")
    home.cli("hooks", "install", "claude")
    assert (home.path / CLAUDE).is_symlink()
    assert commands(real)
    assert real.stat().st_mode & 0o777 == 0o640
    assert list(real.parent.iterdir()) == [real]


@pytest.mark.parametrize(
    ("tool", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ],
)
def test_the_tool_s_variable_moves_the_file(home, tool, variable, file):
    home.cli("hooks", "install", tool, env={variable: str(home.path / "moved")})
    assert commands(home.path / "moved" / file)


def test_the_command_works_from_an_odd_folder_and_is_harmless_once_it_is_gone(home):
    folder = home.path / "Ann's tools"
    folder.mkdir()
    program = shutil.copy(BIN / "erun-status", folder)
    assert "is missing" in home.run(program, "hooks", "install", "claude", check=False).stderr
    (folder / HOOK.name).symlink_to(HOOK)
    home.run(program, "hooks", "install", "claude")
    [command] = commands(home.path / CLAUDE)
    for session in ("before", "after"):
        stdin = payload("Stop", session).encode()
        result = subprocess.run(command, shell=True, input=stdin, env=home.env, capture_output=True)
        assert (result.returncode, result.stdout + result.stderr) == (0, b"")
        shutil.rmtree(folder, ignore_errors=True)
    assert [path.stem for path in home.activity.rglob("*.json")] == ["before"]


@pytest.mark.parametrize("verb", ["install", "status"])
def test_warnings(home, verb):
    assert home.cli("hooks", verb, "claude").stderr == ""
    eruns = {"type": "command", "command": "erun activity ai-session hook --event turn-end"}
    home.write(CLAUDE, {"disableAllHooks": True, "hooks": {"Stop": [{"hooks": [eruns]}]}})
    warned = home.cli("hooks", verb, "claude").stderr
    assert "erun's own hooks" in warned
    assert "turns all hooks off" in warned


def test_status_shows_the_last_failure_and_only_this_tool_s_events(home):
    fire(home, "Stop", tool="codex")
    fire(home, "Stop", "a/b")
    seen = home.cli_json("hooks", "status", "claude")
    assert "lastEvent" not in seen
    assert 'invalid AI session id "a/b"' in seen["lastFailure"]


def test_bad_arguments(home):
    assert "claude, codex, gemini" in home.cli("hooks", "install", "vim", check=False).stderr
    assert "unusable" in home.cli("hooks", "install", "codex", "--tenant=a/b", check=False).stderr
    assert not (home.path / ".codex").exists()
