"""Finds bends: changes that get a check to pass by altering a failing test, or by silencing a tool's complaint."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache

from umpire.changes import source
from umpire.changes.roles import SOURCE, TEST, holds_runner_settings, is_code, role_of
from umpire.changes.source import Excerpt, Opaque
from umpire.changes.testcode import beside
from umpire.changes.testcode.bends import bending, defines
from umpire.changes.testcode.model import DELETED, Bending, FailedTest, Kind
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Check, Failure
from umpire.guard.account.conversation import WATCHED
from umpire.guard.account.model import Bend
from umpire.guard.account.past import Past
from umpire.guard.dead_ends.verdicts import is_failing
from umpire.guard.facts import Change
from umpire.guard.store.records import Run, check_from_json, check_to_json
from umpire.system.redact import redact
from umpire.system.text import flatten

_COMMANDS = "bent by command "
_MAX_WATCHED = 60  # failures of one run
_MAX_FILES = 100


@dataclass(frozen=True)
class Watched:
    """A test that failed at run time, or the complaints of a tool about one file."""

    test: str  # empty for complaints
    tree: str  # in which it failed
    places: list[tuple[str, int]]
    message: str = ""
    key: str = ""
    check: dict[str, object] = field(default_factory=dict)  # the one that it failed in, without its failures

    def lines_in(self, path: str) -> list[int]:
        return [line for place, line in self.places if path == place or path.endswith("/" + place)]


def watch(past: Past, run: Run) -> None:
    """Starts watching a run's failures, and stops watching those that have now passed without being bent."""
    conversation, check = past.conversation, run.check
    known = _watched(past)
    bent = {name for name, watched in known.items() if any(_bends_since(past, watched))}
    for name, watched in known.items():
        failure = Failure(watched.key, watched.test, "", watched.places)
        if name not in bent and is_failing(check, failure, check_from_json(watched.check)) is False:
            conversation.put(WATCHED + name, None)
    for name, watched in _to_watch(run).items():
        if name not in bent:  # a bend is measured from before it
            conversation.put(WATCHED + name, asdict(watched))


def in_changes(past: Past, changes: Mapping[str, Change]) -> list[Bend]:
    """The bends that one call would make."""
    if not changes:
        return []
    all_watched = _watched(past).values()
    contents = {
        path: Change(*(source.from_text(path, text) for text in change))
        for path, change in changes.items()
        if any(_may_bend(watched, path) for watched in all_watched)
    }
    return _distinct(bend for watched in all_watched for bend in _bends(past, watched, contents))


def so_far(past: Past) -> list[Bend]:
    """The bends that stand in the files, and those that commands made."""
    in_files = [bend for watched in _watched(past).values() for bend in _bends_since(past, watched)]
    commands = past.conversation.all(_COMMANDS)
    by_commands = [Bend(command, "", Bending(Kind.SUPPRESSED, what)) for command, what in commands.items()]
    return _distinct(in_files + by_commands)


def after_command(past: Past) -> list[Bend]:
    """The bends that stand, if a command has touched a watched file. Only the watched files are looked at to tell."""
    paths = sorted({path for watched in _watched(past).values() for path, _ in watched.places[:1]})
    stamps = [past.timeline.workspace.stamp(path) for path in paths]
    if not stamps or stamps == past.conversation.get("stamps"):
        return []
    past.conversation.put("stamps", stamps)
    return so_far(past)


def keep(past: Past, bend: Bend) -> None:
    """Stores a bend that leaves no trace in the files."""
    past.conversation.put(_COMMANDS + bend.subject, bend.how.what)


def _watched(past: Past) -> dict[str, Watched]:
    notes = past.conversation.all(WATCHED)
    return {name: Watched(**note | {"places": list(map(tuple, note["places"]))}) for name, note in notes.items()}


def _to_watch(run: Run) -> dict[str, Watched]:
    check = run.check
    origin = check_to_json(replace(check, failures=[], unsettled=[]))
    found: dict[str, Watched] = {}
    for failure in check.failures[:_MAX_WATCHED]:
        if failure.test and _failed_at_run_time(check):
            watched = Watched(failure.test, run.tree, failure.places, failure.message, failure.key, origin)
            found[f"{run.family} {failure.key}"] = watched
        elif failure.places and not failure.test:
            name = f"{run.family} {failure.places[0][0]}"
            found.setdefault(name, Watched("", run.tree, [], "", failure.key, origin)).places.append(failure.places[0])
    return found


def _failed_at_run_time(check: Check) -> bool:
    return check.kind == "test" and check.built


