"""Compares the protos with what was released, which is baseline.json."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from proto.drift import schema

PATH = "proto/drift/baseline.json"

# buf's strictest category, which protects generated code, and its JSON rules. One of them
# would also forbid an RPC to begin taking GET, so `problems` has its own.
_BUF_RULES = {"use": ["FILE", "WIRE_JSON"], "except": ["RPC_SAME_IDEMPOTENCY_LEVEL"]}
_BUF_CONFIG = json.dumps({"version": "v2", "breaking": _BUF_RULES})

# Options that buf does not look into, and that clients can observe.
_PROMISES = {
    "field": ["erun.json.v1.field"],
    "value": ["erun.json.v1.spelling"],
    "method": ["erun.json.v1.method", "google.api.http"],
    "service": ["erun.json.v1.service"],
}


def write(root: Path) -> None:
    image = schema.build(root, "--exclude-imports", "--exclude-source-info")
    lines = ",\n".join(json.dumps(file, separators=(",", ":")) for file in image["file"])
    (root / PATH).write_text(f'{{"file":[\n{lines}\n]}}\n')


def problems(root: Path, current: schema.Json) -> Iterator[str]:
    released = json.loads((root / PATH).read_text())
    yield from _buf_breaking(current, released)
    now = schema.elements(current)
    for name, old in schema.elements(released).items():
        if name not in now:
            continue  # buf reports an element that is gone.
        if _takes_get(old) and not _takes_get(now[name]):
            yield f"{name} is no longer marked NO_SIDE_EFFECTS"
        for option in _PROMISES.get(old.kind, []):
            was, new = old.option(option), now[name].option(option)
            if new != was and not _only_gains_a_tool(was, new):
                yield f"{name} changed ({option}) from {json.dumps(was)} to {json.dumps(new)}"


def _takes_get(method: schema.Element) -> bool:
    return bool(method.descriptor.get("options", {}).get("idempotencyLevel") == "NO_SIDE_EFFECTS")


def _only_gains_a_tool(was: object, new: object) -> bool:
    """An RPC may become an MCP tool, and then stays one."""
    return isinstance(new, dict) and was == {key: new[key] for key in new if key != "tool"}


def _buf_breaking(current: schema.Json, released: schema.Json) -> list[str]:
    # The baseline holds only our files, so it borrows today's imports.
    ours = schema.files(current)
    imports = [file for file in current["file"] if file not in ours]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "new.json").write_text(json.dumps(current))
        Path(folder, "old.json").write_text(json.dumps({"file": imports + released["file"]}))
        result = subprocess.run(
            ["buf", "breaking", "new.json", "--against=old.json", "--config", _BUF_CONFIG],
            cwd=folder,
            capture_output=True,
            text=True,
        )
    return [f"buf breaking: {result.stdout}{result.stderr}".strip()] if result.returncode else []
