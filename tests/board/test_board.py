"""The board in Chromium, against the real server."""

import json
import os
import re
import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.cli.scene import ago, deploy, hook, mint, record, report, trust_new_key

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DESK = {"viewport": {"width": 1200, "height": 800}}


def titles(page, group):
    return page.locator(f"#{group} [data-slot=title]")


def card(page, name):
    return page.locator(".environment").filter(has=page.get_by_role("heading", name=name))


def expect_connection(page, state):
    expect(page.get_by_role("status")).to_have_text(state)


def expect_no_sideways_scroll(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def backdate(home, session, seconds):
    moment = ago(seconds)
    for path in home.activity.rglob(f"{session}.*"):
        path.write_text(re.sub(r'"(at|since)": ?"[^"]*"', rf'"\1": "{moment}"', path.read_text()))


def a_working_day(home):
    """Returns the server's flags."""
    home.copy_sample()
    (home.config / "globex/prod/config.yaml").unlink()
    deploy(home, "dev", "deployed")
    deploy(home, "staging", "pending-upgrade")
    home.write("release-acme-cloud", "deployed")
    home.script("aws", 'echo "$*" | sed -n "s/.*Values=\\([^ ]*\\).*/\\1 running/p"')
    home.cli(
        "activity",
        "lease",
        "take",
        "--name",
        "nightly-build",
        "--tenant=acme",
        "--environment=cloud",
    )
    for session, project, environment, event, age, more in [
        ("7c1e4b90", "billing-api", "dev", "PermissionRequest", 745, {"tool_name": "Bash"}),
        ("e52a09d7", "storefront", "cloud", "Stop", 190, {}),
        ("31f8c6aa", "search-index", "cloud", "UserPromptSubmit", 2, {}),
        ("b06d7713", "design-system", "dev", "UserPromptSubmit", 31, {}),
    ]:
        hook(home, session, event, f"/home/erun/git/{project}", ("acme", environment), **more)
        backdate(home, session, age)
    record(home, "migrate", "exit", 4000, ("acme", "staging"), tool="codex", exitReason="oom")
    record(home, "review", "exit", 9000, ("acme", "dev"), tool="gemini", exitCode=0)
    return ["--refresh-cloud"]


def test_shows_who_waits_what_defers_a_stop_and_deploy_health(home, serve, visit):
    server = serve(*a_working_day(home))
    backgrounds = set()
    for name, options in {
        "light": DESK | {"color_scheme": "light"},
        "dark": DESK | {"color_scheme": "dark"},
        "phone": PHONE,
    }.items():
        page = visit(server, device_scale_factor=1.5, **options)
        expect(page.get_by_role("heading", level=1)).to_have_text("2 agents are waiting on you")
        expect(page).to_have_title("(2) erun-status")
        expect(titles(page, "waiting")).to_have_text(["billing-api", "storefront"])
        expect(page.locator("#waiting li").first).to_contain_text(re.compile(r"permission\s+1\dm"))
        expect(titles(page, "working")).to_have_text(["design-system", "search-index"])
        expect(page.locator("#ended li").first).to_contain_text("Out of memory")
        expect(card(page, "acme/cloud")).to_contain_text(re.compile("Deferred by.*nightly-b", re.S))
        expect(card(page, "acme/cloud")).to_contain_text(re.compile("running.*Deployed", re.S))
        expect(card(page, "acme/dev")).to_contain_text(re.compile(r"Deployed\s+checked \w+ ago"))
        expect(card(page, "acme/staging")).to_contain_text(re.compile("failed.*Needs recov", re.S))
        expect_no_sideways_scroll(page)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}.png"), full_page=True, animations="disabled")
    assert len(backgrounds) == 2


