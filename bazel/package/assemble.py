"""Lays out the relocatable package. Usage: assemble.py PROJECT FOLDER"""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = ["erun-statusd", "erun-status", "erun-status-hook"]
# Packages whose code or data is shipped though none of their libraries need be.
ALSO_SHIPPED = ["ca-certificates", "cli11", "jwt-cpp", "libboost", "simdjson", "tzdata"]
GOOGLE_API_PROTOS = ["annotations", "http"]
GOOGLE_RPC_PROTOS = ["error_details", "status"]
WELL_KNOWN_PROTOS = ["any", "descriptor", "duration", "timestamp"]


@dataclass
class CondaPackage:
    """What conda recorded of a package that it installed."""

    name: str
    version: str
    licence: str
    files: list[Path]
    unpacked: Path  # In conda's cache, which alone has most licence texts.

    def licence_texts(self) -> list[Path]:
        if not self.unpacked.is_dir():
            sys.exit(f"{self.unpacked} has left conda's cache: remove .tools to fetch it again")
        texts = [file for file in (self.unpacked / "info/licenses").rglob("*") if file.is_file()]
        return texts + [file for file in self.files if "share/licenses" in str(file)]


def installed_packages(prefix: Path) -> list[CondaPackage]:
    records = [json.loads(file.read_text()) for file in sorted(prefix.glob("conda-meta/*.json"))]
    return [
        CondaPackage(
            record["name"],
            record["version"],
            record["license"],
            [prefix / file for file in record["files"]],
            Path(record["extracted_package_dir"]),
        )
        for record in records
    ]


def copy(source: Path, destination: Path) -> Path:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
    return destination


def add_programs(project: Path, prefix: Path, out: Path) -> set[Path]:
    """Adds the programs and the libraries that they load from `prefix`, and returns the latter."""
    programs = [project / "dist/bin" / name for name in PROGRAMS]
    loaded = re.findall(r"=> (/.*) \(0x", subprocess.check_output(["ldd", *programs], text=True))
    libraries = {Path(file) for file in loaded if Path(file).resolve().is_relative_to(prefix)}
    copies = [copy(program, out / "bin" / program.name) for program in programs]
    copies += {copy(library, out / "lib" / library.name) for library in libraries}
    strip = prefix / "bin/x86_64-conda-linux-gnu-strip"
    subprocess.check_call([strip, "--strip-unneeded", *copies])
    for program in (out / "bin").iterdir():
        program.chmod(0o755)
        # The libraries find one another by $ORIGIN already.
        subprocess.check_call(
            ["patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", program]
        )
    return {library.resolve() for library in libraries}


def add_protos(project: Path, prefix: Path, googleapis: Path, out: Path) -> None:
    shutil.copytree(project / "proto/erun", out / "erun")
    for root, package, names in [
        (googleapis, "google/api", GOOGLE_API_PROTOS),
        (googleapis, "google/rpc", GOOGLE_RPC_PROTOS),
        (prefix / "include", "google/protobuf", WELL_KNOWN_PROTOS),
    ]:
        for name in names:
            copy(root / package / f"{name}.proto", out / package / f"{name}.proto")


def add_licences(packages: list[CondaPackage], out: Path) -> None:
    for package in packages:
        texts = package.licence_texts()
        if not texts:
            sys.exit(f"{package.name} has no licence text to ship with it")
        for text in texts:
            name = re.split("(?:info|share)/licenses/", str(text))[-1]
            copy(text, out / package.name / name)
    index = "".join(f"{p.name} {p.version}: {p.licence}\n" for p in packages)
    (out / "INDEX").write_text(index)


def main(project: Path, out: Path) -> None:
    prefix, googleapis = project / ".tools/cxx", project / ".tools/googleapis"
    libraries = add_programs(project, prefix.resolve(), out)

    # Where UseBundledFiles() looks.
    shutil.copytree(prefix / "share/zoneinfo", out / "share/zoneinfo", symlinks=True)
    copy(prefix / "ssl/cacert.pem", out / "ssl/cacert.pem")

    add_protos(project, prefix, googleapis / "protos", out / "share/proto")
    openapi = project / "bazel-bin/proto/erun/status/v1/service.openapi.json"
    copy(openapi, out / "share/openapi.json")
    copy(project / "bazel/package/erun-status.service", out / "share/erun-status.service")
    shipped = [
        package
        for package in installed_packages(prefix.resolve())
        if package.name in ALSO_SHIPPED or not libraries.isdisjoint(package.files)
    ]
    add_licences(shipped + installed_packages(googleapis), out / "share/licenses")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
