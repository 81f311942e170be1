"""Makes an event count exactly once when one of the resident's workers dies in the middle of it.

Just before it commits, a worker notes its ruling and its writes in the call's journal. Whoever takes over either
finds no such note, and judges the event afresh, or applies the same writes and gives the same ruling. Applying
the ledger's writes twice changes nothing.
"""

from dataclasses import asdict
from functools import partial
from typing import Any

from umpire.guard.rulings import Finding, Ruling, answer
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.scratch import ScratchFiles
from umpire.resident.journal import Journal
from umpire.system.database import Busy
from umpire.system.project import Project


class JournaledScratch(ScratchFiles):
    """Gives whoever takes over each note as the worker first read it, even if the worker then changed it."""

    def __init__(self, project: Project, journal: Journal) -> None:
        super().__init__(project)
        self._journal = journal

    def get(self, name: str) -> dict[str, Any]:
        return self._journal.once(f"note {name}", partial(super().get, name))


def note_commit(
    journal: Journal, step: str, project: Project, ledger: Ledger, findings: list[Finding], denied: bool
) -> None:
    if ledger.uncommitted:
        ruling = answer(findings, may_deny=denied)
        journal.put(step, {"root": project.root, "ruling": asdict(ruling), "writes": ledger.uncommitted})


def repeat_commit(project: Project, commit: dict[str, Any]) -> Ruling:
    with Ledger(project) as ledger:
        for name, values in commit["writes"]:
            ledger.write(name, *values)
        try:
            ledger.commit()
        except Busy:
            ledger.spool()
    return Ruling(**commit["ruling"])
