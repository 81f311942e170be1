"""A workflow's progress, its ending, and its memory."""

from __future__ import annotations

import shlex
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from rich import progress
from rich.console import Console
from rich.live import Live
from rich.text import Text

from umpire.cli.output import say, show_json, shown, tell
from umpire.failures.envelope import Envelope
from umpire.flow.plan import Plan
from umpire.flow.results import Result, Status
from umpire.flow.secrets import Secrets
from umpire.flow.setup.stage import Stage
from umpire.system.text import count, duration, flatten, printable

_STYLES = {Status.COMPLETED: "green", Status.FAILED: "bold red", Status.SKIPPED: "dim"}


class Progress:
    """A line for each event. On a terminal, the steps that are running also spin below them."""

    def __init__(self, quiet: bool, secrets: Secrets) -> None:
        self._quiet, self._secrets = quiet, secrets
        self._lock, self._tasks = threading.Lock(), dict[str, progress.TaskID]()
        columns = progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False)
        self._is_live = sys.stderr.isatty() and not quiet
        self._spinners = progress.Progress(*columns, progress.TimeElapsedColumn(), console=Console(stderr=True))
        self._display: Live | None = None

    def __enter__(self) -> Self:
        self._start_spinners()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_spinners()

    def started(self, label: str) -> None:
        self._tasks[label] = self._spinners.add_task(flatten(label, 60), total=None)
        if not self._is_live:
            self.said(label, "started")
        elif self._display and self._display.is_started:
            with self._lock, suppress(OSError):
                self._display.refresh()

    def said(self, label: str, line: str) -> None:
        if not self._quiet:
            self._line((f"{label}: ", "bold"), (self._secrets.redact(line), "dim"))

    @contextmanager
    def asking(self, label: str, question: str) -> Iterator[None]:
        """The spinners rest, or they would wipe out what is being typed."""
        with self._lock:
            self._stop_spinners()
            tell((f"{label}: ", "bold"), question)
        try:
            yield
        finally:
            with self._lock:
                self._start_spinners()

    def ended(self, label: str, result: Result) -> None:
        if label in self._tasks:
            self._spinners.remove_task(self._tasks.pop(label))
        if result.is_resumed:
            self.said(label, f"{result.status} earlier")
        elif result.failed or not self._quiet:
            self._line((f"{label}: ", "bold"), (result.status, _STYLES[result.status]), (self._detail(result), ""))

    def _detail(self, result: Result) -> str:
        """A failed item has had a line of its own."""
        if result.status is Status.SKIPPED:
            return ""
        detail = f" in {duration(result.seconds)}"
        if result.failed and result.items:
            return f"{detail}: {sum(item.result.failed for item in result.items)} of {count(len(result.items), 'item')}"
        if result.failed:
            return f"{detail}: {self._secrets.redact(result.error)}".replace("\n", "\n    ")
        return detail

    def _start_spinners(self) -> None:
        """In a new display, since one that is started again would wipe out the lines written meanwhile."""
        if self._is_live:
            console = self._spinners.console
            self._display = Live(self._spinners, console=console, transient=True, redirect_stdout=False)
            with suppress(OSError):  # the terminal is gone
                self._display.start(refresh=True)

    def _stop_spinners(self) -> None:
        if self._display:
            with suppress(OSError):
                self._display.stop()

    def _line(self, *pieces: tuple[str, str]) -> None:
        """Only the spinners' own console knows to clear them first."""
        with self._lock:
            if not self._is_live:
                tell(*pieces)
                return
            with suppress(OSError):
                text = Text.assemble(*((printable(words), style) for words, style in pieces))
                self._spinners.console.print(text, soft_wrap=True)


def show_ending(
    plan: Plan, stage: Stage, envelope: Envelope, results: Mapping[str, Result], resumable_as: str | None, as_json: bool
) -> None:
    resume = resumable_as and shlex.join(["umpire", "flow", "run", resumable_as, "--resume"])
    if as_json:
        steps = [{"name": name} | result.fields(stage.secrets) for name, result in results.items()]
        own = {"arm": None, "workflow": plan.name, **stage.names(), "resume": resume, "steps": steps}
        show_json(envelope.fields() | own)
    elif envelope.result:
        say(envelope.result)
    if left := [name for name, result in results.items() if result.status is Status.NOT_RUN]:
        tell(f"Not run: {', '.join(left)}")
    if resume:
        tell(f"To go on without repeating what has finished: {resume}")


def show_memory(name: str, path: Path, contents: Mapping[str, list[dict[str, Any]]]) -> None:
    if not any(contents.values()):
        say(f"Nothing is stored for {name}.")
        return
    say((name, "bold"), (f"  {shown(path)}", "dim"))
    for kind, entries in contents.items():
        if entries:
            say("\n", (kind.capitalize(), "bold"))
        for entry in entries:
            text, detail = _memory_line(kind, entry)
            say(f"  {flatten(text, 500)}", (f"  {flatten(detail, 500)}".rstrip(), "dim"))


def _memory_line(kind: str, entry: Mapping[str, Any]) -> tuple[str, str]:
    if kind == "facts":
        return entry["fact"], entry["source"]
    if kind == "relationships":
        return f"{entry['from']} {entry['type']} {entry['to']}", str(entry["evidence"] or "")
    properties = ", ".join(f"{key}={value}" for key, value in entry["properties"].items())
    return f"{entry['entity_name']} ({entry['entity_type']})", properties
