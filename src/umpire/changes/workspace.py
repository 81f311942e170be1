"""Takes snapshots of a project, and reads a file as it stood in one."""

from __future__ import annotations

import os
import time

from umpire.changes import source
from umpire.changes.roles import is_env_file, is_generated
from umpire.changes.source import Opaque, Summarised
from umpire.changes.tree import IGNORED, Status, Tree
from umpire.core.digest import digest
from umpire.core.git import Git, GitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, Protocol

    from umpire.core.process import Child
    from umpire.core.project import Project

    class Memory(Protocol):
        """Where a workspace keeps what it must remember between processes."""

        def text(self, id: str) -> str | None: ...
        def has_text(self, id: str) -> bool: ...
        def put_text(self, id: str, text: str, *, forever: bool = False) -> None: ...
        def recall(self, topic: str, name: str = "") -> Any: ...
        def recall_all(self, topic: str) -> dict[str, Any]: ...
        def remember(self, topic: str, name: str, value: object) -> None: ...


MAX_READ_FILES = 1000  # uncommitted files past this many are told apart by size and time alone
_SUMMARY = "summary-"  # leads the id of a text that is a summary
_MAX_LISTED = 20_000  # where there is no git
_SETTLED_NS = 2 * 10**9  # a file this old cannot change again within its timestamp's resolution
_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "-z", "--untracked-files=all")


class Lost(Exception):
    """An old snapshot can no longer be read: its commit was collected, or its texts have expired."""


