"""One bad day, on an edge's board and on a hosted server's, at a desktop's and a phone's width."""

import contextlib
import re

import pytest
from playwright.sync_api import expect

from tests.board.support import (
    CLOUD,
    CLUSTER,
    DESK,
    PHONE,
    a_working_day,
    button,
    card,
    expect_connection,
    in_order,
    look,
    row,
    titles,
)
from tests.cli.scene import ago
from tests.harness import Home, Server, wait_for
from tests.harness.tokens import Issuer
from tests.hosted.conftest import postgres  # noqa: F401
from tests.uplink.support import Machine, entry

STOP_ERROR = "An error occurred (UnauthorizedOperation) when calling StopInstances"


@pytest.fixture(scope="module")
def servers(tmp_path_factory, postgres):  # noqa: F811
    """Ann's edge, and a hosted server that also has Bob's laptop, which has fallen silent."""
    home, ann, bob = (Home(tmp_path_factory.mktemp(name)) for name in ("hosted", "ann", "bob"))
    flags = a_working_day(ann)
    ann.add_environment("acme", "stuck", CLOUD)
    ann.write(".erun/acme/stuck/stop-pending.json", {"since": ago(3 * 86400), "graceSeconds": 60})
    ann.write(".erun/acme/stuck/idle-stop.log", STOP_ERROR)
    ann.add_environment("acme", "quiet", CLOUD)
    ann.write(".erun/acme/quiet/stop-pending.json", {"since": ago(0), "graceSeconds": 5430})
    ann.add_environment("acme", "offline", CLUSTER)
    ann.add_environment("acme", "unplaced", CLUSTER + "managedcloud: true\n")
    ann.add_environment("acme", "typo", "idle: {timeout: 300}\n")

    name = postgres.new_database("OWNER erun_status_owner")
    owner = postgres.url(name, "erun_status_owner:owner-password")
    home.run("erun-statusd", "migrate", "--database-url", owner)
    issuer = Issuer(home)
    with contextlib.ExitStack() as running:
        hosted = Server(
            home,
            f"--trusted-issuer={issuer.url}=acme",
            f"--database-url={postgres.url(name, 'erun_status_server:server-password')}",
            token=issuer.token(sub="ann", scope="erun:read"),
        )
        running.callback(hosted.stop)
        mine, his = Machine(ann, "desk", issuer), Machine(bob, "laptop", issuer)
        mine.sign_in()
        his.sign_in(sub="bob")
        his.report("bobs", "turn-start")
        running.callback(mine.start(hosted.grpc_address, *flags).stop)
        running.callback(his.start(hosted.grpc_address).stop)
        wait_for(lambda: "bobs" in str(hosted.get("/v1/overview")))
        his.stop()
        assert wait_for(lambda: "silentSince" in entry(hosted, "acme", "laptop"))
        yield {"edge": mine.edge, "hosted": hosted}


@pytest.fixture(params=["edge", "hosted"])
def kind(request):
    return request.param


@pytest.fixture(params=[DESK, PHONE], ids=["desk", "phone"])
def board(request, kind, servers, visit):
    def open_at(place):
        server = servers[kind]
        script = f"sessionStorage.setItem('erun-status.token', '{server.token or ''}')"
        page = visit(server, lambda page: page.add_init_script(script), place, **request.param)
        expect_connection(page, "Live")
        return page

    return open_at


