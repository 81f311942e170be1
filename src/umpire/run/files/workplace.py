"""The files that a run works on: as they were, as they are, and what the run leaves of them for review."""

import glob
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Self

from umpire.baseline.elsewhere import Staged, Unavailable
from umpire.baseline.staging import add_ignored
from umpire.changes.roles import holds_secrets
from umpire.run.files.checkpoints import Changes, Checkpoint, Checkpoints
from umpire.run.files.copying import copy_files, replace_file
from umpire.run.files.index import Index
from umpire.run.files.originals import Originals
from umpire.run.files.repository import Repository
from umpire.run.files.versions import Versions, text_of
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred
from umpire.system.project import Project


class Workplace:
    """It keeps the old files in the run's own folder, so that another process can take over from a killed one."""

    def __init__(
        self, project: Project, cwd: Path, versions: Versions, checkpoints: Checkpoints, start: Checkpoint
    ) -> None:
        self.project, self.root, self.cwd, self.versions = project, Path(project.root), cwd, versions
        self.repository, self.checkpoints = checkpoints.repository, checkpoints
        self.start = self.now = start
        self.originals = Originals(self.repository, start, versions.before)
        self.index = Index()  # of the user's own tree
        self.by_arms: set[str] = set()  # what changed during an attempt, ignored files too
        self.check_variables: dict[str, str] = {}
        self.arm_variables: dict[str, str] = {}

    @classmethod
    def begin(
        cls, project: Project, cwd: Path, versions: Versions, checkpoints: Checkpoints, *, with_ignored: bool
    ) -> Self:
        place = cls(project, cwd, versions, checkpoints, checkpoints.take())
        originals = place.originals
        originals.save(with_ignored=with_ignored)
        state = {"start": place.start.to_json(), "uncommitted": originals.uncommitted, "unsaved": originals.unsaved}
        write_atomically(str(versions.start_file), json.dumps(state).encode())
        return place

    @classmethod
    def reopen(cls, project: Project, versions: Versions) -> Self | None:
        """None if no arm can have started."""
        try:
            state = json.loads(versions.start_file.read_bytes())
        except FileNotFoundError:
            return None
        start = Checkpoint.from_json(state["start"])
        place = cls(project, Path(project.root), versions, Checkpoints(Repository.of(project), start), start)
        place.originals.uncommitted, place.originals.unsaved = state["uncommitted"], state["unsaved"]
        place.look_after_arm()
        return place

    def look_after_arm(self) -> Changes:
        """Returns what has changed since the last look."""
        found, self.now = self.now, self.checkpoints.take()
        self.by_arms |= self.now.changes_since(found, with_ignored=True).keys()
        return self.now.changes_since(found)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """What a check leaves behind, or does to ignored files, is no arm's work."""
        self._drop_stale_bytecode()
        try:
            yield
        finally:
            with deferred():
                found, self.now = self.now, self.checkpoints.take(after_check=True)
                rewritten = self.now.changes_since(found, with_ignored=True).keys() & self.now.files.keys()
                self.by_arms -= {path for path in rewritten if not self.now.files[path].is_visible}

    def is_untouched(self) -> bool:
        """Whether nothing has changed since the last look."""
        return self.checkpoints.take() == self.now

    @property
    def changes(self) -> Changes:
        return self.now.changes_since(self.start)

    @property
    def ignored_changes(self) -> list[str]:
        """The files that git ignores, and that an arm has changed."""
        changes, visible = self.now.changes_since(self.start, with_ignored=True), self.changes
        return [path for path in changes if path in self.by_arms and path not in visible]

    def old_text(self, path: str) -> str | None:
        return text_of(self.originals.copy_of(path))

    def text(self, path: str) -> str | None:
        return text_of(self.root / path) if path in self.now.files else None

    def patch(self) -> str:
        shown = [path for path in self.changes if not holds_secrets(path)]
        return Versions.patch({path: (self.old_text(path), self.text(path)) for path in shown})

    def put_back(self, paths: Sequence[str]) -> None:
        """What it overwrites is set aside."""
        self.originals.put_back(paths, self.versions.new_aside())
        self.now = self.checkpoints.take()

    def stage(self, old: Sequence[str], folder: Path) -> Staged:
        """Fills a folder with the files as they are, but for the `old` ones, which are as they were."""
        copy_files(self.root, folder, (path for path, file in self.now.files.items() if file.is_visible))
        lent = add_ignored(self.root, folder, self.now.listing.ignored)
        for path in old:
            copy = self.originals.copy_of(path)
            if (copy is None and path in self.start.files) or any(f"{path}/".startswith(f"{name}/") for name in lent):
                raise Unavailable(f"the old version of {path} cannot be put in place")
            replace_file(folder, path, copy)
        return Staged(lent)

    def keep_versions(self, paths: Sequence[str], *, also_old: Sequence[str] = ()) -> list[str]:
        """Keeps these files as they were and as they are. Returns those whose present version could not be copied."""
        self.versions.write_patch(self.patch())
        self.originals.keep_only([*paths, *also_old])
        present = [path for path in paths if path in self.now.files and not self.now.files[path].is_folder]
        return self.versions.after.add(self.root, present)

    def _drop_stale_bytecode(self) -> None:
        """Python tells a stale cache by size and whole seconds, so it can miss a quick fix of the same length."""
        for file in (self.root / path for path in self.by_arms if path.endswith(".py")):
            for cache in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*.pyc"):
                cache.unlink()


def exclusive(project: Project, advice: str = "Wait for it.") -> AbstractContextManager[None]:
    """Locks the tree, since two runs in it would be graded on each other's work."""
    require_project(project)
    lock = os.path.join(project.make_state_folder(), f"run-{digest(project.root, size=6)}.lock")
    return locked(lock, f"Another run is at work in {project.root}. {advice}")


def require_project(project: Project) -> None:
    if project.is_too_wide:
        raise UmpireError(f"{project.root} is not a project. Start from the folder that the work is in.")
