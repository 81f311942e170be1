"""The system's Chromium, which can reach this machine alone."""

import contextlib

from playwright.sync_api import sync_playwright

from tests.support.programs import TOOLS, missing, need

AXE = TOOLS / "node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1440, "height": 1000}, {"width": 360, "height": 740}


@contextlib.contextmanager
def chromium():
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=offline)


@contextlib.contextmanager
def strict_page(browser, size=DESKTOP):
    """Fails on any error in the console, and on any request that leaves the site."""
    page, problems = browser.new_page(viewport=size), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("file:", "http://127.0.0.1:")) or problems.append(sent.url))
    yield page
    page.close()
    assert problems == [], problems


def assert_accessible(page):
    """Axe finds nothing serious, and nothing makes the page wider than its window."""
    if not AXE.exists():
        missing("axe-core (.ci/tools installs it)")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [
        (fault["id"], fault["nodes"][0]["html"]) for fault in found if fault["impact"] in ("serious", "critical")
    ]
    assert serious == [], (page.url, serious)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], page.url


def tab_to(page, target):
    """Presses Tab until the target has the focus."""
    for _ in range(80):
        if target.evaluate("(element) => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab does not reach {target}")


def press(page, target, key="Enter"):
    """As someone with no mouse would."""
    tab_to(page, target)
    page.keyboard.press(key)
