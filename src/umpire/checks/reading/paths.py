"""Turns the paths that tools print into paths from the project's root."""

from __future__ import annotations

import posixpath
import re

from umpire.checks.reading.output import ROOT

Place = tuple[str, int]

MAX_PLACES = 12
_SOURCE = r"pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|[ch](?:pp|xx)?|cc|hh|rb|php|p[lm]|t|java|kts?|scala|groovy|cs|fs|sh"
_PLACE = rf"""(?<![\w./\\@+~-])([\w./\\@+~-]+\.(?:{_SOURCE}))(?::|", line |:line | (?:on )?line |\(|:\[)(\d{{1,9}})"""
_LIBRARIES = ("/site-packages/", "/dist-packages/", "/node_modules/", "/vendor/", "/.venv/", "/.tox/", "/lib/python3")


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


class Paths:
    """Resolves against the folder in which a tool ran."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def resolve(self, path: str) -> str | None:
        """The path from the root, or None if it is no file of the project."""
        path = path.replace("\\", "/")
        if path.startswith(ROOT + "/"):
            path = path[len(ROOT) + 1 :]
        elif not path or is_absolute(path) or path.startswith(("<", "node:")):
            return None
        else:
            path = posixpath.join(self.folder, path)
        path = posixpath.normpath(path)
        outside = path.startswith(("../", "/", "$")) or any(library in f"/{path}" for library in _LIBRARIES)
        return None if outside else path

    def name(self, path: str) -> str:
        """What to call a file in a key: its path from the root, or else its bare name."""
        return self.resolve(path) or path.replace("\\", "/").rpartition("/")[2]

    def is_among(self, path: str, targets: list[str]) -> bool:
        """Whether the file is one of the targets or lies in one. No targets stand for all files."""
        name = self.resolve(path) or path
        return not targets or any(f"{name}/".startswith(f"{target}/") or "*" in target for target in targets)

    def place(self, path: str, line: str | int = 0) -> list[Place]:
        resolved = self.resolve(path)
        return [(resolved, int(line or 0))] if resolved else []

    def find(self, text: str) -> list[Place]:
        """Every file and line of the project that a stack trace names."""
        return [place for path, line in mentions(text) for place in self.place(path, line)]


def mentions(text: str) -> list[Place]:
    """Files and lines as they are printed."""
    return [(path, int(line)) for path, line in re.findall(_PLACE, text)]


def own_file_first(file: str | None, places: list[Place]) -> list[Place]:
    """Without repeats, and led by `file`."""
    own = [place for place in places if place[0] == file] or ([(file, 0)] if file else [])
    return list(dict.fromkeys(own[:1] + places))[:MAX_PLACES]
