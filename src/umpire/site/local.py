"""Pages of the user's own work. They are served, and published only on request."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from umpire.guard import report
from umpire.guard.account import review
from umpire.guard.events import Actor
from umpire.guard.observe.live import open_timeline
from umpire.guard.store.ledger import Ledger
from umpire.route.policy import Policy
from umpire.run.history.store import Store
from umpire.site import conversations, router
from umpire.site.output import Output
from umpire.site.pages import without_secrets
from umpire.system.project import Project

_PATIENCE_S = 5
_LISTED_RUNS = 200

Context = dict[str, Any]


@dataclass(frozen=True)
class Local:
    """Whose router and project to show."""

    project: Project | None
    policy: Policy

    def links(self) -> list[tuple[str, str]]:
        return [(path.removesuffix(".html").capitalize(), path) for path in self._pages()]

    def publish_all(self, output: Output) -> None:
        output.file("assets/report.css", report.STYLE.read_text(encoding="utf-8"))
        for path in self._pages():
            self.publish(path, output)

    def publish(self, path: str, output: Output) -> None:
        """It does nothing for a path that is no local page."""
        if gather := self._pages().get(path):
            output.local_page(path, **gather())

    def _pages(self) -> dict[str, Callable[[], Context]]:
        """Each page has its template's name."""
        project = self.project
        pages: dict[str, Callable[[], Context]] = {}
        if project and os.path.isdir(project.state):
            pages[conversations.TEMPLATE] = lambda: _conversations(project)
            pages["tests.html"] = lambda: _tests(project)
            pages["ledger.html"] = lambda: _ledger(project)
        if project:
            pages["runs.html"] = lambda: _runs(project)
        return pages | {"router.html": lambda: router.context(self.policy)}


def _conversations(project: Project) -> Context:
    with Ledger(project, patience=_PATIENCE_S) as ledger:
        return conversations.context(*conversations.of_ledger(ledger), is_scan=False)


def _tests(project: Project) -> Context:
    with closing(open_timeline(project, Actor("umpire"), time.time(), patience=_PATIENCE_S)) as timeline:
        return {"tests": review.troubled_tests(timeline)}


def _ledger(project: Project) -> Context:
    with Ledger(project, patience=_PATIENCE_S) as ledger:
        gathered = report.gather(ledger, os.path.basename(project.main), time.time())
    return {"report": Markup(without_secrets(report.render(gathered, "body.html")))}


def _runs(project: Project) -> Context:
    unreadable: list[str] = []
    records = Store(project).all(unreadable.append)
    return {"runs": records[:_LISTED_RUNS], "more": len(records[_LISTED_RUNS:]), "unreadable": unreadable}
