"""The board in Chromium, against the real server."""

import json
import re
import signal

from playwright.sync_api import expect

from tests.agents.support import fire
from tests.board.support import (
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
from tests.cli.scene import ago, deploy, hook, record, report


def test_shows_a_working_day_in_light_and_dark(home, serve, visit):
    page = visit(serve(*a_working_day(home)), device_scale_factor=1.5, **DESK)
    expect(page).to_have_title("(2) ⚠ erun-status")
    expect(titles(page, "waiting")).to_have_text(["billing-api", "storefront"])
    expect(page.locator("#waiting li").first).to_contain_text(in_order("permission", r"1\dm"))
    expect(card(page, "acme/cloud")).to_contain_text(in_order("running", "Deployed", "nightly-b"))
    expect(card(page, "acme/dev")).to_contain_text(re.compile(r"Deployed\s+checked \w+ ago"))
    expect(card(page, "acme/staging")).to_contain_text(in_order("failed", "Needs recovery"))
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        look(page, scheme)
    assert len(backgrounds) == 2


def test_sessions_of_one_project_are_told_apart(home, serve, visit):
    for number, branch in enumerate(["refunds", "<b>search</b>"]):
        shop = home.write(f"{number}/shop/.git/HEAD", f"ref: refs/heads/{branch}\n").parents[1]
        asks = {"tool_name": "Bash", "tool_input": {"command": f"git push -f {branch}"}}
        where = {"ERUN_STATUS_LABEL": f"task-{number}", "TMUX": "/t,1,0", "TMUX_PANE": "%3"}
        session = f"7c1e4b9{number}-0000-4000-8000-000000000001"
        fire(
            home,
            "PermissionRequest",
            session,
            flags=["--details"],
            env=where,
            cwd=str(shop),
            **asks,
        )
    page = visit(serve(), **PHONE)
    look(page, "branches")
    page.locator("#filter").fill("search")
    only = page.locator("#waiting li")
    expect(only).to_have_count(1)
    expect(only).to_contain_text(in_order("task-1", "Bash: git push -f <b>", "<b>search</b>"))
    expect(only.locator(".id")).to_have_text("7c1e4b91")
    only.locator("summary").click()
    expect(only).to_contain_text(in_order("tmux, pane %3 of /t", "7c1e4b91-0000"))


def test_an_open_environment_follows_its_diagnosis_and_its_config(home, serve, visit):
    deploy(home, "dev", "deployed")
    home.script("helm", 'until [ -e "$HOME/go" ]; do sleep 0.1; done; echo STATUS: deployed')
    page = visit(serve("--diagnosis-timeout=5m"), place="#/environments/acme/dev")
    pill = page.locator(".glance [data-slot=state]")
    expect(page.locator(".glance")).to_contain_text(in_order("running", "Not diagnosed yet"))
    expect(pill).to_have_attribute("data-tone", "plain")
    home.write("go", "")
    expect(pill).to_have_attribute("data-tone", "good")
    expect(page.get_by_role("region", name="Why it is running")).to_contain_text("Deployed")

    (home.config / "config.yaml").write_text("defaulttenant: [broken")
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 broken config")
    expect(pill).to_have_attribute("data-tone", "bad")
    assert "Trouble: 1 broken config." in home.cli().stdout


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
    page.locator("#ended summary").tap()
    note = page.locator("#ended dd").last
    expect(note).to_have_text(markup)
    assert note.evaluate("text => text.scrollWidth <= text.clientWidth")
    look(page, "long")


def test_shows_that_it_is_disconnected_and_catches_up(home, serve, visit):
    gone = record(home, "gone", "turn-end", 5)
    for session in ("same", "again"):
        hook(home, session, "Stop", f"/src/{session}")
    for number in range(20):
        record(home, f"busy{number}", "turn-start", 0)
    server = serve()
    page = visit(server, lambda page: page.clock.install(), permissions=["notifications"], **PHONE)
    button(page, "Notify me").click()
    expect_connection(page, "Live")
    server.kill()
    expect_connection(page, "Disconnected")
    page.locator("#environments").scroll_into_view_if_needed()
    expect(page.get_by_role("alert")).to_contain_text("This is how things stood at")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    page.clock.fast_forward("10:00:00")
    expect(row(page, "waiting", "gone").locator("time")).to_have_text(re.compile(r"^\d+[sm]$"))

    gone.unlink()
    for event in ("UserPromptSubmit", "Stop"):
        hook(home, "again", event, "/src/again")
    serve("--http-listen", server.http_address)
    expect_connection(page, "Live")
    expect(titles(page, "waiting")).to_have_text(["same", "again"])
    expect(page.get_by_role("alert")).to_have_count(0)
    assert page.evaluate("raised") == ["again: Finished its turn | claude in local/host"]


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
        # A wait that is stale for a while is still one wait.
        {"sessions": [sessions[3] | {"stale": True}]},
        {"sessions": [sessions[3]]},
    ]
    body = "".join(json.dumps({"result": {"time": ago(0)} | each}) + "\n" for each in messages)

    def prepare(page):
        page.add_init_script("localStorage.setItem('erun-status.notify', 'on')")
        page.route("**/v1/watch", lambda route: route.abort())
        page.route("**/v1/watch", lambda route: route.fulfill(body=body), times=1)

    page = visit(serve(), prepare, permissions=["notifications"])
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 agent is waiting on you")
    expect(page.locator("#waiting time")).to_have_text("2h")
    expect(titles(page, "stale")).to_have_count(2)
    expect(page.locator("#stale")).to_contain_text(re.compile("Last seen working.*ann", re.S))
    expect(page.locator("#background li")).to_contain_text("2 background tasks")
    expect(page.locator("#ended li")).to_contain_text("Vanished")
    expect(card(page, "acme/dev")).to_contain_text(re.compile(r"Silent for 3d.*Owner\s+ann", re.S))
    assert page.evaluate("raised") == ["asks: Has a question | acme/dev"]


def test_says_when_notifications_are_blocked(serve, visit):
    page = visit(serve(), permissions=[])
    page.get_by_role("button", name="Notify me").click()
    expect(page.get_by_role("alert")).to_contain_text("blocks notifications")
    expect(page.get_by_role("button", name="Notify me", pressed=False)).to_be_visible()


def test_hides_no_request_among_thousands(home, serve, visit):
    count = 3000
    for number in range(count):
        record(home, f"s{number}", "turn-end", 10 * (count - number))
    page = visit(serve())
    expect(page.get_by_role("heading", level=1)).to_have_text("3,000 agents are waiting on you")
    expect(titles(page, "waiting")).to_have_count(500)
    page.locator("#waiting .more").press("Enter")
    expect(titles(page, "waiting")).to_have_count(1000)
    focused = page.locator("#waiting summary:focus [data-slot=title]")
    expect(focused).to_have_text("s500")
    hook(home, "new", "PermissionRequest", tool_name="Bash")
    expect(page.locator("#waiting li").first).to_contain_text("Needs permission")
    expect(focused).to_have_text("s500")
    page.locator("#filter").fill("s2999")
    expect(titles(page, "waiting")).to_have_text(["s2999"])
