"""What is known so far of one project: the versions of its tree, who changed what, and each check's results."""

from collections.abc import Callable
from dataclasses import dataclass, field

from umpire.changes.syntax.outline import Outlines
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost, Workspace
from umpire.guard.events import Actor
from umpire.guard.rulings import Action, Finding
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.records import Decision, DecisionKind
from umpire.guard.store.scratch import Scratch
from umpire.system.database import Busy
from umpire.system.digest import digest


@dataclass(kw_only=True)
class Timeline:
    """The timeline as of one event."""

    ledger: Ledger
    workspace: Workspace
    scratch: Scratch
    outlines: Outlines = field(default_factory=Outlines)
    actor: Actor
    now: float
    event_id: str  # the same when one event arrives twice
    before_commit: Callable[[list[Finding], bool], None] | None = None  # called with the arguments of `store`

    def tree(self, id: str) -> Tree:
        tree = self.ledger.tree(id)
        if tree is None:
            raise Lost
        return tree

    def keep_tree(self, tree: Tree, *, forever: bool = False) -> str:
        return self.ledger.put_tree(tree, self.now, forever=forever)

    def first_tree(self) -> Tree:
        """The tree as the guard first saw it. Attempts before the first check are measured from there."""
        return self.tree(self.ledger.recall("first tree") or "")

    def take_first_look(self, tree: Tree | None = None) -> None:
        if self.ledger.recall("first tree") is None:
            self.ledger.remember("first tree", "", self.keep_tree(tree or self.workspace.snapshot(), forever=True))

    def store(self, findings: list[Finding], *, denied: bool) -> None:
        """Commits all that the event added. If the ledger is locked it raises Busy, and the writes wait in a file."""
        for finding in findings:
            if finding.action in (Action.DENY, Action.NOTE, Action.BOUNCE):
                self.ledger.put_decision(self._decision(finding, denied))
        if self.before_commit:
            self.before_commit(findings, denied)
        try:
            self.ledger.commit()
        except Busy:
            if not denied:  # a block that cannot be stored is not made, so it leaves nothing to spool
                self.ledger.spool()
            raise

    def close(self) -> None:
        self.workspace.close()
        self.ledger.close()

    def _decision(self, finding: Finding, denied: bool) -> Decision:
        kind = DecisionKind.BOUNCE if finding.action is Action.BOUNCE else DecisionKind.NOTE
        if finding.action is Action.DENY:
            kind = DecisionKind.DENY if denied else DecisionKind.WOULD_DENY
        id = finding.once or digest(self.event_id, kind, finding.rule, finding.change)
        actor = self.actor
        return Decision(
            id,
            self.now,
            kind,
            finding.rule,
            finding.path,
            finding.change,
            actor.harness,
            actor.session,
            finding.message,
        )
