"""The one way to run a command on another version of a project's files."""

import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from umpire.baseline.leaks import leaks
from umpire.baseline.staging import add_ignored
from umpire.changes.exact import write_tree
from umpire.changes.roles import is_code
from umpire.changes.tree import Tree
from umpire.changes.workspace import Workspace
from umpire.system.git import environment
from umpire.system.processes import bubblewrap, children

# A build folder that lies outside the project would be shared with today's code.
_SHARED_BUILDS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PYTHONPYCACHEPREFIX")
_NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}


@dataclass(frozen=True)
class Ran:
    """Paths in its output are the project's own."""

    exit_code: int | None = None  # None if it did not run, or ran out of time
    output: str = ""
    cut: bool = False
    refusal: str = ""  # why it says nothing of that version
    approximate: list[str] = field(default_factory=list)  # data files that were not held exactly


def run_on(
    workspace: Workspace,
    tree: Tree,
    command: str,
    cwd: str,
    *,
    timeout: float | None = None,
    stop: threading.Event | None = None,
    on_line: Callable[[str], None] | None = None,
) -> Ran:
    """Under bubblewrap the old files appear at the project's own path. Elsewhere it runs in a copy. Raises Lost."""
    root = Path(workspace.root)
    folder = Path(cwd).resolve().relative_to(root)
    with tempfile.TemporaryDirectory(prefix="umpire-baseline-", ignore_cleanup_errors=True) as scratch:
        stage = Path(scratch).resolve() / root.name
        stage.mkdir()
        lost = write_tree(workspace, tree, stage)
        if code := [path for path in lost if is_code(path)]:
            return Ran(refusal=f"that version of {code[0]} was not stored exactly")
        if not (stage / folder).is_dir():
            return Ran(refusal=f"the folder {folder} did not exist then")
        lent = add_ignored(root, stage)
        env = {name: value for name, value in environment().items() if name not in _SHARED_BUILDS} | _NO_INSTALLS
        env["CARGO_TARGET_DIR"] = str(Path(scratch, "cargo"))
        argv = ["sh", "-c", command]
        if bubblewrap.works():
            argv = [*_mounts(root, stage, lent), "--chdir", str(root / folder), "--", *argv]
        else:
            _link(root, stage, lent)
            if leak := next(leaks(root, stage, lent, command, env), None):
                return Ran(
                    refusal=f"{leak} leads to today's files at {root}, and bubblewrap does not work here to hide them"
                )
        with children.Process(argv, cwd=stage / folder, env=env, stdin=b"", merge=True, on_line=on_line) as process:
            ended = process.wait(timeout=timeout, stop=stop)
    exit_code = None if ended.cause in ("timeout", "stopped") else ended.shell_code
    return Ran(exit_code, ended.stdout.replace(str(stage), str(root)), ended.cut, approximate=lost)


def _mounts(root: Path, stage: Path, lent: list[str]) -> list[str]:
    words = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--bind", str(stage), str(root)]
    for name in [".git", *lent] if (root / ".git").exists() else lent:
        words += ["--ro-bind", str(root / name), str(root / name)]
    return words


def _link(root: Path, stage: Path, lent: list[str]) -> None:
    for name in lent:
        if (stage / name).is_dir():
            os.rmdir(stage / name)  # a submodule's empty folder
        (stage / name).symlink_to(root / name)
