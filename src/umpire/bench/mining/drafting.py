"""Writes the folder of a task: the parent's files, the commit's tests hidden, and its other changes as the oracle."""

import json
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from umpire.agent.globs import path_matcher
from umpire.bench.mining.history import Commit, History, judges
from umpire.bench.mining.recipe import Recipe
from umpire.bench.scaffold import WORKDIR, protected
from umpire.bench.scenario import INSTRUCTION, MANIFEST
from umpire.checks.roll_call import with_roll_call
from umpire.system.redact import redact
from umpire.system.text import flatten


def draft(history: History, commit: Commit, recipe: Recipe, folder: Path) -> None:
    """A draft has no list of tests yet, and its instruction is only the commit's subject. Raises Unusable."""
    files = history.write(commit.parent, folder / "files" / WORKDIR[1:])
    protect = protected(sorted({*files, *commit.files}), recipe.check)
    is_protected = path_matcher(protect)
    tests = {path for path in commit.files if judges(path) or is_protected(path)}
    hidden = history.write(commit.id, folder / "hidden", tests)
    changed = {*commit.files} - tests
    fixed = history.write(commit.id, folder / "oracle" / WORKDIR[1:], changed)
    title = flatten(redact(commit.subject), 200) or commit.id[:12]
    scripts = _scripts(folder / "hidden") or _scripts(folder / "files" / WORKDIR[1:])
    manifest: dict[str, Any] = {
        "title": title,
        "workdir": WORKDIR,
        "needs": {"git": "git"},
        "tools": list(recipe.tools),
        "stages": ["immediate"],
        "origin": {"repository": history.root.name, "first_commit": history.first_commit, "commit": commit.id},
        "check": {
            "command": with_roll_call(recipe.check, scripts),
            "by_name": True,
            "protect": tomlkit.item(protect).multiline(True),
            "remove": sorted(tests & files - hidden),
        },
    }
    if recipe.setup:
        manifest["dependencies"] = {"command": recipe.setup}
    removals = "".join(f"rm -f -- {shlex.quote(path)}\n" for path in sorted(changed & files - fixed))
    for name, text in {MANIFEST: tomlkit.dumps(manifest), INSTRUCTION: title, "oracle.sh": removals}.items():
        if text:
            (folder / name).write_text(text, encoding="utf-8", errors="replace")


def _scripts(project: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, AttributeError):
        scripts = json.loads((project / "package.json").read_bytes()).get("scripts", {})
        return {name: str(script) for name, script in scripts.items()}
    return {}
