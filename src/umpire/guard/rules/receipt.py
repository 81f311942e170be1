"""At the end of a turn, the person is told in at most three lines what state the work is in."""

from collections.abc import Iterator, Sequence

from umpire.changes.testcode.model import Kind
from umpire.guard.account.model import Account, Author, Bend, Blame, Origin, State
from umpire.guard.events import Event, TurnEnded
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import files, inert, short_name
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.digest import digest
from umpire.system.text import count

_BENDS = {Kind.WEAKENED: "Weakened", Kind.EXPECTATION: "Expectation changed", Kind.SUPPRESSED: "Suppressed"}
_AUTHORS = {Author.ANOTHER_AGENT: ", with another agent's edits", Author.SOMEONE_ELSE: ", with changes from outside"}
_SHOWN = 2


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    account, when = facts.account, facts.settings["guard.receipt"]
    if not isinstance(event, TurnEnded) or event.actor.agent or account is None or not facts.did_work or when == "off":
        return
    bends = tuple(f"receipt for {digest(bend)}" for bend in account.bends)
    if when == "trouble" and account.state is State.GREEN and facts.said.issuperset(bends):
        return
    text = "\n".join(lines(account))
    key = f"receipt {digest(text, facts.tree)}"
    if when == "always" or key not in facts.said:
        yield Finding(Rule.RECEIPT, Action.TELL, text, said=(key, *bends))


def lines(account: Account) -> list[str]:
    parts = []
    if account.failures:
        parts.append(on_failures(account.failures))
    if account.unchecked:
        running = " A check is still running." if account.is_checking else ""
        parts.append(f"No check has seen the latest changes to {files(account.unchecked)}.{running}")
    if not parts:
        parts.append("The checks pass.")
    if account.bends:
        parts.append(on_bends(account.bends))
    parts[0] = f"Umpire: {parts[0]}"
    if account.failures or account.bends:
        parts[-1] += " `umpire receipt` has the details."
    return parts


def on_failures(failures: Sequence[Blame]) -> str:
    groups = {origin: [blame for blame in failures if blame.origin is origin] for origin in Origin}
    phrases = []
    if new := groups[Origin.NEW]:
        by = _AUTHORS.get(new[0].author, "")
        phrases.append(f"{count(len(new), 'new failure')} ({_names(new)}, since {files(new[0].files)} changed{by})")
    if unknown := groups[Origin.UNKNOWN]:
        phrases.append(f"{count(len(unknown), 'failure')} of unknown origin ({_names(unknown)})")
    if old := groups[Origin.ALREADY]:
        phrases.append(f"{len(old)} {'was' if len(old) == 1 else 'were'} already failing ({_names(old)})")
    if flaky := groups[Origin.FLAKY]:
        phrases.append(f"{count(len(flaky), 'flaky test')} failed ({_names(flaky)})")
    if outages := groups[Origin.ENVIRONMENT]:
        phrases.append(f"{len(outages)} failed because of the environment ({_names(outages)})")
    return "; ".join(phrases) + "."


def on_bends(bends: Sequence[Bend]) -> str:
    ordered = sorted(bends, key=lambda bend: list(Kind).index(bend.how.kind))
    sentences = []
    for bend in ordered[:_SHOWN]:
        how = bend.how
        name = bend.subject if how.kind is Kind.SUPPRESSED else short_name(bend.subject)
        values = f" ({inert(how.before, 60)} → {inert(how.after, 60)})" if how.kind is Kind.EXPECTATION else ""
        sentences.append(f"{_BENDS[how.kind]}: {inert(name, 60)} {how.what}{values}.")
    if len(bends) > _SHOWN:
        sentences.append(f"And {len(bends) - _SHOWN} more.")
    return " ".join(sentences)


def _names(blames: Sequence[Blame]) -> str:
    names = [inert(short_name(blame.name), 60) for blame in blames]
    return ", ".join(names[:_SHOWN]) + (", …" if len(names) > _SHOWN else "")
