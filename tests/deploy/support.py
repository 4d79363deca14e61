"""What the tests of packages, the image and the chart share."""

import json
import os
import re
import shlex
import signal
import subprocess
import tarfile
from pathlib import Path

from tests.harness import ROOT, VERSION, Server

ARCHIVE = ROOT / f"dist/erun-status-{VERSION}.oci.tar"
CHART = ROOT / "bazel/chart"


def newest_glibc(package, machine):
    """Returns the newest glibc that any program or library of a package needs."""
    readelf = ROOT / ".tools/cxx/bin/x86_64-conda-linux-gnu-readelf"
    versions = []
    for file in [*package.glob("bin/*"), *package.glob("lib/*")]:
        text = subprocess.check_output(
            [readelf, "--file-header", "--version-info", file], text=True
        )
        assert re.search(f"Machine: .*{machine}", text), file
        # A mark such as GLIBC_ABI_DT_RELR also needs a new glibc, and fails here.
        needed = re.findall(r"Name: GLIBC_(\S+)", text.partition("Version needs section")[2])
        versions += [tuple(map(int, version.split("."))) for version in needed]
    return max(versions)


class Image:
    """One architecture of the archive, as skopeo reads it, unpacked."""

    def __init__(self, architecture, folder):
        copy, self.root = folder / "copy", folder / "root"
        source = f"oci-archive:{ARCHIVE}:{VERSION}"
        skopeo = ["skopeo", "--insecure-policy", f"--override-arch={architecture}"]
        subprocess.check_call([*skopeo, "copy", "--quiet", source, f"dir:{copy}"])
        manifest = json.loads((copy / "manifest.json").read_text())
        config, *layers = (
            copy / blob["digest"].removeprefix("sha256:")
            for blob in [manifest["config"], *manifest["layers"]]
        )
        self.description = json.loads(config.read_text())
        self.config = self.description["config"]
        for layer in layers:
            with tarfile.open(layer) as files:
                files.extractall(self.root, filter="tar")

    def command(self, arguments, env=None, mounts=None, entrypoint=None):
        env = dict(variable.split("=", 1) for variable in self.config["Env"]) | (env or {})
        command = [*(entrypoint or self.config["Entrypoint"]), *arguments]
        return contained(self.root, self.config["User"], command, env, mounts or {})


def contained(root, user, command, env, mounts):
    """Returns a command that runs `command` as a container runtime would: as process 1 and as
    `user`, with no capabilities, on a read-only `root`. Only the network is shared. `mounts` gives
    the file or folder to show at each path."""
    mounts = {f"/dev/{name}": Path("/dev", name) for name in ("null", "urandom")} | mounts
    (root / "proc").mkdir(exist_ok=True)
    steps = [["mount", "--bind", root, root], ["mount", "-t", "proc", "proc", root / "proc"]]
    for path, source in mounts.items():
        target = root / path.lstrip("/")
        (target if source.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
        target.touch()
        steps.append(["mount", "--rbind", source, target])
    uid, gid = user.split(":")
    steps.append(["mount", "-o", "remount,bind,ro", root])
    steps.append(
        ["exec", "/usr/bin/env", "-i", *map("=".join, env.items()), "/usr/bin/unshare"]
        + [f"--map-user={uid}", f"--map-group={gid}", f"--root={root}", *command]
    )
    script = "\n".join(shlex.join(map(str, step)) for step in steps)
    namespaces = ["--map-root-user", "--mount", "--pid", "--fork", "--kill-child"]
    return ["unshare", *namespaces, "sh", "-ec", script]


class Container(Server):
    """A server in a command of `contained`."""

    @property
    def pid(self):
        """That of the container's process 1."""
        return int(Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text())

    def stop(self):
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGTERM)
            assert self.process.wait(timeout=60) == 0, self.log
        self.kill()
