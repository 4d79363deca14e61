"""The hook as a program: silent, harmless and discreet, whatever it is given."""

import json
import os
import re
import subprocess

import pytest

from tests.agents.support import HOOK, TOOLS, fire, memory, payload, record, report, status

PROMPT = payload("UserPromptSubmit")


def log(home):
    return (home.path / "cache" / "erun-status" / "hook.log").read_text()


def run_silently(home, args, stdin, **options):
    stdin = stdin if isinstance(stdin, bytes) else stdin.encode()
    result = home.run(HOOK, *args, input=stdin, text=False, **options)
    assert result.stdout + result.stderr == b""


@pytest.mark.parametrize(
    ("args", "stdin", "cause"),
    [
        ([], PROMPT, "no tool is named"),
        (["vim"], PROMPT, 'unexpected argument "vim"'),
        (["claude", "--tenant"], PROMPT, 'unexpected argument "--tenant"'),
        (["claude", "--tenant", ".."], PROMPT, 'unusable tenant name ".."'),
        (["claude"], "", "not a JSON object"),
        (["claude"], "[]", "not a JSON object"),
        (["claude"], PROMPT[:-9], "not a JSON object"),
        (["claude"], PROMPT * 2, "not a JSON object"),
        (["claude"], bytes(range(256)), "not a JSON object"),
        (["claude"], '{"hook_event_name":"Stop"}', "session id is required"),
        (["claude"], payload("Stop", 7), "session id is required"),
        (["claude"], payload("Stop", "../x"), "invalid AI session id"),
        (["claude"], payload("Stop", "a\x1b\nb"), "invalid AI session id"),
        (["claude"], payload("Stop", "x" * 201), "over the limit of 200"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_failure_goes_to_the_log_alone(home, args, stdin, cause):
    run_silently(home, args, stdin)
    [line] = log(home).splitlines()
    assert cause in line
    assert line.isprintable()
    assert not list(home.path.rglob("*.json"))


def test_it_is_silent_with_nowhere_to_write_or_log(home):
    home.write("cache", "a file, not a folder")
    run_silently(home, ["claude"], PROMPT)
    run_silently(home, ["claude"], PROMPT, env={"HOME": "relative", "XDG_CACHE_HOME": ""})
    closed = subprocess.run(["sh", "-c", '"$0" claude <&- >&- 2>&-', HOOK], env=home.env)
    assert closed.returncode == 0


def test_the_log_is_bounded_and_keeps_the_newest(home):
    for number in range(80):
        run_silently(home, [f"{number}-{'x' * 2000}"], PROMPT)
    assert 60_000 < len(log(home)) <= 64 << 10
    lines = log(home).splitlines()
    assert all(line.split(" ", 1)[1].startswith("unexpected argument") for line in lines)
    assert '"79-x' in lines[-1]


@pytest.mark.parametrize(
    "extra",
    [
        b'"tool_response":"' + b"x" * 20_000_000 + b'"',
        rb'"prompt":"cut in the middle of \ud83d"',
        b'"prompt":"caf\xe9"',
        b'"tool_input":' + b"[" * 5000 + b"]" * 5000,
        b'"agent_id":null,"tool_name":7,"background_tasks":"new","big":1e999',
    ],
    ids=["huge", "half a surrogate pair", "not UTF-8", "deep", "other types"],
)
def test_an_odd_payload_does_not_cost_the_event(home, extra):
    run_silently(home, ["claude"], b"{" + extra + b"," + PROMPT[1:].encode() + b"\r\n")
    assert record(home)["event"] == "turn-start"


@pytest.mark.parametrize("tool", TOOLS)
def test_no_prompt_or_tool_text_is_kept(home, tool):
    texts = ["prompt", "message", "last_assistant_message", "prompt_response"]
    # An `error` of one word is the agent's name for the error, which is kept as `errorKind`.
    fields = dict.fromkeys(texts, "SECRET") | {"error": "a SECRET text", "tool_name": "Bash"}
    fields |= dict.fromkeys(["tool_input", "tool_response", "details"], {"command": "SECRET"})
    fields["background_tasks"] = [{"type": "subagent", "description": "SECRET"}]
    events = "UserPromptSubmit PreToolUse PermissionRequest PostToolUse StopFailure Stop"
    for event in f"SessionStart {events} BeforeAgent BeforeTool AfterTool AfterAgent".split():
        fire(home, event, tool=tool, **fields)
        run_silently(home, [tool], payload(event, **fields)[:-1])
        files = [path for path in home.path.rglob("*") if path.is_file()]
        assert len(files) >= 2
        assert not [path for path in files if b"SECRET" in path.read_bytes()]


def test_what_it_remembers_is_bounded_and_keeps_a_wait(home):
    fire(home, "PermissionRequest", tool_name="Bash")
    for number in range(100):
        fire(home, "PreToolUse", tool_name="x" * 9000, tool_use_id=f"u{number}")
    assert len(memory(home)["calls"]) == 64
    assert len(json.dumps(memory(home))) < 30_000
    assert record(home)["event"] == "notify"


@pytest.mark.parametrize(
    ("sent", "events"),
    [(PROMPT + "\n", ["turn-start"]), (PROMPT[:-1], []), ("", [])],
    ids=["whole", "unfinished", "nothing"],
)
def test_it_does_not_wait_for_a_stdin_that_stays_open(home, sent, events):
    ours, theirs = os.pipe()[::-1]
    with open(ours, "w") as pipe, open(theirs) as stdin:
        print(sent, end="", file=pipe, flush=True)
        home.run(HOOK, "claude", stdin=stdin)
    stored = home.activity.glob("*/*/ai-sessions/*")
    assert [json.loads(path.read_text())["event"] for path in stored] == events
    assert events or "did not arrive in time" in log(home)


def test_nor_for_one_that_never_ends(home):
    home.run("/bin/sh", "-c", f"""(printf '{{"a":"'; yes) | '{HOOK}' claude""")
    assert "did not arrive in time" in log(home)


@pytest.mark.parametrize(
    ("variable", "tool"), [("DEVIN_PROJECT_DIR", "devin"), ("GROK_HOOK_EVENT", "grok")]
)
def test_a_tool_that_runs_claude_s_hooks_gets_its_own_name(home, variable, tool):
    for name, pid in [("alone", ""), ("under claude", os.getppid()), ("over claude", os.getpid())]:
        fire(home, "UserPromptSubmit", name, env={variable: "x", "CLAUDE_PID": str(pid)})
        assert record(home, name)["tool"] == ("claude" if name == "over claude" else tool)
        assert memory(home, name)["pid"] == os.getpid()


def test_the_target_is_the_flags_then_the_variables_and_never_config(home):
    home.add_environment("configured", "default")
    variables = {"ERUN_TENANT": "vt", "ERUN_ENVIRONMENT": "ve"}
    fire(home, "Stop", "neither")
    fire(home, "Stop", "variables", env=variables)
    fire(home, "Stop", "flags", flags=["--tenant=ft", "--environment", "fe"], env=variables)
    stored = home.activity.glob("*/*/ai-sessions/*")
    assert sorted(str(path.relative_to(home.activity)) for path in stored) == [
        "ft/fe/ai-sessions/flags.json",
        "local/host/ai-sessions/neither.json",
        "vt/ve/ai-sessions/variables.json",
    ]


def test_a_broken_record_is_replaced(home):
    report(home, "s", "notify")
    home.write(home.activity / "local/host/ai-sessions/s.json", '{"event":')
    fire(home, "UserPromptSubmit")
    assert status(home)["state"] == "busy"


def test_the_agent_is_its_own_variable_else_the_nearest_ancestor_that_is_no_shell(home, agent):
    wrapper = home.script("wrapper", f'bash -c \'"{HOOK}" "$0"; true\' "$1"; true')
    other = agent()
    for tool, pid in [("claude", other.pid), ("codex", os.getpid())]:
        home.run(wrapper, tool, input=payload("Stop", tool), env={"CLAUDE_PID": str(other.pid)})
        assert memory(home, tool)["pid"] == pid


@pytest.mark.native
def test_it_loads_only_the_c_library():
    loaded = subprocess.run(["ldd", HOOK], capture_output=True, text=True, check=True).stdout
    assert "libc.so" in loaded
    assert set(re.findall(r"(\w+)\S* =>", loaded)) <= {"libc", "libpthread"}
