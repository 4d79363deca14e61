"""Config files as people save them, with their slips, and past their limits."""

import os
import re

import pytest

from tests.edge.support import explanation, model, preview, refusal

CLEAN = """\
name: dev
type: remote-agent
localrepopath: /srv/café
runtimeversion: 1.10
managedcloud: true
autostart: false
localportrangestart: 17100
runtimepod:
  cpu: 4
idle:
  timeout: 10m
  workinghours: 09:00-17:30
  timezone: Europe/Berlin
"""

SAVED_AS = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "a BOM": "\ufeff" + CLEAN,
    "a BOM, a comment and CRLF": ("\ufeff# Mine\n" + CLEAN).replace("\n", "\r\n"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "no last newline": CLEAN.rstrip(),
    "comments": "# Señor's\n" + CLEAN.replace("\n", "  # it's: so\n\n\t# more\n"),
    "trailing spaces": CLEAN.replace("\n", " \t \n"),
    "a tab after the colon": CLEAN.replace(": ", ":\t"),
    "document marks": f"%YAML 1.1\n---\n{CLEAN}...\n",
    "double quotes": re.sub(r": (.+)", r': "\1"', CLEAN),
    "single quotes": re.sub(r"(\w+): (.+)", r"'\1': '\2'", CLEAN),
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "no"),
    "on and off": CLEAN.replace("true", "on").replace("false", "OFF"),
    "four spaces": CLEAN.replace("  ", "    "),
    "flow style": CLEAN.replace("\n  cpu: 4", " {\n\tcpu: 4\n }"),
    "nulls and unknown keys": CLEAN + "sshd:\nclaude: ~\nstopped: true\nfuture: {a: [1]}\n",
    "anchors and merges": "x-idle: &a {timeout: 1h, timezone: Europe/Berlin}\n"
    "x-more: &b {timezone: UTC, workinghours: '09:00-17:30'}\nx-cpu: &cpu 4\n"
    + CLEAN.split("runtimepod")[0]
    + "runtimepod: {cpu: *cpu}\nidle:\n  timeout: 10m\n  <<: [*a, *b]\n",
}


@pytest.fixture
def path(home):
    home.add_environment("acme", "other")
    return home.add_environment("acme", "dev")


def test_a_file_reads_the_same_however_it_was_saved(home, path, serve):
    server = serve()
    home.write(path, CLEAN)
    clean = preview(server)["environment"]
    assert (clean["repoPath"], clean["runtimeVersion"]) == ("/srv/café", "1.10")
    assert (clean["runtimePod"], clean["autoStart"]) == ({"cpu": "4"}, False)
    for name, content in SAVED_AS.items():
        home.write(path, content)
        assert preview(server)["environment"] == clean, name
        assert "warnings" not in explanation(server), name


def test_a_slip_that_changes_the_meaning_is_an_error(home, path, serve):
    server = serve()
    for old, new, said in [
        ("  timeout", "\ttimeout", "line 11: timeout is indented with a tab"),
        ("  timezone", "\ttimezone", "line 13: timezone is indented with a tab"),
        (CLEAN, CLEAN.replace("  timeout", "\ttimeout").replace("\n", "\r"), "line 11: timeout is"),
        ("10m", "300", 'idle.timeout: invalid environment idle timeout "300"'),
        ("09:00-17:30", "9-17", "idle.workinghours: "),
        ("Europe/Berlin", "Berlin", "idle.timezone: "),
        ("Europe/Berlin", "Europe", "idle.timezone: "),
        ("Europe/Berlin", "/etc/localtime", "idle.timezone: "),
        ("true", "ture", "line 5: managedcloud must be true or false"),
        ("17100", "17,100", "line 7: localportrangestart must be a whole number"),
        ("17100", "17150", "localportrangestart: local port range start 17150"),
        ("cpu: 4", "cpu:4", "line 9: runtimepod must hold keys with values"),
        ("name: dev", "name: dev\nname: dev", "line 2: name is given twice"),
        ("name: dev", "name: [dev]", "line 1: name must be a single value"),
        ("name: dev", 'name: "dev', "a quote is never closed"),
        ("name: dev", "name: *dev", "line 1: the referenced anchor is not defined"),
        ("name: dev", "<<<<<<< HEAD\nname: dev", "line 2"),
        (CLEAN, " \n", "config file cannot be unmarshaled"),
    ]:
        home.write(path, CLEAN.replace(old, new))
        message = refusal(server)
        assert str(path) in message and said in message
        assert preview(server, "other")["state"] == "running"


