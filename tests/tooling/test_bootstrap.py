"""./dev on a machine that has no micromamba."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import threading

import pytest

from tests.harness import ROOT


@pytest.fixture
def dev(tmp_path):
    """Has a new copy of ./dev install tmux, with micromamba from a path of a loopback server."""
    project, served, path = tmp_path / "project", tmp_path / "served", tmp_path / "bin"
    shutil.copytree(ROOT / "bazel", project / "bazel")
    shutil.copy(ROOT / "dev", project)
    path.mkdir()
    for program in filter(lambda name: name != "micromamba", os.listdir("/usr/bin")):
        (path / program).symlink_to(f"/usr/bin/{program}")

    # The pinned release as it was unpacked, since installing it patches its prefix in.
    [record] = (ROOT / ".tools/micromamba-release/conda-meta").glob("micromamba-*.json")
    unpacked = json.loads(record.read_text())["extracted_package_dir"]
    served.mkdir()
    (served / "release").symlink_to(f"{unpacked}/bin/micromamba")
    (served / "other").write_text("#!/bin/sh\ntouch ran\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=served)

    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()

        def run(name):
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            env = {"PATH": str(path), "MICROMAMBA_URL": url, "no_proxy": "127.0.0.1"}
            command = ["./dev", "with", "tmux", "tmux", "-V"]
            return subprocess.run(
                command, cwd=project, env=os.environ | env, capture_output=True, text=True
            )

        yield run
        server.shutdown()


def test_it_fetches_the_pinned_release_and_installs_with_it(dev):
    result = dev("release")
    assert "fetching micromamba" in result.stderr
    assert result.stdout.startswith("tmux "), result.stderr


@pytest.mark.parametrize(("name", "cause"), [("other", "checksum"), ("none", "could not fetch")])
def test_it_runs_nothing_else(dev, tmp_path, name, cause):
    result = dev(name)
    assert result.returncode == 1 and cause in result.stderr
    assert [path.name for path in (tmp_path / "project/.tools").iterdir()] == ["tmux.lock"]
    assert not (tmp_path / "project/ran").exists()
