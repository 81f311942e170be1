"""Observes a project on disk, for a hook or a program that embeds the guard."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from umpire.changes import source
from umpire.changes.checkout import Checkout
from umpire.changes.commands.shell_targets import targets, transfers
from umpire.changes.commands.shell_writes import predict
from umpire.changes.roles import DATA, role_of
from umpire.guard import events
from umpire.guard.calls import Call, ReturnEvent, Start, pairing
from umpire.guard.conduct import protect, protect_shell
from umpire.guard.conduct.history_text import commit_messages
from umpire.guard.edits import Edit
from umpire.guard.events import Actor, Event
from umpire.guard.facts import Change, Facts
from umpire.guard.observe import byproducts
from umpire.guard.observe.observer import Observation
from umpire.guard.store.ledger import HOOK_PATIENCE, Ledger
from umpire.guard.store.pause import is_paused
from umpire.guard.store.scratch import ScratchFiles
from umpire.guard.timeline import Timeline
from umpire.guard.trouble import report
from umpire.settings.loading import Settings, cached_settings
from umpire.shell import Unknown
from umpire.system.digest import digest
from umpire.system.files import relative
from umpire.system.project import Project, find_project

_MAX_WATCHED = 50
_MAX_ARGUMENTS = 20  # of a check, looked at for the project that it tests


def open_timeline(
    project: Project, actor: Actor, now: float, event_id: str = "", *, patience: float = HOOK_PATIENCE
) -> Timeline:
    ledger = Ledger(project, patience=patience)
    checkout = Checkout(project, ledger)
    scratch = ScratchFiles(project)
    return Timeline(ledger=ledger, workspace=checkout, scratch=scratch, actor=actor, now=now, event_id=event_id)


class LiveObserver:
    """For one working folder. An event belongs to that folder's project, unless it acts on another one."""

    def __init__(self, cwd: str) -> None:
        self.cwd = cwd
        self._project: Project | None = None  # of the event that was last observed

    # Subclasses override these.

    def hook_files(self, project: Project) -> list[protect.HookFile]:
        return []

    def named_checks(self, settings: Settings, command: str) -> list[str]:
        return list(settings["guard.checks"])

    def unwatched_root(self) -> str:
        """The project's root, where there is neither git nor a ledger to tell."""
        return self.cwd

    def event_id(self, event: Event) -> str:
        call = event.started_by if isinstance(event, events.DetachedCommandEnded) else event.call
        return digest(event.actor.session, call or event.at)

    def scratch(self, project: Project) -> ScratchFiles:
        return ScratchFiles(project)

    def is_heard(self, project: Project) -> bool:
        return not project.is_too_wide

    # The `Observer` protocol.

    def project_of(self, path: str | None = None) -> Project:
        """The project of the working folder; or that of `path`, if it is a worktree of it or is watched too."""
        own = find_project(self.cwd) or Project(self.unwatched_root())
        other = find_project(path) if path and path != self.cwd else None
        return other if other and (os.path.isdir(other.state) or not own.in_git) else own

    def observe(self, event: Event) -> Observation | None:
        seen = self._observe(event)
        return None if seen and self._project and is_paused(self._project) else seen

    def _observe(self, event: Event) -> Observation | None:
        match event:
            case events.ConversationStarted() | events.Prompt() | events.TurnEnded() | events.ToolProposed():
                return Observation(Facts(settings=self._enter(self.project_of())))
            case events.EditProposed():
                return self._observe_edit(event.edit)
            case events.EditMade():
                return self._observe_unreadable(event.edit)
            case events.CommandProposed():
                return self._observe_proposal(event.command)
            case events.CommandDetached() | events.CommandEnded() | events.DetachedCommandEnded():
                return self._observe_return(event)
        return None

    @contextmanager
    def timeline(self, event: Event, seen: Observation) -> Iterator[Timeline | None]:
        project = self._project
        if project is None or not self.is_heard(project):
            yield None
            return
        with closing(open_timeline(project, event.actor, event.at, self.event_id(event))) as timeline:
            if seen.call and seen.call.checks:
                timeline.workspace.look_ahead()  # git works while the ledger is opened
            if isinstance(event, events.ConversationStarted):
                ScratchFiles(project).sweep(event.at)
            elif isinstance(event, events.EditMade):
                self._keep_stand_in(timeline, event.edit)
            elif seen.call and isinstance(event, events.CommandProposed):
                _follow_writers(timeline, seen.call)
            elif seen.call and not isinstance(event, events.CommandDetached):
                _note_effects(timeline, seen.call)
            yield timeline

    def report(self, error: Exception) -> None:
        report(error, self.cwd)

    def read_call(self, command: str, cwd: str) -> tuple[Call, Project, Settings]:
        project = self.project_of()
        settings = cached_settings(project)
        call = Call(command, cwd, self.named_checks(settings, command))
        for place in _places(call):
            other = self.project_of(place)
            if other.root != project.root:
                settings = cached_settings(other)
                return Call(command, cwd, self.named_checks(settings, command)), other, settings
        return call, project, settings

    def _enter(self, project: Project) -> Settings:
        self._project = project
        return cached_settings(project)

    def _observe_edit(self, edit: Edit) -> Observation | None:
        try:
            texts = edit.apply(lambda path: source.read_text(os.path.join(self.cwd, path)))
            changes = _changes({os.path.join(self.cwd, path): text for path, text in texts.items()})
        except ValueError:
            return None  # the tool will refuse it
        except OSError:
            if not edit.stand_in:
                return None
            changes = {os.path.join(self.cwd, edit.stand_in.path): Change(edit.stand_in.old, edit.stand_in.new)}
        project = self.project_of(next(iter(changes), None))
        settings = self._enter(project)
        trespass = protect.first_trespass(changes, protect.guarded(project, self.hook_files(project)))
        return Observation(Facts(settings=settings, changes=_inside(project, changes), trespass=trespass))

    def _observe_unreadable(self, edit: Edit) -> Observation | None:
        """An edit that has been made matters only if its file is out of the guard's sight."""
        if not edit.stand_in:
            return None
        path = os.path.join(self.cwd, edit.stand_in.path)
        if os.access(path, os.R_OK):
            return None
        return Observation(Facts(settings=self._enter(self.project_of(path))))

    def _keep_stand_in(self, timeline: Timeline, edit: Edit) -> None:
        checkout = timeline.workspace
        assert edit.stand_in and isinstance(checkout, Checkout)
        if name := relative(os.path.join(self.cwd, edit.stand_in.path), checkout.root):
            timeline.take_first_look()
            checkout.stand_in(name, edit.stand_in.old, edit.stand_in.new)

    def _observe_proposal(self, command: str) -> Observation | None:
        call, project, settings = self.read_call(command, self.cwd)
        if call.is_idle:
            return None
        self._project = project
        changes = _changes(predict(call.commands, source.read_text)) if call.writers else {}
        guarded = protect.guarded(project, self.hook_files(project))
        trespass = protect_shell.trespass(call.commands, guarded) or protect.first_trespass(changes, guarded)
        facts = Facts(
            settings=settings,
            commands=call.commands,
            changes=_inside(project, changes),
            commit_messages=commit_messages(call.commands, source.read_text),
            trespass=trespass,
        )
        return Observation(facts, call)

    def _observe_return(self, event: ReturnEvent) -> Observation | None:
        command = "" if isinstance(event, events.DetachedCommandEnded) else event.command
        call, project, settings = self.read_call(command, self.cwd)
        if call.is_idle or (isinstance(event, events.CommandDetached) and not call.checks):
            return None
        start = replace(Start(cwd=self.cwd), **self.scratch(project).get(pairing(event)))
        if not command and not start.command:
            return None
        if not command or start.cwd != self.cwd:  # the shell may have ended up in another folder
            call = self.read_call(command or start.command, start.cwd)[0]
        self._project = project
        is_byproduct = partial(byproducts.is_byproduct, call, project.root, start.started)
        return Observation(Facts(settings=settings), call, start, is_byproduct)


