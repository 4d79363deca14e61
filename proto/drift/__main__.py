"""Keeps the protos, what was released and what is generated from them in step."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path

from proto.drift import baseline, reference, schema, swift


def _exit_on(problems: Iterable[str]) -> None:
    if text := "\n".join(problems):
        sys.exit(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["check", "baseline", "reference", "stamp-swift"])
    parser.add_argument("--root", type=Path, default=Path(), help="the project's folder")
    arguments = parser.parse_args()
    root: Path = arguments.root
    match arguments.command:
        case "check":
            image = schema.build(root)
            checks = [baseline.problems, reference.problems, swift.problems]
            _exit_on(problem for check in checks for problem in check(root, image))
        case "baseline":
            # A new baseline may only add to the old one.
            _exit_on(baseline.problems(root, schema.build(root)))
            baseline.write(root)
        case "reference":
            reference.write(root)
        case "stamp-swift":
            swift.write(root)


main()
