"""Reads protos as the JSON form of a buf image, where options are plain keys."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Where each kind of element keeps its children: key, field number in descriptor.proto, kind.
_CHILDREN = {
    "file": [("messageType", 4, "message"), ("enumType", 5, "enum"), ("service", 6, "service")],
    "message": [("field", 2, "field"), ("nestedType", 3, "message"), ("enumType", 4, "enum")],
    "enum": [("value", 2, "value")],
    "service": [("method", 2, "method")],
}


@dataclass
class Element:
    """A message, field, enum, value, service or method."""

    kind: str
    name: str  # In full.
    descriptor: Json
    comment: str
    children: list["Element"]

    def option(self, name: str) -> Any:
        return self.descriptor.get("options", {}).get(f"[{name}]", {})

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def build(root: Path, *flags: str) -> Json:
    """Compiles the protos of the project at `root`, imports included."""
    command = ["buf", "build", "proto", "--output=-#format=json", *flags]
    image: Json = json.loads(subprocess.check_output(command, cwd=root))
    return image


def files(image: Json, prefix: str = "erun/") -> list[Json]:
    return [file for file in image["file"] if file["name"].startswith(prefix)]


def elements(image: Json, prefix: str = "erun/") -> dict[str, Element]:
    """Every element of the files under `prefix`, by full name, in order of declaration."""
    roots = [_file(file) for file in files(image, prefix)]
    return {e.name: e for root in roots for e in root.walk() if e.kind != "file"}


def _file(file: Json) -> Element:
    comments = {
        tuple(place.get("path", [])): " ".join(place.get("leadingComments", "").split())
        for place in file.get("sourceCodeInfo", {}).get("location", [])
    }

    def read(kind: str, name: str, descriptor: Json, path: tuple[int, ...]) -> Element:
        children = [
            read(child_kind, f"{name}.{child['name']}", child, (*path, number, index))
            for key, number, child_kind in _CHILDREN.get(kind, [])
            for index, child in enumerate(descriptor.get(key, []))
        ]
        return Element(kind, name, descriptor, comments.get(path, ""), children)

    return read("file", file["package"], file, ())
