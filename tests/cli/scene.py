"""What the tests of the CLI and of the board put in a home."""

import datetime
import json

# The part of `helm status` that decides.
HELM = 'echo "NAME: acme-devops"; echo "STATUS: $(cat "$HOME/release-$4")"'


def hook(home, session, event, project="/src/api", target=("local", "host"), **payload):
    """Fires one of Claude Code's hooks."""
    payload |= {"session_id": session, "hook_event_name": event, "cwd": project}
    env = dict(zip(("ERUN_TENANT", "ERUN_ENVIRONMENT"), target, strict=True))
    home.run("erun-status-hook", "claude", input=json.dumps(payload), env=env)


def report(home, session, event, *flags, **options):
    command = ("activity", "ai-session", "report", "--session", session, "--event", event)
    return home.cli(*command, *flags, **options)


def ago(seconds):
    moment = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=seconds)
    return moment.isoformat()


def record(home, session, event, age, target=("local", "host"), **fields):
    """Writes a session as erun would have, `age` seconds ago."""
    path = home.activity.joinpath(*target, "ai-sessions", f"{session}.json")
    return home.write(path, {"sessionId": session, "event": event, "at": ago(age), **fields})


def deploy(home, environment, status):
    """Configures acme/ENVIRONMENT, and has a stand-in for helm give its release a status."""
    home.add_environment("acme", environment, "type: remote-agent\nkubernetescontext: kind\n")
    home.write(f"release-acme-{environment}", status)
    home.script("helm", HELM)
    home.script("kubectl", "echo 'NAME  READY'; echo 'pod-1  1/1'")


def trust_new_key(home):
    """Returns the flags of a server that asks for tokens, which mint() then makes."""
    issuer = home.cli_json("token", "keygen")["issuer"]
    return ["--tenant", "local", "--environment", "host", "--trusted-issuer", issuer]


def mint(home, *flags):
    return home.cli("token", "mint", *flags).stdout.strip()
