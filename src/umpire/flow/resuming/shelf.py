"""The unfinished runs of one workflow in one folder.

They lie in the user's state folder, where no repository can plant an answer. Each is a folder with `run.json`, and a
file for each step and item that has ended. Its process holds a lock on it.
"""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from umpire.flow.resuming.entries import VERSION
from umpire.flow.resuming.invocation import Invocation
from umpire.system import home
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import Occupied, locked

KEPT_DAYS = 30
_STILL_RUNNING = "This workflow is still running here. Wait for it to end."


@dataclass(frozen=True)
class Earlier:
    folder: Path
    invocation: Invocation


class Shelf:
    def __init__(self, workflow: Path, cwd: Path) -> None:
        self._folder = Path(home.state_folder(), "flows")
        self._prefix = digest(workflow.resolve(), cwd.resolve())

    def to_resume(self, args: Mapping[str, str]) -> Earlier:
        """The latest run that had these arguments, or else the latest of all."""
        runs = list(self._runs())
        if not runs:
            raise UmpireError("This workflow has no unfinished run in this folder. Run it without --resume.")
        alike = [
            run for run in runs if all(run.invocation.args.get(name, value) == value for name, value in args.items())
        ]
        for run in alike or runs:
            with suppress(Occupied, FileNotFoundError), held(run.folder):
                return run
        raise UmpireError(_STILL_RUNNING)

    def new_folder(self) -> Path:
        os.makedirs(home.state_folder(), 0o700, exist_ok=True)
        self._folder.mkdir(0o700, exist_ok=True)
        folder = self._folder / f"{self._prefix}-{time.time_ns():020}-{os.getpid()}"
        folder.mkdir(0o700)
        return folder

    def describe(self, folder: Path, invocation: Invocation) -> None:
        write_atomically(str(folder / "run.json"), json.dumps({"version": VERSION} | dict(invocation)).encode())

    def tidy(self, done: Invocation | None) -> None:
        """Removes what has expired, and the earlier runs of a call that has now succeeded."""
        with suppress(OSError, UmpireError):
            oldest = time.time() - KEPT_DAYS * 86400
            stale = [folder for folder in self._folder.iterdir() if folder.stat().st_mtime < oldest]
            if done:
                stale += [run.folder for run in self._runs() if run.invocation == done]
            for folder in stale:
                with suppress(Occupied, FileNotFoundError), held(folder):
                    remove(folder)

    def _runs(self) -> Iterator[Earlier]:
        """The latest first."""
        for file in sorted(self._folder.glob(f"{self._prefix}-*/run.json"), reverse=True):
            with suppress(OSError, ValueError, LookupError, TypeError):
                fields = json.loads(file.read_bytes())
                if fields["version"] > VERSION:
                    raise UmpireError(f"{file} is from a newer Umpire. Upgrade Umpire, or run without --resume.")
                yield Earlier(file.parent, Invocation.model_validate(fields))


def held(folder: Path) -> AbstractContextManager[None]:
    return locked(folder / "lock", _STILL_RUNNING)


def remove(folder: Path) -> None:
    """`run.json` goes first, so that a half-removed folder is not taken for a run."""
    (folder / "run.json").unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
