"""Observes a recorded conversation. There is no tree to look at, nothing is run, and nothing is stored."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from umpire.changes.excerpts import Partial
from umpire.changes.outline import Outlines
from umpire.changes.recollection import Recollection, Version
from umpire.changes.tree import INSTALL
from umpire.guard import events
from umpire.guard.calls import Call, ShellEvent, Start, pairing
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
        self._project: _Project | None = None  # of the event that was last observed
        self._scratch = ScratchInMemory()
        self._outlines = Outlines()
        self._proposal: tuple[Edit | None, dict[str, Version] | None] = None, None  # the latest, with its effect
        self._calls: dict[str, tuple[Call, _Project]] = {}  # those that have not ended, by their pairing

    def observe(self, event: Event) -> Observation | None:
        cwd = _folder(event.cwd)
        match event:
            case events.FileSeen():
                effects = self._enter(cwd, event.path)
                if name := effects.name(event.path):
                    effects.files.see(name, event.text and event.text.replace("\r\n", "\n").removeprefix("\ufeff"))
            case events.Prompt() | events.TurnEnded() if self._project:
                return Observation(Facts(settings=self._settings))  # of the project that was last worked on
            case events.ToolProposed() | events.ConversationStarted():
                self._enter(cwd)
                return Observation(Facts(settings=self._settings))
            case events.EditProposed():
                effects = self._enter(cwd, event.edit.stand_in.path if event.edit.stand_in else "")
                self._proposal = event.edit, effects.of_edit(event.edit)
                return Observation(self._facts(effects, self._proposal[1] or {}))
            case events.EditMade():
                effects = self._enter(cwd, event.edit.stand_in.path if event.edit.stand_in else "")
                proposed, versions = self._proposal
                written = _make(effects, versions if event.edit is proposed else effects.of_edit(event.edit))
                return Observation(Facts(settings=self._settings, written=written))
            case events.CommandProposed():
                return self._observe_proposal(event, cwd)
            case events.CommandDetached() | events.CommandEnded() | events.DetachedCommandEnded():
                return self._observe_return(event, cwd)
        return None

    @contextmanager
    def timeline(self, event: Event, seen: Observation) -> Iterator[Timeline | None]:
        assert self._project
        yield Timeline(
            ledger=self._project.ledger,
            workspace=self._project.files,
            scratch=self._scratch,
            outlines=self._outlines,
            actor=event.actor,
            now=event.at,
            event_id=digest(event.call, event.at),
        )

    def report(self, error: Exception) -> None:
        self.errors.append(error)

    def close(self) -> None:
        for project in self._projects:
            project.ledger.close()

    def _enter(self, cwd: str, path: str = "") -> Effects:
        """Picks the project that holds the path or, failing that, the working folder."""
        self._project = self._holding(os.path.join(cwd, portable(path))) or self._holding(cwd)
        if self._project is None:
            self._project = _Project(Recollection(cwd))
            self._projects.append(self._project)
        return Effects(self._project.files, cwd)

    def _holding(self, path: str) -> _Project | None:
        folder = os.path.join(os.path.normpath(path), "")
        return next((held for held in self._projects if folder.startswith(os.path.join(held.files.root, ""))), None)

    def _facts(self, effects: Effects, versions: dict[str, Version]) -> Facts:
        assert self._project
        changes = {}
        for path, version in versions.items():
            if name := effects.name(path):
                changes[name] = Change(_shown(effects.files.version(name)), _shown(version))
        ours = {f"{effects.files.root}/{name}": change for name, change in changes.items() if "umpire" in name}
        trespass = protect.first_trespass(ours, self._project.guarded)
        return Facts(settings=self._settings, changes=changes, trespass=trespass)

    def _read_call(self, command: str, cwd: str) -> tuple[Call, _Project]:
        call = Call(command, cwd, list(self._settings["guard.checks"]))
        working = next((step.path(".") for step in call.checks + call.writers), None)
        self._enter(working or cwd)
        assert self._project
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

    def _observe_return(self, event: ShellEvent, cwd: str) -> Observation | None:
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
        if not isinstance(event, events.DetachedCommandEnded):
            succeeded = isinstance(event, events.CommandEnded) and (event.result.exit_code == 0 or bool(call.checks))
            written = Effects(files, cwd).run(call, succeeded=succeeded)
        if is_running and not call.checks:
            return None
        return Observation(Facts(settings=self._settings, written=written), call, Start(**self._scratch.get(key)))


def _make(effects: Effects, versions: dict[str, Version] | None) -> list[str]:
    """Returns the files that the edit changed, in the project or outside it."""
    written = effects.write(versions or {})
    outside = [os.path.join(effects.cwd, path) for path in versions or () if not effects.name(path)]
    # The conversation may have started in a subfolder, so that its neighbours belong to the project too.
    beside = os.path.join(os.path.dirname(effects.files.root), "")
    if versions is None or any(os.path.normpath(path).startswith(beside) for path in outside):
        effects.files.lose_track()
    return written + outside or ["(unknown)"]


def _folder(path: str) -> str:
    return os.path.normpath(os.path.join(os.sep, portable(path) or "project"))


def _shown(version: Version) -> str | None:
    return version.shown() if isinstance(version, Partial) else version
