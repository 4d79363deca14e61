"""A read that starts after a write returned sees it. No test here waits in between."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from tests.edge.support import preview, stamp

ROUNDS = 25


@pytest.fixture(params=[[], ["--no-inotify"]], ids=["inotify", "stat"])
def server(request, serve):
    return serve(*request.param)


def config(number):
    """Every version has one size, so that a size tells nothing."""
    return f"runtimeversion: v{number:03}\n"


def version(server):
    return int(preview(server)["environment"]["runtimeVersion"][1:])


def in_place(path, text):
    path.write_text(text)


def keeping_times(path, text):
    path.write_text(text)
    os.utime(path, (1, 1))


def by_rename(path, text):
    path.with_name("new").write_text(text)
    path.with_name("new").replace(path)


def by_hard_link(path, text):
    link = path.parents[4] / "link"
    if not link.exists():
        link.hardlink_to(path)
    link.write_text(text)


def by_replacing_the_tree(path, text):
    tree = path.parents[3]
    old = tree.rename(tree.with_name("old"))
    shutil.copytree(old, tree)
    path.write_text(text)
    shutil.rmtree(old)


def as_a_config_map(path, text):
    """As the kubelet does: the file is a link through `..data`, and that link is swapped."""
    folder = path.parent / f"..{text.split()[1]}"
    folder.mkdir()
    (folder / path.name).write_text(text)
    path.with_name("..data_tmp").symlink_to(folder.name)
    path.with_name("..data_tmp").replace(path.with_name("..data"))
    if not path.is_symlink():
        path.unlink()
        path.symlink_to(f"..data/{path.name}")


@pytest.mark.parametrize(
    "write",
    [in_place, keeping_times, by_rename, by_hard_link, by_replacing_the_tree, as_a_config_map],
)
def test_a_config_edit_is_seen_at_once(home, server, write):
    path = home.add_environment("acme", "dev")
    for number in range(ROUNDS):
        write(path, config(number))
        assert [version(server), version(server)] == [number, number]


def test_an_edit_is_seen_when_inotify_overflows(home, serve):
    path = home.add_environment("acme", "dev", config(1))
    others = [home.write(path.with_name(name), "") for name in "ab"]
    server = serve()
    assert version(server) == 1
    server.process.send_signal(signal.SIGSTOP)
    # Alternately, since the kernel merges an event with an equal one before it.
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 100):
        os.utime(others[number % 2])
    path.write_text(config(2))
    server.process.send_signal(signal.SIGCONT)
    assert version(server) == 2
    path.write_text(config(3))
    assert version(server) == 3


def test_environments_come_and_go(home, server):
    def status():
        return server.http("GET", "/v1/environments/dev/read-model?preview=true").status

    for _ in range(3):
        assert status() == 404
        home.add_environment("acme", "dev")
        assert preview(server)["environment"]["localPorts"]["mcp"] == 17000
        home.add_environment("acme", "a")
        assert preview(server)["environment"]["localPorts"]["mcp"] == 17100
        shutil.rmtree(home.config)


def test_activity_and_leases_are_seen_at_once(home, server):
    home.add_environment("acme", "dev")
    folder = home.activity / "acme/dev"
    assert "activity" not in preview(server)["idle"]
    for number in range(10, 10 + ROUNDS):
        home.write(folder / "ssh.json", {"bytes": number})
        assert preview(server)["idle"]["activity"]["ssh"]["bytes"] == number
        lease = home.write(folder / "leases/exclusive/w.json", {"id": "a", "name": f"n{number}"})
        assert preview(server)["idle"]["leases"][0]["name"] == f"n{number}"
        lease.unlink()
        assert "leases" not in preview(server)["idle"]


def test_a_lease_ends_with_its_process_and_no_read_deletes_one(home, server):
    home.add_environment("acme", "dev")
    leases = home.activity / "acme/dev/leases"
    home.write(leases / "expired.json", {"id": "expired", "expiresAt": stamp(seconds=-1)})
    home.write(leases / "old.json", {"id": "old", "startedAt": stamp(hours=-12)})
    home.write(leases / "torn.json", '{"id": "to')
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as holder:
        home.write(leases / "live.json", {"id": "live", "name": "build", "pid": holder.pid})
        assert [lease["id"] for lease in preview(server)["idle"]["leases"]] == ["live"]
    assert "leases" not in preview(server)["idle"]
    assert len(os.listdir(leases)) == 4
