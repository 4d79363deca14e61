"""The contract, case by case, on every surface of the built programs."""

import pytest

from tests.conformance import runner
from tests.conformance.surfaces import SURFACES


@pytest.mark.parametrize(
    ("case", "name"),
    [
        pytest.param(case, name, id=f"{name}: {case['name']}")
        for case in runner.CASES
        for name, surface in SURFACES.items()
        if runner.applies(case, name, surface)
    ],
)
def test_case(case, name, home, serve):
    runner.run(case, name, SURFACES[name], home, serve)


def test_every_case_runs_somewhere():
    for case in runner.CASES:
        assert any(runner.applies(case, *surface) for surface in SURFACES.items()), case["name"]
