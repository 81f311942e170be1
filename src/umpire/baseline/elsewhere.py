"""The one way to run a command on another version of a project's files."""

import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from umpire.baseline import leaks
from umpire.system.errors import UmpireError
from umpire.system.git import environment
from umpire.system.processes import bubblewrap, children

# A build folder that lies outside the project would be shared with today's code.
_SHARED_BUILDS = ("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR", "PYTHONPYCACHEPREFIX")
NO_INSTALLS = {
    "UV_NO_SYNC": "1",
    "npm_config_verify_deps_before_run": "false",  # npm may warn of this name, but pnpm 10 reads no other
    "pnpm_config_verify_deps_before_run": "false",
}


class Unavailable(UmpireError):
    """A check cannot be run on that version. The message follows "because"."""


@dataclass(frozen=True)
class Staged:
    """What a folder that has been filled with a version still lacks."""

    lent: list[str]  # today's folders that it needs, and must not change
    approximate: list[str] = field(default_factory=list)  # data files that were not held exactly


@dataclass(frozen=True)
class Ran:
    """How a command ran. Paths in `output` have been turned back into the project's own."""

    exit_code: int | None = None  # None if it did not run, or ran out of time
    output: str = ""
    cut: bool = False
    refusal: str = ""  # why the command could not be run on that version
    approximate: list[str] = field(default_factory=list)


def run_on(
    root: Path,
    fill: Callable[[Path], Staged],
    command: str,
    cwd: str | Path,
    *,
    variables: Mapping[str, str] = {},
    timeout: float | None = None,
    stop: threading.Event | None = None,
    on_line: Callable[[str], None] | None = None,
) -> Ran:
    """`fill` writes the version into an empty folder, or raises Unavailable.

    Under bubblewrap that folder appears at the project's own path. Elsewhere the command runs in it.
    """
    folder = Path(cwd).resolve().relative_to(root)
    with tempfile.TemporaryDirectory(prefix="umpire-baseline-", ignore_cleanup_errors=True) as scratch:
        stage = Path(scratch).resolve() / root.name
        stage.mkdir()
        try:
            staged = fill(stage)
        except Unavailable as cause:
            return Ran(refusal=str(cause))
        if not (stage / folder).is_dir():
            return Ran(refusal=f"the folder {folder} did not exist then")
        env = {name: value for name, value in environment().items() if name not in _SHARED_BUILDS}
        env |= {**variables, **NO_INSTALLS, "CARGO_TARGET_DIR": str(Path(scratch, "cargo"))}
        argv = ["sh", "-c", command]
        if bubblewrap.works():
            argv = [*_mounts(root, stage, staged.lent), "--chdir", str(root / folder), "--", *argv]
        else:
            _link(root, stage, staged.lent)
            copy = leaks.Copy(root, stage, staged.lent)
            env |= copy.redirections(env)
            if leak := next(copy.leaks(command, env), None):
                problem = f"{leak} leads to the current files at {root}"
                return Ran(refusal=f"{problem}, and hiding them needs bubblewrap, which does not work here")
        with children.Process(argv, cwd=stage / folder, env=env, stdin=b"", merge=True, on_line=on_line) as process:
            ended = process.wait(timeout=timeout, stop=stop)
    exit_code = None if ended.cause in ("timeout", "stopped") else ended.shell_code
    return Ran(exit_code, ended.stdout.replace(str(stage), str(root)), ended.cut, approximate=staged.approximate)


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
