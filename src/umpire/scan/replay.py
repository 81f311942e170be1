"""Plays one transcript through the guard's engine."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from umpire.guard import engine, events
from umpire.guard.engine import Hearing
from umpire.guard.observe.recorded import RecordedObserver
from umpire.guard.steps import Checked, Said, Step, clean, place_of, steps_of
from umpire.guard.trouble import describe
from umpire.harnesses.readers import READERS
from umpire.harnesses.transcripts import Entry, Transcript
from umpire.scan.conversation import Conversation
from umpire.settings.loading import Settings, load_settings
from umpire.system.project import find_project
from umpire.system.redact import redact

_MAX_ERRORS = 5


def replay(transcript: Transcript, settings: Settings, *, in_detail: bool = False) -> Conversation:
    """`settings` apply unless the conversation's own project is on this machine.

    `in_detail` keeps the prompts, and what each check ran.
    """
    conversation = Conversation(
        path=_shown_path(transcript.path),
        harness=transcript.harness,
        id=clean(transcript.id, 200),
        folder=clean(transcript.folder, 500),
    )
    entries = READERS[transcript.harness].entries(transcript, conversation.skipped)
    last_calls: dict[str, str] = {}  # of each agent
    with closing(RecordedObserver(transcript.folder, _own_settings(transcript) or settings)) as observer:
        try:
            for entry in entries:
                conversation.started = conversation.started or entry.event.at
                conversation.ended = max(conversation.ended, entry.event.at)
                if isinstance(entry.event, events.TurnEnded):
                    entry = replace(entry, event=replace(entry.event, call=last_calls.get(entry.event.actor.agent, "")))
                elif entry.event.call:
                    last_calls[entry.event.actor.agent] = entry.event.call
                conversation.steps += _steps(entry, _hear(entry, observer), in_detail=in_detail)
        except Exception as error:  # one unreadable transcript must not end the scan of the others
            observer.report(error)
    conversation.errors = [clean(describe(error), 300) for error in observer.errors[:_MAX_ERRORS]]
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


def _steps(entry: Entry, hearing: Hearing, *, in_detail: bool) -> Iterator[Step]:
    place: dict[str, Any] = {"transcript": _shown_path(entry.path), "line": entry.line, "inherited": entry.inherited}
    if in_detail and isinstance(entry.event, events.Prompt):
        yield Said(**place_of(entry.event) | place, text=clean(entry.event.text, 200))
    for step in steps_of(entry.event, hearing.facts, hearing.findings, hearing.facts.written, **place):
        yield replace(step, checks=()) if isinstance(step, Checked) and not in_detail else step


@lru_cache(64)
def _shown_path(path: Path) -> str:
    return redact(str(path), guess=False)