class Workspace:
    def __init__(self, project: Project, memory: Memory) -> None:
        self.root, self.memory = project.root, memory
        self.git = Git(project.root) if project.in_git and _on_path("git") else None
        self._status: Child | None = None
        self._texts: dict[str, str] = {}
        self._committed: dict[tuple[str, str], str | None] = {}
        self._live: list[Tree] = []  # snapshots that this process took, whose clean files are still on disk
        self._listing: list[str] | None = None

    def close(self) -> None:
        if self._status:
            self._status.stop()
        if self.git:
            self.git.close()

    def watch(self, paths: Iterable[str]) -> None:
        """Follows files that git may not show. Without git, each one's present content becomes its original."""
        for path in paths:
            if self.memory.recall("watched", path) is None:
                entry = (
                    {} if self.git or path.endswith("/") else {"original": self._keep(self.read(path), forever=True)}
                )
                self.memory.remember("watched", path, entry)

    def stand_in(self, path: str, old: str, new: str) -> None:
        """For a file that cannot be read, an edit's old and new text take the place of its content."""
        entry = self.memory.recall("watched", path) or {}
        before, after = (self._keep(source.from_text(path, text), forever=True) for text in (old, new))
        original = entry["original"] if "stand_in" in entry else before
        self.memory.remember("watched", path, {"original": original, "stand_in": after})

    def prepare(self) -> None:
        """Lets git look at the tree while the caller does other work."""
        if self.git and not self._status:
            self._status = self.git.start(*_STATUS)

    def snapshot(self, is_byproduct: Callable[[str, bool], bool] | None = None) -> Tree:
        """`is_byproduct(path, tracked)` names the files that a check has just written, which are left out."""
        watched = self.memory.recall_all("watched")
        tree = Tree(None, {}, {"install": self.memory.recall("install") or ""})
        if self.git:
            self.prepare()
            assert self._status
            running, self._status = self._status, None
            status = Status(self.git.finish(running, "status"))
            tree.head = status.head
            paths = dict.fromkeys(status.tracked, True)
            paths |= {path: False for path in status.untracked if not is_generated(path) or path in watched}
            tree.setup |= {f"mode of {path}": mode for path, mode in status.modes.items()}
            tree.setup |= {path: self._nested_digest(path) for path in status.nested}
            tree.setup |= {IGNORED + path: self._hash(path) for path in self._hidden(self.git, watched, paths)}
        else:
            paths = {path: True for path in watched if not path.endswith("/")}
        byproducts = self.memory.recall_all("byproduct")
        known, stamps = self.memory.recall("stamps") or {}, {}
        for number, (path, tracked) in enumerate(paths.items()):
            stamp = source.stamp(os.path.join(self.root, path))
            if path in byproducts and stamp in ("", byproducts[path]):
                continue
            if is_byproduct and stamp and is_byproduct(path, tracked):
                self.memory.remember("byproduct", path, stamp)
                continue
            if known.get(path, [None])[0] == stamp and self._is_held(known[path][1]):
                tree.files[path] = known[path][1]
            else:
                tree.files[path] = self._keep(self.read(path)) if number < MAX_READ_FILES else "#" + stamp
            if stamp and time.time_ns() - int(stamp.rpartition("-")[2]) > _SETTLED_NS:
                stamps[path] = [stamp, tree.files[path]]
        if stamps != known:
            self.memory.remember("stamps", "", stamps)
        for path, entry in watched.items():
            if "stand_in" in entry and not os.access(os.path.join(self.root, path), os.R_OK):
                tree.files[path] = entry["stand_in"]
        for path in self._env_files(["", *(path for path in watched if path.endswith("/"))]):
            tree.setup[path] = self._hash(path)
        self._live.append(tree)
        return tree

    def overlay(self, tree: Tree, contents: dict[str, str | None]) -> Tree:
        """The tree as it would be with these contents. Nothing is stored."""
        self._live.append(Tree(tree.head, tree.files | self.keep_all(contents), tree.setup))
        return self._live[-1]

    def keep_all(self, contents: dict[str, str | None]) -> dict[str, str | None]:
        """Contents as the entries of a tree."""
        return {path: self._keep(content) for path, content in contents.items()}

    def read(self, path: str) -> str | None:
        return source.from_disk(self.root, path)

    def content(self, tree: Tree, path: str) -> str | None:
        """Raises Lost."""
        if path in tree.files:
            return self._fetch(tree.files[path])
        if any(tree is each for each in self._live):
            return self.read(path)
        entry = self.memory.recall("watched", path) or {}
        if "original" in entry and (tree.head is None or "stand_in" in entry):
            return self._fetch(entry["original"])
        if tree.head is None:
            return self.read(path)
        if not self.git:
            raise Lost
        if (key := (tree.head, path)) not in self._committed:
            blob = self.git.blob(tree.head, path, source.size_limit(path)) if tree.head else None
            self._committed[key] = (
                source.from_bytes(path, blob) if isinstance(blob, bytes) else blob and Opaque(f"#{blob}")
            )
        return self._committed[key]

    def changed(self, old: Tree, new: Tree) -> list[str]:
        """The paths whose content may differ. Raises Lost."""
        paths = {path for path in old.files | new.files if old.files.get(path, "") != new.files.get(path, "")}
        if old.head != new.head:
            if not self.git or old.head is None or new.head is None:
                raise Lost
            try:
                if old.head and new.head:
                    listed = self.git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", old.head, new.head)
                else:
                    listed = self.git.run("ls-tree", "-r", "-z", "--name-only", old.head or new.head)
            except GitError:
                raise Lost from None
            byproducts = self.memory.recall_all("byproduct")
            paths |= {path for path in listed.split("\0") if path and path not in byproducts and not is_generated(path)}
        return sorted(paths)

    def listing(self) -> list[str]:
        """The committed or staged files, and those that this process's snapshots found."""
        if self._listing is None:
            self._listing = self.git.run("ls-files", "-z").split("\0")[:-1] if self.git else self._walk()
        return self._listing + [name.removeprefix(IGNORED) for tree in self._live for name in tree.files | tree.setup]

    def _keep(self, content: str | None, *, forever: bool = False) -> str | None:
        if content is None or isinstance(content, Opaque):
            return content
        id = _SUMMARY * isinstance(content, Summarised) + digest(content, size=12)
        self._texts[id] = content
        self.memory.put_text(id, content, forever=forever)
        return id

    def _fetch(self, id: str | None) -> str | None:
        if id is None or id.startswith("#"):
            return id and Opaque(id)
        if id not in self._texts:
            if (text := self.memory.text(id)) is None:
                raise Lost
            self._texts[id] = text
        return Summarised(self._texts[id]) if id.startswith(_SUMMARY) else self._texts[id]

    def _is_held(self, id: str | None) -> bool:
        return id is None or id.startswith("#") or self.memory.has_text(id)

    def _hash(self, path: str) -> str:
        return digest(self.read(path))

    def _hidden(self, git: Git, watched: dict[str, Any], shown: dict[str, bool]) -> list[str]:
        """Edited files that git ignores. They are hashed and never copied."""
        unsorted = [
            path
            for path, entry in watched.items()
            if not entry and path not in shown and os.path.isfile(os.path.join(self.root, path))
        ][:500]
        tracked = git.run("--literal-pathspecs", "ls-files", "-z", "--", *unsorted).split("\0") if unsorted else []
        for path in unsorted:
            watched[path] = {"ignored": path not in tracked}
            self.memory.remember("watched", path, watched[path])
        return [path for path, entry in watched.items() if entry.get("ignored") and path not in shown]

    def _nested_digest(self, path: str) -> str:
        git = Git(os.path.join(self.root, path))
        try:
            status = Status(git.run(*_STATUS))
        except GitError:
            return ""
        changed = [each for each in status.tracked + status.untracked if not is_generated(each)][:MAX_READ_FILES]
        return digest(status.head, *(self._hash(f"{path}/{each}") for each in changed))

    def _env_files(self, folders: list[str]) -> list[str]:
        found = []
        for folder in folders:
            try:
                found += [folder + name for name in os.listdir(os.path.join(self.root, folder)) if is_env_file(name)]
            except OSError:
                continue
        return found

    def _walk(self) -> list[str]:
        found: list[str] = []
        for folder, folders, names in os.walk(self.root):
            prefix = folder[len(self.root) + 1 :].replace(os.sep, "/") + "/" * (folder != self.root)
            folders[:] = [name for name in folders if name[0] != "." and not is_generated(name + "/")]
            found += [prefix + name for name in names]
            if len(found) > _MAX_LISTED:
                break
        return found


def _on_path(program: str) -> bool:
    name = program + ".exe" * (os.name == "nt")
    return any(
        os.path.exists(os.path.join(folder, name)) for folder in os.environ.get("PATH", os.defpath).split(os.pathsep)
    )
