"""A run in a worktree of its own, which has the user's files and dependencies, and leaves a branch."""

import os
import re
import shlex
import shutil
import threading
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from umpire.baseline import dependencies, staging
from umpire.baseline.elsewhere import NO_INSTALLS
from umpire.baseline.leaks import Copy
from umpire.changes.roles import is_report
from umpire.run.files import dropped
from umpire.run.files.checkpoints import Checkpoint, Checkpoints, is_same
from umpire.run.files.copying import SUFFIX, copy_files
from umpire.run.files.listing import Kind
from umpire.run.files.originals import MAX_SAVED_BYTES
from umpire.run.files.repository import GitFailed, Repository
from umpire.run.files.versions import Versions
from umpire.run.files.work import Work, named
from umpire.run.files.workplace import Workplace
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes import children
from umpire.system.processes.interrupts import deferred, pause
from umpire.system.project import Project, git_folders
from umpire.system.redact import redact
from umpire.system.text import duration, flatten, printable

_SPARE = "-environment"  # beside a worktree: its copy of a Python environment from outside the project


def require_history(project: Project) -> None:
    if not project.in_git:
        raise UmpireError(f"A worktree needs a git repository, and {project.root} is not one. Run `git init` there.")
    if not Repository(project.root).head():
        raise UmpireError("A worktree needs a commit to start from. Make one, or run without it.")


def plan(work: Work, title: str, run: str) -> None:
    """Names the folder and the branch, so that they can be stored before they exist."""
    name = "-".join([*(word[:20] for word in re.findall(r"[a-z0-9]+", title.lower())[:5]), run])
    work.branch = dropped.BRANCH_PREFIX + name
    work.worktree = os.path.join(os.path.realpath(home.state_folder()), "worktrees", name)


class Builder:
    """Makes a worktree hold the files as they are, so uncommitted work becomes the branch's first commit."""

    def __init__(self, project: Project, cwd: Path, work: Work) -> None:
        self._project, self._work, self._own = project, work, Repository(project.root)
        self._now = Checkpoints(self._own).take()
        root, self._folder = Path(project.root), Path(work.worktree)
        installed = [name for name in self._now.listing.ignored if staging.holds_dependencies(root / name)]
        self._copy = Copy(root, self._folder, installed)
        self.cwd = self._folder / cwd.relative_to(root)
        self._variables: dict[str, str] = {}
        self.left_out: list[str] = []  # untracked files that are too large to copy

    def create(self) -> None:
        own, work = self._own, self._work
        _, tree = own.uncommitted_trees(self._now.new_to_git())
        work.base = own.commit(tree, self._now.head, "Uncommitted work before a run")
        with deferred(), _one_at_a_time(self._project):
            work.tips = dropped.tips(own, in_worktree=True)
            own.git("worktree", "add", "--quiet", "--no-checkout", "-b", work.branch, work.worktree, work.base)
        self._checkpoints = Checkpoints(Repository(self._folder))
        for name in self._now.listing.repositories:
            self._clone(name)
        for name in ["", *self._now.listing.repositories]:
            self._make_index(name)
        self._write_files()
        self.cwd.mkdir(parents=True, exist_ok=True)
        spare = Path(work.worktree + _SPARE)
        self._variables = dependencies.provide(self._copy, self._now.listing.ignored, spare, os.environ)

    def set_up(self, command: str, timeout: float, stop: threading.Event | None) -> None:
        self.refuse_leaks(command, "The set-up command would work on")
        env = {**os.environ, **self._variables, "PWD": str(self.cwd)}
        ended = children.run(["sh", "-c", command], cwd=self.cwd, env=env, merge=True, timeout=timeout, stop=stop)
        pause(0, stop)
        if ended.exit_code:
            how = f"did not end in {duration(timeout)}" if ended.cause == "timeout" else f"exited {ended.shell_code}"
            output = "\n".join(redact(printable(ended.stdout[-4000:])).strip().split("\n")[-10:])
            raise UmpireError(
                f"The set-up command `{flatten(redact(command), 80)}` {how}. No arm was started.\n{output}".strip()
            )

    def refuse_leaks(self, command: str, doing: str = "The check would test") -> None:
        names_the_root = Copy(self._copy.root, self._folder).leads_back(command)
        leaks = self._copy.leaks(command, {**os.environ, **self._variables})
        leak = "the command" if names_the_root else next(leaks, None)
        if leak:
            raise UmpireError(
                f"{doing} the original tree, not the worktree: {leak} leads to {self._project.root}. "
                "Use relative paths, or give --setup a command that installs the project afresh. No arm was started."
            )

    def open(self, versions: Versions) -> Workplace:
        place = Workplace.begin(Project(self._work.worktree), self.cwd, versions, self._checkpoints, with_ignored=False)
        place.arm_variables = self._variables
        place.check_variables = self._variables | (NO_INSTALLS if self._copy.shared else {})
        return place

    def _clone(self, name: str) -> None:
        """A submodule, or another repository in the tree. It borrows the objects of the user's own."""
        source = self._own.inside(name)
        self._own.git("clone", "--quiet", "--shared", "--no-checkout", "--", str(source.root), str(self._folder / name))
        if head := source.head():
            Repository(self._folder / name).git("update-ref", "--no-deref", "HEAD", head)

    def _write_files(self) -> None:
        """Git quickly writes those that it holds exactly. The rest are copied, as are any that it has rewritten."""
        now, inner = self._now, self._checkpoints.repository
        visible = {path: file for path, file in now.files.items() if file.is_visible}
        held = {path for path, file in visible.items() if file.id == now.listing.staged.get(path)}
        held = {path for path in held if not now.repository_of(path)} if now.listing.repositories else held
        with suppress(GitFailed):
            inner.git("checkout-index", "--index", "-z", "--stdin", paths=sorted(held))
        exact = {path for path in held if is_same(self._checkpoints.look(path, Kind.TRACKED), visible[path])}
        for path in held - exact:
            (self._folder / path).unlink(missing_ok=True)
        large = {path for path, file in visible.items() if file.kind is Kind.UNTRACKED and file.size > MAX_SAVED_BYTES}
        self.left_out = [*large, *copy_files(self._copy.root, self._folder, visible.keys() - exact - large)]
        for submodule in now.listing.submodules:
            (self._folder / submodule).mkdir(parents=True, exist_ok=True)  # or git takes it for deleted
        for name in ["", *now.listing.repositories]:
            inner.inside(name).ask("update-index", "-q", "--refresh")

    def _make_index(self, name: str) -> None:
        """With the files that the user hides from git hidden here too."""
        repository, now = Repository(self._folder / name), self._now
        if not repository.head():
            return
        repository.git("-c", "core.sparseCheckout=false", "read-tree", "HEAD")
        own = {
            os.path.relpath(path, name or "."): path for path in now.listing.hidden if now.repository_of(path) == name
        }
        hidden = own.keys() & repository.fields("ls-files", "-z") if own else set()
        present = {path for path in hidden if own[path] in now.files}
        for flag, paths in ("--assume-unchanged", present), ("--skip-worktree", hidden - present):
            if paths:
                repository.git("update-index", flag, "-z", "--stdin", paths=paths)


