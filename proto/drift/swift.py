"""Tells whether the committed Swift is stale, with no Swift toolchain.

Generating it leaves a stamp: digests of the schema that went in and of the files that came out.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from proto.drift import schema

_FOLDER = "client/swift/ErunStatus/Generated"
_STAMP = "client/swift/generated.sha256"


def _stamp(root: Path, image: schema.Json) -> str:
    # Comments and options change no Swift declaration, so they need no new stamp.
    keys = "number type typeName label jsonName proto3Optional oneofIndex"
    keys += " inputType outputType clientStreaming serverStreaming"
    declarations = {
        name: [element.descriptor.get(key) for key in keys.split()]
        for name, element in schema.elements(image, "erun/status/").items()
    }
    contents = {"schema": json.dumps(declarations, sort_keys=True).encode()}
    contents |= {file.name: file.read_bytes() for file in sorted((root / _FOLDER).glob("*.swift"))}
    return "".join(f"{hashlib.sha256(v).hexdigest()}  {k}\n" for k, v in contents.items())


def write(root: Path) -> None:
    (root / _STAMP).write_text(_stamp(root, schema.build(root)))


def problems(root: Path, image: schema.Json) -> Iterator[str]:
    if (root / _STAMP).read_text() != _stamp(root, image):
        yield f"{_FOLDER} is stale or was edited: run ./dev generate swift"
