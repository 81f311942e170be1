"""A workflow's plan, and its progress."""

from __future__ import annotations

import sys
import threading
from contextlib import suppress
from typing import Any, Self

from rich import progress
from rich.console import Console
from rich.text import Text

from umpire.cli.output import say, show_json, tell
from umpire.flow import templates
from umpire.flow.engine import casts
from umpire.flow.plan import Plan
from umpire.flow.results import Result
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import duration, flatten, printable

_STYLES = {"completed": "green", "failed": "bold red", "skipped": "dim"}


class Progress:
    """A line for each event. On a terminal, the steps that are running also spin below them."""

    def __init__(self, quiet: bool) -> None:
        self._quiet, self._lock, self._tasks = quiet, threading.Lock(), dict[str, progress.TaskID]()
        columns = progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False)
        self._is_live = sys.stderr.isatty() and not quiet
        self._spinners = progress.Progress(
            *columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )

    def __enter__(self) -> Self:
        if self._is_live:
            self._spinners.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_live:
            with suppress(OSError):  # the terminal is gone
                self._spinners.stop()

    def started(self, step: str) -> None:
        self._tasks[step] = self._spinners.add_task(flatten(step, 60), total=None)
        if not self._is_live:
            self.said(step, "started")

    def said(self, step: str, line: str) -> None:
        if not self._quiet:
            self._line((f"{step}: ", "bold"), (redact(line), "dim"))

    def ended(self, step: str, result: Result) -> None:
        self._spinners.remove_task(self._tasks[step])
        detail = f" in {duration(result.seconds)}" * (result.status != "skipped")
        detail += f": {redact(result.error)}".replace("\n", "\n    ") * result.failed
        if result.failed or not self._quiet:
            self._line((f"{step}: ", "bold"), (result.status, _STYLES[result.status]), (detail, ""))

    def _line(self, *pieces: tuple[str, str]) -> None:
        """Only the spinners' own console knows to clear them first."""
        with self._lock:
            if not self._is_live:
                tell(*pieces)
                return
            with suppress(OSError):
                text = Text.assemble(*((printable(words), style) for words, style in pieces))
                self._spinners.console.print(text, soft_wrap=True)


def show_plan(plan: Plan, args: dict[str, str], settings: Settings, as_json: bool) -> None:
    steps = {name: Result(output=f"<output of {name}>").for_templates() for name in plan.steps}
    scope, who = (
        {"args": args, "steps": steps, "item": "<item>", "workflow": plan.name},
        casts(plan, settings, may_be_empty=True),
    )
    rows: list[dict[str, Any]] = []
    for step in map(plan.steps.__getitem__, plan.order):
        row = {"after": sorted(plan.needs[step.name]), "if": step.condition, "for_each": step.for_each}
        if cast := who.get(step.name):
            row |= {"role": step.role, "execution": cast.execution, "arms": [redact(each) for each in cast.arms]}
        for key in ("run", "prompt", "source", "verify"):
            text = getattr(step, key)
            with suppress(UmpireError):  # it needs a real output, so the template stands for it
                text = templates.render(text, scope) if key == "prompt" else templates.render_command(text, scope)[1]
            row[key] = redact(text).strip()
        rows.append({"name": step.name, "type": step.type} | {key: value for key, value in row.items() if value})
    if as_json:
        show_json({"workflow": plan.name, "dry_run": True, "steps": rows})
        return
    for row in rows:
        say((str(row.pop("name")), "bold"), f" ({row.pop('type')})")
        for key, value in row.items():
            text = ", ".join(value) if isinstance(value, list) else str(value)
            say((f"  {key:<10}", "dim"), text.replace("\n", "\n" + " " * 12))
