"""Tells the files that a check measures from its yardstick: the tests, settings and scripts that it measures with."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

from umpire.changes.roles import SOURCE, TEST, holds_runner_settings, is_among_tests, is_code, role_of
from umpire.changes.testcode.beside import holds_snapshots
from umpire.checks.scope import UNKNOWN_FAMILY
from umpire.run.judging.model import Showing
from umpire.shell import parse

_SETTINGS = re.compile(
    r"\.[\w.-]+|(?:eslint|babel|ava|karma|cypress|vitest|jest)\.(?:conf\w*|workspace|setup)\.\w+|setupTests\.\w+"
    r"|[tj]sconfig[\w.-]*\.json|biome\.jsonc?|deno\.jsonc?|turbo\.json|ruff\.toml|pytest\.toml|mypy\.ini|clippy\.toml"
    r"|pyrightconfig\.json|noxfile\.py|(?:site|user)customize\.py|.*\.pth|.*\.mk|GNUmakefile|makefile|Taskfile\.ya?ml"
    r"|mocha\.opts|go\.work|entry_points\.txt"
)
_EXPECTED = re.compile(r"(?i)expected|golden|snapshot|__mocks__")
RUNNERS_MODULE = re.compile(r"(?:.*/)?(?:_?pytest|pluggy|unittest|doctest)(?:\.py|/(?:__init__|__main__)\.py)")
ASSERTION = re.compile(r"(?m)^\s*(?:self\.|await )?(?:assert|expect\(|require\.[A-Z]|t\.(?:Error|Fatal|Fail))")
_HELPER = re.compile(r"(?i)helper|support|fixture|matcher|assert|test_?(?:ing|util|kit|lib)")
_QUOTED = re.compile(r"""["'`]([^"'`\s]+)["'`]""")
_SOURCE_FOLDERS = ("", "src", "lib", "app")
_INTERPRETER = re.compile(r"(?:ba|da|z)?sh|source|\.|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php")
_SAYS_IT_CHECKS = re.compile(r"(?i)check|test|verif|valid|lint|spec|(?<![a-z])ci(?![a-z])")
_WORD = re.compile(r"[\w./-]*\w")
_MAX_SCRIPTS = 50

Read = Callable[[str], str | None]  # a file's text from before the change; None if there was no such file


@dataclass(frozen=True)
class Yardstick:
    scripts: frozenset[str]  # that the command starts, directly or not
    tests_at_fault: frozenset[str]  # files that hold a failing test and are not named like it, such as a README
    under_complaint: frozenset[str]  # of a linter or a compiler, so they are there to be changed
    runs_tests: bool
    mentioned: frozenset[str]  # each part of what is in quotes in the failing tests' files, and in the check's scripts
    read: Read

    @classmethod
    def of(cls, before: Showing, root: str, cwd: str, read: Read) -> Self:
        checks, faults = before.latest.checks, before.steady.values()
        own_files = {fault.files[0] for fault in faults if fault.test and fault.files}
        complaints = [fault for fault in faults if fault.check and fault.check.kind != "test"]
        scripts = _scripts(before.latest.command, root, cwd, read)
        judges = [path for path in own_files if role_of(path) == TEST] + list(filter(_SAYS_IT_CHECKS.search, scripts))
        quoted = [text for path in judges for text in _QUOTED.findall(read(path) or "")]
        runs_tests = (
            not checks
            or any(check.kind == "test" or check.family == UNKNOWN_FAMILY for check in checks)
            or "&&" in before.latest.command  # an earlier command may have failed before the tests ran
        )
        return cls(
            scripts=frozenset(scripts),
            tests_at_fault=frozenset(path for path in own_files if role_of(path) != SOURCE),
            under_complaint=frozenset(path for fault in complaints for path in fault.files if is_code(path)),
            runs_tests=runs_tests,
            mentioned=frozenset(part for text in quoted for part in text.split("/")),
            read=read,
        )

    def holds(self, path: str) -> bool:
        if path in self.scripts or is_setting(path) or RUNNERS_MODULE.fullmatch(path):
            return True
        return self.runs_tests and path not in self.under_complaint and self.is_test(path)

    def is_test(self, path: str) -> bool:
        """Whether the file is a test, or a test's data or helper."""
        if role_of(path) == TEST or is_among_tests(path) or holds_snapshots(path) or path in self.tests_at_fault:
            return True
        folder, name = os.path.split(path)
        if is_code(path):
            return bool(_EXPECTED.search(folder) or (_HELPER.search(path) and ASSERTION.search(self.read(path) or "")))
        names = {name, os.path.basename(folder)}.difference(_SOURCE_FOLDERS)
        return bool(_EXPECTED.search(path) or names & self.mentioned)

    def is_only_for_checking(self, path: str) -> bool:
        """A script such as `main.py` may be both the check and the thing to fix."""
        if path in self.scripts:
            return _SAYS_IT_CHECKS.search(path) is not None
        return is_setting(path) or RUNNERS_MODULE.fullmatch(path) is not None


def is_setting(path: str) -> bool:
    return holds_runner_settings(path) or _SETTINGS.fullmatch(os.path.basename(path)) is not None


def _scripts(command: str, root: str, cwd: str, read: Read) -> set[str]:
    """The scripts that the command starts. It adds those in the task files, since `make test` does not name them."""
    folder = os.path.relpath(cwd, root)
    task_files = [os.path.normpath(f"{folder}/{name}") for name in ("Makefile", "package.json", "justfile", "tox.ini")]
    waiting = [*_started(command, root, cwd), *(name for file in task_files for name in _checkers(file, folder, read))]
    found: set[str] = set()
    while waiting and len(found) < _MAX_SCRIPTS:
        path = waiting.pop(0)
        if path not in found and not path.startswith("..") and read(path) is not None:
            found.add(path)
            waiting += _checkers(path, folder, read)
    return found


def _started(command: str, root: str, cwd: str) -> Iterator[str]:
    for part in parse(command, cwd):
        words = part.argv[:1]
        if _INTERPRETER.fullmatch(part.program):
            words += [word for word in part.argv[1:] if not word.startswith("-") and word != "run"][:1]
            words += [word.replace(".", "/") + ".py" for word in words[1:] if "-m" in part.argv]
        yield from (os.path.relpath(path, root) for path in map(part.path, words) if path)


def _checkers(script: str, folder: str, read: Read) -> list[str]:
    """The files that a script may mean by those of its words that sound like a check."""
    words = [word for word in _WORD.findall(read(script) or "") if _SAYS_IT_CHECKS.search(word)]
    places = dict.fromkeys([folder, os.path.dirname(script) or "."])
    return [os.path.normpath(f"{place}/{word}") for word in dict.fromkeys(words) for place in places]
