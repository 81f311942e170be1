"""Teams: the roles and the check for one kind of project."""

from __future__ import annotations

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from umpire.flow.shell_values import Command
from umpire.settings.flow import role_table


class Team(dict[str, Any]):
    """As templates see it. It prints as its name and equals its name, so that `team == 'rust'` works."""

    def __init__(self, name: str, table: Mapping[str, Any]) -> None:
        super().__init__(name=name, description=table.get("description", ""), detect=table.get("detect", []))
        if table.get("verify", "").strip():
            self["verify"] = Command(table["verify"])
        self._roles = table.get("roles", {})

    def override(self, role: str) -> dict[str, Any] | None:
        return dict(role_table(self._roles[role])) if role in self._roles else None

    def __str__(self) -> str:
        return str(self["name"])

    def __eq__(self, other: object) -> bool:
        return str(self) == other if isinstance(other, str) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other


def detect_team(teams: Mapping[str, Mapping[str, Any]], cwd: Path, root: Path) -> str | None:
    """The first with a marker in the working folder, or else in the nearest folder above it in the project."""
    for folder in (cwd, *(parent for parent in cwd.parents if parent.is_relative_to(root))):
        for name, table in teams.items():
            if any(_holds(folder, marker) for marker in table.get("detect", ())):
                return name
    return None


def _holds(folder: Path, marker: str) -> bool:
    patterns = glob.escape(marker), marker
    return any(next(glob.iglob(pattern, root_dir=folder, recursive=True), None) for pattern in patterns)
