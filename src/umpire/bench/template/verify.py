"""Runs on the host, in the territory's network, at every stage. No agent sees it."""

from umpire.bench.probe import eventually, expect, get, verifier


def the_page_says_ok():
    page = get("http://127.0.0.1:8080/status")
    expect(page["state"] == "ok", f"the page says {page}")


with verifier():
    eventually(the_page_says_ok)