def _places(call: Call) -> Iterator[str]:
    """Where a call does its work: the folder of its first check or writer, then the paths that a check names."""
    for command in call.checks + call.writers:
        if not isinstance(command.cwd, Unknown):
            yield command.cwd
            break
    for check in call.checks[:1]:
        for word in check.argv[1:_MAX_ARGUMENTS]:
            path = check.path(type(word)(word.rpartition("=")[2].partition("::")[0]))
            if path and "/" in word and os.path.exists(path) and _is_linked_worktree(path):
                yield path


def _is_linked_worktree(path: str) -> bool:
    project = find_project(path)
    return bool(project and project.worktree)


def _changes(texts: Mapping[str, str | None]) -> dict[str, Change]:
    return {os.path.normpath(path): Change(source.text_or_none(path), text) for path, text in texts.items()}


def _inside(project: Project, changes: Mapping[str, Change]) -> dict[str, Change]:
    return {name: change for path, change in changes.items() if (name := relative(path, project.root))}


def _follow_writers(timeline: Timeline, call: Call) -> None:
    """Watches the files that a call is about to write, and remembers those that it moves."""
    ledger, root = timeline.ledger, timeline.workspace.root
    timeline.take_first_look()
    written = [path for command in call.writers for path in targets(command) if not os.path.isdir(path)]
    inside = (relative(path, root) for path in written[:_MAX_WATCHED])
    names = [name for name in inside if name]
    timeline.workspace.watch(names)
    for name in names:
        ledger.put_edit(name, timeline.actor, timeline.now)
    moves = [pair for command in call.writers if "mv" in command.argv[:2] for pair in transfers(command)]
    for origin, destination in moves[:_MAX_WATCHED]:
        old, new = relative(origin, root), relative(destination, root)
        if old and new and os.path.isfile(origin):
            ledger.remember("moved from", new, ledger.recall("moved from", old) or old)


def _note_effects(timeline: Timeline, call: Call) -> None:
    """Remembers what a snapshot would not show, or would take for the agent's work."""
    if call.installs:
        timeline.ledger.remember("install", "", timeline.event_id)
    for path in byproducts.captures(call):
        name = relative(path, timeline.workspace.root)
        if name and "/" not in name and role_of(name) == DATA:
            timeline.ledger.remember("byproduct", name, source.stamp(path))
