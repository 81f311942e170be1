"""The objections that need no history: the human's side, and the commit policy."""

from __future__ import annotations

import os

from umpire.changes.source import read_text
from umpire.core import home
from umpire.core.files import relative
from umpire.core.project import SETTINGS_FILE
from umpire.guard import policy, protect
from umpire.guard.records import Objection

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.core.project import Project
    from umpire.core.settings import Settings
    from umpire.core.shell import Command

    Versions = dict[str, tuple[str | None, str | None]]


def policy_from(settings: Settings) -> policy.Policy:
    return policy.Policy(
        conversation_links=settings["policy.conversation_links"] == "allow",
        co_authors=settings["policy.co_authors"] == "allow",
        publishing=settings["policy.publishing"] == "allow",
        messages=settings["policy.messages"],
        files=settings["policy.files"],
        branches=settings["policy.branches"],
        content=settings["policy.content"],
    )


def objection(
    project: Project, settings: Settings, hook_files: list[str], commands: list[Command], versions: Versions
) -> Objection | None:
    """`versions` maps each absolute path that the call is known to write to its text before and after."""
    # The user's state folder is guarded too, unless UMPIRE_HOME has put the project itself inside it.
    guarded = protect.Guarded(
        [project.state, *(each for each in [home.state_folder()] if relative(project.root, each) is None)],
        [os.path.join(project.root, SETTINGS_FILE), project.settings_file, home.config_file(), home.launcher_file()],
        hook_files,
    )
    rules = policy_from(settings)
    if commands:
        from umpire.guard.protect_shell import shell_objection

        if said := shell_objection(commands, guarded):
            return Objection("human-only", said)
        if said := policy.shell_objection(commands, rules, read_text):
            return Objection("policy", said)
    for path, (before, after) in versions.items():
        inside = relative(path, project.root)
        if said := protect.write_objection(path, before, after, guarded):
            return Objection("human-only", said, inside or "")
        if inside and (said := policy.write_objection(inside, before, after, rules)):
            return Objection("policy", said, inside)
    return None


def tool_objection(settings: Settings, tool: str) -> Objection | None:
    said = policy.tool_objection(tool, policy_from(settings))
    return Objection("policy", said) if said else None
