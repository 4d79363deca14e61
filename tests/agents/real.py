"""The makers' own command-line agents, in a terminal, with no network but a mock model."""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

from tests.agents import set_up
from tests.agents.model import Model
from tests.agents.support import UNSHARE
from tests.harness import wait_for


class RealAgent:
    """Writes a tool's first-run settings at once, and starts it on start() or spawn()."""

    def __init__(self, home, tool):
        self.home, self.model, self._network = home, None, None
        self.project = home.path / "project"
        self.project.mkdir()
        home.use("node", "tmux")
        self.command, self.env = getattr(set_up, tool)(home, self.project)
        for part in self.command:
            missing = isinstance(part, Path) and not part.exists()
            assert not missing, f"{part} is missing: run the tests with ./dev"
        self._tmux = [shutil.which("tmux"), "-f", "/dev/null", "-S", home.path / "tmux"]

    def spawn(self, command, **options):
        """Starts a command in a new network namespace, which has only the model."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            offline = [
                sys.executable,
                Path(__file__).with_name("offline.py"),
                theirs.fileno(),
                set_up.PORT,
            ]
            process = subprocess.Popen(
                list(map(str, [*UNSHARE, "--net", "--mount", *offline, *command])),
                env=self.home.env | self.env | {"LANG": "C.UTF-8", "TMPDIR": str(self.home.path)},
                cwd=self.project,
                pass_fds=[theirs.fileno()],
                **options,
            )
            theirs.close()
            network, [listener], *_ = socket.recv_fds(ours, 100, 1)
        self._network, self.model = network.decode(), Model(socket.socket(fileno=listener))
        return process

    def start(self, launcher=(), arguments=()):
        """Starts it in tmux, and a second time in the same pane."""
        command = "exec " + shlex.join(map(str, [*launcher, *self.command, *arguments]))
        if self.model:
            self.tmux("respawn-pane", "-k", command)
            return
        keep = ["set", "-g", "remain-on-exit", "on", ";"]
        assert (
            self.spawn([*self._tmux, *keep, "new-session", "-d", "-x160", "-y60", command]).wait()
            == 0
        )

    @property
    def has_ended(self):
        return self.tmux("display", "-p", "#{pane_dead}") == "1\n"

    def kill(self):
        """Kills all that runs in its terminal."""
        os.killpg(int(self.tmux("display", "-p", "#{pane_pid}")), signal.SIGKILL)

    def tmux(self, *args):
        return subprocess.run(
            [*self._tmux, *args], cwd=self.home.path, capture_output=True, text=True
        ).stdout

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p")

    def press(self, key):
        self.tmux("send-keys", key)

    def expect(self, text):
        wait_for(lambda: text in self.screen or time.sleep(0.1))

    def insist(self, key, taken):
        """Presses a key until it is taken: the tools drop keys that come soon after a change."""

        def press():
            self.press(key)
            time.sleep(0.5)
            return taken()

        wait_for(press)

    def choose(self, option, key):
        self.expect(option)
        self.insist(key, lambda: option not in self.screen)

    def prompt(self, text, *steps):
        """Enters a prompt, which the model answers with `steps`."""
        self.model.script, requests = list(steps), self.model.requests
        self.enter(text, lambda: self.model.requests > requests)

    def enter(self, text, taken):
        self.press("C-u")  # An interrupt puts the last prompt back.
        self.tmux("send-keys", "-l", text)
        self.expect(text)
        self.insist("Enter", taken)

    def stop(self):
        if not self.model:
            return
        print(self.screen)
        self.model.parent = None
        # A daemon outlives its terminal. Nothing but what we started is in the namespace.
        for link in Path("/proc").glob("[0-9]*/ns/net"):
            with contextlib.suppress(OSError):
                if str(link.readlink()) == self._network:
                    os.kill(int(link.parts[2]), signal.SIGKILL)
        self.model.close()
        for copy in (".codex/packages", "cache/copilot"):  # Hundreds of megabytes.
            shutil.rmtree(self.home.path / copy, ignore_errors=True)
