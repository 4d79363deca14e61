"""`oom` takes the kernel's own count of kills."""

import os
import re
import signal
import warnings
from pathlib import Path

import pytest

from tests.agents.support import edit_memory, expect, overview, status
from tests.harness import BIN, wait_for

RUN = [BIN / "erun-status", "run", "--"]
LIMIT = 64 << 20


def make_cgroup(name):
    """Returns a small memory cgroup inside our own, or None if the machine allows none."""
    ours = Path("/proc/self/cgroup").read_text()
    if v1 := re.search(":memory:/(.*)", ours):
        folder, limit = Path("/sys/fs/cgroup/memory", v1[1], name), "memory.limit_in_bytes"
        swap = {"memory.swappiness": 0}
    else:
        folder, limit = Path("/sys/fs/cgroup", ours.split("0::/")[-1].strip(), name), "memory.max"
        swap = {"memory.swap.max": 0}
    try:
        folder.mkdir()
    except OSError:
        return None
    if not (folder / limit).exists():
        folder.rmdir()
        return None
    for file, value in ({limit: LIMIT} | swap).items():
        if (folder / file).exists():
            (folder / file).write_text(str(value))
    return folder


def count_in_file(home, claude):
    """Has the hook take a file of the test's for its cgroup's counter."""
    counter = home.write("memory.events", "oom 0\noom_kill 0\n")
    edit_memory(home, oomFile=str(counter), oomKills=0)
    claude.fire("PreToolUse")
    return counter


@pytest.fixture
def starve(home, agent):
    """Starts a hooked agent under a launcher, has the kernel kill it, and returns the status."""
    cgroup = make_cgroup(f"erun-status-test-{os.getpid()}")

    def run(launcher=()):
        enter = (
            ["sh", "-c", 'echo $$ >"$0" && exec "$@"', cgroup / "cgroup.procs"] if cgroup else []
        )
        claude = agent([*launcher, *enter]).fire("UserPromptSubmit")
        if not cgroup:
            warnings.warn("no memory cgroup can be made, so the kill is simulated", stacklevel=1)
            count_in_file(home, claude).write_text("oom 1\noom_kill 1\n")
            return claude.kill()
        assert not claude.order(4 * LIMIT)
        return claude.quit()

    yield run
    if cgroup:
        wait_for(lambda: not (cgroup / "cgroup.procs").read_text())
        cgroup.rmdir()


def test_the_server_reports_an_oom_kill(serve, starve):
    server = serve()
    assert starve() == -signal.SIGKILL
    expect(server, "s", "oom-killed")


def test_so_does_a_server_that_starts_later(serve, starve):
    starve()
    expect(serve(), "s", "oom-killed")


def test_and_a_reader_with_no_server(home, starve):
    starve()
    assert overview(home)["endReason"] == "oom"


@pytest.mark.parametrize(
    ("launcher", "code"),
    [([], 137), (["sh", "-c", '"$@" || exit 1', "sh"], 1)],
    ids=["", "launched"],
)
def test_so_does_run(home, starve, launcher, code):
    starve([*RUN, *launcher])
    assert (status(home)["state"], status(home)["exitCode"]) == ("oom-killed", code)


def test_status_137_alone_is_no_evidence(home, agent):
    claude = agent(RUN).fire("UserPromptSubmit")
    count_in_file(home, claude)  # Unlike our own cgroup's, no other test can raise it.
    assert claude.kill() == -signal.SIGKILL
    assert (status(home)["state"], status(home)["exitCode"]) == ("exited", 137)


def test_nor_is_a_kill_that_the_agent_outlived(home, serve, agent):
    server = serve()
    claude = agent().fire("UserPromptSubmit")
    count_in_file(home, claude).write_text("oom 1\noom_kill 1\n")
    claude.fire("PostToolUse")
    claude.kill()
    expect(server, "s", "exited")