def test_a_slip_that_erun_ignores_is_a_warning(home, path, serve):
    server = serve()
    for content, said in [
        (CLEAN.replace("workinghours", "workingHours"), "idle.workingHours is ignored; did you"),
        (CLEAN.replace("workinghours", "working_hours"), "did you mean workinghours?"),
        (CLEAN.replace("managedcloud", "manageddcloud"), "did you mean managedcloud?"),
        (CLEAN.replace("type", "tpye"), "line 2: tpye is ignored; did you mean type?"),
        (CLEAN.replace("remote-agent", "remote_agent"), 'type: "remote_agent" is ignored'),
        (CLEAN.replace("  timezone", "timezone"), "should it be indented under idle?"),
        (CLEAN.replace("name: dev", "name: prod"), '"prod" is not the folder\'s name'),
        (CLEAN.encode("cp1252"), "line 3: localrepopath is not UTF-8"),
    ]:
        home.write(path, content)
        [warning] = explanation(server)["warnings"]
        assert warning.startswith(f"{path}: ") and said in warning
        assert "warnings" not in explanation(server, "other")


@pytest.mark.unsanitized
def test_each_limit_refuses_one_file_under_a_memory_cap(home, path, serve):
    server = serve(launcher=["prlimit", f"--data={1 << 30}"], env={"MALLOC_ARENA_MAX": "2"})
    aliases = "".join(f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 30))
    merges = "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 30))
    for content, said in [
        ("#" * (1 << 20), None),
        ("#" * (1 << 20) + "\n", "over the limit of 1048576"),
        ("a: " + "[" * 63 + "]" * 63, None),
        ("a: " + "[" * 64 + "]" * 64, "nested more than 64 deep"),
        ("a: " + "[" * 1_000_000, "nested more than 64 deep"),
        ("- " * 500_000, "nested more than 64 deep"),
        ("a0: &a0 x\n" + aliases, "too large once its aliases are written out"),
        ("a0: &a0 {}\n" + merges + "idle: *a29", "too large once its aliases are written out"),
        ("idle: &a {<<: *a}", "an anchor contains itself"),
    ]:
        home.write(path, content)
        if said:
            message = refusal(server)
            assert str(path) in message and said in message
        assert preview(server, "other" if said else "dev")["state"] == "running"


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to("/dev/zero")])
def test_what_is_no_regular_file_blocks_nothing(home, path, serve, make):
    home.add_environment("acme", "other", f"localrepopath: {home.path}/repo\nmanagedcloud: true")
    activity = home.activity / "acme/other"
    for file in (
        path,
        home.config / "config.yaml",
        *(activity / name for name in ("cli.json", "leases/a.json", "usage-history.json")),
        *(home.path / ".erun/acme/other" / name for name in ("stop-pending.json", "idle-stop.log")),
        home.path / "repo/.erun/config.yaml",
        home.path / ".ssh/config",
    ):
        home.write(file, "").unlink()
        make(file)
    server = serve("--tenant=acme")
    assert refusal(server) == f"{path} is not a regular file"
    got = model(server, "other")
    assert got["health"]["rootConfig"]["configStatus"] == "corrupted"
    reason = f"{activity}/cli.json is not a regular file"
    assert {"name": "cli", "idle": False, "reason": reason} in got["idle"]["markers"]
    [tenant] = server.get("/v1/list")["tenants"]
    assert [environment["name"] for environment in tenant["environments"]] == ["other"]
    assert str(path) in server.log
