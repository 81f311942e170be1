"""After a failing check, the agent is told what it cannot see for itself about whose failure that is."""

from collections.abc import Iterator

from umpire.guard.account.model import Author, Blame, Origin, Witness
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import files, tests
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.text import ago

_WHERE = {
    Witness.THIS_AGENT: "",
    Witness.BEFORE_COMPACTION: ", earlier in this conversation",
    Witness.ANOTHER_AGENT: ", in a run by another agent in this conversation",
    Witness.ANOTHER_CONVERSATION: ", in another conversation",
    Witness.BASELINE: ", in a baseline run",
}
_WHO = {
    Author.THIS_CONVERSATION: "",
    Author.ANOTHER_AGENT: ", with edits by another agent",
    Author.SOMEONE_ELSE: ", with changes from outside this conversation",
    Author.UNSURE: "",
}


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    """It states facts and gives no order, since the old failure may be the very task."""
    has_old = any(blame.origin is Origin.ALREADY for blame in facts.blames)
    news = [blame for blame in facts.blames if _is_news(blame, has_old) and _key(blame) not in facts.said]
    if not news:
        return
    new, flaky, already = (
        [blame for blame in news if blame.origin is kind] for kind in (Origin.NEW, Origin.FLAKY, Origin.ALREADY)
    )
    if new:
        already = [blame for blame in facts.blames if blame.origin is Origin.ALREADY]
    sentences = []
    if new:
        sentences.append(_on_new(new, event.at))
    if already:
        sentences.append(_on_already(already, event.at))
    if flaky:
        verb = "is flaky: it has" if len(flaky) == 1 else "are flaky: they have"
        sentences.append(f"{tests(flaky)} {verb} both passed and failed with nothing changed.")
    said = tuple(map(_key, [*new, *already, *flaky]))
    yield Finding(Rule.ORIGIN, Action.NOTE, "Umpire: " + " ".join(sentences), said=said)


def _is_news(blame: Blame, has_old: bool) -> bool:
    """Whether the agent could not know the failure's origin from what it has seen."""
    is_unseen = blame.witness is not Witness.THIS_AGENT
    if blame.origin is Origin.NEW:
        if blame.author in (Author.ANOTHER_AGENT, Author.SOMEONE_ELSE):
            return True
        # A compiler or linter points at the line, so the agent can see that it caused the complaint.
        return bool(blame.test) and (is_unseen or has_old)
    if blame.origin is Origin.FLAKY:
        return bool(blame.test)
    return blame.origin is Origin.ALREADY and is_unseen


def _on_new(blames: list[Blame], now: float) -> str:
    first = blames[0]
    verb = "is a new failure: it" if len(blames) == 1 else "are new failures: they"
    changed = files(list(dict.fromkeys(path for blame in blames for path in blame.files)))
    who = _WHO[first.author]
    return f"{tests(blames)} {verb} {first.passed} {_when(first, now)}, and {changed} changed since{who}."


def _on_already(blames: list[Blame], now: float) -> str:
    verb = "was" if len(blames) == 1 else "were"
    return f"{tests(blames)} {verb} already failing without this conversation's changes ({_when(blames[0], now)})."


def _when(blame: Blame, now: float) -> str:
    return ago(now - (blame.evidence_at or now)) + _WHERE[blame.witness]


def _key(blame: Blame) -> str:
    return f"{blame.origin} {blame.key}"
