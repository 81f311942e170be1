"""Finds the project that a path belongs to, and its state folder, without starting git."""

from __future__ import annotations

import os

from umpire.system.files import read_bytes, write_atomically

STATE_FOLDER, SETTINGS_FILE = ".umpire", "umpire.toml"


class Project:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.in_git = _is_repository(self.root)
        self.main = _main_worktree(self.root)  # worktrees share its ledger and its trust
        self.state = os.path.join(self.main, STATE_FOLDER)
        self.worktree = "" if self.main == self.root else self.root

    @property
    def settings_file(self) -> str:
        """A worktree without settings of its own uses the main one's."""
        own, main = os.path.join(self.root, SETTINGS_FILE), os.path.join(self.main, SETTINGS_FILE)
        return main if not os.path.exists(own) and os.path.exists(main) else own

    @property
    def is_too_wide(self) -> bool:
        """Whether this is the home or root folder, where a ledger would claim every folder below."""
        return not self.in_git and self.root in (os.path.realpath(os.path.expanduser("~")), os.path.abspath(os.sep))

    def make_state_folder(self) -> str:
        """Private to its owner, and ignored by git without a change to the project's own files."""
        ignore = os.path.join(self.state, ".gitignore")
        if os.path.islink(self.state):
            raise OSError(f"{self.state} is a link; remove it, and Umpire will make a folder there")
        if not os.path.exists(ignore):
            try:
                os.mkdir(self.state, 0o700)
            except FileExistsError:
                os.chmod(self.state, 0o700)
            write_atomically(ignore, b"*\n")
        return self.state


def find_project(path: str) -> Project | None:
    """The nearest folder at or above `path` that is a git checkout, or that Umpire already watches."""
    folder, watched = os.path.realpath(path), None
    while True:
        if _is_repository(folder):
            return Project(watched or folder)
        if not watched and os.path.isdir(os.path.join(folder, STATE_FOLDER)):
            watched = folder
        parent = os.path.dirname(folder)
        if parent == folder:
            return Project(watched) if watched else None
        folder = parent


def _is_repository(folder: str) -> bool:
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))


def git_folders(root: str) -> list[str]:
    """A checkout's own git folder and then, for a linked worktree, the one that it shares. Empty if it is none."""
    own = os.path.join(root, ".git")
    if os.path.isfile(own):
        own = os.path.join(root, _first_line(own).removeprefix("gitdir:").strip())
    if not os.path.isdir(own):
        return []
    link = _first_line(os.path.join(own, "commondir"))
    return [own, os.path.realpath(os.path.join(own, link))] if link else [own]


def _main_worktree(root: str) -> str:
    folders = git_folders(root) if os.path.isfile(os.path.join(root, ".git")) else []
    if len(folders) < 2:
        return root
    common = folders[1]
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def _first_line(path: str) -> str:
    return os.fsdecode(read_bytes(path, 1 << 16) or b"").partition("\n")[0].strip()
