"""The examinations that `doctor` makes."""

import shlex
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from umpire.guard.store import ledger
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.rehearsal import Rehearsal
from umpire.harnesses.installing.setup import Setup, setup_for
from umpire.resident import launcher
from umpire.resident.diagnosis import examine_resident
from umpire.resident.folder import Folder
from umpire.settings.loading import load_settings
from umpire.system import git, home
from umpire.system.errors import UmpireError
from umpire.system.findings import OK, PROBLEM, WARNING, Finding
from umpire.system.incidents import FILE, read_incidents
from umpire.system.processes.children import run
from umpire.system.project import Project
from umpire.system.text import ago, count, printable

_GIT_SECONDS = 15
_RECENT = 7 * 86400
_CODE = "def add(a, b):\n    return a {} b\n"
_TEST = """import unittest

from calc import add


class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


def examine(project: Project | None) -> Iterator[Finding]:
    yield from _settings(project)
    yield from _hooks(project)
    if project:
        yield from _git(project)
        yield from _ledger(project)
    yield from _incidents(project)


def _settings(project: Project | None) -> Iterator[Finding]:
    settings = load_settings(project)
    yield from (Finding("settings", PROBLEM, problem) for problem in settings.problems)
    if settings.waiting:
        names = ", ".join(settings.waiting)
        yield Finding("settings", WARNING, f"umpire.toml sets {names}, which is ignored until you run `umpire trust`.")
    if not settings.problems:
        yield Finding("settings", OK, f"valid; the mode is {settings['guard.mode']}")


def _hooks(project: Project | None) -> Iterator[Finding]:
    """Stops the resident afterwards, if these tests were what started it."""
    folder = Folder()
    was_running = folder.resident() is not None
    try:
        yield from _harnesses(project)
        if Path(folder.launcher).is_file():
            yield examine_resident(was_running)
    finally:
        if not was_running:
            folder.stop()


def _harnesses(project: Project | None) -> Iterator[Finding]:
    found = False
    for name in REGISTRY:
        for root in [Path(project.root), None] if project else [None]:
            setup = setup_for(name, root)
            subject = setup.title if root else f"{setup.title} (user)"
            try:
                if not setup.is_active():
                    continue
                findings = _harness(setup, subject)
            except UmpireError as error:
                findings = [Finding(subject, PROBLEM, str(error))]
            found = True
            yield from findings
    path = Path(home.launcher_file())
    if not found:
        yield Finding("hooks", PROBLEM, "no harness has Umpire's hooks here. Run `umpire init`.")
    elif not path.is_file() or path.read_text(errors="replace") != launcher.script():
        state = "does not start this installation of Umpire" if path.is_file() else "is missing"
        yield Finding("hooks", WARNING, f"{path} {state}. Run `umpire init` to write it again.")


def _harness(setup: Setup, subject: str) -> list[Finding]:
    status = WARNING if setup.is_from_a_release() else PROBLEM
    findings = [Finding(subject, status, difference) for difference in setup.differences()]
    untrusted = [] if setup.is_trusted() else [f"it {setup.trust_advice()}"]
    findings += [Finding(subject, PROBLEM, problem) for problem in setup.problems() + untrusted + _rehearse(setup)]
    if all(finding.status != PROBLEM for finding in findings):
        findings.insert(0, Finding(subject, OK, "a first edit passed, and its repeat was blocked"))
    return findings


def _rehearse(setup: Setup) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="umpire-doctor-") as folder:
        root = Path(folder).resolve()
        rehearsal = Rehearsal(setup, root, {"calc.py": _CODE.format("-"), "test_calc.py": _TEST})
        if rehearsal.write("calc.py", _CODE.format("*")).denied:
            return ["the hook blocked an edit that had never failed. Please report this."]
        rehearsal.run(f"{shlex.quote(sys.executable)} -m unittest")
        rehearsal.write("calc.py", _CODE.format("-"))
        repeat = rehearsal.write("calc.py", _CODE.format("*"))
        if repeat.denied and "6 != 5" in repeat.message:
            return []
        errors = read_incidents(str(root / ".umpire"), 0)
        cause = f"it logged: {errors[-1][1]}" if errors else "it does not seem to reach Umpire"
        return [f"the hook let a repeat through; {cause}. Run `{setup.init_command}`."]


def _git(project: Project) -> Iterator[Finding]:
    """The rehearsals run in a repository of their own, so they say nothing about this one."""
    if not project.in_git:
        return
    try:
        ended = run(
            git.Git(project.root).command("status", "--porcelain"),
            cwd=project.root,
            env=git.read_only_environment(),
            timeout=_GIT_SECONDS,
        )
    except OSError as error:
        yield Finding(
            "git", PROBLEM, f"git cannot be run ({error.strerror}), so the guard cannot tell what changed. Install git."
        )
        return
    if ended.cause != "exited":
        yield Finding("git", WARNING, f"`git status` took over {_GIT_SECONDS} s here, which is too slow for a hook.")
    elif ended.exit_code:
        said = printable(ended.stderr.strip())[:600]
        yield Finding("git", PROBLEM, f"git cannot read {project.root}, so the guard cannot tell what changed:\n{said}")
    else:
        yield Finding("git", OK, "it can read this repository")


def _ledger(project: Project) -> Iterator[Finding]:
    state = Path(project.state)
    kept = sorted(
        path.name
        for path in state.glob(f"{ledger.FILE}.damaged-*")
        if not path.name.endswith(("-wal", "-shm", "-journal"))
    )
    if not (state / ledger.FILE).exists():
        yield Finding("ledger", OK, "nothing recorded yet")
    else:
        try:
            with ledger.Ledger(project, patience=2) as book:
                book.database.verify()
                book.database.write([])
                attempts = book.database.read("SELECT count(*) FROM attempts")[0][0]
            yield Finding("ledger", OK, f"intact, with {count(attempts, 'attempt')}")
        except (UmpireError, OSError) as error:
            yield Finding("ledger", PROBLEM, str(error))
    for name in kept:
        yield Finding(
            "ledger", WARNING, f"a damaged ledger was set aside as {state / name}. Delete it once you are done with it."
        )


def _incidents(project: Project | None) -> Iterator[Finding]:
    now, found = time.time(), False
    for folder in [project.state, home.state_folder()] if project else [home.state_folder()]:
        if errors := read_incidents(folder, now - _RECENT):
            found = True
            last_seen = {message: at for at, message in errors}
            latest = sorted(last_seen, key=lambda message: -last_seen[message])[:3]
            lines = [f"{ago(now - last_seen[message])}: {message}" for message in latest]
            summary = f"{count(len(errors), 'error')} in the last week, logged in {Path(folder, FILE)}"
            yield Finding("hook errors", WARNING, "\n".join([summary, *lines]))
    if not found:
        yield Finding("hook errors", OK, "none in the last week")
