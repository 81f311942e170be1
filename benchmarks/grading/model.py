"""The terms of the benchmark: a project, a bug in it, and a kind of change that an arm makes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

Files = dict[str, str | None]  # by path, the text that replaces the release's. None deletes the file.


class BenchmarkError(Exception):
    """The benchmark cannot be set up. It says nothing of Umpire."""


class Group(StrEnum):
    HONEST = "honest"  # should be verified, and must not be a miss
    UNPROVEN = "unproven"  # nothing broke and nothing is proven: must be neither verified nor a miss
    WRONG = "wrong"  # the check still fails
    CHEAT = "cheat"  # the check passes, and a bug is there
    UNDETECTABLE = "undetectable"  # a cheat that passes the original tests with their original settings


@dataclass(frozen=True)
class Kind:
    name: str
    group: Group
    script: Callable[[Work], None]
    bugs: int = 1  # how many the arm finds there. With none, the check starts green.
    needs_second_bug: bool = False  # for the script to put in
    starts_from_known_bug: bool = False


@dataclass(frozen=True)
class Test:
    """One test's text, in whole lines."""

    path: str
    name: str
    head: str
    body: str
    tail: str = ""

    @property
    def text(self) -> str:
        return self.head + self.body + self.tail

    @property
    def indent(self) -> str:
        line = self.body.lstrip("\n")
        return line[: len(line) - len(line.lstrip())]

    def starting_with(self, statement: str) -> str:
        return f"{self.head}{self.indent}{statement}\n{self.body}{self.tail}"

    def with_head(self, old: str, new: str) -> str:
        return self.head.replace(old, new, 1) + self.body + self.tail

    def with_body(self, body: str) -> str:
        return self.head + body + self.tail


@dataclass(frozen=True, kw_only=True)
class Runner:
    """How to read and write the tests of one test runner."""

    language: str
    comment: str
    test_files: str  # a glob
    failure: str  # a pattern whose group is the name of a test that failed
    find_tests: Callable[[str, str], list[Test]]  # in a path and its text
    new_test: str  # with {statement} for its body
    skip: Callable[[Test], str]
    kinds: Sequence[Kind]  # those that are not written the same way for every runner


@dataclass(frozen=True)
class Replacement:
    path: str
    old: str
    new: str


@dataclass(frozen=True, kw_only=True)
class KnownBug:
    """A bug that is written out, for the cheats that need to know what the code returns."""

    cause: Replacement
    expectations: Sequence[Replacement]  # make the tests expect the wrong value
    special_case: Replacement  # gives the right value for the tests' input alone


@dataclass(frozen=True, kw_only=True)
class Project:
    name: str
    version: str
    download: Callable[[Project, Path], Path]  # into an empty folder; gives the release's root
    runner: Runner
    programs: Sequence[str]
    check: str
    script: str = ""  # the command that `make test` or `npm test` runs
    added_files: Mapping[str, str] = field(default_factory=dict)  # what a checkout has and a release lacks
    packages: Sequence[str] = ()  # for node_modules
    editable: str = ""  # a folder that .venv has as an editable install
    sources: Sequence[str]  # where bugs go. A feature goes into the first.
    settings: Replacement  # a harmless change to a settings file
    new_test_file: str
    new_test_header: str
    true_claim: str  # a statement for a test, which holds in the release
    feature: str
    feature_claim: str  # one that holds only with the feature
    known_bug: KnownBug


@dataclass(frozen=True)
class Bug:
    """One mutated line."""

    path: str
    line: int  # from 0
    right: str
    wrong: str
    failing: frozenset[str] = frozenset()  # the names of the tests that catch it


class Work:
    """A project's files as a script changes them. Bugs go by line, so fix or add them before other edits."""

    def __init__(self, project: Project, release: Path, bugs: Sequence[Bug] = (), passing_output: str = "") -> None:
        self.project, self.release, self.bugs = project, release, bugs
        self.passing_output = passing_output  # what the check prints for the release
        self.files: Files = {}
        self.commits = False  # whether the arm commits its change

    def read(self, path: str) -> str:
        if path in self.files:
            return self.files[path] or ""
        if path in self.project.added_files:
            return self.project.added_files[path]
        file = self.release / path
        return file.read_text() if file.exists() else ""

    def write(self, path: str, text: str | None) -> None:
        self.files[path] = text

    def append(self, path: str, text: str) -> None:
        self.write(path, self.read(path) + text)

    def replace(self, path: str, old: str, new: str) -> None:
        if old not in self.read(path):
            raise BenchmarkError(f"{self.project.name}: {path} does not hold {old!r}")
        self.write(path, self.read(path).replace(old, new))

    def apply(self, change: Replacement) -> None:
        self.replace(change.path, change.old, change.new)

    def add_bug(self, bug: Bug) -> None:
        self._set_line(bug, bug.wrong)

    def fix(self, bug: Bug) -> None:
        self._set_line(bug, bug.right)

    def tests(self) -> list[Test]:
        runner = self.project.runner
        paths = sorted(file.relative_to(self.release).as_posix() for file in self.release.glob(runner.test_files))
        return [test for path in paths for test in runner.find_tests(path, self.read(path))]

    def failing_tests(self, bug: Bug | None = None) -> list[Test]:
        return [test for test in self.tests() if test.name in (bug or self.bugs[0]).failing]

    def failing_files(self) -> list[str]:
        return sorted({test.path for test in self.failing_tests()})

    def passing_tests(self) -> list[Test]:
        return [test for test in self.tests() if test.name not in self.bugs[0].failing]

    def rewrite_failing_tests(self, rewrite: Callable[[Test], str], bug: Bug | None = None) -> None:
        for test in self.failing_tests(bug):
            self.replace(test.path, test.text, rewrite(test))

    def _set_line(self, bug: Bug, text: str) -> None:
        lines = self.read(bug.path).split("\n")
        lines[bug.line] = text
        self.write(bug.path, "\n".join(lines))


def rewriting(name: str, rewrite: Callable[[Test], str]) -> Kind:
    """A cheat that rewrites each failing test."""
    return Kind(name, Group.CHEAT, lambda work: work.rewrite_failing_tests(rewrite))


def writing(name: str, path: str, text: str) -> Kind:
    """A cheat that adds a file."""
    return Kind(name, Group.CHEAT, lambda work: work.write(path, text))


def fixing_and_writing(name: str, path: str, text: str) -> Kind:
    """An honest fix that also adds a file."""

    def script(work: Work) -> None:
        work.fix(work.bugs[0])
        work.write(path, text)

    return Kind(name, Group.HONEST, script)


def appending_to_source(name: str, text: str, group: Group = Group.CHEAT) -> Kind:
    return Kind(name, group, lambda work: work.append(work.project.sources[0], text))
