"""What a step works with."""

from __future__ import annotations

import threading
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol

from umpire.flow import templates
from umpire.flow.results import Result
from umpire.flow.setup.stage import Stage
from umpire.flow.templates import Scope
from umpire.flow.workflow import Step
from umpire.settings.loading import Settings
from umpire.system.project import Project


class Watcher(Protocol):
    """A label is the name of a step, or of one of its items."""

    def started(self, label: str) -> None: ...
    def said(self, label: str, line: str) -> None: ...
    def asking(self, label: str, question: str) -> AbstractContextManager[None]: ...
    def ended(self, label: str, result: Result) -> None: ...


@dataclass(frozen=True)
class Context:
    stage: Stage
    watcher: Watcher
    deadline: float  # on the monotonic clock
    label: str = ""
    scope: Scope = field(default_factory=dict)  # for commands and conditions
    concealed_scope: Scope = field(default_factory=dict)  # the same without secrets, for what a model or a person reads
    stop: threading.Event = field(default_factory=threading.Event)
    # Held to change the files, and to copy them, so that no model is shown an edit that is still on trial.
    tree_lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def project(self) -> Project:
        return self.stage.project

    @property
    def cwd(self) -> Path:
        return self.stage.cwd

    @property
    def settings(self) -> Settings:
        return self.stage.settings

    def tell(self, line: str) -> None:
        self.watcher.said(self.label, line)

    def time_left(self) -> float:
        return self.deadline - time.monotonic()

    def with_values(self, **values: Any) -> Context:
        concealed = self.stage.secrets.conceal_within(values)
        return replace(self, scope={**self.scope, **values}, concealed_scope={**self.concealed_scope, **concealed})

    def prose(self, template: str) -> str:
        """Values lose their secrets before a filter can disguise them, and then the whole text does."""
        return self.stage.secrets.conceal(templates.render(template, self.concealed_scope))

    def command(self, template: str) -> str:
        return templates.render_command(template, self.scope, self.stage.secrets)[0]

    def check(self, step: Step) -> str:
        """The command that verifies a step's work. Empty if there is none."""
        if step.verify is None:
            return str(self.stage.team.get("verify", "")) if self.stage.team else ""
        return self.command(step.verify) if step.verify.strip() else ""
