"""The table of what each agent can tell, as docs/agents.md has it."""

import re

from tests.harness import ROOT


def _read():
    page = (ROOT / "docs" / "agents.md").read_text()
    table = re.search(r"## What each can tell\n.*?\n(\|.*?)\n\n", page, re.DOTALL)[1]
    heading, _, *rows = (
        [cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in table.splitlines()
    )
    return {row[0]: dict(zip(heading, row, strict=True)) for row in rows}


MATRIX = _read()
