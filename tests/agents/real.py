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

from tests.agents.model import Model
from tests.agents.support import UNSHARE
from tests.harness import ROOT, wait_for

PACKAGES = ROOT / ".tools" / "agents" / "node_modules"
PORT = 8000  # The namespace is the agent's alone.
URL = f"http://127.0.0.1:{PORT}"
KEY = "dummy"


def set_up_claude(home, project):
    trusted = {str(project): {"hasTrustDialogAccepted": True}}
    home.write(".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
    program = PACKAGES / "@anthropic-ai" / "claude-code-linux-x64" / "claude"
    return [program, "--permission-mode", "default"], {
        "ANTHROPIC_BASE_URL": URL,
        "ANTHROPIC_AUTH_TOKEN": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "0",
    }


def set_up_codex(home, project):
    home.write(
        ".codex/config.toml",
        f"""
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        [model_providers.mock]
        name = "mock"
        base_url = "{URL}/v1"
        env_key = "MOCK_KEY"
        [projects."{project}"]
        trust_level = "trusted"
        """,
    )
    return [PACKAGES / ".bin" / "codex"], {"MOCK_KEY": KEY}


def set_up_gemini(home, _project):
    home.write(
        ".gemini/settings.json",
        {
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        },
    )
    return [PACKAGES / ".bin" / "gemini", "--model", "gemini-2.5-flash"], {
        "GEMINI_API_KEY": KEY,
        "GOOGLE_GEMINI_BASE_URL": URL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }


SET_UP = {"claude": set_up_claude, "codex": set_up_codex, "gemini": set_up_gemini}


class RealAgent:
    """Writes a tool's first-run settings at once, and starts it on start()."""

    def __init__(self, home, tool):
        assert PACKAGES.exists(), f"{PACKAGES} is missing: run the tests with ./dev test"
        self.home, self.model = home, None
        self.project = home.path / "project"
        self.project.mkdir()
        home.use("node", "tmux")
        self.command, self.env = SET_UP[tool](home, self.project)
        self._tmux = [shutil.which("tmux"), "-f", "/dev/null", "-S", "tmux.socket"]

    def start(self, launcher):
        """tmux starts in a new network namespace, and so the agent does."""
        command = shlex.join(map(str, [*launcher, *self.command]))
        session = ["new-session", "-d", "-x160", "-y60", "-c", self.project, f"exec {command}"]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            offline = [
                sys.executable,
                Path(__file__).with_name("offline.py"),
                theirs.fileno(),
                PORT,
            ]
            subprocess.run(
                list(map(str, [*UNSHARE, "--net", *offline, *self._tmux, *session])),
                env=self.home.env | self.env | {"LANG": "C.UTF-8", "TMPDIR": str(self.home.path)},
                cwd=self.home.path,
                pass_fds=[theirs.fileno()],
                check=True,
            )
            self.model = Model(socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0]))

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
        if self.model:
            print(self.screen)
            self.tmux("kill-server")
            self.model.close()
        # Codex's daemon outlives its terminal. It runs from a copy in this home.
        for link in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                if link.readlink().is_relative_to(self.home.path):
                    os.kill(int(link.parent.name), signal.SIGKILL)
        shutil.rmtree(self.home.path / ".codex" / "packages", ignore_errors=True)
