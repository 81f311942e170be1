"""The system's Chromium, which can reach this machine alone."""

import contextlib

from playwright.sync_api import sync_playwright

from tests.support.programs import need


@contextlib.contextmanager
def chromium():
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-background-networking"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"), args=offline)


@contextlib.contextmanager
def strict_page(browser):
    """Fails on any error in the console, and on any request that leaves the site."""
    page, problems = browser.new_page(viewport={"width": 1440, "height": 1000}), []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda each: each.url.startswith(("file:", "http://127.0.0.1:")) or problems.append(each.url))
    yield page
    page.close()
    assert problems == []
