"""What an agent is told at the start of a conversation."""

from __future__ import annotations

from umpire.core.text import ago, count
from umpire.guard.messages import LABEL, gist, imported_from, quote, recorder, where

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.guard.records import Attempt

LIMIT = 2000
WALL = 3  # distinct failed attempts on one error
_SOLVED_FOR = 14 * 86400  # how long a dead end stays in the briefing once its tests pass


def briefing(attempts: list[Attempt], worktree: str, now: float) -> str:
    """Walls, then dead ends: those whose tests still fail first, then this worktree's, then the latest."""
    changes: dict[str, list[Attempt]] = {}
    for attempt in sorted(attempts, key=lambda each: (bool(each.solved_at), each.worktree != worktree, -each.at)):
        if attempt.is_dead_end and not attempt.retired_at and now - (attempt.solved_at or now) < _SOLVED_FOR:
            changes.setdefault(attempt.change, []).append(attempt)
    if not changes:
        return ""
    errors: dict[str, list[Attempt]] = {}
    for failures in changes.values():
        for attempt in {each.signature: each for each in failures if not each.solved_at}.values():
            errors.setdefault(attempt.signature, []).append(attempt)
    lines = [
        f"- Wall: {count(len(group), 'different fix')}{imported_from(group)} all ended in "
        f"{quote(group[0].error, 160)}. Question the diagnosis before another patch."
        for group in errors.values()
        if len(group) >= WALL
    ][:2]
    walls = len(lines)
    lines += [_dead_end(failures, now) for failures in list(changes.values())[:20]]
    text = f"Umpire: these fixes already failed in this project. Do not try them again. Text in «» is {LABEL}."
    for shown, line in enumerate(lines):
        if len(text) + len(line) > LIMIT - 80:
            return f"{text}\n{len(changes) - shown + walls} or more are not shown; `umpire why FILE` lists a file's."
        text += "\n" + line
    return text


def _dead_end(failures: list[Attempt], now: float) -> str:
    latest = failures[0]
    notes = [ago(now - latest.at)]
    notes += [f"{len(failures)} times"] * (len(failures) > 1)
    notes += [recorder(latest)] * bool(latest.source)
    notes += ["since fixed another way"] * bool(latest.solved_at)
    shown = quote(change, 120) if (change := gist(latest)) else "a change"
    return f"- {where(latest)}, {', '.join(notes)}: {shown} failed with {quote(latest.error, 160)}"
