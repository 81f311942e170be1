"""Spots a dead end that a shell command brought back or set aside, by looking at the files before and after it."""

from umpire.guard.calls import Call
from umpire.guard.dead_ends.matching import note_id
from umpire.guard.dead_ends.presence import is_present
from umpire.guard.facts import Match
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline

_WATCHED = 20  # the latest dead ends


def look_before(timeline: Timeline) -> None:
    _look(timeline)


def look_after(timeline: Timeline, call: Call) -> list[Match]:
    """The dead ends that have come back. One that a stash took away was not given up, so it may come back freely."""
    ledger = timeline.ledger
    stashes = call.stashes
    matches = []
    for attempt, present in _look(timeline):
        was_stashed = ledger.recall("stashed", attempt.change) == attempt.id
        if not present and (stashes or was_stashed):
            ledger.remember("stashed", attempt.change, attempt.id if stashes else None)
        if present and not was_stashed:
            ledger.remember("reapplied", attempt.id, attempt.family)
            id = note_id(attempt, whole=True)
            failures = len(ledger.failures(attempt.change))
            path = next(iter(attempt.previews))
            matches.append(
                Match(attempt=attempt, path=path, failures=failures, note_id=id, noted=ledger.has_decision(id))
            )
    return [] if call.switches_branch else matches


def _look(timeline: Timeline) -> list[tuple[Attempt, bool]]:
    """Each dead end that has come or gone since the last look, and whether it is there."""
    known = timeline.scratch.get("sightings")
    sightings: dict[str, list[object]] = {}
    moved = []
    for attempt in timeline.ledger.live(_WATCHED):
        if attempt.change in sightings or not attempt.is_dead_end:
            continue
        stamps = " ".join(map(timeline.workspace.stamp, attempt.previews))
        last_stamps, was_present = known.get(attempt.change, (None, True))
        present = was_present if stamps == last_stamps else is_present(timeline, attempt)
        sightings[attempt.change] = [stamps, present]
        if present != was_present:
            moved.append((attempt, present))
    if sightings != known:
        timeline.scratch.put("sightings", sightings)
    return moved