def test_follows_changes_as_they_happen(home, serve, visit):
    page = visit(serve())
    expect(page.get_by_text("No agent has reported yet")).to_be_visible()
    for event, group in [
        ("SessionStart", "ready"),
        ("UserPromptSubmit", "working"),
        ("Stop", "waiting"),
        ("SessionEnd", "ended"),
    ]:
        hook(home, "s", event, source="startup")
        expect(titles(page, group)).to_have_text(["api"])
        expect(page.locator(".session")).to_have_count(1)
    (home.activity / "local/host/ai-sessions/s.json").unlink()
    expect(page.locator(".session")).to_have_count(0)

    config = home.add_environment("acme", "new", "type: host\n")
    expect(card(page, "acme/new")).to_be_visible()
    config.write_text("name: [broken")
    expect(card(page, "acme/new")).to_contain_text("config.yaml")
    config.unlink()
    expect(card(page, "acme/new")).to_have_count(0)


def test_session_text_is_inert(home, serve, visit):
    markup = "<img src=x onerror=alert(1)><script>alert(2)<\\script>&amp;" + "W" * 100
    report(home, markup, "exit", "--tool", markup, "--exit-reason", markup)
    hook(home, "__proto__", "Stop", project=markup)
    page = visit(serve(), **PHONE)
    expect(page.locator("[data-slot=title]")).to_have_text([markup, markup])
    expect(page.locator("#ended [data-slot=reason]")).to_have_text(markup)
    expect(page.locator("main img, main script")).to_have_count(0)
    expect_no_sideways_scroll(page)


def test_shows_that_it_is_disconnected_and_catches_up(home, serve, visit):
    gone = record(home, "gone", "turn-end", 5)
    server = serve()
    page = visit(server)
    expect_connection(page, "Live")
    server.kill()
    expect_connection(page, "Disconnected")
    expect(page.get_by_role("alert")).to_contain_text("This is how things stood at")
    expect(titles(page, "waiting")).to_have_text(["gone"])

    gone.unlink()
    record(home, "new", "notify", 0)
    serve("--http-listen", server.http_address)
    expect_connection(page, "Live")
    expect(titles(page, "waiting")).to_have_text(["new"])
    expect(page.get_by_role("alert")).to_have_count(0)


def test_notices_a_server_that_falls_silent(serve, visit):
    server = serve()
    page = visit(server, prepare=lambda page: page.clock.install())
    expect_connection(page, "Live")
    server.process.send_signal(signal.SIGSTOP)
    try:
        # Twice, in case a heartbeat was on its way.
        page.clock.fast_forward(40_000)
        page.clock.fast_forward(40_000)
        expect_connection(page, "Disconnected")
    finally:
        server.process.send_signal(signal.SIGCONT)
    expect_connection(page, "Live")


def test_ages_go_by_the_servers_clock(home, serve, visit):
    record(home, "s", "turn-end", 3 * 86400)
    page = visit(serve(), prepare=lambda page: page.clock.install(time="2001-01-01"))
    expect(page.locator("#waiting time")).to_have_text("3d")


def test_notifications_are_opt_in_and_spare_a_new_session(home, serve, visit):
    def fire(session, event, group, **payload):
        hook(home, session, event, project=f"/src/{session}", **payload)
        expect(titles(page, group).filter(has_text=session)).to_be_visible()
        return page.evaluate("raised.splice(0)")

    page = visit(serve(), permissions=["notifications"])
    expect_connection(page, "Live")
    assert fire("early", "Stop", "waiting") == []

    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("button", name="Notify me", pressed=True)).to_be_visible()
    page.reload()
    expect_connection(page, "Live")
    assert fire("api", "SessionStart", "ready", source="startup") == []
    assert fire("api", "UserPromptSubmit", "working") == []
    assert fire("api", "Stop", "waiting") == ["api: Finished its turn | claude in local/host"]
    hook(home, "api", "Notification", "/src/api", notification_type="idle_prompt")
    assert fire("other", "UserPromptSubmit", "working") == []

    page.get_by_role("button", name="Notify me").click()
    assert fire("other", "Stop", "waiting") == []


