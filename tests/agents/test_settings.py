"""`hooks install` and `uninstall`: whatever is the person's survives."""

import json
import os
import resource
import shutil
import subprocess

import pytest

from tests.agents.support import FILES, HOOK, TOOLS, UNSHARE, payload
from tests.harness import BIN, TESTDATA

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
        ('{\n"a": 1,\n}', "line 3: JSON has no comma"),
        ('{\n// mine\n"a": 1}', "line 2: JSON has no comments"),
        ('{"a": 1', "line 1"),
        ("{} {}", "line 1"),
        ("{}".encode("utf-16"), "UTF-16"),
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
        f"{HOOK} claude --environment dev",
        THEIRS["hooks"][0]["command"],
    ]


def test_comments_stay_where_the_tool_allows_them(home):
    text = '// top\r\n{\r\n  // "hooks": {},\r\n  "a": "//" /* } */ // last\r\n}\r\n'
    path = home.write(FILES["gemini"], text)
    assert home.cli_json("hooks", "install", "gemini")["installed"]
    home.cli("hooks", "uninstall", "gemini")
    assert path.read_bytes() == text.encode()

    home.cli("hooks", "install", "gemini")
    path.write_bytes(path.read_bytes().replace(b'"timeout"', b'/* mine */ "timeout"', 1))
    assert not home.cli_json("hooks", "uninstall", "gemini")["installed"]
    assert "/* mine */" in path.read_text() and "erun-status" not in path.read_text()


def test_a_person_s_commands_and_keys_stay(home):
    old = "/old/erun-status-hook claude"
    handlers = {
        "Stop": {"command": f"{old} || true; say done", "timeout": 9, "statusMessage": "mine"},
        "SessionEnd": {"command": f"timeout 2 {old}"},
        "PreToolUse": {"command": f"sh -c '{old}; say'"},
        "PostToolUse": {"command": f"echo {old}"},
    }
    hooks = {event: [{"hooks": [{"type": "command"} | h]}] for event, h in handlers.items()}
    path = home.write(CLAUDE, {"hooks": hooks})

    said = home.cli("hooks", "install", "claude", "--environment=dev").stdout
    new = f"{HOOK} claude --environment dev"
    hooks["Stop"][0]["hooks"][0]["command"] = f"{new} || true; say done"
    assert json.loads(path.read_text())["hooks"]["Stop"] == hooks["Stop"]
    assert commands(path) == [f"timeout 2 {new}"]
    assert commands(path, "PreToolUse") == [f"sh -c '{old}; say'"] and f"{old}; say" in said
    assert commands(path, "PostToolUse") == [f"echo {old}", f"{new} >/dev/null 2>&1 || true"]

    said = home.cli("hooks", "uninstall", "claude").stdout
    assert "still in" in said and f"timeout 2 {new}" in said
    assert commands(path, "Stop") == ["say done"]
    assert commands(path, "PostToolUse") == [f"echo {old}"]
    assert list(json.loads(path.read_text())["hooks"]) == list(handlers)


def test_a_person_s_hooks_keep_their_places_in_codex(home):
    home.cli("hooks", "install", "codex")
    path = home.path / FILES["codex"]
    settings = json.loads(path.read_text())
    settings["hooks"]["PreToolUse"].append(THEIRS)
    settings["hooks"]["Stop"][0]["hooks"].append({"type": "command", "command": "must-move"})
    home.write(path, settings)
    moved = []
    for words in (["install", "--environment=dev"], ["uninstall"], ["install"]):
        notes = home.cli_json("hooks", words[0], "codex", *words[1:])["notes"]
        moved.append(
            [note["message"].split()[-1] for note in notes if note["code"] == "trust-again"]
        )
        assert json.loads(path.read_text())["hooks"]["PreToolUse"][1:] == [THEIRS]
    assert moved == [[], ["must-move"], []]


