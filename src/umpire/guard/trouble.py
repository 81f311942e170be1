"""The guard's own errors, which are logged for `umpire doctor` and never reach the agent."""

import os
import traceback
from contextlib import suppress

from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.incidents import log_incident
from umpire.system.project import find_project


def report(error: BaseException, cwd: str) -> None:
    """Logs it beside the ledger or, failing that, in the user's state folder."""
    message = describe(error)
    with suppress(OSError, ValueError):
        project = find_project(cwd)
        if project and log_incident(project.make_state_folder(), message):
            return
    log_incident(home.state_folder(), message)


def describe(error: BaseException) -> str:
    if isinstance(error, UmpireError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    place = f" at {os.path.basename(frames[-1].filename)}:{frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"
