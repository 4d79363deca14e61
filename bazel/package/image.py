"""Writes the OCI archive. The same inputs give the same bytes.

Usage: image.py ARCHIVE VERSION COMMIT GLIBC ARCHITECTURE=TARBALL...
"""

import gzip
import hashlib
import io
import json
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

MEDIA = "application/vnd.oci.image."
HOME = "opt/erun-status"
USER = 65532
# Each architecture's name in conda's C library, and where programs look for the loader.
MACHINES = {
    "amd64": ("x86_64", "lib64/ld-linux-x86-64.so.2"),
    "arm64": ("aarch64", "lib/ld-linux-aarch64.so.1"),
}
C_LIBRARIES = [
    *["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0"],
    *["libresolv.so.2", "librt.so.1", "libutil.so.1"],
]
C_LICENCES = [f"usr/share/licenses/glibc/{name}" for name in ["COPYING", "COPYING.LIB", "LICENSES"]]

type Json = dict[str, object]


@dataclass
class File:
    content: bytes = b""
    mode: int = 0o644
    kind: bytes = tarfile.REGTYPE
    link: str = ""


type Tree = dict[str, File]


def pack(tree: Tree) -> bytes:
    """Returns a tar of the files and their folders, in order, with no times and root's."""
    parents = {str(parent) for name in tree for parent in PurePosixPath(name).parents} - {"."}
    tree = dict.fromkeys(parents, File(mode=0o755, kind=tarfile.DIRTYPE)) | tree
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for name, file in sorted(tree.items()):
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(file.content), file.mode
            entry.type, entry.linkname = file.kind, file.link
            tar.addfile(entry, io.BytesIO(file.content))
    return out.getvalue()


def system(architecture: str, glibc: Path) -> Tree:
    """All that the package needs of a system: the C library, a user and a folder for scraps."""
    machine, loader = MACHINES[architecture]
    sysroot = glibc / f"{machine}-conda-linux-gnu/sysroot"
    paths = [loader, *(f"lib64/{name}" for name in C_LIBRARIES)]
    tree = {path: File((sysroot / "lib64" / Path(path).name).read_bytes(), 0o755) for path in paths}
    tree |= {path: File((sysroot / path).read_bytes()) for path in C_LICENCES}
    return tree | {
        "etc/passwd": File(f"erun:x:{USER}:{USER}::/tmp:/sbin/nologin\n".encode()),
        "etc/group": File(f"erun:x:{USER}:\n".encode()),
        "tmp": File(mode=0o1777, kind=tarfile.DIRTYPE),
    }


def unpack(tarball: Path) -> Tree:
    tree = {}
    with tarfile.open(tarball) as tar:
        for entry in tar:
            name = f"{HOME}/{entry.name.partition('/')[2]}"
            if entry.issym():
                tree[name] = File(mode=0o777, kind=tarfile.SYMTYPE, link=entry.linkname)
            elif content := tar.extractfile(entry):
                tree[name] = File(content.read(), entry.mode)
    return tree


def digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


class Layout:
    """The archive's files."""

    def __init__(self) -> None:
        self.tree = {"oci-layout": File(b'{"imageLayoutVersion":"1.0.0"}')}

    def add(self, kind: str, content: bytes) -> Json:
        """Stores a blob, and returns its descriptor."""
        self.tree[f"blobs/{digest(content).replace(':', '/')}"] = File(content)
        return {"mediaType": MEDIA + kind, "digest": digest(content), "size": len(content)}

    def add_image(self, architecture: str, trees: list[Tree], labels: Json) -> Json:
        layers = [pack(tree) for tree in trees]
        platform = {"os": "linux", "architecture": architecture}
        config = {
            "User": f"{USER}:{USER}",
            "Entrypoint": [f"/{HOME}/bin/erun-statusd"],
            "Env": [f"PATH=/{HOME}/bin"],
            "ExposedPorts": {"7410/tcp": {}, "7411/tcp": {}},
            "Labels": labels,
        }
        rootfs = {"type": "layers", "diff_ids": [digest(layer) for layer in layers]}
        settings = json.dumps({**platform, "config": config, "rootfs": rootfs}).encode()
        manifest = document(
            "manifest",
            config=self.add("config.v1+json", settings),
            layers=[self.add("layer.v1.tar+gzip", gzip.compress(x, 6, mtime=0)) for x in layers],
        )
        return self.add("manifest.v1+json", manifest) | {"platform": platform}


def document(kind: str, **members: object) -> bytes:
    head = {"schemaVersion": 2, "mediaType": f"{MEDIA}{kind}.v1+json"}
    return json.dumps(head | members).encode()


def main(archive: str, version: str, commit: str, glibc: str, *packages: str) -> None:
    facts = {"title": "erun-status", "version": version, "revision": commit}
    labels: Json = {f"org.opencontainers.image.{key}": value for key, value in facts.items()}
    layout, images = Layout(), []
    for architecture, tarball in (package.split("=", 1) for package in packages):
        trees = [system(architecture, Path(glibc)), unpack(Path(tarball))]
        images.append(layout.add_image(architecture, trees, labels))
    both = layout.add("index.v1+json", document("index", manifests=images))
    both["annotations"] = {"org.opencontainers.image.ref.name": version}
    layout.tree["index.json"] = File(document("index", manifests=[both]))
    Path(archive).write_bytes(pack(layout.tree))


if __name__ == "__main__":
    main(*sys.argv[1:])
