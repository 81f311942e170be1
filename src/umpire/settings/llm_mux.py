"""llm-mux's own settings files. Only workflows read them, and a project's file is ignored until it is trusted."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from umpire.settings.flow import TABLES
from umpire.settings.loading import Settings, read_file
from umpire.settings.trust import is_trusted
from umpire.system import home
from umpire.system.project import Project

PROJECT_FOLDER = ".llm-mux"


def user_folder() -> Path:
    return Path(home.llm_mux_config_file()).parent


def project_file(project: Project) -> str:
    return os.path.join(project.root, PROJECT_FOLDER, "config.toml")


def load(project: Project) -> Settings:
    settings, user_file = Settings(), home.llm_mux_config_file()
    for name, tables in _read(user_file, settings.problems).items():
        settings.add(name, tables, user_file)
    for name, tables in _read(project_file(project), settings.problems).items():
        if is_trusted(project, _trusted_name(name), tables):
            settings.add(name, tables, project_file(project))
        else:
            settings.waiting[name] = tables
    return settings


def as_trusted(waiting: Mapping[str, Any]) -> dict[str, Any]:
    """Prefixes each name, so that trusting these tables does not touch the trust given to umpire.toml's."""
    return {_trusted_name(name): tables for name, tables in waiting.items()}


def _trusted_name(name: str) -> str:
    return f"{PROJECT_FOLDER}/{name}"


def _read(path: str, problems: list[str]) -> dict[str, Any]:
    return {name: tables for name, tables in read_file(path, problems).items() if name in TABLES}
