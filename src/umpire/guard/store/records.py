"""What the ledger holds, and how each record becomes a row."""

import json
from dataclasses import astuple, dataclass, field, fields, replace
from enum import StrEnum
from functools import lru_cache
from typing import Any

from umpire.changes.syntax.part import Part
from umpire.checks.model import FAIL, Check, Failure, Scope
from umpire.guard.events import Actor

_CHECK_FIELDS = (
    "setting", "launcher", "signature", "built", "stopped", "partial", "layout_only", "failed_count", "passed_count",
    "unsettled",
)  # fmt: skip
MAX_FAILURES, _MAX_MESSAGES = 1000, 100  # that are stored of one run
_DECODED = 512  # rows whose JSON is kept decoded


class Verdict(StrEnum):
    """How an attempt turned out, beside the last run of the same tests."""

    PASSED = "passed"
    PROGRESSED = "progressed"
    MIXED = "mixed"
    FAILED = "failed"
    REGRESSED = "regressed"
    PENDING = "pending"

    @property
    def is_failure(self) -> bool:
        return self in (Verdict.FAILED, Verdict.REGRESSED)


class DecisionKind(StrEnum):
    DENY = "deny"
    WOULD_DENY = "would_deny"
    NOTE = "note"
    BOUNCE = "bounce"


class Role(StrEnum):
    """What a run is evidence of."""

    WORK = "work"
    ASIDE = "aside"  # it settled no attempt, as when a filter hid too much, so the run before it stays the baseline
    UNPLACED = "unplaced"  # the files were changing, so its tree may not be the one that it tested
    BASELINE = "baseline"  # it ran on an earlier version of the files


@dataclass(frozen=True, kw_only=True)
class Run:
    """One check, and the tree that it saw."""

    COLUMNS = "id, at, worktree, family, scope, tree, origins, session, agent, role, result"

    id: str
    at: float
    worktree: str = ""
    family: str
    scope: str  # a hash of the check's scope key
    tree: str
    origins: list[str] = field(default_factory=list)  # trees from before the attempts on its failures, the latest first
    session: str = ""  # a hash of the conversation that ran it
    agent: str = ""
    role: Role = Role.WORK
    command: str = ""
    last_command: str = ""  # the latest call before it that may have changed what a test meets
    check: Check

    @property
    def is_baseline(self) -> bool:
        return self.role is Role.BASELINE

    def to_row(self) -> list[object]:
        check = self.check
        if len(check.failures) > MAX_FAILURES:
            check = replace(check, failures=check.failures[:MAX_FAILURES], partial=True)
        result = check_to_json(check) | {
            "assertions": {failure.key: failure.assertions for failure in check.failures if failure.assertions},
            "messages": [failure.message for failure in check.failures[:_MAX_MESSAGES]],
            "unread": check.unread,
            "command": self.command,
            "last_command": self.last_command,
        }
        values = vars(self) | {
            "worktree": to_text(self.worktree),
            "origins": " ".join(self.origins),
            "result": to_text(result),
        }
        return [values[name] for name in self.COLUMNS.split(", ")]

    @staticmethod
    @lru_cache(_DECODED)
    def from_row(row: tuple[Any, ...]) -> "Run":
        values = _named(Run.COLUMNS, row)
        result = json.loads(values.pop("result"))
        values["worktree"] = json.loads(values["worktree"])
        values["origins"] = values["origins"].split()
        values["role"] = Role(values["role"])
        check = check_from_json(result)
        check.unread = result.get("unread", False)
        for failure, message in zip(check.failures, result.get("messages", ()), strict=False):
            failure.message = message
        return Run(
            check=check, command=result.get("command", ""), last_command=result.get("last_command", ""), **values
        )


@dataclass(frozen=True, kw_only=True)
class Proof:
    """What it takes to tell whether a dead end's surroundings have changed."""

    check: Check = field(default_factory=lambda: Check("", "", "", Scope("", "", [], [], False), FAIL))
    tree: str = ""  # the one that it failed in; empty for history, which cannot block
    origin: str = ""  # the tree from before the attempts on its failure
    prints: bool = False  # print statements count, since the failing test reads output
    first: bool = False  # the tests were not failing yet, or had not been run
    shown_before: str | None = None  # the signature of the run before it
    surroundings: str = ""  # shared by the failures of one change in equal surroundings

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"check": check_to_json(self.check)}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Proof":
        return replace(cls(**data), check=check_from_json(data["check"])) if data else cls()


