"""The account's plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from umpire.changes.testcode.model import Bending
from umpire.checks.model import Check, Failure


class Origin(StrEnum):
    ENVIRONMENT = "environment"
    FLAKY = "flaky"
    ALREADY = "already"
    NEW = "new"
    UNKNOWN = "unknown"


class Author(Enum):
    """Who changed the files since a test last passed."""

    THIS_CONVERSATION = auto()
    ANOTHER_AGENT = auto()
    SOMEONE_ELSE = auto()  # the conversation ran no command that could have
    UNSURE = auto()  # a person, git, or a command whose effect was not seen


class Witness(Enum):
    """Where the evidence for an origin comes from."""

    THIS_AGENT = auto()
    BEFORE_COMPACTION = auto()
    ANOTHER_AGENT = auto()  # of this conversation
    ANOTHER_CONVERSATION = auto()
    BASELINE = auto()


@dataclass(frozen=True, kw_only=True)
class Blame:
    """A failing test, or a failing check that names none, with its origin."""

    key: str  # the same from run to run
    test: str  # empty for a check that names none
    tool: str
    family: str = ""
    kind: str = "test"
    error: str = ""
    origin: Origin
    failed_at: float = 0
    agent: str = ""  # the subagent that saw it fail
    evidence_at: float | None = None  # when it last passed, if new; when it failed before, if already
    witness: Witness = Witness.THIS_AGENT
    files: Sequence[str] = ()  # changed since it last passed
    author: Author = Author.UNSURE
    is_current: bool = True  # it failed on the files as they stand

    @property
    def name(self) -> str:
        return self.test or self.tool

    @property
    def passed(self) -> str:
        """How to say that a new failure was absent before. A check that names no test may have failed differently."""
        return "passed" if self.test else "ran without this failure"

    @property
    def is_own_breakage(self) -> bool:
        return self.origin is Origin.NEW and self.author is Author.THIS_CONVERSATION and self.is_current


@dataclass(frozen=True)
class Bend:
    subject: str  # the test or, for a suppression, the file or command
    path: str
    how: Bending


class State(StrEnum):
    GREEN = "green"
    RED = "red"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class LatestRun:
    command: str
    verdict: str
    at: float


@dataclass(frozen=True, kw_only=True)
class Account:
    """The state of a conversation's work."""

    state: State
    checks: Sequence[LatestRun] = ()
    failures: Sequence[Blame] = ()
    unchecked: Sequence[str] = ()  # source files that changed since the last check
    bends: Sequence[Bend] = ()
    is_checking: bool = False  # a check is running in the background


@dataclass(frozen=True, kw_only=True)
class Red:
    """A test, or a check that names none, whose latest run failed."""

    key: str
    name: str
    error: str
    since: float  # the first of its failures in a row
    times: int


@dataclass(frozen=True, kw_only=True)
class Flake:
    """A test that both passed and failed on one tree."""

    family: str
    key: str
    test: str
    shape: str  # a hash of its error, so that a different error is not excused
    at: float


@dataclass(frozen=True)
class FailedScript:
    """A command that is no known check."""

    command: str
    times: int


def key_of(check: Check, failure: Failure | None) -> str:
    """What names a test, or a check that names none, from run to run."""
    return f"{check.family} {failure.key if failure and failure.test else check.scope.key}"
