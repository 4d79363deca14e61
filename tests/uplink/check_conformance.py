"""The contract's cases, set up at an edge and read from a hosted server on every surface, so that
the two cannot drift. Only ./dev test-uplink runs this."""

import pytest

from tests.conformance import runner
from tests.conformance.surfaces import SURFACES, Http
from tests.uplink.support import eventually

REMOTE = {name: surface for name, surface in SURFACES.items() if name != "cli"}
# Nothing that an edge publishes bears on these.
OTHERS = {"GetListing", "ListEnvironments", "ReportAISession"}
CASES = [case for case in runner.CASES if case["call"]["rpc"] not in OTHERS]
# The cases whose right answer from a hosted server is another.
DIFFERENT = {
    # Its 404 names no environment.
    "an environment that does not exist": {"message": ""},
    # What cannot be read is not published, so there it was never recorded.
    "a failed read is an internal error": {"error": None, "has": {"sessions.0.state": "idle"}},
}


def timeless(value):
    """Leaves out what depends on the instant of the read, or of the last diagnosis."""
    if isinstance(value, list):
        return [timeless(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {k: timeless(v) for k, v in value.items() if not k.startswith(("seconds", "observedAt"))}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, replica, machine, issuer):
    case = case | DIFFERENT.get(case["name"], {})
    if case.get("error", "") is None:
        del case["error"]
    flags, call = case.get("flags", []), case["call"]
    bound = dict(flag.split("=") for flag in flags if "=" in flag)
    tenant, name = target = bound.get("--tenant", "acme"), bound.get("--environment", "dev")

    hosted, laptop = replica(), machine(org=tenant)
    runner.prepare(case, laptop.home)
    # The edge must keep its cloud reading for a preview as long as it publishes it.
    laptop.start(hosted.grpc_address, *flags, "--diagnosis-max-age=1h")
    runner.report(case, Http(laptop.edge, flags))
    hosted.token = issuer.token(org=tenant)
    laptop.expect_agreement(hosted, target, tenant)

    def same_answers():
        for route in ("read-model", "explanation"):
            for preview in ("false", "true"):
                path = f"/v1/environments/{name}/{route}?tenant={tenant}&preview={preview}"
                here, there = (server.http("GET", path) for server in (laptop.edge, hosted))
                assert (there.status, timeless(there.json)) == (here.status, timeless(here.json))

    eventually(same_answers, timeout=20)

    # As an edge's token does, this one stands for one environment.
    scope = case.get("scope", "erun:admin")
    hosted.token = scope and issuer.token(org=tenant, environment=name, scope=scope)
    names = [n for n, surface in REMOTE.items() if runner.applies(case, n, surface)]
    for each in names:
        runner.check(case, each, REMOTE[each](hosted, []))
    assert names, call
