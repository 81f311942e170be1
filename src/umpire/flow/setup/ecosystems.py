"""Ecosystems: projects that belong together."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from umpire.system.project import Project


class Ecosystem(dict[str, Any]):
    """As templates see it. It prints as its name."""

    def __init__(self, name: str, table: Mapping[str, Any], cwd: Path, project: Project) -> None:
        projects = [_described(title, member, project) for title, member in table.get("projects", {}).items()]
        super().__init__(
            name=name, description=table.get("description", ""), knowledge=table.get("knowledge", []), projects=projects
        )
        depths = [_depth(member["path"], cwd, project) for member in projects]
        self.depth = max(depths, default=0)  # of the innermost project that holds the working folder; 0 if none does
        if self.depth:
            self["current_project"] = projects[depths.index(self.depth)]

    def __str__(self) -> str:
        return str(self["name"])


class LoneProject(Ecosystem):
    """A project that belongs to no ecosystem is one by itself. In a template's condition it is false."""

    def __init__(self, cwd: Path, project: Project) -> None:
        name = os.path.basename(project.main)
        super().__init__(name, {"projects": {name: {"path": project.root}}}, cwd, project)

    def __bool__(self) -> bool:
        return False


def detect_ecosystem(ecosystems: Mapping[str, Mapping[str, Any]], cwd: Path, project: Project) -> Ecosystem:
    """The one with the innermost project that holds the working folder."""
    known = [Ecosystem(name, table, cwd, project) for name, table in ecosystems.items()]
    around = [ecosystem for ecosystem in known if ecosystem.depth]
    return max(around, key=lambda ecosystem: ecosystem.depth) if around else LoneProject(cwd, project)


def _described(name: str, table: Mapping[str, Any], project: Project) -> dict[str, Any]:
    """A relative path starts at the project's root. It is shown in full, since an arm works in a copy elsewhere."""
    path = table["path"]
    if not os.path.isabs(os.path.expanduser(path)):
        path = os.path.normpath(os.path.join(project.main, path))
    return {"name": name, "type": "", "description": "", "depends_on": [], "tags": [], **table, "path": path}


def _depth(path: str, cwd: Path, project: Project) -> int:
    """A worktree belongs where its main one does. The filesystem says which spellings are the same folder."""
    in_main = Path(project.main, cwd.relative_to(project.root))
    for folder in (cwd, *cwd.parents, in_main, *in_main.parents):
        with suppress(OSError, ValueError):
            if os.path.samefile(os.path.expanduser(path.encode()), folder):
                return len(folder.parts)
    return 0
