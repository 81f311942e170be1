"""Takes snapshots of a project on disk, and reads a file as it stood in one."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, Protocol

from umpire.changes import source, status
from umpire.changes.imports import Files
from umpire.changes.roles import BUILD_FOLDERS, INERT, is_code, is_env_file, is_generated, role_of
from umpire.changes.source import Opaque, Summarised
from umpire.changes.tree import IGNORED, INSTALL, Tree
from umpire.changes.workspace import IsByproduct, Jump, Lost, Workspace
from umpire.system.digest import digest
from umpire.system.git import Git, GitError
from umpire.system.project import Project

# What one snapshot reads. The uncommitted files past either limit are told apart by size and time alone.
MAX_READ_FILES = 1000
MAX_READ_BYTES = 32 * 1024 * 1024
_SUMMARY = "summary-"  # leads the id of a text that is a summary
_MAX_LISTED = 20_000  # where there is no git
_MAX_HIDDEN = 500  # entries looked at in each ignored folder
_SETTLED_NS = 2 * 10**9  # a file this old cannot change again within its timestamp's resolution
_LIST_HIDDEN = ("ls-files", "-z", "--others", "--directory")
_OWN_COMMITS = ("commit:", "commit (amend)", "commit (initial)")


class Memory(Protocol):
    """Where a checkout keeps what it must remember between processes."""

    def text(self, id: str) -> str | None: ...
    def has_text(self, id: str) -> bool: ...
    def put_text(self, id: str, text: str, *, forever: bool = False) -> None: ...
    def recall(self, topic: str, name: str = "") -> Any: ...
    def recall_all(self, topic: str) -> dict[str, Any]: ...
    def remember(self, topic: str, name: str, value: object) -> None: ...


class _Budget:
    """How much one snapshot may read. Cached files count too, so that every snapshot stops at the same file."""

    def __init__(self) -> None:
        self._files, self._bytes = MAX_READ_FILES, MAX_READ_BYTES
        self.is_exceeded = False

    def covers(self, stamp: str) -> bool:
        if not stamp:
            return True  # the file is gone
        size = int(stamp.partition("-")[0])
        if not self._files or size > self._bytes:
            self.is_exceeded = True
            return False
        self._files -= 1
        self._bytes -= size
        return True


class Checkout(Workspace):
    """Without git, the tree is the files that have been watched."""

    shows_everything = True

    def __init__(self, project: Project, memory: Memory) -> None:
        self.root = project.root
        self._memory = memory
        self._git = Git(project.root) if project.in_git and shutil.which("git") else None
        self._texts: dict[str, str] = {}
        self._committed: dict[tuple[str, str], str | None] = {}
        self._live: list[Tree] = []  # snapshots that this process took, whose clean files are still on disk
        self._listing: list[str] | None = None
        self._files: Files | None = None

    def close(self) -> None:
        if self._git:
            self._git.close()

    def watch(self, paths: Iterable[str]) -> None:
        """Without git, a file's present content is kept as its original. For a folder, its `.env` files are watched."""
        for path in paths:
            if self._memory.recall("over budget"):
                self._read_late(path)
            if self._memory.recall("watched", path) is not None:
                continue
            entry = {}
            if not self._git and not path.endswith("/"):
                entry["original"] = self._keep_file(path, forever=True)
            self._memory.remember("watched", path, entry)

    def stand_in(self, path: str, old: str, new: str) -> None:
        """For a file that cannot be read, an edit's old and new text take the place of its content."""
        entry = self._memory.recall("watched", path) or {}
        before, after = (self.keep(source.from_text(path, text), forever=True) for text in (old, new))
        original = entry["original"] if "stand_in" in entry else before
        self._memory.remember("watched", path, {"original": original, "stand_in": after})

    def snapshot(self, is_byproduct: IsByproduct | None = None) -> Tree:
        watched = self._memory.recall_all("watched")
        setup = {INSTALL: self._memory.recall("install") or ""}
        if self._git:
            shown = status.read_status(self._git.run(*status.ARGUMENTS))
            head: str | None = shown.head
            is_tracked = dict.fromkeys(shown.tracked, True)
            is_tracked |= {path: False for path in shown.untracked if not is_generated(path) or path in watched}
            setup |= {f"mode of {path}": mode for path, mode in shown.modes.items()}
            nested_budget = _Budget()
            setup |= {path: self._nested_digest(path, nested_budget) for path in shown.nested}
            setup |= {IGNORED + path: self._hash(path) for path in self._ignored(self._git, watched, is_tracked)}
        else:
            head = None
            is_tracked = {path: True for path in watched if not path.endswith("/")}
        files = self._entries(is_tracked, watched, is_byproduct)
        for path, entry in watched.items():
            if "stand_in" in entry and not os.access(os.path.join(self.root, path), os.R_OK):
                files[path] = entry["stand_in"]
        folders = ["", *(path for path in watched if path.endswith("/"))]
        setup |= {path: self._hash(path) for path in self._env_files(folders)}
        self._live.append(Tree(head, files, setup))
        return self._live[-1]

    def look_ahead(self, *, hidden: bool = False) -> None:
        if self._git:
            self._git.begin(*status.ARGUMENTS)
            if hidden:
                self._git.begin(*_LIST_HIDDEN)

    def overlay(self, tree: Tree, contents: Mapping[str, str | None]) -> Tree:
        overlaid = super().overlay(tree, contents)
        if self._is_live(tree):
            self._live.append(overlaid)
        return overlaid

    def read(self, path: str) -> str | None:
        return source.from_disk(self.root, path)

    def stamp(self, path: str) -> str:
        return source.stamp(os.path.join(self.root, path))

    def content(self, tree: Tree, path: str) -> str | None:
        if path in tree.files:
            return self._fetch(self._entry(tree, path))
        if self._is_live(tree):
            return self.read(path)
        entry = self._memory.recall("watched", path) or {}
        if "original" in entry and (tree.head is None or "stand_in" in entry):
            return self._fetch(entry["original"])
        if tree.head is None:
            return self.read(path)
        if not self._git:
            raise Lost
        if (tree.head, path) not in self._committed:
            blob = self._git.blob(tree.head, path, source.size_limit(path)) if tree.head else None
            self._committed[tree.head, path] = _content_of_blob(path, blob)
        return self._committed[tree.head, path]

    def keep(self, content: str | None, *, forever: bool = False, form: str = "") -> str | None:
        if content is None or isinstance(content, Opaque):
            return content
        prefix = _SUMMARY if isinstance(content, Summarised) else form
        id = prefix + digest(content, size=12)
        self._texts[id] = content
        self._memory.put_text(id, content, forever=forever)
        return id

    def changed(self, old: Tree, new: Tree) -> list[str]:
        paths = {path for path in old.files | new.files if old.files.get(path, "") != new.files.get(path, "")}
        if old.head == new.head:
            return sorted(paths)
        if not self._git or old.head is None or new.head is None:
            raise Lost
        try:
            if old.head and new.head:
                listed = self._git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", old.head, new.head)
            else:
                listed = self._git.run("ls-tree", "-r", "-z", "--name-only", old.head or new.head)
        except GitError:
            raise Lost from None
        byproducts = self._memory.recall_all("byproduct")
        paths |= {path for path in listed.split("\0") if path and path not in byproducts and not is_generated(path)}
        return sorted(paths)

    def listing(self) -> list[str]:
        """The committed or staged files, and those that this process's snapshots found."""
        if self._listing is None:
            self._listing = self._git.run("ls-files", "-z").split("\0")[:-1] if self._git else self._walk()
        return self._listing + [name.removeprefix(IGNORED) for tree in self._live for name in tree.files | tree.setup]

    def locate(self, name: str) -> list[str]:
        if os.path.isfile(os.path.join(self.root, name)):
            return [name]
        self._files = self._files or Files(self.listing())
        return self._files.ending(name)

    def jumps(self, since: str) -> list[Jump]:
        try:
            log = self._git.run("reflog", "-n", "100", "--no-show-signature", "--format=%H %gs") if self._git else ""
        except GitError:
            return []
        moves = []  # the latest first
        for line in log.splitlines():
            head, _, action = line.partition(" ")
            if head == since:
                break
            moves.append((head, not action.startswith(_OWN_COMMITS)))
        jumps: list[Jump] = []
        for (start, follows_jump), (end, is_jump) in pairwise([(since, False), *reversed(moves)]):
            if is_jump:
                jumps.append(Jump(jumps.pop().start if follows_jump else start, end))
        return jumps

    def hidden_since(self, moment: float) -> list[str]:
        listed = self._git.run(*_LIST_HIDDEN) if self._git else ""
        paths = (path for top in listed.split("\0")[:-1] for path in self._leaves(top.rstrip("/")))
        return [path for path in paths if self._is_newer(path, moment)]

    def _keep_file(self, path: str, *, forever: bool = False) -> str | None:
        content = self.read(path)
        form = "" if content is None or isinstance(content, Opaque) else source.form_on_disk(self.root, path, content)
        return self.keep(content, forever=forever, form=form)

    def _is_live(self, tree: Tree) -> bool:
        return any(tree is snapshot for snapshot in self._live)

    def _entries(
        self, is_tracked: dict[str, bool], watched: dict[str, Any], is_byproduct: IsByproduct | None
    ) -> dict[str, str | None]:
        """A file whose stamp is as it was in the last snapshot is not read again."""
        byproducts = self._memory.recall_all("byproduct")
        known = self._memory.recall("stamps") or {}
        files: dict[str, str | None] = {}
        stamps = {}
        budget, reserve = _Budget(), _Budget()  # the reserve is for edited files
        for path in sorted(is_tracked, key=is_code, reverse=True):
            stamp = self.stamp(path)
            if path in byproducts and stamp in ("", byproducts[path]):
                continue
            if is_byproduct and stamp and path not in watched and is_byproduct(path, is_tracked[path]):
                self._memory.remember("byproduct", path, stamp)
                continue
            may_read = budget.covers(stamp) or (path in watched and reserve.covers(stamp))
            known_stamp, known_id = known.get(path, (None, None))
            if known_stamp == stamp and self._is_held(known_id):
                files[path] = known_id
            elif may_read:
                files[path] = self._keep_file(path)
            else:
                files[path] = "#" + stamp
            if stamp and time.time_ns() - int(stamp.rpartition("-")[2]) > _SETTLED_NS:
                stamps[path] = [stamp, files[path]]
        if stamps != known:
            self._memory.remember("stamps", "", stamps)
        if budget.is_exceeded and not self._memory.recall("over budget"):
            self._memory.remember("over budget", "", True)
        return files

    def _read_late(self, path: str) -> None:
        """Stores the text of a file that is about to change, in case snapshots over budget kept only its stamp."""
        stamp = self.stamp(path)
        is_small = stamp and int(stamp.partition("-")[0]) <= source.size_limit(path)
        earlier = self._memory.recall("read late", path)
        was_skipped = (self._memory.recall("stamps") or {}).get(path) == [stamp, "#" + stamp]
        if is_small and (not earlier or (was_skipped and earlier["stamp"] != stamp)):
            original = self.keep(self.read(path), forever=True)
            self._memory.remember("read late", path, {"stamp": stamp, "original": original})

    def _entry(self, tree: Tree, path: str) -> str | None:
        entry = tree.files[path]
        late = self._memory.recall("read late", path) if entry and entry.startswith("#") else None
        return late["original"] if late and entry == "#" + late["stamp"] else entry

    def _fetch(self, id: str | None) -> str | None:
        if id is None or id.startswith("#"):
            return id and Opaque(id)
        if id not in self._texts:
            text = self._memory.text(id)
            if text is None:
                raise Lost
            self._texts[id] = text
        return Summarised(self._texts[id]) if id.startswith(_SUMMARY) else self._texts[id]

    def _is_held(self, id: str | None) -> bool:
        return id is None or id.startswith("#") or self._memory.has_text(id)

    def _hash(self, path: str) -> str:
        return digest(self.read(path))

    def _ignored(self, git: Git, watched: dict[str, Any], shown: dict[str, bool]) -> list[str]:
        """Edited files that git ignores. They are hashed and never copied."""
        unsorted = [
            path
            for path, entry in watched.items()
            if not entry and path not in shown and os.path.isfile(os.path.join(self.root, path))
        ][:500]
        tracked = git.run("--literal-pathspecs", "ls-files", "-z", "--", *unsorted).split("\0") if unsorted else []
        for path in unsorted:
            watched[path] = {"ignored": path not in tracked}
            self._memory.remember("watched", path, watched[path])
        return [path for path, entry in watched.items() if entry.get("ignored") and path not in shown]

    def _nested_digest(self, path: str, budget: _Budget) -> str:
        try:
            shown = status.read_status(Git(os.path.join(self.root, path)).run(*status.ARGUMENTS))
        except GitError:
            return ""
        changed = [name for name in shown.tracked + shown.untracked if not is_generated(name)]
        stamps = {f"{path}/{name}": self.stamp(f"{path}/{name}") for name in changed}
        files = [self._hash(name) if budget.covers(stamp) else stamp for name, stamp in stamps.items()]
        repositories = [self._nested_digest(f"{path}/{name}", budget) for name in shown.nested]
        return digest(shown.head, *files, *repositories)

    def _env_files(self, folders: list[str]) -> list[str]:
        return [folder + name for folder in folders for name in self._names_in(folder) if is_env_file(name)]

    def _leaves(self, top: str) -> Iterator[str]:
        """The files and empty folders at or under a path, outside caches and build folders."""
        queue = [top]
        for path in queue:
            if is_generated(path) or is_generated(path + "/") or role_of(path) == INERT or path in BUILD_FOLDERS:
                continue
            names = self._names_in(path)
            queue += [f"{path}/{name}" for name in names[: _MAX_HIDDEN - len(queue)]]
            if not names:
                yield path

    def _names_in(self, folder: str) -> list[str]:
        try:
            return os.listdir(os.path.join(self.root, folder))
        except OSError:
            return []

    def _is_newer(self, path: str, than: float) -> bool:
        try:
            return os.lstat(os.path.join(self.root, path)).st_ctime > than
        except OSError:
            return False

    def _walk(self) -> list[str]:
        found: list[str] = []
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name[0] != "." and not is_generated(name + "/")]
            found += [os.path.relpath(os.path.join(folder, name), self.root) for name in names]
            if len(found) > _MAX_LISTED:
                break
        return found


def _content_of_blob(path: str, blob: bytes | str | None) -> str | None:
    """`blob` is what `Git.blob` returns: the bytes, the object id of a large file, or None."""
    if isinstance(blob, bytes):
        return source.from_bytes(path, blob)
    return Opaque(f"#{blob}") if blob else None