@dataclass(kw_only=True)
class Attempt:
    """The net change between two runs of the same tests, and how it turned out."""

    COLUMNS = (
        "id, at, worktree, change, verdict, family, signature, error, command, harness, session, model, source, "
        "previews, parts, proof, solved_at, retired_at, receipt, retired_by"
    )

    id: str
    at: float
    verdict: Verdict
    actor: Actor
    worktree: str = ""
    change: str = ""  # shared by the attempts that made the same change; empty if a repeat would not matter
    family: str = ""
    signature: str = ""
    error: str = ""
    command: str = ""
    source: str = ""  # whose export it came from; empty if it was recorded here
    previews: dict[str, str] = field(default_factory=dict)  # each changed file, with a few redacted lines
    parts: tuple[Part, ...] = ()
    proof: Proof = field(default_factory=Proof)
    solved_at: float | None = None  # when its tests passed by other means
    retired_at: float | None = None
    receipt: str = ""  # why it was retired
    retired_by: str = ""  # whose export retired it; empty if that happened here

    @property
    def is_dead_end(self) -> bool:
        return bool(self.change) and self.verdict.is_failure

    @property
    def check(self) -> Check:
        return self.proof.check

    def to_row(self) -> list[object]:
        values = vars(self) | vars(self.actor)
        values["previews"] = to_text(self.previews)
        values["parts"] = to_text([part.to_json() for part in self.parts])
        values["proof"] = to_text(self.proof.to_json() if self.parts else {})
        return [values[name] for name in self.COLUMNS.split(", ")]

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> "Attempt":
        values = _named(cls.COLUMNS, row)
        values["actor"] = Actor(values.pop("harness"), values.pop("session"), values.pop("model"))
        values["verdict"] = Verdict(values["verdict"])
        values["previews"] = json.loads(values["previews"])
        values["parts"] = _decoded_parts(values["parts"])
        values["proof"] = _decoded_proof(values["proof"])
        return cls(**values)


@dataclass(frozen=True)
class Decision:
    """A block, a would-be block, a bounce or a note, kept so that it can be audited."""

    id: str
    at: float
    kind: str
    rule: str
    path: str
    change: str
    harness: str
    session: str
    message: str

    def to_row(self) -> list[object]:
        return list(astuple(self))


DECISION_COLUMNS = ", ".join(column.name for column in fields(Decision))


def to_text(value: object) -> str:
    """Compact ASCII JSON with sorted keys, so equal values give equal text."""
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


def check_to_json(check: Check) -> dict[str, Any]:
    """Without messages: an attempt keeps the one redacted error that is shown."""
    scope = check.scope
    return {name: getattr(check, name) for name in _CHECK_FIELDS} | {
        "head": [check.tool, check.family, check.kind, check.verdict],
        "scope": [scope.key, scope.folder, scope.targets, scope.filters, scope.narrowed],
        "failures": [[failure.key, failure.test, failure.places] for failure in check.failures],
    }


def check_from_json(data: dict[str, Any]) -> Check:
    tool, family, kind, verdict = data["head"]
    check = Check(tool, family, kind, Scope(*data["scope"]), verdict)
    for key, test, places in data["failures"]:
        failure = Failure(key, test, "", [(path, line) for path, line in places])
        failure.assertions = data.get("assertions", {}).get(key, 0)
        check.failures.append(failure)
    for name in _CHECK_FIELDS:
        setattr(check, name, data[name])
    return check


def _named(columns: str, row: tuple[Any, ...]) -> dict[str, Any]:
    return dict(zip(columns.split(", "), row, strict=True))


@lru_cache(_DECODED)
def _decoded_proof(text: str) -> Proof:
    return Proof.from_json(json.loads(text))


@lru_cache(_DECODED)
def _decoded_parts(text: str) -> tuple[Part, ...]:
    return tuple(Part.from_json(part) for part in json.loads(text))
