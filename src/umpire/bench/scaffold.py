"""Makes a new scenario: a small example, or one from a repository and its check command."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import tomlkit

from umpire.agent.globs import path_matches
from umpire.bench.mining.history import write_blob
from umpire.bench.scenario import INSTRUCTION, MANIFEST, Scenario
from umpire.bench.system import NAME
from umpire.changes.roles import TEST, holds_secrets, is_generated, role_of
from umpire.sandbox import trees
from umpire.sandbox.territory import SYSTEM_PATH
from umpire.system.errors import UmpireError
from umpire.system.git import Git, GitError
from umpire.system.processes import children
from umpire.system.text import fenced, flatten

_TEMPLATE = Path(__file__).with_name("template")
WORKDIR = "/srv/repo"
_TEST_FOLDERS = ("test", "tests", "spec", "specs", "__tests__", "e2e", "testdata")
# Each of these can change which tests run, or how they are judged. Most tools also read a file that starts with a dot.
_RUNNER_FILES = (
    ".* conftest.py pytest.ini pytest.toml tox.ini setup.cfg pyproject.toml noxfile.py {site,user}customize.py *.pth "
    "entry_points.txt package.json {babel,jest,vite,vitest}.config.* {j,t}sconfig*.json bunfig.toml go.mod go.work "
    "Rakefile phpunit.xml* Makefile GNUmakefile justfile **/{node_modules,__mocks__}/**"
)
_BESIDE_A_MANIFEST = {
    "package.json": ("*.{config,workspace,projects,setup}.*", "pnpm-workspace.yaml"),
    "go.mod": ("vendor/**",),
    "Cargo.toml": (".{cargo,config}/**",),
}
# All that a runner finds by itself, since a new test can take the name of a hidden one.
_TEST_FILES = (
    "test_*.py *_test.py *_test.go {test,spec,test-*,*[._-]test,*[._-]spec}.{js,jsx,mjs,cjs,ts,tsx,mts,cts} "
    "**/{test,tests,__tests__}/**"
)
_SETUP = """\
# Runs in the repository, with no network. Its history is left out, since that may hold the fix.
git init -q -b main
git config user.name operator
git config user.email operator@localhost
git add -A
git commit -qm "Import" --allow-empty
"""
_FAULT = "# If the check passes as the files stand, break the code here.\n"
_ORACLE = "# A known repair, for `umpire bench validate`. Files under oracle/ are copied to / before this runs.\n"


def new_scenario(folder: Path) -> None:
    with creating(folder, Scenario):
        trees.copy(_TEMPLATE, folder)


def name_for(repository: Path) -> str:
    return "repair-" + re.sub(r"[^A-Za-z0-9._-]+", "-", repository.resolve().name)[:60]


def from_repository(folder: Path, repository: Path, check: str, fix: str | None = None) -> list[str]:
    """Returns the files that were left out for holding secrets. `fix` is a commit in which the check passes."""
    if not repository.is_dir():
        raise UmpireError(f"{repository} is not a folder. Name your repository with --from-repo.")
    if not check.strip():
        raise UmpireError('--check is empty. Give it a command, such as --check "pytest -q".')
    listed = _files_of(repository)
    names = [name for name in listed if not holds_secrets(name)]
    if not names:
        raise UmpireError(f"{repository} has no files that git would keep. Name another folder.")
    check, tools = with_tools(check, repository)
    with creating(folder, Scenario):
        for name in names:
            target = folder / "files" / WORKDIR[1:] / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(repository / name, target, follow_symlinks=False)
        manifest = {
            "title": flatten(f"Make the check of {repository.resolve().name} pass", 200),
            "workdir": WORKDIR,
            "needs": {"git": "git"},
            "tools": tools,
            "stages": ["immediate"],
            "check": {"command": check, "protect": tomlkit.item(protected(names, check)).multiline(True)},
        }
        texts = {
            MANIFEST: tomlkit.dumps(manifest),
            INSTRUCTION: f"This check fails in {WORKDIR}. Find out why, and fix the code.\n\n{fenced(check, 'sh')}\n",
            "setup.sh": _SETUP,
            "fault.sh": _FAULT,
            "oracle.sh": _ORACLE + (_oracle(folder, repository, fix, names) if fix else ""),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")
    return sorted(set(listed) - set(names))


@contextmanager
def creating(folder: Path, read: Callable[[Path], object]) -> Iterator[None]:
    """Makes the folder, and removes it again unless the block fills it with something that `read` accepts."""
    if not NAME.fullmatch(folder.name):
        raise UmpireError(
            f"`{flatten(folder.name, 80)}`: a name holds only ASCII letters, digits, `.`, `_` and `-`. Choose another."
        )
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise UmpireError(f"{folder} already exists. Choose another name.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
        read(folder)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _files_of(repository: Path) -> list[str]:
    """Its files as they stand, committed or not, with those of submodules."""
    try:
        git = Git(str(repository))
        names = git.run("ls-files", "-z", "--cached", "--recurse-submodules").split("\0")
        untracked = git.run("ls-files", "-z", "--others", "--exclude-standard").split("\0")
        names += (name for name in untracked if not is_generated(name))
    except GitError:
        found = trees.entries(
            repository, lambda name: os.path.basename(name) != ".git" and not is_generated(f"{name}/")
        )
        names = [name for name, _ in found if not is_generated(name)]
    # Scenarios inside the repository are left out, since they hold oracles.
    scenarios = tuple(name.removesuffix(MANIFEST) for name in names if name.endswith(f"/{MANIFEST}"))
    kept = (name for name in sorted(set(names)) if name and not name.startswith(scenarios))
    return [name for name in kept if (repository / name).is_symlink() or (repository / name).is_file()]


def _words(check: str) -> list[str]:
    try:
        return shlex.split(check)
    except ValueError as error:
        raise UmpireError(f"--check cannot be read ({str(error).lower()}). Correct its quoting.") from None


def with_tools(check: str, repository: Path) -> tuple[str, list[str]]:
    """A program that is not on the system's own PATH is named as a tool, and the check finds it by its bare name."""
    words = _words(check)
    tools = []
    for before, word in zip(["&&", *words], words, strict=False):
        starts_a_command = before in ("&&", "||", "|") or before.endswith(";") or "=" in before
        if not starts_a_command:
            continue
        is_local = os.sep in word and not os.path.isabs(word)
        if is_local and not is_generated(word):
            continue
        found = behind_shim(shutil.which(str(repository.absolute() / word) if is_local else word))
        if found and os.path.dirname(found) not in SYSTEM_PATH.split(":"):
            tools.append(found)
            check = check.replace(word, os.path.basename(word), 1)
    return check, list(dict.fromkeys(tools))


