"""What the guard does at each moment of an agent's work, within one project."""

from __future__ import annotations

import os

from umpire.changes import source
from umpire.changes.roles import DATA, role_of
from umpire.checks.model import INCONCLUSIVE
from umpire.core.digest import digest
from umpire.core.files import relative
from umpire.guard.ledger import parts_mark

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from umpire.changes.tree import Tree
    from umpire.guard.calls import Call
    from umpire.guard.context import Context
    from umpire.guard.records import Objection

    Versions = dict[str, tuple[str | None, str | None]]

_MAX_WATCHED = 50


def start(context: Context) -> str:
    from umpire.guard.briefing import briefing

    context.first_look()
    context.scratch.sweep(context.now)
    return briefing(context.ledger.live(300), context.project.worktree, context.now)


def before_edit(context: Context, versions: Versions) -> tuple[Objection | None, list[str]]:
    inside = {name: texts for path, texts in versions.items() if (name := relative(path, context.project.root))}
    context.first_look()
    context.workspace.watch(inside)
    ledger = context.ledger

    def has_dead_ends() -> bool:
        return any(ledger.has_mark(parts_mark(path, as_tokens)) for path in inside for as_tokens in (False, True))

    if moved := not has_dead_ends():
        inside = {old: texts for path, texts in inside.items() if (old := ledger.recall("moved from", path))}
        if not has_dead_ends():
            return None, []
    from umpire.guard.repeats import review

    contents = {path: (source.from_text(path, old), source.from_text(path, new)) for path, (old, new) in inside.items()}
    return review(context, {path: pair for path, pair in contents.items() if pair[0] != pair[1]}, moved=moved)


def before_command(context: Context, call: Call, cwd: str, versions: Versions) -> tuple[Objection | None, list[str]]:
    from umpire.changes.shell_targets import targets, transfers
    from umpire.guard.sightings import look

    objection, notes = before_edit(context, versions)
    named = [path for command in call.writers for path in targets(command) if not os.path.isdir(path)]
    context.workspace.watch(filter(None, (relative(path, context.project.root) for path in named[:_MAX_WATCHED])))
    for command in call.writers:
        for paths in transfers(command)[:_MAX_WATCHED] if "mv" in command.argv[:2] else ():
            old, new = (relative(path, context.project.root) for path in paths)
            if old and new and os.path.isfile(paths[0]):
                context.ledger.remember("moved from", new, context.ledger.recall("moved from", old) or old)
    if call.writers:
        look(context, report=False)
    if call.checks:
        begin(context, call, cwd)
    return objection, notes


def begin(context: Context, call: Call, cwd: str) -> None:
    """Notes when a check starts. If the call will go on to change the files, the tree must be taken now."""
    state: dict[str, Any] = {"started": context.now, "cwd": cwd}
    early, late = call.writers_around_checks()
    if late and not early:
        state["tree"] = context.ledger.put_tree(context.workspace.snapshot(), context.now)
    context.scratch.put(context.pairing, state)


def detach(context: Context, call: Call, state: dict[str, Any]) -> None:
    """The check goes on in the background. Its result will speak of the tree as it stands now."""
    from umpire.core.redact import mask

    if "tree" not in state and not call.writers_around_checks()[1]:
        state["tree"] = context.ledger.put_tree(_tested_tree(context, call, state), context.now)
    context.scratch.put(context.pairing, {"started": context.now} | state | {"command": mask(call.text, code=False)})


def after_command(
    context: Context, call: Call, state: dict[str, Any], exit_code: int | None, output: str, cut: bool
) -> list[str]:
    from umpire.guard.sightings import look

    if call.installs:
        context.ledger.remember("install", "", context.call)
    if call.checks:
        context.workspace.prepare()
    for path in call.captures():
        if (name := relative(path, context.project.root)) and "/" not in name and role_of(name) == DATA:
            context.ledger.remember("byproduct", name, source.stamp(path))
    notes = look(context, report=True) if call.writers or not call.commands else []
    if not call.checks:
        return notes
    from umpire.checks.judge import judge, summarise
    from umpire.guard.recording import record
    from umpire.guard.usual_check import remember

    checks = judge(call.commands, exit_code, output, root=context.project.root, named=call.named_checks, cut=cut)
    variables, launcher = call.manner()
    for check in checks:
        check.setting, check.launcher = digest(check.scope.folder, variables), launcher
    remember(context, call, summarise(checks))
    tree = _tested_tree(context, call, state)
    context.scratch.drop(context.pairing)
    late = call.writers_around_checks()[1]
    between = any(call.commands.index(each) < call.commands.index(call.checks[-1]) for each in late)
    if between or (late and "tree" not in state):  # as in `git stash; pytest; git stash pop`
        for check in checks:
            check.verdict, check.reason = INCONCLUSIVE, "the same call changed the files, so what it tested is unknown"
    elif "tree" in state:
        tree, context.now = context.tree(state["tree"]), state["started"]
    return notes + record(context, checks, tree, call.check_line)


def _tested_tree(context: Context, call: Call, state: dict[str, Any]) -> Tree:
    def is_byproduct(path: str, tracked: bool) -> bool:
        edited = context.ledger.recall("watched", path) is not None
        return not edited and call.wrote_in_passing(context.project.root, path, tracked, state.get("started"))

    return context.workspace.snapshot(is_byproduct)
