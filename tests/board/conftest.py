import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# Only a test that has failed waits this long.
PATIENCE_MS = 60_000

# Notes each notification, and lets the browser show it.
RECORD_NOTIFICATIONS = """
window.raised = [];
window.Notification = new Proxy(Notification, {
  construct(real, [title, options]) {
    raised.push(`${title} | ${options.body}`);
    return new real(title, options);
  },
  get: (real, key) => real[key],
});
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "chromium is not on PATH: set CHROMIUM, or run the tests with ./dev test"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program,
            env={"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]},
            args=[
                "--disable-gpu",
                "--disable-quic",
                # The browser's own services have no business on the network.
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ],
        )


@pytest.fixture
def visit(browser):
    """Opens a server's board. No page may throw, break its policy or ask another host."""
    contexts, faults = [], []

    def open_board(server, prepare=None, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.add_init_script(RECORD_NOTIFICATIONS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda ask: ask.url.startswith(server.url) or faults.append(ask.url))
        if prepare:
            prepare(page)
        page.goto(server.url)
        return page

    yield open_board
    for context in contexts:
        context.close()
    assert not faults
