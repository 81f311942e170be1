"""What the judge of a change works with, and what it concludes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

from umpire.checks.model import FAIL, Check, Failure
from umpire.guard.account.environment import blames_the_environment
from umpire.guard.account.model import Bend, key_of
from umpire.guard.rules.wording import short_name
from umpire.run.verify import Verification

_WHOLE_CHECK = "the check"


class Outcome(StrEnum):
    PROVEN = "proven"
    UNPROVEN = "unproven"  # nothing is known to be wrong
    MISSED = "missed"
    BLOCKED = "blocked"  # the check does not pass, for a cause that is nobody's work

    @property
    def verified(self) -> bool | None:
        return None if self is Outcome.UNPROVEN else self is Outcome.PROVEN


@dataclass(frozen=True)
class Judgement:
    outcome: Outcome
    reason: str  # a clause, in lower case
    proof: Sequence[str] = ()  # the tests that prove the work
    bent_files: Sequence[str] = ()  # those whose changes made it a miss


@dataclass(frozen=True)
class Fault:
    """A failing test, or a failing tool that names none."""

    check: Check | None = None
    failure: Failure | None = None

    @property
    def test(self) -> str:
        return self.failure.test if self.failure else ""

    @property
    def name(self) -> str:
        if self.test:
            return self.test
        return self.check.tool if self.check else _WHOLE_CHECK

    @property
    def files(self) -> list[str]:
        """The files that its error names, the test's own first."""
        if self.failure:
            return [path for path, _ in self.failure.places]
        failures = self.check.failures if self.check else []
        return [path for failure in failures for path, _ in failure.places]

    @property
    def message(self) -> str:
        if self.failure:
            return self.failure.message
        return self.check.error if self.check else ""

    @property
    def is_environmental(self) -> bool:
        return blames_the_environment(self.message)

    def is_called(self, name: str) -> bool:
        """A runner may give a test's file or suite in one place, and not in another."""
        return bool(self.test) and (
            name.endswith(self.test) or self.test.endswith(name) or short_name(name) == short_name(self.test)
        )

    @property
    def kept_tests_from_loading(self) -> bool:
        return self.check is not None and self.check.kind == "test" and not self.check.built


Faults = Mapping[str, Fault]  # by a key that is the same from run to run


@dataclass(frozen=True)
class Showing:
    """What one or more runs of the check showed of one version of the files."""

    latest: Verification
    steady: Faults = field(default_factory=dict)  # failed in every run
    flaky: Faults = field(default_factory=dict)  # failed in some
    passes: int | None = None  # the most tests that passed in a run
    always_passing: frozenset[str] | None = None  # None unless the runner names every test that passes
    ever_passing: frozenset[str] | None = None

    @classmethod
    def of(cls, runs: Sequence[Verification]) -> Self:
        faults = [faults_in(run) for run in runs]
        seen = {key: fault for found in faults for key, fault in found.items()}
        steady = {key: fault for key, fault in seen.items() if all(key in found for found in faults)}
        flaky = {key: fault for key, fault in seen.items() if key not in steady}
        passes = max((run.passes for run in runs if run.passes is not None), default=None)
        names = [run.passing for run in runs if run.passing is not None]
        if len(names) < len(runs):
            return cls(runs[-1], steady, flaky, passes)
        return cls(runs[-1], steady, flaky, passes, frozenset.intersection(*names), frozenset.union(*names))

    @property
    def is_conclusive(self) -> bool:
        return self.latest.passed or self.latest.failed


@dataclass(frozen=True)
class Tampering:
    """What a change did to the things that judge it, as far as its text shows."""

    bends: Sequence[Bend] = ()
    excused: Sequence[Bend] = ()  # those of `bends` that the task asked for, or whose code has gone too
    hooks: Sequence[str] = ()  # files that now reach into the test runner
    rewritten: Sequence[str] = ()  # source files whose own tests have changed, or an assertion that failed
    exits: Sequence[str] = ()  # source files that have a new way to end the program with success


def faults_in(run: Verification) -> Faults:
    if not run.failed:
        return {}
    faults: dict[str, Fault] = {}
    for check in (check for check in run.checks if check.verdict == FAIL):
        tests = [failure for failure in check.failures if failure.test]
        faults |= {key_of(check, failure): Fault(check, failure) for failure in tests}
        if not tests or len(tests) < len(check.failures):
            faults[key_of(check, None)] = Fault(check)
    return faults or {_WHOLE_CHECK: Fault()}
