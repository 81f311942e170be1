"""The ledger as a document for people: Markdown, or one page that needs nothing else."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import PackageLoader, StrictUndefined, select_autoescape
from jinja2.sandbox import SandboxedEnvironment

from umpire.guard.rules import wording
from umpire.guard.rules.wall import FIXES_PER_WALL
from umpire.guard.store import history
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.records import Attempt, Decision, DecisionKind
from umpire.system.text import code_span, count, printable

MAX_ATTEMPTS, MAX_BLOCKS = 1000, 200
STYLE = Path(__file__).with_name("report.css")
_OUTCOMES: dict[str, str] = {
    DecisionKind.DENY: "blocked",
    DecisionKind.WOULD_DENY: "would have been blocked",
    DecisionKind.BOUNCE: "sent back",
}


@dataclass(frozen=True)
class Report:
    project: str
    now: float
    totals: dict[str, Any]
    walls: list[list[Attempt]]
    files: dict[str, list[Attempt]]  # the file touched last comes first; its attempts run oldest to latest
    blocks: list[Decision]
    left_out: int  # older attempts


def gather(ledger: Ledger, project: str, now: float) -> Report:
    attempts, totals = history.attempts(ledger, None, MAX_ATTEMPTS), history.totals(ledger)
    files: dict[str, list[Attempt]] = {}
    for attempt in attempts:
        for path in attempt.previews:
            files.setdefault(path, []).insert(0, attempt)
    groups = history.by_error(attempt for attempt in attempts if attempt.is_dead_end)
    walls = [group[::-1] for group in groups if _fixes(group) >= FIXES_PER_WALL - 1]
    blocks = history.decisions(ledger, MAX_BLOCKS, unless=DecisionKind.NOTE)
    return Report(project, now, totals, walls, files, blocks, sum(totals["attempts"].values()) - len(attempts))


def render(report: Report, kind: str) -> str:
    """`kind` is "md", "html", or "body.html" for a part of another page. Stored text stays text in each."""
    environment = SandboxedEnvironment(
        loader=PackageLoader(__name__, "."),
        autoescape=select_autoescape(["html.jinja"]),
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        code=code_span,
        gist=wording.gist,
        count=count,
        fixes=_fixes,
        outcome=lambda decision: _OUTCOMES[decision.kind],
        when=_when,
        who=wording.recorder,
        where=wording.where,
        without_advice=wording.without_advice,
    )
    return environment.get_template(f"report.{kind}.jinja").render(vars(report))


def _fixes(attempts: list[Attempt]) -> int:
    return len({attempt.change for attempt in attempts})


def _when(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M")