def test_what_is_stale_or_in_the_background_does_not_need_you(serve, visit):
    """A stand-in gives the stream, since one edge server cannot have all of these."""

    def session(name, state, **more):
        status = {"sessionId": name, "state": state, "reason": state, "lastActivity": ago(1)}
        return {"tenant": "acme", "environment": "dev", "status": status, **more}

    dev = {"tenant": "acme", "name": "dev", "state": "unknown", "owner": "ann"}
    sessions = [
        session("silent", "awaiting-input", waitReason="permission", stale=True),
        session("unseen", "busy", stale=True, owner="ann"),
        session("builds", "awaiting-input", waitReason="finished", backgroundTasks=2),
        session("asks", "awaiting-input", waitReason="question", since=ago(7200)),
        session("gone", "exited", endReason="vanished"),
    ]
    messages = [
        {"reset": True},
        {"environments": [dev | {"silentSince": ago(3 * 86400)}], "sessions": sessions},
    ]
    body = "".join(json.dumps({"result": {"time": ago(0)} | each}) + "\n" for each in messages)

    def prepare(page):
        page.add_init_script("localStorage.setItem('erun-status.notify', 'on')")
        page.route("**/v1/watch", lambda route: route.fulfill(body=body))

    page = visit(serve(), prepare, permissions=["notifications"])
    expect(page.get_by_role("heading", level=1)).to_have_text("1 agent is waiting on you")
    expect(page.locator("#waiting time")).to_have_text("2h")
    expect(titles(page, "stale")).to_have_count(2)
    expect(page.locator("#stale")).to_contain_text(re.compile("Last seen busy.*ann", re.S))
    expect(page.locator("#background li")).to_contain_text("2 background tasks")
    expect(page.locator("#ended li")).to_contain_text("Vanished")
    expect(card(page, "acme/dev")).to_contain_text(re.compile(r"Silent for 3d.*Owner\s+ann", re.S))
    assert set(page.evaluate("raised")) == {"asks: Has a question | acme/dev"}


def test_says_when_notifications_are_blocked(serve, visit):
    page = visit(serve(), permissions=[])
    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("alert")).to_contain_text("blocks notifications")
    expect(page.get_by_role("button", name="Notify me", pressed=False)).to_be_visible()


def test_takes_a_token_by_keyboard_alone(home, serve, visit):
    def enter(token):
        expect(page.get_by_label("Token", exact=True)).to_be_focused()
        page.keyboard.press("Delete")
        page.keyboard.insert_text(token)
        page.keyboard.press("Enter")

    record(home, "private", "turn-end", 0)
    page = visit(serve(*trust_new_key(home)))
    enter("not.a.token")
    enter(f"Bearer {mint(home)} ")
    expect(titles(page, "waiting")).to_have_text(["private"])
    assert page.evaluate("localStorage.length") == 0

    page.reload()
    expect_connection(page, "Live")
    for name in ("Notify me", "Token"):
        page.keyboard.press("Tab")
        expect(page.get_by_role("button", name=name)).to_be_focused()
    page.keyboard.press("Enter")
    enter("")
    expect(page.get_by_role("alert")).to_contain_text("Enter a token")
    expect(page.locator("main")).to_be_hidden()


def test_a_snapshot_in_many_messages_is_drawn_a_page_at_a_time(home, serve, visit):
    count = 3000
    for number in range(count):
        record(home, f"s{number}", "turn-end", 10 * (count - number))
    page = visit(serve())
    expect(page.get_by_role("heading", level=1)).to_have_text("3,000 agents are waiting on you")
    expect(titles(page, "waiting")).to_have_count(50)
    page.get_by_role("button", name="Show more").press("Enter")
    expect(titles(page, "waiting")).to_have_count(150)
    focused = page.locator("#waiting li").filter(has=page.get_by_text("s50", exact=True))
    expect(focused).to_be_focused()
    report(home, "s0", "turn-start")
    expect(titles(page, "waiting").first).to_have_text("s1")
    expect(focused).to_be_focused()
