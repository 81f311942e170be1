"""The page of conversations: their summary, and a picture of each. It is the same for a scan and for the ledger."""

import time
from typing import Any

from umpire.checks.model import FAIL, INCONCLUSIVE, PASS
from umpire.guard.rulings import Action
from umpire.guard.store.ledger import Ledger
from umpire.scan.live import latest_conversations
from umpire.scan.summary import Summary
from umpire.site import pages
from umpire.site.pictures import Album

TEMPLATE = "conversations.html"
_ASSETS = ("pages.css", "conversations.css", "conversations.js")
_LINKS = (("Summary", "#main"), ("Conversations", "#conversations"))
_OF_A_LEDGER, _LISTED = 100, 5


def page_of(summary: Summary, album: Album, *, is_scan: bool) -> str:
    """One file that needs no other."""
    return pages.self_contained(TEMPLATE, _ASSETS, _LINKS, **context(summary, album, is_scan=is_scan), now=time.time())


def of_ledger(ledger: Ledger) -> tuple[Summary, Album]:
    summary, album = Summary(), Album()
    for conversation in latest_conversations(ledger, _OF_A_LEDGER):
        summary.add(conversation)
        album.add(conversation)
    return summary, album


def context(summary: Summary, album: Album, *, is_scan: bool) -> dict[str, Any]:
    totals = dict(
        [
            _total(summary.harnesses.total(), "conversation"),
            _total(summary.edits, "edit"),
            _total(summary.verdicts[PASS], "passed check"),
            ("failed", summary.verdicts[FAIL]),
            ("inconclusive", summary.verdicts[INCONCLUSIVE]),
            _total(summary.actions[Action.DENY], "block"),
            _total(summary.actions[Action.NOTE], "note"),
        ]
    )
    return {
        "is_scan": is_scan,
        "summary": summary,
        "totals": totals,
        "tests": summary.failing_tests(_LISTED),
        "errors": summary.costly_errors(_LISTED),
        "album": album,
    }


def _total(number: int, noun: str) -> tuple[str, int]:
    return noun if number == 1 else f"{noun}s", number
