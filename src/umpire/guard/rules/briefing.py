"""At the start of a conversation, the agent is told what is failing now, and which fixes were tried on that."""

from collections.abc import Iterator

from umpire.guard.account.model import Red, key_of
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wall import FIXES_PER_WALL
from umpire.guard.rules.wording import LABEL, gist, imported_from, quote, recorder, where
from umpire.guard.rulings import Action, Finding, Rule
from umpire.guard.store.records import Attempt
from umpire.system.text import ago, count

LIMIT = 2000
_MAX_RED, _MAX_FLAKY, _MAX_WALLS = 4, 3, 2
_ROOM_FOR_THE_REST = 80  # characters


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    """Silent when all is green."""
    flaky = {f"{flake.family} {flake.key}": flake.test for flake in facts.flakes}
    red = [failure for failure in facts.red if failure.key not in flaky]
    changes = _by_change(facts, {failure.key for failure in red})
    if not facts.red and not changes:
        return
    lines = [f"Umpire: the state of this project's checks. Text in «» is {LABEL}."]
    if red:
        lines.append("Failing in their last run on this commit:")
        lines += [_red_line(failure, event.at) for failure in red[:_MAX_RED]]
    if len(red) > _MAX_RED:
        lines.append(f"- and {len(red) - _MAX_RED} more; `umpire tests` lists them.")
    if flaky:
        lines.append("Flaky: " + ", ".join(quote(test, 80) for test in list(flaky.values())[:_MAX_FLAKY]))
    if changes:
        lines.append("These fixes already failed. Do not try them again.")
        lines += [_wall_line(fixes) for fixes in _walls(changes)][:_MAX_WALLS]
    text = "\n".join(lines)
    for shown, failures in enumerate(changes):
        line = _dead_end_line(failures, event.at)
        if len(text) + len(line) > LIMIT - _ROOM_FOR_THE_REST:
            text += f"\n{len(changes) - shown} more are not shown; `umpire why FILE` lists those for one file."
            break
        text += "\n" + line
    yield Finding(Rule.BRIEFING, Action.BRIEF, text[:LIMIT])


def _by_change(facts: Facts, red: set[str]) -> list[list[Attempt]]:
    """Each change that was tried on what is red, or imported. This worktree's come first, then the latest."""
    changes: dict[str, list[Attempt]] = {}
    for attempt in sorted(facts.dead_ends, key=lambda attempt: (attempt.worktree != facts.worktree, -attempt.at)):
        is_live = attempt.is_dead_end and not attempt.retired_at and not attempt.solved_at
        if is_live and (attempt.source or not red.isdisjoint(_targets(attempt))):
            changes.setdefault(attempt.change, []).append(attempt)
    return list(changes.values())


def _targets(attempt: Attempt) -> list[str]:
    return [key_of(attempt.check, failure) for failure in attempt.check.failures] or [attempt.signature]


def _walls(changes: list[list[Attempt]]) -> Iterator[list[Attempt]]:
    by_target: dict[str, list[Attempt]] = {}
    for failures in changes:
        by_target.setdefault(_targets(failures[0])[0], []).append(failures[0])
    return (fixes for fixes in by_target.values() if len(fixes) >= FIXES_PER_WALL)


def _red_line(failure: Red, now: float) -> str:
    error = f": {quote(failure.error, 100)}" if failure.error else ""
    return f"- {quote(failure.name, 100)}, since {ago(now - failure.since)}{error}"


def _wall_line(fixes: list[Attempt]) -> str:
    return (
        f"- {count(len(fixes), 'different fix')}{imported_from(fixes)} failed on one problem, the latest with "
        f"{quote(fixes[0].error, 160)}. Question the diagnosis before you try another."
    )


def _dead_end_line(failures: list[Attempt], now: float) -> str:
    latest = failures[0]
    notes = [ago(now - latest.at)]
    if len(failures) > 1:
        notes.append(f"{len(failures)} times")
    if latest.source:
        notes.append(recorder(latest))
    change = gist(latest)
    shown = quote(change, 120) if change else "a change"
    return f"- {where(latest)}, {', '.join(notes)}: {shown} failed with {quote(latest.error, 160)}"
