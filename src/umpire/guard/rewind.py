"""Lists the versions of the files that checks have run on, and restores one."""

import difflib
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from umpire.changes import exact
from umpire.changes.roles import is_tool_file
from umpire.changes.source import Opaque
from umpire.changes.tree import IGNORED, Tree
from umpire.changes.workspace import Lost
from umpire.guard.store.records import Role, Run
from umpire.guard.timeline import Timeline
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically

_SAVED = "saved tree"


@dataclass
class Stop:
    """A tree that one can go back to."""

    id: str
    at: float
    runs: list[Run] = field(default_factory=list)  # the latest of each check; none for a tree that a rewind saved


@dataclass
class Way:
    """What differs between the present files and a stop."""

    present: Tree
    target: Tree
    paths: list[str]  # that differ
    ignored: list[str]  # that differ too, and of which only a hash is kept


def stops(timeline: Timeline) -> list[Stop]:
    """The latest first."""
    ledger = timeline.ledger
    found = {id: Stop(id, at) for id, at in ledger.recall_all(_SAVED).items() if ledger.has_text(id)}
    for run in ledger.all_runs(timeline.now):
        if run.worktree != ledger.worktree or run.role not in (Role.WORK, Role.ASIDE):
            continue
        stop = found.setdefault(run.tree, Stop(run.tree, run.at))
        if all((run.family, run.scope) != (later.family, later.scope) for later in stop.runs):
            stop.runs.append(run)
    return sorted(found.values(), key=lambda stop: -stop.at)


def way_to(timeline: Timeline, id: str) -> Way:
    matching = [stop.id for stop in stops(timeline) if id and stop.id.startswith(id)]
    if len(matching) != 1:
        fault = f"{len(matching)} versions have an id that starts with" if matching else "No version has the id"
        raise UmpireError(f"{fault} `{id}`. `umpire rewind` lists them.")
    try:
        return way_between(timeline, timeline.workspace.snapshot(), timeline.tree(matching[0]))
    except Lost:
        raise UmpireError(f"The files of `{id}` are no longer stored, or git has deleted its commit.") from None


def way_between(timeline: Timeline, present: Tree, target: Tree) -> Way:
    """Leaves out the settings of Umpire and of the harnesses. Raises Lost."""
    workspace = timeline.workspace
    paths = [path for path in workspace.changed(present, target) if not is_tool_file(path)]
    paths = [path for path in paths if workspace.content(present, path) != workspace.content(target, path)]
    names = [name for name in present.setup | target.setup if present.setup.get(name) != target.setup.get(name)]
    ignored = [name.removeprefix(IGNORED) for name in names if name.startswith(IGNORED) or ".env" in name]
    return Way(present, target, paths, ignored)


def diff(timeline: Timeline, way: Way) -> str:
    """A unified diff of the stored texts, in which secrets are masked."""
    lines: list[str] = []
    for path in way.paths:
        now, then = (timeline.workspace.content(tree, path) for tree in (way.present, way.target))
        if isinstance(now, Opaque) or isinstance(then, Opaque):
            lines.append(f"{path} differs, but only its hash is stored")
            continue
        old, new = ("/dev/null" if text is None else f"{side}/{path}" for side, text in (("a", now), ("b", then)))
        lines += difflib.unified_diff((now or "").splitlines(), (then or "").splitlines(), old, new, lineterm="")
    return "\n".join(lines)


def apply(timeline: Timeline, way: Way) -> list[str]:
    """Saves the present tree, then restores each file that is held exactly on both sides. Returns the others."""
    root = Path(timeline.workspace.root)
    wanted = _exact_files(timeline, way.target, way.paths)
    saved = _exact_files(timeline, way.present, way.paths)
    paths = [path for path in way.paths if path in wanted and path in saved and _is_plain(root, path)]
    timeline.ledger.remember(_SAVED, timeline.keep_tree(way.present), timeline.now)
    timeline.ledger.commit()
    for path in sorted(paths, key=lambda path: wanted[path] is not None):
        file = wanted[path]
        if file is None:
            (root / path).unlink(missing_ok=True)
        else:
            write_atomically(str(root / path), file.data, file.mode)
    return [path for path in way.paths if path not in paths]


@dataclass(frozen=True)
class _File:
    data: bytes
    mode: int = 0o666  # for a new file, before the umask


def _exact_files(timeline: Timeline, tree: Tree, paths: list[str]) -> dict[str, _File | None]:
    """None for a file that the tree lacks."""
    workspace = timeline.workspace
    held = exact.uncommitted(workspace, tree).held
    files: dict[str, _File | None] = {}
    for path in paths:
        if path in held:
            data = held[path]
            files[path] = None if data is None else _File(data)
    clean = [path for path in paths if path not in tree.files]
    committed = [path for path in clean if workspace.content(tree, path) is not None]
    files |= {path: None for path in clean if path not in committed}
    if tree.head and committed:
        with tempfile.TemporaryDirectory(prefix="umpire-rewind-") as scratch:
            exact.write_commit(workspace.root, tree.head, Path(scratch), committed)
            written = {path: Path(scratch, path) for path in committed}
            regular = {path: file for path, file in written.items() if file.is_file() and not file.is_symlink()}
            files |= {path: _File(file.read_bytes(), file.stat().st_mode & 0o777) for path, file in regular.items()}
    return files


def _is_plain(root: Path, path: str) -> bool:
    """A regular file or none, and not behind a link."""
    file = root / path
    return os.path.realpath(file) == str(file) and (file.is_file() or not file.exists())
