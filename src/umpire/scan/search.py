"""Finds the conversations to scan."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from umpire.harnesses import readers
from umpire.harnesses.transcripts import Skip, Transcript
from umpire.system.errors import UmpireError
from umpire.system.files import relative
from umpire.system.project import find_project

_NEVER_ENTERED = frozenset((".git", "node_modules", ".venv", "__pycache__"))


def under(paths: list[Path], skipped: Counter[Skip]) -> list[Transcript]:
    """The conversations in these files and folders."""
    for path in paths:
        if not path.exists():
            raise UmpireError(f"{path} does not exist. Name a transcript, or a folder that holds some.")
        if not (path.is_file() or path.is_dir()):
            raise UmpireError(f"{path} is not a regular file. Save the transcript to one, and name that.")
        if not os.access(path, os.R_OK):
            raise UmpireError(f"{path} cannot be read. Check its permissions.")
    return _identified((file for path in paths for file in _files(path)), skipped)


def stored(skipped: Counter[Skip], *, of_folder: str | None) -> list[Transcript]:
    """The conversations that the harnesses have kept: of the project that holds a folder, or else all."""
    transcripts = _identified(readers.stored_files(os.environ), skipped if of_folder is None else Counter())
    if of_folder is None:
        return transcripts
    root = project_root(of_folder)
    return [found for found in transcripts if found.folder and relative(project_root(found.folder), root) is not None]


@cache
def project_root(folder: str) -> str:
    """The root of the project that holds a folder. All the worktrees of a repository give the same one."""
    project = find_project(folder) if "\0" not in folder else None
    return project.main if project else os.path.realpath(folder.replace("\0", ""))


def named(transcripts: list[Transcript], id: str) -> Transcript | None:
    """The conversation with this id, or whose id starts with it. Of several copies, the longest is chosen."""
    matching = [found for found in transcripts if found.id == id]
    matching = matching or [found for found in transcripts if found.id.startswith(id)]
    ids = sorted({found.id for found in matching})
    if len(ids) > 1:
        raise UmpireError(f"{len(ids)} conversations have an id that starts with `{id}`. Give more of it.")
    return max(matching, key=size, default=None)


def size(transcript: Transcript) -> int:
    try:
        return transcript.path.stat().st_size
    except OSError:
        return 0


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - _NEVER_ENTERED)
        files = (Path(folder, name) for name in sorted(names))
        yield from (file for file in files if file.is_file() and not readers.is_companion(file))


def _identified(files: Iterable[Path], skipped: Counter[Skip]) -> list[Transcript]:
    transcripts = []
    for file in {os.path.realpath(file): file for file in files}.values():
        found = readers.identify(file)
        transcripts += found
        if not found:
            skipped[Skip.FOREIGN_FILE] += 1
    return transcripts
