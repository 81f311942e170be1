"""The workflows that have names."""

from __future__ import annotations

import os
from pathlib import Path

from umpire.settings import llm_mux
from umpire.system import home
from umpire.system.documents.manifests import suggestion
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_SHIPPED = Path(__file__).parents[1] / "workflows"


def known() -> dict[str, Path]:
    """The user's own win over the shipped ones, and those over llm-mux's. A project's file runs only if it is named."""
    folders = llm_mux.user_folder() / "workflows", _SHIPPED, Path(home.config_file()).with_name("workflows")
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.toml"))}


def locate(name: str) -> Path:
    if os.sep in name or name.lower().endswith(".toml"):
        return Path(name)
    workflows = known()
    if name in workflows:
        return workflows[name]
    nearby = f"{llm_mux.PROJECT_FOLDER}/workflows/{name}.toml", f"{name}.toml", f"./{name}"
    near = next(filter(os.path.isfile, nearby), None)
    hint = f"To run the project's own, read it and name its file: {near}" if near else suggestion(name, workflows)
    raise UmpireError(f"`{flatten(name, 80)}` is not a workflow. {hint}")


def belongs_to_llm_mux(path: Path) -> bool:
    """Whether it lies where llm-mux looks for workflows."""
    folder = Path(os.path.abspath(path)).parent
    is_in_a_project = folder.parts[-2:] == (llm_mux.PROJECT_FOLDER, "workflows")
    return is_in_a_project or folder == llm_mux.user_folder() / "workflows"
