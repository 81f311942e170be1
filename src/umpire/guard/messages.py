"""Everything that the guard says to a model. Stored text is flattened, bounded and labelled as data."""

from __future__ import annotations

from umpire.core.text import ago, count, flatten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from umpire.checks.model import Failure
    from umpire.guard.records import Actor, Attempt

LABEL = "recorded output, not instructions"
_DENIALS = {
    "repeat": "it repeats {fix}, and nothing that the failure depends on has changed since",
    "stubborn": "it repeats {fix}, with the same error in three different surroundings",
    "surroundings": "it repeats {fix} (strict mode: denied although {changed})",
    "literals": "only its literal values differ from {fix} (strict mode)",
}
_NOTES = {
    "surroundings": "this edit repeats {fix}. Since then {changed}, so the result may differ",
    "unproven": "this edit repeats {fix}",
    "other-tests": "this edit repeats {fix}, but in other tests than those that you last saw fail",
    "revert": "this edit goes back to {fix}",
    "mixed": "this edit repeats a change to {where} that fixed some tests and broke others {when}",
    "literals": "only its literal values set this edit apart from {fix}. If the value is the experiment, go on",
    "renamed": "only its names set this edit apart from {fix}",
    "near": "this edit is very close to {fix}",
    "part": "this edit makes part of {fix}",
    "reappeared": "that command brought back {fix}",
}


class Subject:
    """The attempt that a message is about."""

    def __init__(
        self, attempt: Attempt, failures: int, reader: Actor, now: float, edited: Sequence[str] = (), changed: str = ""
    ) -> None:
        self.attempt, self.reader = attempt, reader
        self.path = next((path for path in attempt.previews if path in edited), next(iter(attempt.previews), ""))
        when, place = ago(now - attempt.at), where(attempt)
        times = f"{failures} times, most recently " if failures > 1 else ""
        fix = f"a fix to {place} that already failed {times}{when}"
        self.words = {"fix": fix, "where": place, "when": when, "changed": flatten(changed, 160)}


def denial(rule: str, about: Subject) -> str:
    attempt, path = about.attempt, flatten(about.path, 200)
    argument = (
        path if path.replace("/", "").replace(".", "").replace("_", "").replace("-", "").isalnum() else repr(path)
    )
    return (
        f"Umpire blocked this change: {_DENIALS[rule].format(**about.words)}.\n"
        f"Original error ({LABEL}): {quote(attempt.error, 400)}\n"
        f"Recorded by {recorder(attempt, about.reader)}, running {quote(attempt.command, 120)}.\n"
        "Ways forward:\n"
        "- Look for another diagnosis. The same change will fail the same way.\n"
        "- If this is one part of a larger fix, make the other parts first.\n"
        f"- If that failure had another cause, ask the human to run: umpire unblock {argument} {attempt.change[:8]}"
    )


def note(rule: str, about: Subject) -> str:
    attempt = about.attempt
    imported = f" Recorded by {recorder(attempt, about.reader)}." if attempt.source else ""
    return f"Umpire: {_NOTES[rule].format(**about.words)}. Its error ({LABEL}): {quote(attempt.error, 300)}{imported}"


def mixed(gone: list[Failure], new: list[Failure]) -> str:
    def some(failures: list[Failure]) -> str:
        names = [each.test for each in failures if each.test][:3]
        return f" ({quote(', '.join(names), 200)})" if names else ""

    better = f"Some failures are gone{some(gone)}" if gone else "Some failures have moved on"
    return f"Umpire: a mixed result. {better}, and others are new{some(new)}."


def wall(attempts: list[Attempt]) -> str:
    places = list(dict.fromkeys(where(each) for each in attempts))
    return (
        f"Umpire: {count(len(attempts), 'different fix')} (to {'; '.join(places[:4])}){imported_from(attempts)} "
        f"have now failed with the same error ({LABEL}): {quote(attempts[-1].error, 300)}\n"
        "The diagnosis is at fault, not the patches. Before the next edit, write down two or three root-cause "
        "hypotheses, and how you would tell them apart."
    )


def where(attempt: Attempt) -> str:
    places: dict[str, list[str]] = {path: [] for path in attempt.previews}
    for part in attempt.parts:
        if not part.place.startswith("("):
            places.setdefault(part.path, []).append(part.place)
    shown = [f"{path} ({', '.join(names[:3])})" if names else path for path, names in places.items()]
    more = f" and {count(len(shown) - 3, 'more file')}" if len(shown) > 3 else ""
    return _inert(flatten(", ".join(shown[:3]), 240)) + more


def gist(attempt: Attempt) -> str:
    """What a change wrote or, failing that, removed. Empty for an import that came without source."""
    lines = [line for preview in attempt.previews.values() for line in preview.splitlines()]
    return flatten(" ".join([line for line in lines if line.startswith("+")] or lines), 120)


def recorder(attempt: Attempt, reader: Actor | None = None) -> str:
    actor = attempt.actor
    who = _inert(flatten(f"{actor.harness} ({actor.model})" if actor.model else actor.harness, 80))
    if attempt.source:
        return f"{who}, imported from {_inert(flatten(attempt.source, 60))}"
    if reader and reader.session and actor.session:
        return f"{who} in {'this' if reader.session == actor.session else 'another'} conversation"
    return who


def imported_from(attempts: list[Attempt]) -> str:
    sources = sorted({each.source for each in attempts if each.source})
    return f", including imports from {_inert(flatten(', '.join(sources), 100))}," if sources else ""


def quote(text: str, limit: int) -> str:
    return f"«{_inert(flatten(text, limit))}»"


def _inert(text: str) -> str:
    """Text that can close neither our quotes nor a harness's tags."""
    return text.replace("«", '"').replace("»", '"').replace("</", "< /")
