"""Gives a lasting copy of a project, such as a worktree, the dependencies that the project has installed.

Packages are hard links, so that they cost no space. Installers replace files and do not write into them, so an install
in the copy leaves the project's own packages alone.
"""

import os
import shlex
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from umpire.baseline import staging
from umpire.baseline.leaks import Copy, pointers_in

_MAX_SCRIPT_BYTES = 1024 * 1024
_SCRIPT_FOLDERS = ("bin", ".bin")


def provide(copy: Copy, ignored: Iterable[str], spare: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Returns the variables to set in the copy. `spare` is a free path for an environment from outside the project."""
    for name in ignored:
        source, target = copy.root / name, copy.folder / name
        if staging.holds_dependencies(source) and not os.path.lexists(target):
            _clone(source.resolve(), target, [copy, Copy(source.resolve(), target)])
        else:
            staging.copy_if_small(copy.root, copy.folder, name)
    return copy.redirections(env) | _own_environment(copy, spare, env)


def _own_environment(copy: Copy, spare: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Clones the active virtual environment, if it lies outside the project and has an editable install of it.

    Otherwise `pip install -e .` in the copy would leave the user's environment pointing at the copy.
    """
    active = Path(env.get("VIRTUAL_ENV") or copy.root)
    pointers = [] if active.is_relative_to(copy.root) else pointers_in(active)
    if not any(copy.leads_back(file.read_text(errors="replace")) for file in pointers):
        return {}
    moved = Copy(active, spare)
    _clone(active, spare, [moved, copy])
    return {name: moved.repoint(copy.repoint(env.get(name, ""))) for name in ("PATH", "VIRTUAL_ENV")}


def _clone(source: Path, target: Path, moves: list[Copy]) -> None:
    def repoint(text: str) -> str:
        for move in moves:
            text = move.repoint(text)
        return text

    pointers = set(map(str, pointers_in(source)))
    for parent, folders, names in os.walk(source):
        into = os.path.normpath(os.path.join(target, os.path.relpath(parent, source)))
        os.makedirs(into, exist_ok=True)
        is_top = parent == str(source)
        if is_top:
            folders[:] = [name for name in folders if name not in staging.CACHES]
        may_hold_paths = is_top or os.path.basename(parent) in _SCRIPT_FOLDERS
        for name in folders + names:
            old, new = os.path.join(parent, name), os.path.join(into, name)
            if os.path.islink(old):
                os.symlink(repoint(os.readlink(old)), new)
            elif not os.path.isfile(old):
                continue
            elif (may_hold_paths or old in pointers) and os.path.getsize(old) <= _MAX_SCRIPT_BYTES:
                text = os.fsdecode(Path(old).read_bytes())
                if "\0" not in text:
                    text = _startable(repoint(text), target)
                Path(new).write_bytes(os.fsencode(text))
                shutil.copymode(old, new)
            else:
                _link_or_copy(old, new)


def _startable(script: str, environment: Path) -> str:
    """A `#!` line cannot hold a path with a space, or a long one."""
    first, _, rest = script.partition("\n")
    if not first.startswith(f"#!{environment}/bin/python") or (" " not in first and len(first) < 128):
        return script
    return f"#!/bin/sh\n'''exec' {shlex.quote(first[2:])} \"$0\" \"$@\"\n' '''\n{rest}"


def _link_or_copy(old: str, new: str) -> None:
    try:
        os.link(old, new)
    except OSError:  # as on another file system
        shutil.copy2(old, new)
