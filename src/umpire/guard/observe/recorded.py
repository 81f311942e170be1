"""Observes a recorded conversation. There is no tree to look at, nothing is run, and nothing is stored."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache

from umpire.changes.excerpts import Partial
from umpire.changes.recollection import Recollection, Version
from umpire.changes.syntax.outline import Outlines
from umpire.changes.tree import INSTALL
from umpire.guard import events
from umpire.guard.account.conversation import Conversation
from umpire.guard.calls import Call, ReturnEvent, Start, pairing
from umpire.guard.conduct import protect, protect_shell
from umpire.guard.conduct.history_text import commit_messages
from umpire.guard.edits import Edit
from umpire.guard.events import Event
from umpire.guard.facts import Change, Facts
from umpire.guard.observe.observer import Observation
from umpire.guard.observe.recorded_effects import Effects, portable
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.scratch import ScratchInMemory
from umpire.guard.timeline import Timeline
from umpire.settings.loading import Settings
from umpire.system.digest import digest
from umpire.system.project import SETTINGS_FILE, STATE_FOLDER


@dataclass
class _Project:
    files: Recollection
    ledger: Ledger = field(default_factory=lambda: Ledger(None))

    @property
    def guarded(self) -> protect.Guarded:
        root = self.files.root
        return protect.Guarded([f"{root}/{STATE_FOLDER}"], [f"{root}/{SETTINGS_FILE}"], [], may_ask_git=False)


class RecordedObserver:
    """Its projects are the folder where the conversation started, and each folder outside it where a call started."""

    def __init__(self, folder: str, settings: Settings) -> None:
        self.errors: list[Exception] = []
        self._settings = settings
        self._projects = [_Project(Recollection(_folder(folder)))] if folder else []
        self._elsewhere = _Project(Recollection(os.sep))  # files that no project holds yet
        self._project = self._elsewhere  # of the event that was last observed
        self._worked_on = next(iter(self._projects), None)  # the one that was last edited or checked
        self._started: Event | None = None
        self._is_delegating = False
        self._turn_ended = 0.0
        self._scratch = ScratchInMemory()
        self._outlines = Outlines()
        self._proposal: tuple[Edit | None, dict[str, Version] | None] = None, None  # the latest, with its effect
        self._calls: dict[str, tuple[Call, _Project]] = {}  # those that have not ended, by their pairing

    def observe(self, event: Event) -> Observation | None:
        self._follow_delegation(event)
        self._started = self._started or event
        cwd = _folder(event.cwd)
        match event:
            case events.FileSeen() if event.at >= self._turn_ended:  # a subagent's rows may be written long after
                effects = self._effects(cwd, event.path)
                if name := effects.name(event.path):
                    effects.files.see(name, event.text)
            case events.Prompt() | events.TurnEnded() if self._worked_on:
                self._project = self._worked_on
                if isinstance(event, events.TurnEnded) and not event.actor.agent:
                    self._turn_ended = event.at
                return Observation(Facts(settings=self._settings))
            case events.ConversationStarted():
                self._enter(cwd)
                return Observation(Facts(settings=self._settings))
            case events.ToolProposed() if self._settings["policy.publishing"] == "deny":
                self._enter(cwd)
                return Observation(Facts(settings=self._settings))
            case events.EditProposed():
                effects = self._effects(cwd, event.edit.first_path())
                self._proposal = event.edit, effects.of_edit(event.edit)
                return Observation(self._facts(effects, self._proposal[1] or {}))
            case events.EditMade():
                return self._observe_edit(event, cwd)
            case events.CommandProposed():
                return self._observe_proposal(event, cwd)
            case events.CommandDetached() | events.CommandEnded() | events.DetachedCommandEnded():
                return self._observe_return(event, cwd)
        return None

    @contextmanager
    def timeline(self, event: Event, seen: Observation) -> Iterator[Timeline | None]:
        yield self._timeline(self._project, event) if self._project is not self._elsewhere else None

    def report(self, error: Exception) -> None:
        self.errors.append(error)

    def close(self) -> None:
        for project in [self._elsewhere, *self._projects]:
            project.ledger.close()

    def _timeline(self, project: _Project, event: Event) -> Timeline:
        return Timeline(
            ledger=project.ledger,
            workspace=project.files,
            scratch=self._scratch,
            outlines=self._outlines,
            actor=event.actor,
            now=event.at,
            event_id=digest(event.call, event.at),
        )

    def _follow_delegation(self, event: Event) -> None:
        """A tool that may edit, with no subagent's events to follow, has worked out of sight."""
        if self._is_delegating and not event.actor.agent and not isinstance(event, events.ToolProposed):
            for project in self._projects:
                project.files.lose_track(of_an_edit=True)
        if isinstance(event, events.ToolProposed) and not event.actor.agent:
            self._is_delegating |= event.may_edit
        else:
            self._is_delegating = False

    def _effects(self, cwd: str, path: str) -> Effects:
        """The effects on the project that holds this path."""
        self._enter(cwd)
        self._project = self._holding(os.path.join(cwd, portable(path))) or self._elsewhere
        return Effects(self._project.files, cwd)

    def _enter(self, folder: str) -> None:
        """A folder that no project holds starts a new one, which has been there since the conversation began."""
        known = self._holding(folder)
        self._project = known or _Project(Recollection(folder))
        if known:
            return
        assert self._started
        timeline = self._timeline(self._project, self._started)
        Conversation(timeline).begin()
        for other in [self._elsewhere, *self._projects]:
            for path in self._project.files.adopt(other.files):
                timeline.ledger.put_edit(path, timeline.actor, timeline.now + 1)
        timeline.ledger.commit()
        self._projects.insert(0, self._project)

    def _holding(self, path: str) -> _Project | None:
        folder = os.path.join(os.path.normpath(path), "")
        return next((held for held in self._projects if folder.startswith(os.path.join(held.files.root, ""))), None)

    def _facts(self, effects: Effects, versions: dict[str, Version]) -> Facts:
        changes = {}
        for path, version in versions.items():
            if name := effects.name(path):
                changes[name] = Change(_shown(effects.files.version(name)), _shown(version))
        ours = {f"{effects.files.root}/{name}": change for name, change in changes.items() if "umpire" in name}
        trespass = protect.first_trespass(ours, self._project.guarded)
        return Facts(settings=self._settings, changes=changes, trespass=trespass)

    def _observe_edit(self, event: events.EditMade, cwd: str) -> Observation:
        effects = self._effects(cwd, event.edit.first_path())
        proposed, versions = self._proposal
        if event.edit is not proposed:
            versions = effects.of_edit(event.edit)
        written = effects.write(versions or {})
        if self._project is self._elsewhere:
            written = [os.sep + name for name in written]
        else:
            self._worked_on = self._project
        if len(written) < len(versions or [None]):
            effects.files.lose_track(of_an_edit=True)
        for project in self._projects:
            # The conversation may have started in a subfolder, so that its neighbours belong to the project too.
            if any(name.startswith(os.path.dirname(project.files.root) + os.sep) for name in written):
                project.files.lose_track(of_an_edit=True)
        return Observation(Facts(settings=self._settings, written=written or ["(unknown)"]))

    def _read_call(self, command: str, cwd: str) -> tuple[Call, _Project]:
        call = Call(command, cwd, list(self._settings["guard.checks"]))
        folder = next((step.path(".") for step in call.checks + call.writers), None) or cwd
        self._enter(folder if call.checks or self._holding(folder) else cwd)
        if call.checks:
            self._worked_on = self._project
        return call, self._project

    def _observe_proposal(self, event: events.CommandProposed, cwd: str) -> Observation | None:
        call, project = self._calls[pairing(event)] = self._read_call(event.command, cwd)
        if call.is_idle:
            return None
        effects = Effects(project.files, cwd)
        facts = self._facts(effects, effects.of_call(call)[0] if call.writers else {})
        trespass = protect_shell.trespass(call.commands, project.guarded) if "umpire" in call.text else None
        messages = commit_messages(call.commands, effects.known_text)
        facts = replace(facts, commands=call.commands, commit_messages=messages, trespass=trespass or facts.trespass)
        return Observation(facts, call)

    def _observe_return(self, event: ReturnEvent, cwd: str) -> Observation | None:
        key = pairing(event)
        if key not in self._calls:
            if isinstance(event, events.DetachedCommandEnded):
                return None
            self._calls[key] = self._read_call(event.command, cwd)
        is_running = isinstance(event, events.CommandDetached)
        call, self._project = self._calls[key] if is_running else self._calls.pop(key)
        if call.is_idle:
            return None
        files = self._project.files
        if call.installs:
            files.setup[INSTALL] = digest(event.call, event.at)
        written = []
        # What comes before a check has happened by the time that the call goes into the background.
        if isinstance(event, events.CommandEnded) or is_running == bool(call.checks):
            succeeded = isinstance(event, events.CommandDetached) or bool(call.checks) or event.result.exit_code == 0
            written = Effects(files, cwd).run(call, succeeded=succeeded)
        elif not call.checks:
            files.lose_track()
        if is_running and not call.checks:
            return None
        return Observation(Facts(settings=self._settings, written=written), call, Start(**self._scratch.get(key)))


@lru_cache(64)
def _folder(path: str) -> str:
    return os.path.normpath(os.path.join(os.sep, portable(path) or "project"))


def _shown(version: Version) -> str | None:
    return version.shown() if isinstance(version, Partial) else version