@pytest.mark.parametrize("tool", TOOLS)
def test_hooks_of_the_first_release_work_and_are_not_rewritten(home, tool):
    (home.path / "linked").symlink_to(BIN)
    sample = (TESTDATA / f"released-hooks/{tool}.json").read_text()
    text = sample.replace("/opt/erun-status/bin", str(home.path / "linked"))
    path = home.write(FILES[tool], text)
    [command] = commands(path)
    subprocess.run(command, shell=True, input=payload("SessionStart"), text=True, env=home.env)
    assert home.cli_json("hooks", "status", tool)["lastEvent"]["environment"] == "dev"
    home.cli("hooks", "install", tool, "--environment=dev")
    # Events may be added, but none of these may change.
    assert json.loads(path.read_text())["hooks"].items() >= json.loads(text)["hooks"].items()
    home.cli("hooks", "uninstall", tool)
    assert path.read_text() == "{}\n"


def test_the_file_keeps_its_identity(home):
    real = home.write("dotfiles/claude.json", SETTINGS)
    real.chmod(0o640)
    twin = home.path / "twin.json"
    twin.hardlink_to(real)
    (home.path / ".claude").mkdir()
    (home.path / CLAUDE).symlink_to("../dotfiles/claude.json")
    home.cli("hooks", "install", "claude")
    assert (home.path / CLAUDE).is_symlink() and real.samefile(twin) and commands(twin)
    assert real.stat().st_mode & 0o777 == 0o640
    assert (os.listdir(real.parent), os.listdir(home.path / ".claude")) == (
        [real.name],
        ["settings.json"],
    )


def test_a_file_that_is_mounted_into_a_read_only_folder(home):
    outside, inside = home.write("host.json", SETTINGS), home.write(CLAUDE, "")
    script = (
        'mount --bind -o ro .claude .claude && mount --bind "$1" "$2" && "$3" hooks install claude'
    )
    command = [*UNSHARE, "--mount", "sh", "-c", script, "sh", outside, inside, BIN / "erun-status"]
    subprocess.run(command, env=home.env, cwd=home.path, check=True)
    assert commands(outside)


@pytest.mark.parametrize("room", [10, 1000])
def test_a_write_that_fails_changes_nothing(home, room):
    path = home.write(CLAUDE, PRETTY)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    result = home.cli("hooks", "install", "claude", check=False, preexec_fn=limit)
    assert f"cannot write {path}: File too large" in result.stderr
    assert (path.read_text(), os.listdir(path.parent)) == (PRETTY, [path.name])
    assert home.cli("hooks", "install", "gemini", check=False, preexec_fn=limit).returncode == 1
    assert not (home.path / FILES["gemini"]).exists()


@pytest.mark.parametrize("linked", ["programs", "folder"])
def test_the_command_survives_an_upgrade_behind_a_link(home, linked):
    folder = home.path / "current"

    def unpack(version):
        (home.path / version).mkdir()
        shutil.copy(BIN / "erun-status", home.path / version)
        shutil.copy(HOOK, home.path / version)
        if linked == "folder":
            folder.unlink(missing_ok=True)
            return folder.symlink_to(version)
        folder.mkdir(exist_ok=True)
        for name in ("erun-status", HOOK.name):
            (folder / name).unlink(missing_ok=True)
            (folder / name).symlink_to(f"../{version}/{name}")

    unpack("v1.0")
    direct = home.run(home.path / "v1.0/erun-status", "hooks", "install", "claude").stdout
    assert "has a version in its path" in direct
    home.run(folder / "erun-status", "hooks", "install", "claude")
    unpack("v1.1")
    shutil.rmtree(home.path / "v1.0")
    [command] = commands(home.path / CLAUDE)
    subprocess.run(command, shell=True, input=payload("Stop"), text=True, env=home.env)
    assert home.cli_json("hooks", "status", "claude")["lastEvent"]["sessionId"] == "s"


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
    assert [path.stem for path in home.activity.rglob("ai-sessions/*")] == ["before"]


def test_bad_arguments(home):
    assert "claude, codex, gemini" in home.cli("hooks", "install", "vim", check=False).stderr
    assert "unusable" in home.cli("hooks", "install", "codex", "--tenant=a/b", check=False).stderr
    assert not (home.path / ".codex").exists()
