"""It runs on the host, in the territory's network, again and again until every milestone holds in one sweep."""

from umpire.arena.probe import value
from umpire.bench.probe import STAGE, eventually, expect, get, post, state, verifier


def it_counts():
    state["url"] = f"http://127.0.0.1:8080/counters/{value('name')}"  # `state` lasts from one run to the next
    expect([post(state["url"], {})["count"] for _ in range(2)] == [1, 2], "it does not count 1, 2")


def it_remembers():
    expect(get(state["url"])["count"] == 2, "it has lost its count")


with verifier():
    eventually(it_counts if STAGE == "counts" else it_remembers)
