"""The image, unpacked and run. ./dev test-image runs it."""

import contextlib
import hashlib
import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.deploy.support import ARCHIVE, Container, Image
from tests.harness import ROOT, VERSION
from tests.hosted.support import FREE_PORTS


@pytest.fixture(scope="module", params=["amd64", "arm64"])
def image(request, tmp_path_factory):
    image = Image(request.param, tmp_path_factory.mktemp(request.param))
    assert image.description["architecture"] == request.param
    return image


def command(image, program, *arguments, env=None, mounts=None):
    entrypoint, mounts = [f"/opt/erun-status/bin/{program}"], dict(mounts or {})
    if image.description["architecture"] == "arm64":
        entrypoint.insert(0, "/qemu")
        mounts["/qemu"] = ROOT / ".tools/cross/bin/qemu-execve-aarch64"
    return image.command(arguments, env, mounts, entrypoint)


def test_it_serves_as_a_plain_user_on_a_read_only_root(image, home):
    home.add_environment("acme", "dev", "idle: {timezone: Asia/Tokyo}\n")
    env = {"HOME": "/home", "XDG_CONFIG_HOME": "/home/config"}
    place = {"env": env, "mounts": {"/home": home.path}}
    assert image.config["Entrypoint"] == ["/opt/erun-status/bin/erun-statusd"]
    with contextlib.ExitStack() as stack:
        server = Container(home, command=command(image, "erun-statusd", *FREE_PORTS, **place))
        stack.callback(server.stop)
        process = Path(f"/proc/{server.pid}")
        assert (process / "uid_map").read_text().split()[0] == "65532"
        assert re.search(r"CapEff:\s0+\n", (process / "status").read_text())
        with pytest.raises(OSError, match="Read-only"):
            (process / "root/tmp/scrap").touch()

        idle = server.get("/v1/environments/dev/read-model")["idle"]
        assert idle["policy"]["timezone"] == "Asia/Tokyo"
        event = json.dumps({"session_id": "s", "hook_event_name": "Stop"})
        hook = command(
            image, "erun-status-hook", "claude", "--tenant=acme", "--environment=dev", **place
        )
        subprocess.run(hook, input=event, text=True, check=True)
        by_name = server.grpc_address.replace("127.0.0.1", "localhost")
        cli = command(image, "erun-status", "--server", by_name, "--json")
        (environment,) = json.loads(subprocess.check_output(cli))["environments"]
        assert [session["status"]["sessionId"] for session in environment["sessions"]] == ["s"]


def test_its_labels_say_what_its_programs_say(image):
    labels = {key.rpartition(".")[2]: value for key, value in image.config["Labels"].items()}
    said = subprocess.check_output(command(image, "erun-statusd", "--version"), text=True)
    assert said == f"erun-statusd {VERSION} (commit {labels['revision']})\n"
    assert labels["version"] == VERSION


def test_it_carries_its_licences(image):
    licences = image.root / "opt/erun-status/share/licenses"
    names = [line.split()[0] for line in (licences / "INDEX").read_text().splitlines()]
    assert {"libgrpc", "libpq", "openssl", "libstdcxx", "tzdata"} <= set(names)
    assert all(any((licences / name).iterdir()) for name in names)
    texts = (image.root / "usr/share/licenses/glibc").iterdir()
    assert any("LESSER GENERAL PUBLIC LICENSE" in text.read_text() for text in texts)


def test_making_it_again_gives_the_same_bytes():
    before = hashlib.sha256(ARCHIVE.read_bytes()).hexdigest()
    ARCHIVE.unlink()
    subprocess.check_call([ROOT / "dev", "image"], umask=0o077)
    assert hashlib.sha256(ARCHIVE.read_bytes()).hexdigest() == before