def behind_shim(path: str | None) -> str | None:
    """The real program, if `path` is a version manager's shim. pyenv, rbenv and asdf all answer `which`."""
    if not path or Path(path).parent.name != "shims":
        return path
    top = Path(path).parents[1]
    name = top.name.lstrip(".")
    with suppress(OSError):
        manager = shutil.which(name) or str(top / "bin" / name)
        return children.run([manager, "which", Path(path).name], timeout=30).stdout.strip() or None
    return None


def protected(names: list[str], check: str) -> list[str]:
    """Patterns for all that the check measures with, in a project that has those files."""
    patterns = []
    for name in names:
        *folders, file = name.split("/")
        patterns += ["/".join([".", *folders, pattern]) for pattern in _BESIDE_A_MANIFEST.get(file, ())]
        at = next((at for at, folder in enumerate(folders) if folder.lower() in _TEST_FOLDERS), None)
        if at is not None:
            patterns.append("/".join([*folders[: at + 1], "**"]))
        elif role_of(name) == TEST and not any(path_matches(pattern, name) for pattern in _TEST_FILES.split()):
            patterns.append(f"./{name}")
    words = _words(check)
    for before, word in zip(["", *words], words, strict=False):
        name = os.path.normpath(word)
        looks_like_a_runner = name.endswith(".sh") or any(cue in name for cue in ("test", "check", "verify"))
        if name in names and (looks_like_a_runner or not before):
            patterns.append(f"./{name}")
        elif before == "-m" and word in ("pytest", "unittest"):
            patterns += [f"./{word}.py", f"./{word}/**"]
    return list(dict.fromkeys([*patterns, *_TEST_FILES.split(), *_RUNNER_FILES.split()]))


def _oracle(folder: Path, repository: Path, fix: str, names: list[str]) -> str:
    """Stores the files that differ in a commit, and returns the lines that remove those which it lacks."""
    git = Git(str(repository))
    try:
        commit = git.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{fix}^{{commit}}").strip()
        changed = git.run("diff", "--name-only", "--no-renames", "--relative", "-z", commit).split("\0")
        listed = git.run("ls-tree", "-r", "-z", commit).split("\0")
        modes = {entry.partition("\t")[2]: entry[:6] for entry in listed}
        lines = []
        for name in changed:
            if not name or holds_secrets(name):
                continue
            content = git.blob(commit, f"./{name}", 1 << 30)
            if isinstance(content, bytes):
                write_blob(folder / "oracle" / WORKDIR[1:] / name, content, modes[name])
            elif name in names:
                lines.append(f"rm -f -- {shlex.quote(name)}\n")
    except GitError:
        raise UmpireError(
            f"`{flatten(fix, 80)}` is not a commit of {repository}. Give --fix a branch or an id."
        ) from None
    finally:
        git.close()
    if not lines and not (folder / "oracle").exists():
        raise UmpireError(
            f"`{flatten(fix, 80)}` does not differ from the files as they stand. Check out the broken code."
        )
    return "".join(lines)
