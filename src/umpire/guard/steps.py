"""What the guard made of each event of a conversation, live or recorded. All the text is redacted."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any

from umpire.checks.judge import summarise
from umpire.checks.model import INCONCLUSIVE, Check
from umpire.guard import events
from umpire.guard.account.model import Bend, Origin, State
from umpire.guard.facts import Facts
from umpire.guard.rules import bent, receipt
from umpire.guard.rulings import Action, Finding, Rule
from umpire.guard.store.records import check_from_json, check_to_json, to_text
from umpire.system.redact import redact
from umpire.system.text import flatten

_STORED_FAILURES = 50  # of one check


@dataclass(frozen=True, kw_only=True)
class Step:
    call: str  # the harness's own id of the tool call; empty for a notification
    at: float
    agent: str  # a subagent's id
    transcript: str = ""  # the file that holds it
    line: int = 0
    inherited: bool = False  # copied from an earlier conversation, where it has been counted


@dataclass(frozen=True, kw_only=True)
class Said(Step):
    """A prompt of the person's."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Edited(Step):
    files: list[str]


@dataclass(frozen=True)
class Failed:
    test: str  # empty where a check names none
    key: str  # the test's identity, whichever runner names it
    origin: Origin


@dataclass(frozen=True, kw_only=True)
class Checked(Step):
    command: str
    verdict: str
    tool: str = ""
    detail: str = ""  # the error, or why it is inconclusive
    signature: str = ""  # empty if the output does not say what failed
    failures: list[Failed] = field(default_factory=list)
    is_attempt: bool = False  # the files had changed since the same tests last ran
    started_by: str = ""  # the call that sent it into the background
    checks: Sequence[Check] = ()  # which tell what it ran; kept only for a picture


@dataclass(frozen=True)
class Bent:
    subject: str
    what: str
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class Ruled(Step):
    rule: Rule
    action: Action
    file: str
    message: str
    bends: list[Bent] = field(default_factory=list)  # that it is about


@dataclass(frozen=True, kw_only=True)
class Turn(Step):
    """The end of a turn that changed or committed source. `call` is its last tool call."""

    state: State
    receipt: str
    bent: list[str] = field(default_factory=list)  # the subjects of the bends that still stand


def steps_of(
    event: events.Event, facts: Facts, findings: list[Finding], edited: Sequence[str], **place: Any
) -> Iterator[Step]:
    """`place` says where a transcript holds the event."""
    if not (edited or findings or facts.check_line or facts.checks or facts.account):
        return
    place |= place_of(event)
    if edited:
        yield Edited(**place, files=[clean(path, 300) for path in edited])
    if isinstance(event, events.CommandDetached) and facts.check_line:
        command = clean(facts.check_line, 200)
        yield Checked(**place, command=command, verdict=INCONCLUSIVE, detail="it went on in the background")
    if summary := summarise(list(facts.checks)):
        yield Checked(
            **place,
            command=clean(facts.check_line, 200),
            verdict=summary.verdict,
            tool=clean(summary.tool, 40),
            detail=clean(summary.error or summary.reason, 400),
            signature=(summary.signature or "") if summary.failures else "",
            failures=[Failed(flatten(blame.test, 500), blame.key, blame.origin) for blame in facts.blames],
            is_attempt=bool(facts.outcomes),
            started_by=_id(event.started_by) if isinstance(event, events.DetachedCommandEnded) else "",
            checks=facts.checks,
        )
    if facts.account and facts.did_work and not event.actor.agent:
        yield Turn(
            **place,
            state=facts.account.state,
            receipt=redact(" ".join(receipt.lines(facts.account))),
            bent=[_bent(bend).subject for bend in facts.account.bends],
        )
    for finding in findings:
        if finding.action not in (Action.BRIEF, Action.TELL):
            file, message = clean(finding.path, 300), redact(finding.message)
            bends = [_bent(bend) for bend in facts.bends if bent.key_of(bend) in finding.said]
            yield Ruled(**place, rule=finding.rule, action=finding.action, file=file, message=message, bends=bends)


def place_of(event: events.Event) -> dict[str, Any]:
    return {"call": _id(event.call), "at": event.at, "agent": _id(event.actor.agent)}


def dump(step: Step) -> str:
    """As the ledger stores it."""
    fields = vars(step) | {"kind": type(step).__name__}
    if isinstance(step, Checked):
        fields["failures"] = list(map(asdict, step.failures[:_STORED_FAILURES]))
        fields["checks"] = [check_to_json(_shortened(check)) for check in step.checks]
    elif isinstance(step, Ruled):
        fields["bends"] = list(map(asdict, step.bends))
    return to_text(fields)


def load(text: str) -> Step:
    fields = json.loads(text)
    match fields.pop("kind"):
        case "Checked":
            fields["failures"] = [Failed(row["test"], row["key"], Origin(row["origin"])) for row in fields["failures"]]
            return Checked(**fields | {"checks": list(map(check_from_json, fields["checks"]))})
        case "Ruled":
            fields["bends"] = [Bent(**row) for row in fields["bends"]]
            return Ruled(**fields | {"rule": Rule(fields["rule"]), "action": Action(fields["action"])})
        case "Turn":
            return Turn(**fields | {"state": State(fields["state"])})
    return Edited(**fields)


@lru_cache(1024)
def clean(text: str, limit: int) -> str:
    return flatten(redact(text[: 10 * limit]), limit)


def _shortened(check: Check) -> Check:
    if len(check.failures) <= _STORED_FAILURES:
        return check
    return replace(check, failures=check.failures[:_STORED_FAILURES], partial=True)


def _bent(bend: Bend) -> Bent:
    return Bent(clean(bend.subject, 200), bend.how.what, clean(bend.how.before, 400), clean(bend.how.after, 400))


def _id(text: str) -> str:
    return text and flatten(redact(text, guess=False), 200)
