"""Where a workflow runs: its project and folder, the settings from every source, its team and its ecosystem."""

from __future__ import annotations

import copy
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from umpire.flow.secrets import Secrets
from umpire.flow.setup.ecosystems import Ecosystem, LoneProject, detect_ecosystem
from umpire.flow.setup.teams import Team, detect_team
from umpire.flow.workflow import Workflow
from umpire.settings import llm_mux
from umpire.settings.flow import TABLES
from umpire.settings.loading import Settings
from umpire.system import home
from umpire.system.documents.manifests import suggestion
from umpire.system.errors import UmpireError
from umpire.system.project import Project
from umpire.system.text import flatten


@dataclass(frozen=True)
class Stage:
    project: Project
    cwd: Path
    settings: Settings  # with llm-mux's tables under Umpire's, and the workflow's own over both
    brought: Settings  # llm-mux's alone
    team: Team | None
    ecosystem: Ecosystem

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets.of(self.settings)

    @property
    def memory_file(self) -> Path:
        """An ecosystem of llm-mux's keeps its memory where llm-mux and the SQL in its workflows look for it."""
        if isinstance(self.ecosystem, LoneProject):
            return Path(self.project.state, "memory.db")
        name = str(self.ecosystem)
        folder = llm_mux.user_folder() if name in self.brought["ecosystems"] else Path(home.state_folder())
        return folder / "memory" / f"{name if name.isprintable() and os.sep not in name else quote(name, safe='')}.db"

    def names(self) -> dict[str, str | None]:
        team, ecosystem = (str(chosen) if chosen else None for chosen in (self.team, self.ecosystem))
        return {"team": team, "ecosystem": ecosystem}

    def file_that_waits(self, table: str, name: str) -> str | None:
        """The project's file that defines this, if it is not trusted yet."""
        if name in self.settings.waiting.get(table, {}):
            return "umpire.toml"
        return f"{llm_mux.PROJECT_FOLDER}/config.toml" if name in self.brought.waiting.get(table, {}) else None


def set_stage(
    project: Project,
    cwd: Path,
    own: Settings,
    workflow: Workflow | None = None,
    *,
    team: str | None = None,
    ecosystem: str | None = None,
) -> Stage:
    """A team or an ecosystem that is not named is detected."""
    cwd, brought = cwd.resolve(), llm_mux.load(project)
    settings = copy.copy(own)
    settings.values = own.values | {table: brought[table] | own[table] for table in TABLES}
    if workflow:
        roles = {name: role.model_dump() for name, role in workflow.roles.items()}
        written = {"backends": workflow.backends, "teams": workflow.teams, "ecosystems": workflow.ecosystems}
        settings.values |= {table: settings[table] | tables for table, tables in (written | {"roles": roles}).items()}
    teams, ecosystems = settings["teams"], settings["ecosystems"]
    _require("team", team, settings, brought)
    _require("ecosystem", ecosystem, settings, brought)
    team = team or detect_team(teams, cwd, Path(project.root))
    if ecosystem:
        chosen = Ecosystem(ecosystem, ecosystems[ecosystem], cwd, project)
    else:
        chosen = detect_ecosystem(ecosystems, cwd, project)
    return Stage(project, cwd, settings, brought, Team(team, teams[team]) if team else None, chosen)


def _require(noun: str, name: str | None, settings: Settings, brought: Settings) -> None:
    table = f"{noun}s"
    if not name or name in settings[table]:
        return
    if any(name in source.waiting.get(table, {}) for source in (settings, brought)):
        raise UmpireError(
            f"The {noun} `{name}` is the project's, and waits for trust. Read it, then run `umpire trust`."
        )
    hint = suggestion(name, settings[table]) if settings[table] else f"Define it under [{table}.NAME] in your settings."
    raise UmpireError("\n".join([*brought.problems, f"There is no {noun} `{flatten(name, 60)}`. {hint}"]))
