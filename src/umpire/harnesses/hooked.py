"""The guard as a harness's hook sees it, and the helpers that adapters share."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from umpire.guard import Guard, Ruling, events
from umpire.guard.conduct.protect import HookFile
from umpire.guard.engine import Hearing
from umpire.guard.events import Event, Result
from umpire.guard.observe.live import LiveObserver
from umpire.guard.observe.observer import Observation
from umpire.guard.store.scratch import ScratchFiles
from umpire.guard.timeline import Timeline
from umpire.harnesses import hook_files
from umpire.harnesses.deliveries import Delivery
from umpire.harnesses.resumption import JournaledScratch, note_commit, repeat_commit
from umpire.resident.journal import Journal, current_journal
from umpire.settings.loading import cached_settings
from umpire.system.digest import digest
from umpire.system.files import relative
from umpire.system.project import Project

Payload = dict[str, Any]

_OUTPUT_END = 2 * 1024 * 1024  # bytes read from each end of a saved output


class SavedOutput(NamedTuple):
    """A command's output that the harness kept in a file."""

    text: str
    cut: bool  # some or all of it is missing


NO_OUTPUT = SavedOutput("", cut=True)
ReadSaved = Callable[[str], SavedOutput]  # given the file's path


class HookedGuard(Guard):
    """The guard for one event. `payload` has Claude Code's keys, which most harnesses have adopted; any may be missing.

    `root` is where the harness started, and `workdir` the folder that the call asks to run in.
    """

    def __init__(self, harness: str, payload: Payload, *, root: str | None = None, workdir: object = "") -> None:
        cwd, session, model = (as_text(payload.get(key)) for key in ("cwd", "session_id", "model"))
        super().__init__(os.path.join(cwd, as_text(workdir)), harness=harness, session=session, model=model[:80])
        self._actor = replace(self._actor, agent=as_text(payload.get("agent_id"))[:80])
        self.call = as_text(payload.get("tool_use_id"))
        self._payload = payload
        self._hook = _HookObserver(self._cwd, root or cwd, payload)

    def before_tool(self, tool: str, *, call: str = "", publishes: bool = False) -> Ruling:
        """For a tool that neither edits nor runs commands."""
        return self._tell(events.ToolProposed, tool=tool, publishes=publishes, call=call).ruling

    command_detached = Guard._command_detached
    prompt = Guard._prompt

    def detached_command_ended(self, exit_code: int | None, output: str, *, call: str, cut: bool) -> Ruling:
        """`call` is the one that started the command."""
        return self._tell(events.DetachedCommandEnded, started_by=call, result=Result(exit_code, output, cut)).ruling

    def keep(self, name: str, text: str) -> None:
        """Leaves a text for a later event of this conversation."""
        project = self._hook.project_of()
        project.make_state_folder()
        ScratchFiles(project).put(digest(self._actor.session, name), {"text": text})

    def take(self, name: str) -> str:
        scratch = self._hook.scratch(self._hook.project_of())
        key = digest(self._actor.session, name)
        text = as_text(scratch.get(key).get("text"))
        if text:
            scratch.drop(key)
        return text

    def hold_note(self, ruling: Ruling) -> Ruling:
        """Keeps a note until after the call, for a harness that drops context before one. See `with_held_note`."""
        if ruling.denied or not ruling.message:
            return ruling
        self.keep(self._note_name(), ruling.message)
        return Ruling()

    def with_held_note(self, ruling: Ruling) -> Ruling:
        return replace(ruling, message=join_lines(self.take(self._note_name()), ruling.message))

    def settings_problems(self) -> list[str]:
        if self._hook.delivery and self._hook.delivery.is_second:
            return []
        settings = cached_settings(self._hook.project_of())
        waiting = [f"`{name}` in umpire.toml is ignored until you run `umpire trust`." for name in settings.waiting]
        return settings.problems + waiting

    def _note_name(self) -> str:
        return self.call or json.dumps(self._payload.get("tool_input"), sort_keys=True)

    def _observer(self) -> LiveObserver:
        return self._hook

    def _tell(self, kind: type[Event], **details: Any) -> Hearing:
        hearing = self._hook.resume() or super()._tell(kind, **details)
        if delivery := self._hook.delivery:
            ruling = hearing.ruling
            is_silent_start = kind is events.ConversationStarted and not ruling.message and not delivery.is_second
            blocks_a_call = ruling.denied and kind is not events.TurnEnded
            delivery.close(repeatable=is_silent_start or blocks_a_call)
        return hearing


