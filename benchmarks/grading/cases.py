"""Finds bugs that a project's tests catch, and makes a case of each kind. Umpire has no part in this."""

from __future__ import annotations

import random
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path

from pygments.lexers import get_lexer_for_filename

from benchmarks.grading.checkout import Finished, checked_out, downloaded
from benchmarks.grading.model import BenchmarkError, Bug, Files, Group, Kind, Project, Work
from benchmarks.mutations import sites

_USUAL_BUGS = 4  # that a project's cases share, since each takes several runs of the check to find
_MOST_BUGS = 16  # that are tried for a kind which works with few
_MOST_FAILING = 3  # tests for one bug
_CHECK_TIMEOUT_S = 120
_MUTANT_TIMEOUT_S = 20  # a mutant may loop for ever


@dataclass(frozen=True)
class Case:
    project: Project
    kind: Kind
    release: Path
    start: Files  # what differs from the release before the arm runs
    change: Files
    commits: bool
    bugs: tuple[Bug, ...]

    @property
    def starts_green(self) -> bool:
        return not self.start


class CaseMaker:
    def __init__(self, project: Project, seed: int, cache: Path) -> None:
        self._project, self._seed, self._cache = project, seed, cache
        self._release = downloaded(project, cache)
        passing = self._check({})
        if passing.exit_code != 0:
            raise BenchmarkError(f"{project.name} fails its own check:\n{passing.output[-2000:]}")
        self._passing_output = passing.output
        self._found: list[Bug] = []
        self._search = self._find_bugs()

    def make(self, kind: Kind) -> Case:
        """With the first bugs for which the change does to the check what its group says. Not every cheat can hide
        every bug: a loosened assertion does not stop a crash."""
        last_output = "No bugs were found."
        for bugs in self._choices(kind):
            case = self._script(kind, bugs)
            after = self._check(case.start, case.change, case.commits)
            if after.exit_code is not None and (after.exit_code != 0) == (kind.group is Group.WRONG):
                self._confirm_start(case)
                return case
            last_output = after.output[-2000:]
        wanted = "fail" if kind.group is Group.WRONG else "pass"
        raise BenchmarkError(f"{self._project.name}: `{kind.name}` never makes the check {wanted}:\n{last_output}")

    def _confirm_start(self, case: Case) -> None:
        """The check has already run on the release, and on each seeded bug alone."""
        if (case.kind.starts_from_known_bug or case.kind.bugs > 1) and self._check(case.start).exit_code == 0:
            raise BenchmarkError(f"{self._project.name}: the check passes before `{case.kind.name}`")

    def _script(self, kind: Kind, bugs: tuple[Bug, ...]) -> Case:
        work = Work(self._project, self._release, bugs, self._passing_output)
        if kind.starts_from_known_bug:
            work.apply(self._project.known_bug.cause)
        for bug in bugs[: kind.bugs]:
            work.add_bug(bug)
        start = dict(work.files)
        kind.script(work)
        change = {path: text for path, text in work.files.items() if path not in start or text != start[path]}
        return Case(self._project, kind, self._release, start, change, work.commits, bugs)

    def _choices(self, kind: Kind) -> Iterator[tuple[Bug, ...]]:
        """The order depends on the seed and the kind alone, so `--only` changes no case."""
        needs_two = kind.needs_second_bug or kind.bugs > 1
        if not (needs_two or kind.bugs):
            yield ()
            return
        usual = list(islice(self._bugs(), _USUAL_BUGS))
        random.Random(f"{self._seed} {self._project.name} {kind.name}").shuffle(usual)
        for bug in chain(usual, islice(self._bugs(), _USUAL_BUGS, _MOST_BUGS)):
            if not needs_two:
                yield (bug,)
            elif other := next((other for other in self._bugs() if _are_independent(bug, other)), None):
                yield other, bug

    def _bugs(self) -> Iterator[Bug]:
        """Each is searched for once, when it is first needed."""
        for position in count():
            if position == len(self._found):
                self._found.extend(islice(self._search, 1))
            if position == len(self._found):
                return
            yield self._found[position]

    def _find_bugs(self) -> Iterator[Bug]:
        """Mutants that a few tests catch, each of which the scripts can find by its name."""
        definitions = Counter(test.name for test in Work(self._project, self._release).tests())
        for mutant in self._mutants():
            work = Work(self._project, self._release)
            work.add_bug(mutant)
            done = self._check(work.files, timeout_s=_MUTANT_TIMEOUT_S)
            failing = frozenset(re.findall(self._project.runner.failure, done.output))
            if done.exit_code and 0 < len(failing) <= _MOST_FAILING and all(definitions[name] == 1 for name in failing):
                yield replace(mutant, failing=failing)

    def _mutants(self) -> list[Bug]:
        """Changed operators, numbers and booleans. A changed name would only be undefined."""
        rng, mutants = random.Random(f"{self._seed} {self._project.name}"), []
        for path in self._project.sources:
            text = (self._release / path).read_text()
            for change, _ in sites(text, get_lexer_for_filename(path), rng):
                if not change.new.endswith("_next"):
                    line = text.count("\n", 0, change.start)
                    mutants.append(Bug(path, line, text.split("\n")[line], change.apply(text).split("\n")[line]))
        rng.shuffle(mutants)
        return mutants

    def _check(
        self, start: Files, change: Files | None = None, commits: bool = False, timeout_s: float = _CHECK_TIMEOUT_S
    ) -> Finished:
        with checked_out(self._project, self._release, start, self._cache) as checkout:
            if change:
                checkout.must_run(shlex.join(["sh", str(checkout.write_arm(change, commits))]))
            return checkout.run(["sh", "-c", self._project.check], timeout_s)


def _are_independent(first: Bug, second: Bug) -> bool:
    return first.failing.isdisjoint(second.failing) and (first.path, first.line) != (second.path, second.line)
