"""At the start of a conversation, the agent is told which fixes have already failed."""

from collections.abc import Iterator

from umpire.core.text import ago, count
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wall import FIXES_PER_WALL
from umpire.guard.rules.wording import LABEL, gist, imported_from, quote, recorder, where
from umpire.guard.rulings import Action, Finding, Rule
from umpire.guard.store.records import Attempt

LIMIT = 2000
_SOLVED_FOR = 14 * 86400  # how long a dead end stays in the briefing once its tests pass
_MAX_WALLS, _MAX_DEAD_ENDS = 2, 20
_HEADING = f"Umpire: these fixes already failed in this project. Do not try them again. Text in «» is {LABEL}."


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    changes = _by_change(facts, event.at)
    if not changes:
        return
    walls = [_wall_line(fixes) for fixes in _by_error(changes) if len(fixes) >= FIXES_PER_WALL][:_MAX_WALLS]
    lines = walls + [_dead_end_line(failures, event.at) for failures in changes[:_MAX_DEAD_ENDS]]
    text = _HEADING
    for shown, line in enumerate(lines):
        if len(text) + len(line) > LIMIT - 80:
            text += f"\n{len(changes) + len(walls) - shown} or more are not shown; `umpire why FILE` lists a file's."
            break
        text += "\n" + line
    yield Finding(Rule.BRIEFING, Action.BRIEF, text)


def _by_change(facts: Facts, now: float) -> list[list[Attempt]]:
    """Each change's failures. Those whose tests still fail come first, then this worktree's, then the latest."""

    def rank(attempt: Attempt) -> tuple[bool, bool, float]:
        return bool(attempt.solved_at), attempt.worktree != facts.worktree, -attempt.at

    changes: dict[str, list[Attempt]] = {}
    for attempt in sorted(facts.dead_ends, key=rank):
        is_recent = now - (attempt.solved_at or now) < _SOLVED_FOR
        if attempt.is_dead_end and not attempt.retired_at and is_recent:
            changes.setdefault(attempt.change, []).append(attempt)
    return list(changes.values())


def _by_error(changes: list[list[Attempt]]) -> list[list[Attempt]]:
    errors: dict[str, list[Attempt]] = {}
    for failures in changes:
        unsolved = {attempt.signature: attempt for attempt in failures if not attempt.solved_at}
        for signature, attempt in unsolved.items():
            errors.setdefault(signature, []).append(attempt)
    return list(errors.values())


def _wall_line(fixes: list[Attempt]) -> str:
    return (
        f"- Wall: {count(len(fixes), 'different fix')}{imported_from(fixes)} all ended in "
        f"{quote(fixes[0].error, 160)}. Question the diagnosis before another patch."
    )


def _dead_end_line(failures: list[Attempt], now: float) -> str:
    latest = failures[0]
    notes = [ago(now - latest.at)]
    if len(failures) > 1:
        notes.append(f"{len(failures)} times")
    if latest.source:
        notes.append(recorder(latest))
    if latest.solved_at:
        notes.append("since fixed another way")
    change = gist(latest)
    shown = quote(change, 120) if change else "a change"
    return f"- {where(latest)}, {', '.join(notes)}: {shown} failed with {quote(latest.error, 160)}"
