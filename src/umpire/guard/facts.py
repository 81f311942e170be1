"""The part of the timeline that bears on one event, as plain data. It is all that a rule is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from umpire.changes.syntax.part import Relation
from umpire.checks.model import Check, Failure
from umpire.guard.account.model import Account, Bend, Blame, FailedScript, Flake, Red
from umpire.guard.conduct.protect import Trespass
from umpire.guard.store.records import Attempt
from umpire.settings.loading import Settings
from umpire.shell import Command


class Change(NamedTuple):
    """A file before and after a call. None stands for an absent file."""

    before: str | None
    after: str | None


@dataclass(frozen=True, kw_only=True)
class Match:
    """An earlier attempt that an edit repeats or resembles, or that a command brought back."""

    attempt: Attempt  # the failure to cite
    path: str  # the file that both of them change
    relation: Relation = Relation.SAME
    failures: int = 1  # how often the change has failed; 0 if its results were only mixed
    amends: bool = False  # the failed change is still in the files, and the edit works on it
    reverts: bool = False  # the edit takes back a later experiment on code that was committed or newly written
    other_tests: bool = False  # the agent is working on failing tests that the change has not been tried against
    changed: str = ""  # how its surroundings differ from when it failed; empty if they do not
    stubborn: bool = False  # it failed the same way in several surroundings, with today's tests, dependencies and error
    note_id: str = ""
    noted: bool = False  # the agent has been told since the change last failed


class Best(NamedTuple):
    """When a check last had its fewest failures."""

    at: float
    failing: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """An attempt that a check has just closed."""

    attempt: Attempt
    failures: int = 0  # how often its change has now failed
    gone: Sequence[Failure] = ()
    new: Sequence[Failure] = ()
    test: str = ""  # the one of its tests that has had the most fixes; empty if they are counted by their error
    earlier_fixes: Sequence[Attempt] = ()  # the earliest first
    best: Best | None = None


@dataclass(frozen=True, kw_only=True)
class Facts:
    settings: Settings = field(default_factory=Settings)
    # What the call is about to do.
    commands: Sequence[Command] = ()
    changes: Mapping[str, Change] = field(default_factory=dict)  # by path in the project
    commit_messages: Sequence[str] = ()
    trespass: Trespass | None = None
    # What it has done.
    written: Sequence[str] = ()  # files, where a transcript shows them
    check_line: str = ""  # the checks that it ran
    # What it meets in the history.
    matches: Sequence[Match] = ()  # the closest first
    reappeared: Sequence[Match] = ()
    checks: Sequence[Check] = ()
    outcomes: Sequence[Outcome] = ()
    blames: Sequence[Blame] = ()
    bends: Sequence[Bend] = ()
    committed: Sequence[Blame] = ()  # the failures that stand as it commits or pushes
    stashes_to_test: bool = False
    failed_script: FailedScript | None = None
    said: frozenset[str] = frozenset()  # the keys of what this conversation has been told
    # At a conversation's start.
    red: Sequence[Red] = ()
    flakes: Sequence[Flake] = ()
    dead_ends: Sequence[Attempt] = ()
    worktree: str = ""
    # At a turn's end.
    account: Account | None = None
    did_work: bool = False  # it changed or committed source
    turn: str = ""
    tree: str = ""
