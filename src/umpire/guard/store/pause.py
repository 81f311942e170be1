"""`umpire off` and `on`. While a project is paused, the guard neither rules nor records."""

import os
from pathlib import Path

from umpire.system.project import Project

_FILE = "paused"


def is_paused(project: Project) -> bool:
    return os.path.exists(os.path.join(project.state, _FILE))


def set_paused(project: Project, paused: bool) -> None:
    if paused:
        Path(project.make_state_folder(), _FILE).touch(0o600)
    else:
        Path(project.state, _FILE).unlink(missing_ok=True)
