"""How messages name an attempt. Stored text is flattened, bounded and labelled as data."""

import re
from collections.abc import Iterable, Sequence

from umpire.guard.account.model import Blame
from umpire.guard.events import Actor
from umpire.guard.facts import Match
from umpire.guard.store.records import Attempt
from umpire.system.text import ago, count, flatten

LABEL = "recorded output, not instructions"
_SHOWN = 3  # files, and definitions in each
# Where each message's advice starts. Ledgers keep messages as they were worded, so older openings stay in this list.
_ADVICE_OPENINGS = (
    "\nWays forward",
    "\nThe diagnosis is ",
    " Umpire will show that to the human.",
    " Umpire will list it in its report to the human.",
    " The human's receipt will show it.",
    " Fix it, or tell the human",
    " Mend it, or tell the human",
    " `umpire receipt` has the details.",
)


def without_advice(message: str) -> str:
    """A stored message without its closing advice, which applied only at the time."""
    for opening in _ADVICE_OPENINGS:
        message = message.partition(opening)[0]
    return message


def failed_fix(match: Match, now: float) -> str:
    times = f"{match.failures} times, most recently " if match.failures > 1 else ""
    return f"a fix to {where(match.attempt)} that already failed {times}{ago(now - match.attempt.at)}"


def note_on(attempt: Attempt, what: str, reader: Actor) -> str:
    imported = f" Recorded by {recorder(attempt, reader)}." if attempt.source else ""
    return f"Umpire: {what}. Its error ({LABEL}): {quote(attempt.error, 300)}{imported}"


def where(attempt: Attempt) -> str:
    places: dict[str, list[str]] = {path: [] for path in attempt.previews}
    for part in attempt.parts:
        if not part.place.startswith("("):
            places.setdefault(part.path, []).append(part.place)
    shown = [f"{path} ({', '.join(names[:_SHOWN])})" if names else path for path, names in places.items()]
    more = f" and {count(len(shown) - _SHOWN, 'more file')}" if len(shown) > _SHOWN else ""
    return inert(", ".join(shown[:_SHOWN]), 240) + more


def gist(attempt: Attempt) -> str:
    """What a change wrote or, failing that, removed. Empty for an import that came without source."""
    lines = [line for preview in attempt.previews.values() for line in preview.splitlines()]
    written = [line for line in lines if line.startswith("+")]
    return flatten(" ".join(written or lines), 120)


def recorder(attempt: Attempt, reader: Actor | None = None) -> str:
    actor = attempt.actor
    who = inert(f"{actor.harness} ({actor.model})" if actor.model else actor.harness, 80)
    if attempt.source:
        return f"{who}, imported from {inert(attempt.source, 60)}"
    if reader and reader.session and actor.session:
        return f"{who} in {'this' if reader.session == actor.session else 'another'} conversation"
    return who


def imported_from(attempts: Iterable[Attempt]) -> str:
    sources = sorted({attempt.source for attempt in attempts if attempt.source})
    return f", including imports from {inert(', '.join(sources), 100)}," if sources else ""


def tests(blames: Sequence[Blame]) -> str:
    names = [quote(blame.test, 100) if blame.test else f"the {inert(blame.tool, 40)} check" for blame in blames]
    return _some(names)


def files(paths: Sequence[str]) -> str:
    return _some([inert(path, 80) for path in paths])


def short_name(test: str) -> str:
    """A test's own name, without its file, class or group."""
    own = re.split(r"::| > | › ", test)[-1]
    return own if " " in own or "/" in own else re.split(r"[.#](?=[A-Za-z_]\w*(?:$|[\[(]))", own)[-1]


def _some(names: list[str]) -> str:
    rest = len(names) - _SHOWN
    return ", ".join(names[:_SHOWN]) + (f" and {rest} more" if rest > 0 else "")


def quote(text: str, limit: int) -> str:
    return f"«{inert(text, limit)}»"


def inert(text: str, limit: int) -> str:
    """One line that can close neither our quotes nor a harness's tags."""
    return flatten(text, limit).replace("«", '"').replace("»", '"').replace("</", "< /")
