"""Spots a dead end that a shell command brought back, by looking at the files before and after it."""

from __future__ import annotations

import os

from umpire.changes.source import stamp
from umpire.guard.records import NOTE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.guard.context import Context

_WATCHED = 20  # the latest dead ends


def look(context: Context, *, report: bool) -> list[str]:
    """Notes for the dead ends that have appeared since the last look. Only files that changed are parsed."""
    ledger, root = context.ledger, context.project.root
    known = context.scratch.get("sightings")
    sightings: dict[str, list[object]] = {}
    notes: list[str] = []
    for attempt in ledger.live(_WATCHED):
        if attempt.change in sightings or not attempt.is_dead_end:
            continue
        stamps = " ".join(stamp(os.path.join(root, path)) for path in attempt.previews)
        was_stamps, was_present = known.get(attempt.change, (None, True))
        if stamps == was_stamps:
            sightings[attempt.change] = [stamps, was_present]
            continue
        from umpire.guard.presence import is_present

        present = is_present(context, attempt)
        sightings[attempt.change] = [stamps, present]
        if report and present and not was_present and not notes:
            from umpire.guard import messages
            from umpire.guard.repeats import note_id

            ledger.remember("reapplied", attempt.id, attempt.family)
            if not ledger.has_decision(id := note_id(attempt, whole=True)):
                about = messages.Subject(attempt, len(ledger.failures(attempt.change)), context.actor, context.now)
                message = messages.note("reappeared", about)
                notes.append(context.decide(NOTE, "reappeared", message, path=about.path, change=attempt.change, id=id))
    if sightings != known:
        context.scratch.put("sightings", sightings)
    return notes