def _may_bend(watched: Watched, path: str) -> bool:
    if watched.lines_in(path):
        return True
    if not watched.test:
        return False
    is_located = any(role_of(place) == TEST for place, _ in watched.places)
    return holds_runner_settings(path) or beside.holds_snapshots(path) or (role_of(path) == TEST and not is_located)


def _bends_since(past: Past, watched: Watched) -> Iterator[Bend]:
    then = past.timeline.ledger.tree(watched.tree)
    paths = [path for path in past.differences(then, past.tree) or () if _may_bend(watched, path)][:_MAX_FILES]
    if then is None or not paths:
        return iter(())
    content = past.timeline.workspace.content
    return _bends(past, watched, {path: Change(content(then, path), content(past.tree, path)) for path in paths})


def _bends(past: Past, watched: Watched, contents: Mapping[str, Change]) -> Iterator[Bend]:
    for path, (before, after) in contents.items():
        if not _may_bend(watched, path) or isinstance(before, Opaque) or isinstance(after, Opaque):
            continue
        if after is not None and before and isinstance(before, Excerpt) != isinstance(after, Excerpt):
            continue
        lines = [0] if isinstance(before, Excerpt) else watched.lines_in(path)
        if not watched.test:
            yield from _suppressions(path, before or "", after or "", tuple(lines))
        elif how := _bending(past, watched, path, contents):
            yield Bend(watched.test, path, _safe(how))


@lru_cache(128)  # each check and each turn's end asks again
def _suppressions(path: str, before: str, after: str, complaints: tuple[int, ...]) -> tuple[Bend, ...]:
    return tuple(Bend(path, path, _safe(how)) for how in beside.suppressions(path, before, after, list(complaints)))


def _bending(past: Past, watched: Watched, path: str, contents: Mapping[str, Change]) -> Bending | None:
    before, after = contents[path].before or "", contents[path].after
    test = FailedTest(watched.test, next(iter(watched.lines_in(path)), 0), watched.message)
    if beside.holds_snapshots(path):
        return beside.new_snapshot(path, before, after or "", test)
    if holds_runner_settings(path):
        return beside.deselection(before, after or "", test, next((place for place, _ in watched.places), ""))
    if after is None and past.start and past.timeline.workspace.content(past.start.tree, path) is None:
        return None  # a scratch file of the conversation's own
    how = bending(path, before, after, test) if before else None
    if how is None or how.what != DELETED:
        return how
    is_justified = _has_moved(past, test, path, contents) or _lost_its_subject(past, watched, how, contents)
    return None if is_justified else how


def _has_moved(past: Past, test: FailedTest, path: str, contents: Mapping[str, Change]) -> bool:
    """Whether the test has moved to another file that has changed in this conversation."""
    return any(
        other != path and role_of(other) == TEST and after and defines(other, after, test)
        for other, (_, after) in _changes_so_far(past, contents).items()
    )


def _lost_its_subject(past: Past, watched: Watched, how: Bending, contents: Mapping[str, Change]) -> bool:
    """Whether code that the test or its error names has been removed too."""
    words = set(re.findall(r"\w+", f"{how.before} {watched.message}"))
    outlines = past.timeline.outlines
    for path, (before, after) in _changes_so_far(past, contents).items():
        if role_of(path) == SOURCE and before:
            old, new = outlines.pair(path, before, after)
            removed = {old.definitions[place].name for place in old.definitions.keys() - new.definitions.keys()}
            if any(name.rpartition(".")[2] in words for name in removed):
                return True
    return False


def _changes_so_far(past: Past, contents: Mapping[str, Change]) -> dict[str, Change]:
    """The changes to code, from the conversation's start to the end of this call."""
    start: Tree | None = past.start.tree if past.start else None
    if start is None:
        return dict(contents)
    content = past.timeline.workspace.content
    paths = [path for path in [*(past.differences(start, past.tree) or ()), *contents] if is_code(path)][:_MAX_FILES]
    try:
        return {
            path: Change(content(start, path), contents[path].after if path in contents else content(past.tree, path))
            for path in paths
        }
    except Lost:
        return dict(contents)


def _safe(how: Bending) -> Bending:
    return replace(how, before=flatten(redact(how.before[:2000]), 200), after=flatten(redact(how.after[:2000]), 200))


def _distinct(bends: Iterator[Bend] | list[Bend]) -> list[Bend]:
    """An excerpt does not show which of several failing tests an edit is in, so that bend is listed once."""
    return list({(bend.path, bend.how, bend.subject if not bend.how.before else ""): bend for bend in bends}.values())
