"""The contract, case by case, on every surface of the built programs."""

import pytest

from tests.conformance import runner
from tests.conformance.surfaces import LIKE_GRPC, SURFACES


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


@pytest.mark.parametrize(
    ("case", "name"),
    [
        pytest.param(case, name, id=f"{name}: {case['name']}")
        for case in runner.CASES
        for name, surface in LIKE_GRPC.items()
        if runner.applies(case, "grpc", surface)
    ],
)
def test_case_in_another_protocol(case, name, home, serve):
    runner.run(case, "grpc", LIKE_GRPC[name], home, serve)


def test_every_case_runs_somewhere():
    for case in runner.CASES:
        assert any(runner.applies(case, *surface) for surface in SURFACES.items()), case["name"]
