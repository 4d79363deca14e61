"""Ways to read the board, and to stage what it shows."""

import json
import os
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.cli.scene import ago, hook
from tests.harness.home import TESTDATA

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DESK = {"viewport": {"width": 1200, "height": 800}}

CLOUD = """type: remote-agent
kubernetescontext: erun-001-111122223333-eu-west-2
idle: {timeout: 1h, workinghours: "00:00-23:59"}
"""
CLUSTER = "type: remote-agent\nkubernetescontext: kind\n"
OUTPUTS = TESTDATA / "helm-outputs"
# Real helm 3 and kubectl outputs, by namespace.
HELM = f"""case "$4 $7" in
  "acme-staging --show-desc")
    sed s/failed-not-found/$2/ {OUTPUTS}/helm3/failed-not-found-show-desc.text.stdout;;
  acme-staging*) cat {OUTPUTS}/helm3/failed-not-found.text.stdout;;
  acme-offline*) cat {OUTPUTS}/helm3/api-down.text.stderr; exit 1;;
  *) cat {OUTPUTS}/helm3/deployed.text.stdout;;
esac"""
KUBECTL = f"""case $4 in
  acme-staging) cat {OUTPUTS}/kubectl/pods.text.stdout;;
  *) grep -v '^crashing\\|^pending' {OUTPUTS}/kubectl/pods.text.stdout;;
esac"""


def titles(page, group):
    return page.locator(f"#{group} [data-slot=title]")


def row(page, group, title):
    return page.locator(f"#{group} li").filter(has=page.get_by_text(title, exact=True))


def card(page, name):
    return page.locator(".environment").filter(has=page.get_by_role("heading", name=name))


def button(page, name, **options):
    return page.get_by_role("button", name=name, exact=True, **options)


def in_order(*patterns):
    return re.compile(".*".join(patterns), re.S)


def expect_connection(page, state):
    expect(page.get_by_role("status")).to_have_text(state)


def look(page, name):
    """Checks that the page fits its width. With SCREENSHOTS=FOLDER, also saves a picture."""
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    if folder := os.environ.get("SCREENSHOTS"):
        path = Path(folder, f"{name}-{width}.png")
        page.screenshot(path=path, full_page=True, animations="disabled")


def hook_ago(home, minutes, session, event, project, environment, **payload):
    """Fires a hook, and moves its record and its event into the past."""
    hook(home, session, event, project, ("acme", environment), **payload)

    def backdate(text):
        return re.sub(r'"(at|since|time)": ?"[^"]*"', rf'"\1": "{ago(60 * minutes)}"', text)

    for path in home.activity.rglob(f"{session}.*"):
        path.write_text(backdate(path.read_text()))
    [log] = home.path.glob(".local/state/erun-status/events/*.jsonl")
    earlier, last = log.read_text().rstrip().rsplit("\n", 1)
    log.write_text(f"{earlier}\n{backdate(last)}\n")


def a_working_day(home):
    """Stages three environments and their agents, and returns the server's flags."""
    home.copy_sample()
    (home.config / "globex/prod/config.yaml").unlink()
    for name, config in {"dev": CLUSTER, "staging": CLUSTER, "cloud": CLOUD}.items():
        home.add_environment("acme", name, config)
    home.script("helm", HELM)
    home.script("kubectl", KUBECTL)
    home.script("aws", 'echo "$*" | sed -n "s/.*Values=\\([^ ]*\\).*/\\1 running/p"')
    lease = ["--name=nightly-build", "--ttl=2h", "--tenant=acme", "--environment=cloud"]
    home.cli("activity", "lease", "take", *lease)

    work, done, ask = "UserPromptSubmit", "Stop", "PermissionRequest"
    for session, project, environment, steps in [
        ("5d20c1f3", "docs", "dev", {240: work, 215: done, 200: "SessionEnd"}),
        ("7c1e4b90", "billing-api", "dev", {180: work, 150: done, 60: work, 12: ask}),
        ("e52a09d7", "storefront", "cloud", {120: work, 25: done}),
        ("9be4702c", "migrate", "staging", {100: work}),
        ("31f8c6aa", "search/api", "cloud", {90: work, 70: done, 4: work}),
        ("b06d7713", "mobile/api", "dev", {31: work}),
    ]:
        for minutes, event in steps.items():
            more = {"tool_name": "Bash", "reason": "prompt_input_exit"}
            hook_ago(
                home, minutes, session, event, f"/home/erun/git/{project}", environment, **more
            )
    crash = ["--session=9be4702c", "--event=exit", "--exit-code=1", "--environment=staging"]
    home.cli("activity", "ai-session", "report", "--tenant=acme", *crash)
    # A bare report has no project.
    [path] = home.activity.rglob("9be4702c.session")
    home.write(path, json.loads(path.read_text()) | {"project": "/home/erun/git/migrate"})
    return ["--refresh-cloud"]
