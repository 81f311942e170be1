"""Finds the files of a working tree, those in submodules and those that git ignores among them."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from pathlib import Path

from umpire.baseline.staging import holds_dependencies, is_cache
from umpire.changes.roles import BUILD_FOLDERS, GENERATED_FOLDERS, is_generated
from umpire.run.files.repository import Repository
from umpire.system.errors import UmpireError
from umpire.system.project import git_folders

MAX_UNTRACKED_FILES = 20_000
MAX_IGNORED_FILES = 5_000  # in one folder
_SUBMODULE = "160000"
_UNLISTED = tuple(f"--exclude={name}/" for name in [*sorted(GENERATED_FOLDERS), "*.egg-info"])


class Kind(StrEnum):
    TRACKED = "tracked"
    UNTRACKED = "untracked"
    IGNORED = "ignored"  # or left behind by the check
    # The rest are folders, of which only the presence is known.
    BULKY = "bulky"  # ignored, with too many files to follow
    INSTALLED = "installed"  # dependencies, or the history of a repository inside this one


@dataclass
class Listing:
    kinds: dict[str, Kind] = field(default_factory=dict)  # a tracked file may be missing from the disk
    staged: dict[str, str] = field(default_factory=dict)  # the blob that the index has for each tracked file
    hidden: set[str] = field(default_factory=set)  # marked skip-worktree or assume-unchanged
    ignored: list[str] = field(default_factory=list)  # as git lists them: a folder stands for all that is in it
    submodules: list[str] = field(default_factory=list)  # checked out or not
    repositories: list[str] = field(default_factory=list)  # inside this one, each before those inside it


def list_files(repository: Repository) -> Listing:
    listing = Listing()
    _add(listing, repository, "")
    if sum(kind is Kind.UNTRACKED for kind in listing.kinds.values()) > MAX_UNTRACKED_FILES:
        raise UmpireError(
            f"{repository.root} has over {MAX_UNTRACKED_FILES:,} untracked files, too many to keep safe. "
            "List generated folders in .gitignore, or start from your project's folder."
        )
    return listing


def _add(listing: Listing, repository: Repository, prefix: str) -> None:
    nested = []
    others = "--others", "--exclude-standard", *_UNLISTED
    for entry in repository.fields("ls-files", "-z", "-v", "--stage", "--cached", *others):
        tag, details = entry[0], entry[2:]
        if tag != "?":
            facts, _, name = details.partition("\t")
            mode, blob, _ = facts.split()
            if mode == _SUBMODULE:
                nested.append(name)
                listing.submodules.append(prefix + name)
                continue
            listing.kinds[prefix + name] = Kind.TRACKED
            listing.staged[prefix + name] = blob
            if tag == "S" or tag.islower():
                listing.hidden.add(prefix + name)
        elif details.endswith("/"):
            nested.append(details[:-1])
        else:
            listing.kinds[prefix + details] = Kind.UNTRACKED
    for entry in repository.fields("ls-files", "-z", "--ignored", "--directory", *others):
        name = entry.rstrip("/")
        listing.ignored.append(prefix + name)
        listing.kinds |= {prefix + path: kind for path, kind in _ignored(repository.root, name)}
    for name in dict.fromkeys(nested):
        is_checked_out = len(git_folders(str(repository.root / name))) == 1  # another worktree has two
        if is_checked_out and not os.path.islink(repository.root / name):
            listing.repositories.append(prefix + name)
            if os.path.isdir(repository.root / name / ".git"):
                listing.kinds[f"{prefix}{name}/.git"] = Kind.INSTALLED
            _add(listing, repository.inside(name), f"{prefix}{name}/")


def _ignored(root: Path, name: str) -> list[tuple[str, Kind]]:
    found = list(islice(_walk(root, name), MAX_IGNORED_FILES + 1))
    return found if len(found) <= MAX_IGNORED_FILES else [(name, Kind.BULKY)]


def _walk(root: Path, name: str) -> Iterator[tuple[str, Kind]]:
    """Caches, logs and builds are nobody's work."""
    path = root / name
    if os.path.islink(path) or not os.path.isdir(path):
        if not is_generated(name):
            yield name, Kind.IGNORED
    elif holds_dependencies(path) or path.name == ".git":
        yield name, Kind.INSTALLED
    elif not (is_cache(path) or is_generated(name + "/") or path.name in BUILD_FOLDERS) and os.access(path, os.R_OK):
        for child in os.listdir(path):
            yield from _walk(root, f"{name}/{child}")