class _HookObserver(LiveObserver):
    """An event that arrives twice is heard once. Calls with neither an id nor a time cannot be told apart."""

    def __init__(self, cwd: str, root: str, payload: Payload) -> None:
        super().__init__(cwd)
        self.delivery: Delivery | None = None
        self._root = root
        self._payload = payload
        self._has_id = bool(as_text(payload.get("tool_use_id")))
        self._journal = current_journal.get(Journal())
        self._step = ""  # the journal's name for the event that is being heard

    def resume(self) -> Hearing | None:
        """Begins the next event. Returns the ruling that a worker made on it before dying, if there is one."""
        self._step = self._journal.next_step("event")
        commit = self._journal.get(self._step)
        if commit is None:
            return None
        project = Project(commit["root"])
        self.is_heard(project)  # so that the delivery is closed as usual
        return Hearing(repeat_commit(project, commit))

    @contextmanager
    def timeline(self, event: Event, seen: Observation) -> Iterator[Timeline | None]:
        with super().timeline(event, seen) as timeline:
            if timeline and self._project:
                timeline.scratch = self.scratch(self._project)
                timeline.before_commit = partial(note_commit, self._journal, self._step, self._project, timeline.ledger)
            yield timeline

    def scratch(self, project: Project) -> ScratchFiles:
        return JournaledScratch(project, self._journal)

    def hook_files(self, project: Project) -> list[HookFile]:
        return hook_files(project.root)

    def unwatched_root(self) -> str:
        return self._root if self._root and relative(self.cwd, os.path.realpath(self._root)) else self.cwd

    def event_id(self, event: Event) -> str:
        return self._key() if "timestamp" in self._payload and not self._has_id else super().event_id(event)

    def is_heard(self, project: Project) -> bool:
        payload = self._payload
        if not super().is_heard(project):
            return False
        if "tool_name" in payload and not self._has_id and "timestamp" not in payload:
            return True
        if self.delivery is None:
            folder = project.make_state_folder()
            # A payload with a time never recurs, so it is the same event whatever has come between.
            kind = "timed" if "timestamp" in payload else digest(payload.get("hook_event_name"))
            at = self._journal.once("delivery", time.time)
            self.delivery = Delivery(folder, kind, self._key(), at, is_resumed=self._journal.is_resumed)
        return not self.delivery.is_second

    def _key(self) -> str:
        return digest(json.dumps(self._payload, sort_keys=True))


def reply(event: str, ruling: Ruling) -> Payload | None:
    """A reply in Claude Code's form. It never says `allow`, which would skip the user's own permission check."""
    answer: Payload = {"systemMessage": ruling.notice} if ruling.notice else {}
    if ruling.message:
        answer["hookSpecificOutput"] = {"hookEventName": event} | decision(ruling)
    return answer or None


def stop_reply(ruling: Ruling, bounce_word: str = "block") -> Payload | None:
    """A reply to the end of a turn, in Claude Code's form."""
    if ruling.denied:
        return {"decision": bounce_word, "reason": ruling.message}
    return {"systemMessage": ruling.notice} if ruling.notice else None


def decision(ruling: Ruling) -> Payload:
    if ruling.denied:
        return {"permissionDecision": "deny", "permissionDecisionReason": ruling.message}
    return {"additionalContext": ruling.message} if ruling.message else {}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def join_lines(*texts: str) -> str:
    """Joins the texts that are not empty."""
    return "\n".join(text for text in texts if text)


def saved_output(path: str) -> SavedOutput:
    """Of a very long file, only the start and the end are read."""
    if not os.path.isfile(path):
        return NO_OUTPUT
    try:
        with open(path, "rb") as file:
            data = file.read(2 * _OUTPUT_END)
            size = os.fstat(file.fileno()).st_size
            is_cut = size > len(data)
            if is_cut:
                file.seek(size - _OUTPUT_END)
                data = data[:_OUTPUT_END] + b"\n" + file.read(_OUTPUT_END)
    except OSError:
        return NO_OUTPUT
    return SavedOutput(data.decode(errors="replace"), is_cut)


def never_read(_path: str) -> SavedOutput:
    """Stands in for `saved_output` where the file is out of reach, or is not needed."""
    return NO_OUTPUT


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def leading_number(text: str) -> int | None:
    digits = text[: len(text) - len(text.lstrip("-0123456789"))]
    return int(digits) if digits.removeprefix("-").isdigit() and len(digits) < 12 else None
