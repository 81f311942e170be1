"""The one way through the guard. Hooks, the Python API and `umpire scan` all call `hear`."""

from dataclasses import dataclass, field

from umpire.guard import rules
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.observe.observer import Observer
from umpire.guard.recording import conclude, extend
from umpire.guard.rulings import Finding, Ruling, answer

_NO_FACTS = Facts()


@dataclass(frozen=True)
class Hearing:
    """What came of one event."""

    ruling: Ruling = field(default_factory=Ruling)
    findings: list[Finding] = field(default_factory=list)
    facts: Facts = _NO_FACTS


def hear(event: Event, observer: Observer) -> Hearing:
    seen = observer.observe(event)
    if seen is None:
        return Hearing()

    # A block for conduct needs no history, so it stands even if the ledger cannot store it.
    hearing = _judge(rules.ON_CONDUCT, event, seen.facts)
    try:
        with observer.timeline(event, seen) as timeline:
            if timeline is None:
                return hearing
            if not hearing.findings:
                facts = extend(timeline, event, seen)
                hearing = _judge(rules.ON_HISTORY, event, facts)
                conclude(timeline, event, facts, hearing.findings, denied=hearing.ruling.denied)
            timeline.store(hearing.findings, denied=hearing.ruling.denied)
    except Exception as error:
        observer.report(error)
        return _judge(rules.ON_CONDUCT, event, seen.facts)
    return hearing


def _judge(table: rules.Table, event: Event, facts: Facts) -> Hearing:
    findings = rules.ask(table, event, facts)
    ruling = answer(findings, may_deny=facts.settings["guard.mode"] == "block")
    return Hearing(ruling, findings, facts)