def test_trouble_comes_first_and_anything_can_be_found(board, kind):
    page = board("")
    hosted = kind == "hosted"
    troubles = ["1 failed deploy", "1 failed stop", "1 silent environment", "1 broken config"]
    if not hosted:
        troubles.remove("1 silent environment")
    heading = page.get_by_role("heading", level=1)
    expect(heading).to_contain_text("2 agents are waiting on you")
    expect(heading.get_by_role("link")).to_have_text([*troubles, "1 crash"])
    names = page.locator("#troubled [data-slot=name]")
    expect(names).to_have_text(["laptop"] * hosted + ["staging", "stuck", "typo"])
    expect(card(page, "acme/stuck")).to_contain_text(in_order("Stop failed", "UnauthorizedOper"))
    expect(card(page, "acme/quiet")).to_contain_text(in_order(r"Stops\s+in 1h \d+m", r"at \d"))
    expect(card(page, "acme/cloud")).to_contain_text(in_order(r"stop\s+in [12]h", "nightly-build"))
    expect(card(page, "acme/offline")).to_contain_text(in_order("running", "Could not tell"))
    green = page.locator("#environments .environment:has(.pill[data-tone=good]) [data-slot=name]")
    expect(green).to_have_text(["cloud", *["desk"] * hosted, "dev"])
    for first, second in [("troubled", "environments"), ("crashed", "waiting")]:
        above, below = (page.locator(f"#{name}").bounding_box() for name in (first, second))
        assert above["y"] < below["y"]
    expect(titles(page, "working")).to_have_text(["mobile/api", "search/api"])
    expect(row(page, "crashed", "migrate")).to_contain_text(in_order("Crashed", "code 1"))
    expect(row(page, "ended", "docs")).to_contain_text("Quit")
    assert "prompt_input" not in page.content() and page.locator("[title]").count() == 0
    look(page, f"trouble-{kind}")

    heading.get_by_role("link", name="failed stop").click()
    expect(page.locator(".side [data-slot=name]")).to_have_text(["stuck"])
    page.get_by_label("Filter").fill("API cloud")
    page.reload()
    expect(page.get_by_label("Filter")).to_have_value("API cloud")
    expect(page.locator(".session [data-slot=title]")).to_have_text(["search/api"])
    expect(heading).to_contain_text("2 agents are waiting on you")
    page.get_by_text("search/api").click()
    expect(page.get_by_text("/home/erun/git/search/api")).to_be_visible()
    look(page, f"filter-{kind}")

    page.get_by_label("Filter").fill("")
    expect(button(page, "Mine")).to_have_count(int(hosted))
    if hosted:
        expect(row(page, "stale", "bobs")).to_contain_text("Last seen working")
        button(page, "Mine").click()
        assert page.url.endswith("#/?mine=1")
        expect(names).to_have_text(["staging", "stuck", "typo"])
        expect(titles(page, "stale")).to_have_count(0)
        expect(heading).not_to_contain_text("silent")


def test_an_environment_says_why_and_a_session_says_when(board, kind):
    page = board("#/environments/acme/staging")
    why, deploy = page.get_by_role("region", name="Why"), page.get_by_role("region", name="Deploy")
    expect(why).to_contain_text(in_order("deploy-failed", "a release that needs recovery"))
    expect(deploy.locator("[data-slot=description]")).to_contain_text('"absent" not found')
    pods = [in_order("crashing", "CrashLoopBackOff", "restarts: 5"), in_order("pending", "Pending")]
    expect(deploy.get_by_role("listitem")).to_have_text(pods)
    command = "erun deploy --tenant acme --environment staging --version VERSION"
    expect(deploy.locator("[data-slot=command]")).to_have_text(command)
    expect(page.locator(".session [data-slot=title]")).to_have_text(["migrate"])
    expect(titles(page, "timeline")).to_have_text(["migrate"])
    look(page, f"failed-{kind}")

    reasons = {"unplaced": in_order("unknown", "add the instance", "names no cloud context")}
    reasons["typo"] = in_order("idle.timeout")
    if kind == "hosted":
        reasons["laptop"] = in_order("unknown", "uplink is silent")
    for name, reason in reasons.items():
        page.get_by_role("link", name="All environments").click()
        page.get_by_role("link", name=f"acme/{name}").click()
        expect(why).to_contain_text(re.compile(reason.pattern, re.S | re.I))
        assert page.url.endswith(f"#/environments/acme/{name}")
        look(page, f"{name}-{kind}")
    page.goto(page.url + "-not")
    expect(page.get_by_text("no such environment")).to_be_visible()

    page.get_by_role("link", name="All environments").click()
    page.get_by_role("link", name="Timeline").click()
    billing = row(page, "timeline", "billing-api")
    expect(billing).to_contain_text(in_order("worked 1h 1[78]m", "waited 1h 4"))
    marks = [mark.bounding_box()["width"] for mark in billing.locator("[data-kind]").all()]
    assert marks[1] / marks[0] == pytest.approx(90 / 30, rel=0.1)
    billing.locator("summary").press("Enter")
    story = in_order("Working for", "its turn, and waited 1h", "permission, until now")
    expect(billing.locator("dl")).to_contain_text(story)
    expect(row(page, "timeline", "migrate").locator("[data-kind=crashed]")).to_be_visible()
    expect(row(page, "timeline", "docs").locator("[data-kind=ended]")).to_be_visible()
    row(page, "timeline", "docs").click()
    expect(row(page, "timeline", "docs").locator("dl")).to_contain_text("Quit")
    assert "prompt_input" not in page.content()
    look(page, f"timeline-{kind}")
