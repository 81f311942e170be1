"""What a step works with."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from umpire.flow.templates import Scope
from umpire.settings.loading import Settings
from umpire.system.project import Project


@dataclass(frozen=True)
class Context:
    project: Project
    cwd: Path
    settings: Settings
    scope: Scope
    deadline: float  # on the monotonic clock
    tell: Callable[[str], None] = lambda line: None
    stop: threading.Event = field(default_factory=threading.Event)
    # Held to change the files, and to copy them, so that no model is shown an edit that is still on trial.
    tree_lock: threading.Lock = field(default_factory=threading.Lock)

    def time_left(self) -> float:
        return self.deadline - time.monotonic()
