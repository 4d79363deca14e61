import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.harness import BIN, wait_for


class Background:
    """The CLI, left running with its output in files."""

    def __init__(self, home, *args):
        folder = Path(tempfile.mkdtemp(dir=home.path))
        self._out, self._err = folder / "out", folder / "err"
        with self._out.open("w") as out, self._err.open("w") as err:
            command = [BIN / "erun-status", *map(str, args)]
            self.process = subprocess.Popen(
                command, env=home.env, cwd=home.path, stdout=out, stderr=err
            )

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def expect(self, text):
        wait_for(lambda: text in self.stdout or self.process.poll() is not None)
        assert text in self.stdout, self.stderr


@pytest.fixture(params=["local", "server"])
def source(request, serve):
    return ("--server", serve().grpc_address) if request.param == "server" else ()


@pytest.fixture
def background(home):
    with contextlib.ExitStack() as running:

        def start(*args):
            program = Background(home, *args)
            running.callback(program.process.wait)
            running.callback(program.process.kill)
            return program

        yield start


@pytest.fixture
def tmux(home):
    """Runs commands against a tmux server of the test's own, with the CLI on its PATH."""
    program = shutil.which("tmux")
    assert program, "tmux is not on PATH: run the tests with ./dev test"
    os.symlink(BIN / "erun-status", home.bin / "erun-status")
    os.symlink(program, home.bin / "tmux")
    env = home.env | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
    used = set()

    def run(*args, socket="outer", check=True):
        used.add(socket)
        # A relative path, since a socket's must be short.
        command = [program, "-S", socket, "-f", os.devnull, *args]
        options = {"env": env, "cwd": home.path, "capture_output": True, "text": True}
        return subprocess.run(command, check=check, timeout=60, **options).stdout

    yield run
    for socket in list(used):
        run("kill-server", socket=socket, check=False)
