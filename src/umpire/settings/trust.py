"""Which of a project's settings the user has approved. Trust is given to one value of one key."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from umpire.system import home
from umpire.system.digest import digest
from umpire.system.documents.canonical import canonical_json
from umpire.system.files import read_bytes, write_atomically
from umpire.system.project import Project

_VERSION = 1


def trust_file(project: Project) -> str:
    return os.path.join(home.state_folder(), "trust", digest(project.main) + ".json")


def is_trusted(project: Project, name: str, value: object) -> bool:
    return _read(project).get(name) == _seal(value)


def trust(project: Project, values: Mapping[str, object]) -> None:
    keys = _read(project) | {name: _seal(value) for name, value in values.items()}
    os.makedirs(home.state_folder(), 0o700, exist_ok=True)
    write_atomically(
        trust_file(project), canonical_json({"version": _VERSION, "project": project.main, "keys": keys}).encode()
    )


def _seal(value: object) -> str:
    return digest(canonical_json(value), size=32)


def _read(project: Project) -> dict[str, str]:
    """If the file cannot be read, nothing is trusted."""
    try:
        return dict(json.loads((read_bytes(trust_file(project), 1 << 20) or b"").decode())["keys"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
