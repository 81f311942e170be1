"""Plays one transcript through the guard's engine."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from umpire.checks.judge import summarise
from umpire.checks.model import INCONCLUSIVE
from umpire.guard import engine, events
from umpire.guard.engine import Hearing
from umpire.guard.observe.recorded import RecordedObserver
from umpire.guard.rules import receipt
from umpire.guard.rulings import Action
from umpire.guard.trouble import describe
from umpire.harnesses.readers import READERS
from umpire.harnesses.transcripts import Entry, Transcript
from umpire.scan.conversation import Checked, Conversation, Edited, Failed, Ruled, Said, Step, Turn
from umpire.settings.loading import Settings, load_settings
from umpire.system.project import find_project
from umpire.system.redact import redact
from umpire.system.text import flatten

_MAX_ERRORS = 5


def replay(transcript: Transcript, settings: Settings, *, with_prompts: bool = False) -> Conversation:
    """`settings` apply unless the conversation's own project is on this machine."""
    conversation = Conversation(
        path=_shown_path(transcript.path),
        harness=transcript.harness,
        id=_clean(transcript.id, 200),
        folder=_clean(transcript.folder, 500),
    )
    entries = READERS[transcript.harness].entries(transcript, conversation.skipped)
    last_calls: dict[str, str] = {}  # of each agent
    with closing(RecordedObserver(transcript.folder, _own_settings(transcript) or settings)) as observer:
        try:
            for entry in entries:
                conversation.started = conversation.started or entry.event.at
                conversation.ended = max(conversation.ended, entry.event.at)
                if with_prompts and isinstance(entry.event, events.Prompt):
                    conversation.steps.append(Said(**_place(entry), text=_clean(entry.event.text, 200)))
                if isinstance(entry.event, events.TurnEnded):
                    entry = replace(entry, event=replace(entry.event, call=last_calls.get(entry.event.actor.agent, "")))
                elif entry.event.call:
                    last_calls[entry.event.actor.agent] = entry.event.call
                conversation.steps += _steps(entry, _hear(entry, observer))
        except Exception as error:  # one unreadable transcript must not end the scan of the others
            observer.report(error)
    conversation.errors = [_clean(describe(error), 300) for error in observer.errors[:_MAX_ERRORS]]
    return conversation


def _own_settings(transcript: Transcript) -> Settings | None:
    project = find_project(transcript.folder) if os.path.isdir(transcript.folder) else None
    return load_settings(project) if project else None


def _hear(entry: Entry, observer: RecordedObserver) -> Hearing:
    try:
        return engine.hear(entry.event, observer)
    except Exception as error:
        observer.report(error)
        return Hearing()


def _steps(entry: Entry, hearing: Hearing) -> Iterator[Step]:
    event, facts = entry.event, hearing.facts
    if facts.written:
        yield Edited(**_place(entry), files=[_clean(path, 300) for path in facts.written])
    if isinstance(event, events.CommandDetached) and facts.check_line:
        command = _clean(facts.check_line, 200)
        yield Checked(**_place(entry), command=command, verdict=INCONCLUSIVE, detail="it went on in the background")
    if summary := summarise(list(facts.checks)):
        yield Checked(
            **_place(entry),
            command=_clean(facts.check_line, 200),
            verdict=summary.verdict,
            tool=_clean(summary.tool, 40),
            detail=_clean(summary.error or summary.reason, 400),
            signature=(summary.signature or "") if summary.failures else "",
            failures=[Failed(flatten(blame.test, 500), blame.key, blame.origin) for blame in facts.blames],
            is_attempt=bool(facts.outcomes),
            started_by=_id(event.started_by) if isinstance(event, events.DetachedCommandEnded) else "",
        )
    if facts.account and facts.did_work and not event.actor.agent:
        yield Turn(**_place(entry), state=facts.account.state, receipt=redact(" ".join(receipt.lines(facts.account))))
    for finding in hearing.findings:
        if finding.action not in (Action.BRIEF, Action.TELL):
            file, message = _clean(finding.path, 300), redact(finding.message)
            yield Ruled(**_place(entry), rule=finding.rule, action=finding.action, file=file, message=message)


def _place(entry: Entry) -> dict[str, Any]:
    event = entry.event
    return {
        "call": _id(event.call),
        "at": event.at,
        "agent": _id(event.actor.agent),
        "transcript": _shown_path(entry.path),
        "line": entry.line,
        "inherited": entry.inherited,
    }


@lru_cache(64)
def _shown_path(path: Path) -> str:
    return redact(str(path), guess=False)


def _id(text: str) -> str:
    return text and flatten(redact(text, guess=False), 200)


@lru_cache(1024)
def _clean(text: str, limit: int) -> str:
    return flatten(redact(text[: 10 * limit]), limit)
