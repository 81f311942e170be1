"""What one call into the guard works with."""

from __future__ import annotations

from umpire.changes.workspace import Lost, Workspace
from umpire.core.digest import digest
from umpire.guard.ledger import HOOK_PATIENCE, Ledger
from umpire.guard.records import Decision
from umpire.guard.scratch import Scratch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.outline import Outlines
    from umpire.changes.tree import Tree
    from umpire.core.project import Project
    from umpire.core.settings import Settings
    from umpire.guard.records import Actor


class Context:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        actor: Actor,
        call: str,
        now: float,
        command: str = "",
        patience: float = HOOK_PATIENCE,
    ) -> None:
        self.project, self.settings, self.actor, self.now = project, settings, actor, now
        self.call = digest(actor.session, call or now)  # the same when one event arrives twice
        self.pairing = digest(actor.session, call or command)  # the same at a command's start and at its end
        self.ledger = Ledger(project, patience=patience)
        self.scratch = Scratch(project)
        self.workspace = Workspace(project, self.ledger)
        self._outlines: Outlines | None = None

    @property
    def outlines(self) -> Outlines:
        if self._outlines is None:
            from umpire.changes.outline import Outlines

            self._outlines = Outlines()
        return self._outlines

    def tree(self, id: str) -> Tree:
        if (tree := self.ledger.tree(id)) is None:
            raise Lost
        return tree

    def first_look(self) -> None:
        """Before the first check, attempts are measured from the tree as the guard first saw it."""
        if self.ledger.recall("first tree") is None:
            tree = self.workspace.snapshot()
            self.ledger.remember("first tree", "", self.ledger.put_tree(tree, self.now, forever=True))

    def decide(self, kind: str, rule: str, message: str, *, path: str = "", change: str = "", id: str = "") -> str:
        """Records a decision for the audit trail, and returns its message."""
        actor = self.actor
        id = id or digest(self.call, kind, rule, change)
        self.ledger.put_decision(
            Decision(id, self.now, kind, rule, path, change, actor.harness, actor.session, message)
        )
        return message

    def close(self) -> None:
        self.workspace.close()
        self.ledger.close()
