"""What the ledger holds."""

from __future__ import annotations

from umpire.checks.model import Check, Failure, Scope
from umpire.core.fastjson import dumps, loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from umpire.changes.part import Part

PASSED, PROGRESSED, MIXED, FAILED, REGRESSED, PENDING = (
    "passed",
    "progressed",
    "mixed",
    "failed",
    "regressed",
    "pending",
)
DENY, WOULD_DENY, NOTE = "deny", "would_deny", "note"
TRIVIAL = ""  # the `change` of an attempt that is not remembered as a repeatable one


class Actor:
    """Who is working."""

    def __init__(self, harness: str, session: str = "", model: str = "") -> None:
        self.harness, self.session, self.model = harness, session, model


class Run:
    """One check, and the tree that it saw."""

    COLUMNS = "id, at, family, scope, tree, origins, result"

    def __init__(self, id: str, at: float, family: str, scope: str, tree: str, origins: str, result: str) -> None:
        self.id, self.at, self.family, self.scope, self.tree = id, at, family, scope, tree
        self.origins = origins.split()  # trees from before the attempts on its failures, the latest first
        self._result = result
        self._check: Check | None = None

    @property
    def session(self) -> str:
        """A hash of the conversation that ran it."""
        return str(loads(self._result).get("session", ""))

    @property
    def check(self) -> Check:
        self._check = self._check or check_from_json(loads(self._result))
        return self._check


class Attempt:
    """The net change between two runs of the same tests, and how it turned out."""

    COLUMNS = (
        "id, at, worktree, change, verdict, family, signature, error, command, harness, session, model, source, "
        "previews, parts, proof, solved_at, retired_at, receipt, retired_by"
    )

    def __init__(self, id: str, at: float, worktree: str, verdict: str, actor: Actor) -> None:
        self.id, self.at, self.worktree, self.verdict, self.actor = id, at, worktree, verdict, actor
        self.change = TRIVIAL  # shared by the attempts that made the same change
        self.family = self.signature = self.error = self.command = ""
        self.source = ""  # whose export it came from; empty if it was recorded here
        self.solved_at: float | None = None  # when its tests passed by other means
        self.retired_at: float | None = None
        self.receipt = ""  # why it was retired
        self.retired_by = ""  # whose export retired it; empty if that happened here
        self._stored = {"previews": "{}", "parts": "[]", "proof": "{}"}
        self._decoded: dict[str, Any] = {}

    @classmethod
    def from_row(cls, row: tuple[Any, ...]) -> Attempt:
        attempt = cls(row[0], row[1], row[2], row[4], Actor(*row[9:12]))
        attempt.change, attempt.source = row[3], row[12]
        attempt.family, attempt.signature, attempt.error, attempt.command = row[5:9]
        attempt._stored = dict(zip(attempt._stored, row[13:16], strict=True))
        attempt.solved_at, attempt.retired_at, attempt.receipt, attempt.retired_by = row[16:]
        return attempt

    def to_row(self) -> list[object]:
        actor = self.actor
        return [
            *(self.id, self.at, self.worktree, self.change, self.verdict),
            *(self.family, self.signature, self.error, self.command),
            *(actor.harness, actor.session, actor.model, self.source),
            *(dumps(self.previews), dumps([part.to_json() for part in self.parts]), dumps(self.proof)),
            *(self.solved_at, self.retired_at, self.receipt, self.retired_by),
        ]

    @property
    def is_dead_end(self) -> bool:
        return bool(self.change) and self.verdict in (FAILED, REGRESSED)

    @property
    def previews(self) -> dict[str, str]:
        """Each changed file, with a few redacted lines of its change."""
        previews: dict[str, str] = self._decode("previews")
        return previews

    @property
    def proof(self) -> dict[str, Any]:
        """What it takes to tell whether the surroundings have changed. See `recording`."""
        proof: dict[str, Any] = self._decode("proof")
        return proof

    @property
    def parts(self) -> list[Part]:
        if "parts" not in self._decoded:
            from umpire.changes.part import Part

            self._decoded["parts"] = [Part.from_json(each) for each in loads(self._stored["parts"])]
        parts: list[Part] = self._decoded["parts"]
        return parts

    @property
    def check(self) -> Check:
        return check_from_json(self.proof["check"])

    def _decode(self, name: str) -> Any:
        if name not in self._decoded:
            self._decoded[name] = loads(self._stored[name])
        return self._decoded[name]


class Objection:
    """A reason to deny a call."""

    def __init__(self, rule: str, message: str, path: str = "", change: str = "") -> None:
        self.rule, self.message, self.path, self.change = rule, message, path, change


class Decision:
    """A denial, a would-be denial or a note, kept so that it can be audited."""

    COLUMNS = "id, at, kind, rule, path, change, harness, session, message"

    def __init__(
        self, id: str, at: float, kind: str, rule: str, path: str, change: str, harness: str, session: str, message: str
    ) -> None:
        self.id, self.at, self.kind, self.rule, self.path, self.change = id, at, kind, rule, path, change
        self.harness, self.session, self.message = harness, session, message


_CHECK_FIELDS = "setting launcher signature built stopped partial layout_only failed_count passed_count unsettled"


def check_to_json(check: Check) -> dict[str, Any]:
    """Without messages: an attempt keeps the one redacted error that is shown."""
    scope = check.scope
    return {name: getattr(check, name) for name in _CHECK_FIELDS.split()} | {
        "head": [check.tool, check.family, check.kind, check.verdict],
        "scope": [scope.key, scope.folder, scope.targets, scope.filters, scope.narrowed],
        "failures": [[each.key, each.test, each.places] for each in check.failures],
    }


def run_to_json(check: Check, session: str) -> dict[str, Any]:
    assertions = {each.key: each.assertions for each in check.failures if each.assertions}
    return check_to_json(check) | {"session": session, "assertions": assertions}


def check_from_json(data: dict[str, Any]) -> Check:
    tool, family, kind, verdict = data["head"]
    check = Check(tool, family, kind, Scope(*data["scope"]), verdict)
    check.failures = [Failure(key, test, "", [(p, n) for p, n in places]) for key, test, places in data["failures"]]
    for failure in check.failures:
        failure.assertions = data.get("assertions", {}).get(failure.key, 0)
    for name in _CHECK_FIELDS.split():
        setattr(check, name, data[name])
    return check
