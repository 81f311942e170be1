"""A program of the host: the least that a territory must be shown to run it, and the hashes that pin it."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from umpire.sandbox.territory import Layout
from umpire.sandbox.trees import file_hash, sha256, tree_hash
from umpire.system.errors import UmpireError

_INTERPRETER = re.compile(r"node(?:js)?|bun|deno|ruby[\d.]*|perl|(?:ba|da)?sh")
_LONG_SHEBANG = re.compile(r"""(?m)^'{3}exec' ["']?([^"'\n]+?)["']? "[$]0""")  # as pip and uv write it


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]  # with full paths, which hold in a territory too
    shown: tuple[Path, ...]
    parts: tuple[Path, ...]  # its own files and packages. The interpreter is not one

    @property
    def layout(self) -> Layout:
        return Layout({str(path): path for path in self.shown})

    def launcher(self) -> str:
        return f'#!/bin/sh\nexec {shlex.join(self.command)} "$@"\n'

    def pins(self) -> dict[str, str]:
        """The SHA-256 of each part, under a name that is the same on every host."""
        return {
            f"{number} {part.name if part.is_dir() else 'program'}": tree_hash(part)
            for number, part in enumerate(self.parts, 1)
        }

    def version(self) -> str:
        """The SHA-256 of a binary, or else one over all its parts."""
        first = Path(self.command[0])
        return file_hash(first) if self.parts[:1] == (first,) else sha256(*self.pins().values())


def find_program(command: Sequence[str]) -> Program:
    """It only reads files and runs nothing, because a harness that is started contacts its maker."""
    found = shutil.which(os.path.expanduser(command[0]))
    if not found:
        raise UmpireError(f"`{command[0]}` was not found")
    first = Path(found).absolute()
    if first.parent.name == "shims":
        raise UmpireError(f"{first} is a version manager's shim, which hides the real program")
    rest = [os.path.realpath(word) if os.sep in word and os.path.isfile(word) else word for word in command[1:]]
    if not _is_python(first):  # Python's link is not followed, since it selects a virtual environment
        first = first.resolve()
        interpreter = None if _INTERPRETER.fullmatch(first.name) else _interpreter_of(first)
        if interpreter:
            rest.insert(0, str(first))
            first = interpreter
    files = [Path(word) for word in rest if os.path.isabs(word) and os.path.isfile(word)]
    if _is_python(first):
        shown = python_files(first)
        parts = [part for file in files for part in _imported_by(file, first) or [file]]
    else:
        own = files if files and _INTERPRETER.fullmatch(first.name) else [first, *files]
        shown = [first, *_go_root(first)]
        parts = [part for file in own for part in (file, *_npm_packages(file))]
    return Program((str(first), *rest), tuple(dict.fromkeys([*shown, *files, *parts])), tuple(dict.fromkeys(parts)))


def python_files(interpreter: Path) -> list[Path]:
    """What an interpreter needs: its libraries and each link to it, but no more of a prefix such as `~/.local`."""
    shown = []
    hop = interpreter
    while True:
        prefix = hop.parents[1]
        if (prefix / "pyvenv.cfg").is_file() or not hop.is_symlink():
            names = ("bin", "lib", "lib64", "pyvenv.cfg")
            shown += [top / name for top in (prefix, prefix.resolve()) for name in names if (top / name).exists()]
        else:
            shown.append(hop.parent)
        if not hop.is_symlink():
            return list(dict.fromkeys(shown))
        hop = Path(os.path.normpath(hop.parent / hop.readlink()))


def own_libraries() -> list[Path]:
    return [Path(entry) for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]


def _go_root(program: Path) -> list[Path]:
    return [program.parents[1]] if program.name == "go" and (program.parents[1] / "pkg/tool").is_dir() else []


def _is_python(path: Path) -> bool:
    return bool(re.fullmatch(r"python[\d.]*", path.name))


def _start_of(file: Path) -> str:
    with file.open("rb") as opened:
        return opened.read(2048).decode(errors="replace")


def _interpreter_of(script: Path) -> Path | None:
    start = _start_of(script)
    words = start[2:].partition("\n")[0].split() if start.startswith("#!") else []
    if long_way := _LONG_SHEBANG.search(start):
        words = [long_way[1]]
    name = next((word for word in words if not word.endswith("/env") and word[0] != "-"), None)
    if not name:
        return None
    found = shutil.which(name)
    if not found:
        raise UmpireError(f"{script} needs `{name}`, which was not found")
    return Path(found).absolute() if _is_python(Path(found)) else Path(found).resolve()


def _imported_by(script: Path, python: Path) -> list[Path]:
    """The packages behind a script that pip wrote. They are pinned, since the script differs between hosts."""
    names = re.findall(r"(?m)^from (\w+)[\w.]* import", _start_of(script))
    return [path for name in names for path in python.parents[1].glob(f"lib/python*/*-packages/{name}")]


def _npm_packages(file: Path) -> list[Path]:
    """The package that holds a file, and those that it depends on and that are not inside it."""
    holders = [
        folder
        for folder in file.parents
        if "node_modules" in folder.parts[-3:-1] and (folder / "package.json").is_file()
    ]
    found = holders[:1]
    for package in found:  # the list grows as it is walked
        found += (needed for needed in _dependencies(package) if needed not in found)
    return [package for package in found if not any(other in package.parents for other in found)]


def _dependencies(package: Path) -> Iterator[Path]:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        listed = json.loads((package / "package.json").read_bytes())
        for name in {**listed.get("dependencies", {}), **listed.get("optionalDependencies", {})}:
            places = (folder / "node_modules" / name for folder in (package, *package.parents))
            yield from [place for place in places if place.is_dir()][:1]
