"""The C++ encoders, the Go marshaler, plain Go structs and the docs agree."""

import json
import re
import subprocess

import pytest

from tests.harness import ROOT
from tests.interop.support import TOOLS

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def run(program, *arguments, lines=()):
    text = b"".join(line + b"\n" for line in lines)
    return subprocess.check_output([TOOLS / program, *arguments], input=text).splitlines()


def fenced(page, opening):
    """Gives the groups of `opening` and then the text, for each block that it opens."""
    return re.findall(rf"^```{opening}\n(.*?)^```$", page.read_text(), re.M | re.S)


@pytest.fixture(scope="module")
def samples():
    """Each is a name, a message in base64, and the Go marshaler's JSON."""
    return [line.split(b" ", 2) for line in run("random", "-seed=1", "-count=200")]


def test_cpp_and_go_write_the_same_bytes(samples):
    assert len({name for name, _, _ in samples}) >= 13
    from_cpp = run("encode", lines=[name + b" " + wire for name, wire, _ in samples])
    for (name, wire, from_go), written in zip(samples, from_cpp, strict=True):
        assert written == from_go, (name, wire)


@pytest.mark.parametrize("name", ["EnvironmentReadModel", "AISessionsResult", "ListResult"])
def test_the_contracts_structs_hold_every_field(samples, name):
    """Real replies leave most fields out. These leave none."""
    replies = [text for kind, _, text in samples if kind == name.encode()]
    assert len(replies) == 200
    for reply, again in zip(replies, run("relay", name, lines=replies), strict=True):
        assert again == reply


def test_example_replies_in_the_docs_are_what_the_encoder_writes():
    """Covers each block that opens with ```json MESSAGE."""
    examples = [(page.name, *block) for page in PAGES for block in fenced(page, r"json (\w+)")]
    assert examples
    for page, name, text in examples:
        example = json.loads(text)
        for shown in example if isinstance(example, list) else [example]:
            [written] = run("encode", lines=[f"{name} {json.dumps(shown)}".encode()])
            # Dumped, so that order counts, and 1 is not true.
            assert json.dumps(json.loads(written)) == json.dumps(shown), f"{name} in {page}"


@pytest.mark.parametrize(
    ("language", "example"),
    [
        ("swift", "swift/Example/main.swift"),
        ("go", "examples/go/main.go"),
        ("python", "examples/python/status.py"),
        ("typescript", "examples/typescript/*.ts"),
        ("cpp", "examples/cpp/status.cc"),
    ],
)
def test_snippets_come_from_the_examples(language, example):
    def flush_left(text):
        return re.sub(r"^[ \t]+", "", text, flags=re.M)

    snippets = fenced(ROOT / "docs/clients.md", language)
    assert snippets
    sources = "".join(file.read_text() for file in (ROOT / "client").glob(example))
    for snippet in snippets:
        assert flush_left(snippet) in flush_left(sources)