def close(project: Project, work: Work, run: str) -> None:
    """After `collect`, or with nothing to collect."""
    if not work.stays:
        remove(project, work)
    with _one_at_a_time(project):
        work.notes += dropped.rescue(Repository(project.root), work.tips, run, in_worktree=True)
    if work.tip in ("", work.base) and not (work.loose or work.stays):
        delete_branch(project, work)


def remove(project: Project, work: Work) -> None:
    if work.worktree:
        for folder in work.worktree, work.worktree + _SPARE:
            shutil.rmtree(folder, ignore_errors=True)
        with _one_at_a_time(project):
            Repository(project.main).ask("worktree", "remove", "--force", "--force", work.worktree)
        work.worktree = ""


def delete_branch(project: Project, work: Work) -> None:
    """One that the user has checked out stays."""
    if work.branch:
        with _one_at_a_time(project):
            Repository(project.root).ask("branch", "--quiet", "-D", work.branch)
        work.branch = ""


def collect(project: Project, place: Workplace, work: Work, title: str, run: str) -> None:
    """Commits what changed, and keeps a copy of each changed file."""
    own, inner, now = Repository(project.root), place.repository, place.now
    work.changes = place.changes
    work.loose = [path for path in work.changes if _is_loose(path, place)]
    ignored = [path for path in place.ignored_changes if _is_worth_keeping(path, now)]
    uncopied = place.keep_versions([*work.changes, *ignored])
    head = now.head or work.base
    moved = inner.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules", work.base, head)
    paths = {*work.changes, *(path for path in moved if path in place.start.files)} - {*work.loose}
    tip = inner.commit(inner.tree_with(head, paths), head, title)
    own.git("update-ref", f"refs/heads/{work.branch}", tip)
    for name in place.start.listing.repositories:
        _fetch_commits(own.inside(name), inner.inside(name), run)
    work.tip = tip
    if tip != work.base or work.loose:
        steps = f"To see them: umpire runs show {run}. To take them: umpire runs accept {run}"
        work.notes.append(f"The changes are on the branch {work.branch}. {steps}")
    if work.loose:
        work.notes.append(f"No commit here can hold {named(work.loose)}, so only `umpire runs accept` brings that in.")
    if ignored:
        folder = shlex.quote(str(place.versions.after.folder))
        work.notes.append(f"Git ignores {named(ignored)}. The arm's version is kept, as NAME{SUFFIX}, in {folder}")
    if irreplaceable := [*uncopied, *sorted({*now.listing.repositories} - {*place.start.listing.repositories})]:
        work.stays = True
        work.notes.append(f"The worktree stays, since it alone holds all of {named(irreplaceable)}: {work.worktree}")


def _is_loose(path: str, place: Workplace) -> bool:
    """It is in a submodule, is large or secret, or holds edits that the user hides from git."""
    start, now = place.start, place.now
    is_hidden = path in start.listing.hidden and path in place.originals.uncommitted
    return is_hidden or now.is_private(path) or bool(now.repository_of(path) or start.repository_of(path))


def _is_worth_keeping(path: str, now: Checkpoint) -> bool:
    file = now.files.get(path)
    return file is not None and file.kind is Kind.IGNORED and file.was_read and not is_report(path)


def _fetch_commits(own: Repository, clone: Repository, run: str) -> None:
    """Fetches a submodule's new commits, so that the branch names none that goes away with the worktree."""
    if not (git_folders(str(clone.root)) and git_folders(str(own.root))):
        return
    for number, commit in enumerate(dict.fromkeys([clone.head(), *clone.ask("rev-parse", "--branches").split()])):
        if commit and not own.resolve(commit + "^{commit}"):
            own.git("fetch", "--quiet", "--no-tags", str(clone.root), f"{commit}:refs/umpire/runs/{run}-{number}")


def _one_at_a_time(project: Project) -> AbstractContextManager[None]:
    """Git fails on a worktree that another process is halfway through adding or removing."""
    return locked(git_folders(project.root)[-1])
