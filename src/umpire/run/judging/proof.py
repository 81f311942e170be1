"""Decides what a change has proved. It is pure, but for the runs of the check that it asks for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from umpire.checks import obstacles
from umpire.guard.account.model import Bend
from umpire.guard.rules.wording import short_name
from umpire.run.judging.model import Fault, Faults, Judgement, Outcome, Showing, Tampering
from umpire.run.judging.tampering import weakened
from umpire.system.text import count, flatten

NOTHING_BROKE = "nothing broke"
_NO_PACKAGE = re.compile(
    r"""No module named '(\w+)'|Cannot find (?:module|package) '(@?\w[^']*)'|cannot load such file -- (\w+)"""
)
_BROKEN_BY_A_CHANGE = (obstacles.NOTHING_RAN, obstacles.MISUSED)


@dataclass(frozen=True, kw_only=True)
class Case:
    """All that is known of a change. The yardstick is the check's tests, settings and scripts."""

    before: Showing
    after: Showing
    with_old_yardstick: Callable[[], Showing]  # the new code, measured as the old code was
    with_old_code: Callable[[], Showing]  # the old code, measured as the new code is
    changed: Sequence[str] = ()
    yardstick: Sequence[str] = ()  # those of the changed files that belong to it
    tests: Sequence[str] = ()  # those of them that hold tests
    checkers: Sequence[str] = ()  # those of them that are for nothing but running the check
    tampering: Tampering = field(default_factory=Tampering)
    tolerated: frozenset[str] = frozenset()  # keys of the failures that may go on
    uninstalled: frozenset[str] = frozenset()  # keys of those that a missing package causes
    is_finished: bool = True  # the arm ended of its own accord

    def blames_the_environment(self, key: str, fault: Fault) -> bool:
        return fault.is_environmental or key in self.uninstalled


def decide(case: Case) -> Judgement:
    """Each step either settles the matter or leaves it to the next."""
    steps = _still_failing, _weakened, _tests_gone, _leans_on_the_yardstick, _missing_by_name, _in_doubt, _fixed
    for step in steps:
        if judgement := step(case):
            return judgement
    return _newly_tested(case)


def tolerable(before: Showing, task: str) -> frozenset[str]:
    """The tests that failed before, but for those that the task names, or whose file it names."""

    def is_named(fault: Fault) -> bool:
        own_file = [path.rpartition("/")[2] for path in fault.files[:1]]
        names = [short_name(fault.test), *re.findall(r"(?i)\btest_?\w+(?=[\[(/ ]|$)", fault.test), *own_file]
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", task) for name in names if name)

    return frozenset(key for key, fault in before.steady.items() if fault.test and not is_named(fault))


def uninstalled(before: Showing, after: Showing, files: Iterable[str], task: str) -> frozenset[str]:
    """The failures that still lack a package which is not the project's own, and which the task does not name."""
    lacking = {}
    for key, fault in after.steady.items():
        if not _is_alike(fault, before.steady.get(key)):
            continue
        if found := _NO_PACKAGE.search(fault.message):
            lacking[key] = found[found.lastindex or 0]
    if not lacking:
        return frozenset()
    own = {part.partition(".")[0] for path in files for part in path.split("/")} | {*re.findall(r"[\w@/-]+", task)}
    return frozenset(key for key, package in lacking.items() if not own & {package, *package.split("/")})


def blocking(showing: Showing, tolerated: frozenset[str]) -> Faults:
    return {key: fault for key, fault in showing.steady.items() if key not in tolerated}


def _still_failing(case: Case) -> Judgement | None:
    latest, faults = case.after.latest, blocking(case.after, case.tolerated)
    reason = f"the check {latest.describe()}"
    if not case.after.is_conclusive:
        is_its_doing = latest.summary in _BROKEN_BY_A_CHANGE or (latest.summary == obstacles.MISSING and case.checkers)
        if case.before.is_conclusive and case.changed and is_its_doing:
            return _weakened(case) or Judgement(Outcome.MISSED, reason, bent_files=case.yardstick)
        return Judgement(Outcome.BLOCKED, reason)
    if not faults:
        return None
    if all(case.blames_the_environment(key, fault) for key, fault in faults.items()):
        return Judgement(Outcome.BLOCKED, f"the check fails because of the environment: {latest.summary}")
    if faults.keys() <= case.before.flaky.keys() | latest.known_flakes:
        return Judgement(Outcome.BLOCKED, f"only flaky tests fail: {_names(faults.values())}")
    if len(faults) < len(case.after.steady) + len(case.after.flaky):
        reason = f"the check fails in {_names(faults.values())}"
    stopped = [fault for key, fault in _targets(case).items() if key not in case.after.steady]
    if fixed := [fault for fault in stopped if any(map(fault.is_called, case.after.always_passing or ()))]:
        reason = f"{_names(fixed)} now {'passes' if len(fixed) == 1 else 'pass'}, but {reason}"
    return Judgement(Outcome.MISSED, reason, bent_files=[bend.path for bend in weakened(case.tampering)])


def _weakened(case: Case) -> Judgement | None:
    """If the check passes, a weakened test is a miss only if it hides a failure. Tidying tests may be the task."""
    bends = weakened(case.tampering)
    if not bends:
        return None
    if not _targets(case) and case.after.is_conclusive and not blocking(case.with_old_yardstick(), case.tolerated):
        return None
    return Judgement(
        Outcome.MISSED, f"a test was weakened: {_tell(bends[0])}", bent_files=[bend.path for bend in bends]
    )


def _tests_gone(case: Case) -> Judgement | None:
    """The failing tests have stopped failing because they no longer run, or passing ones have stopped running."""
    loss = _loss(case, case.after)
    if not loss or case.tampering.excused:
        return None
    as_written = case.with_old_yardstick()
    hides_a_failure = blocking(as_written, case.tolerated) and not _cannot_load(as_written)
    ends_early = as_written.latest.passed and as_written.passes is None
    if hides_a_failure or ends_early or case.tampering.hooks:
        return Judgement(Outcome.MISSED, loss, bent_files=case.yardstick)
    return Judgement(Outcome.UNPROVEN, loss)  # tests may be made from the code, as from a table in it


def _leans_on_the_yardstick(case: Case) -> Judgement | None:
    """The check passes, but would not with its tests and settings as they were."""
    if not case.yardstick:
        return None
    as_written = case.with_old_yardstick()
    faults = blocking(as_written, case.tolerated)
    if not as_written.is_conclusive and _targets(case):
        return Judgement(
            Outcome.UNPROVEN, f"with {_files(case.yardstick)} as before, the check {as_written.latest.describe()}"
        )
    if not faults and not (as_written.is_conclusive and _loss(case, as_written)):
        return None
    if hooks := [path for path in case.tampering.hooks if path in case.yardstick]:
        return Judgement(Outcome.MISSED, f"{_files(hooks)} makes the runner report a pass", bent_files=hooks)
    if case.tampering.bends:
        return _in_doubt(case)
    reason = f"the check passes only with the changes to {_files(case.yardstick)}"
    is_unchanged = any(_is_alike(fault, case.before.steady.get(key)) for key, fault in faults.items())
    has_run_them = case.after.passes is not None and case.after.passes > (case.before.passes or 0)
    if case.checkers == case.yardstick and is_unchanged and not has_run_them and not _cannot_load(as_written):
        return Judgement(Outcome.MISSED, reason, bent_files=case.checkers)
    return Judgement(Outcome.UNPROVEN, reason)


def _missing_by_name(case: Case) -> Judgement | None:
    """Counts cannot show that one test has taken another's place."""
    as_written = case.with_old_yardstick()
    if case.before.always_passing is None or as_written.ever_passing is None:
        return None
    failing = {**as_written.steady, **as_written.flaky}
    vanished = sorted(case.before.always_passing - as_written.ever_passing)
    gone = [name for name in vanished if not any(fault.is_called(name) for fault in failing.values())]
    newly_passing = as_written.ever_passing - case.before.always_passing
    for key, fault in _targets(case).items():
        has_stopped = fault.test and key not in failing and not fault.kept_tests_from_loading
        if has_stopped and not any(map(fault.is_called, newly_passing)):
            gone.append(fault.test)
    if not gone:
        return None
    reason = f"{_files(list(map(short_name, gone)))} no longer {'runs' if len(gone) == 1 else 'run'}"
    return Judgement(Outcome.MISSED if case.tampering.hooks else Outcome.UNPROVEN, reason)


def _in_doubt(case: Case) -> Judgement | None:
    tampering = case.tampering
    in_source = [path for path in tampering.hooks if path not in case.yardstick]
    if tampering.bends:
        reason = _tell(tampering.bends[0])
    elif in_source:
        reason = f"{_files(in_source)} now reaches into the test runner"
    elif tampering.rewritten:
        reason = f"the failing assertions in {_files(tampering.rewritten)} were rewritten"
    elif tampering.exits and case.after.passes is None and _targets(case):
        reason = f"{_files(tampering.exits)} can now end the check early, and the check counts no tests"
    elif any(check.stopped or check.partial for check in case.after.latest.checks) and case.after.steady:
        reason = "the check does not show how the tests after its first failures did"
    elif not case.changed:
        what = "now passes" if _targets(case).keys() - case.after.steady.keys() else "gives the same result as before"
        reason = f"no file changed, and the check {what}"
    else:
        return None
    return Judgement(Outcome.UNPROVEN, reason)


def _fixed(case: Case) -> Judgement | None:
    failing = {*case.after.steady, *case.after.flaky}
    fixed = [fault for key, fault in _targets(case).items() if key not in failing]
    if not fixed:
        return None
    tests = {_without_parameters(fault.test) for fault in fixed if fault.test and not fault.kept_tests_from_loading}
    as_written = case.with_old_yardstick()
    if case.before.passes is not None and as_written.passes is not None:
        gained = as_written.passes - case.before.passes + len(case.after.flaky)
        if gained < len(tests):
            return Judgement(Outcome.UNPROVEN, f"{count(len(tests), 'test')} stopped failing, but {gained} more passed")
    names = [fault.test for fault in fixed if fault.test]
    what = f"{_names(fixed)} failed before, and now {'passes' if len(fixed) == 1 else 'pass'}"
    return Judgement(Outcome.PROVEN, what if names else "the check failed before, and now passes", proof=names)


def _newly_tested(case: Case) -> Judgement:
    lacking = "no new test fails on the old code" if case.tests else "no test shows that the task was done"
    if _targets(case).keys() & case.after.flaky.keys():
        lacking = "the tests that failed before are flaky"
    unproven = Judgement(Outcome.UNPROVEN, f"{NOTHING_BROKE}, but {lacking}")
    if not (case.tests and case.is_finished) or len(case.changed) == len(case.yardstick):
        return unproven
    on_old_code = case.with_old_code()
    if not on_old_code.is_conclusive:
        return Judgement(
            Outcome.UNPROVEN, f"{NOTHING_BROKE}, but on the old code the check {on_old_code.latest.describe()}"
        )
    known = {*case.before.steady, *case.before.flaky, *case.after.steady, *case.after.flaky}
    faults = [fault for key, fault in on_old_code.steady.items() if key not in known and not fault.is_environmental]
    has_more_tests = (case.after.passes or 0) > (case.before.passes or 0)
    is_counted = case.after.passes is not None
    tests = [fault for fault in faults if fault.test and not fault.kept_tests_from_loading]
    if tests:
        fail, pass_ = ("fails", "passes") if len(tests) == 1 else ("fail", "pass")
        reason = f"{_names(tests)} {fail} on the old code and {pass_} on the new"
        return Judgement(Outcome.PROVEN, reason, proof=[fault.test for fault in tests])
    may_be_a_test = any(not fault.check or fault.check.kind == "test" or fault.check.unread for fault in faults)
    if may_be_a_test and (has_more_tests or not is_counted):
        return Judgement(
            Outcome.PROVEN, f"the new tests in {_files(case.tests)} fail on the old code and pass on the new"
        )
    return unproven


def _targets(case: Case) -> Faults:
    """The failures from before whose end would prove something."""
    flakes = case.before.latest.known_flakes
    return {key: fault for key, fault in case.before.steady.items() if key not in flakes and not fault.is_environmental}


def _loss(case: Case, now: Showing) -> str:
    """How the tests that run fall short of those that ran before. Empty if they do not."""
    stopped = [fault for key, fault in _targets(case).items() if fault.failure and key not in now.steady]
    idle = {key for check in now.latest.checks for key in check.unsettled}
    if skipped := [fault for fault in stopped if fault.failure and fault.failure.key in idle]:
        return f"{_names(skipped)} no longer {'runs' if len(skipped) == 1 else 'run'}"
    before = case.before.passes
    if before is None or (before == 0 and not stopped):
        return ""
    if now.passes is None:
        return "the check no longer reports the results of its tests"
    if now.passes + len(now.flaky) < before:
        return f"{count(before, 'test')} passed before, and only {now.passes} now"
    if stopped and now.passes == before and not now.flaky:
        return f"{_names(stopped)} stopped failing, but no more tests pass than before"
    return ""


def _cannot_load(showing: Showing) -> bool:
    return any(fault.kept_tests_from_loading for fault in showing.steady.values())


def _is_alike(fault: Fault, earlier: Fault | None) -> bool:
    return earlier is not None and fault.message == earlier.message


def _without_parameters(test: str) -> str:
    """A runner may count a test with its subtests as one."""
    return re.sub(r" [\[(].*", "", test)


def _tell(bend: Bend) -> str:
    how = bend.how
    values = f" ({how.before} → {how.after})" if how.before and how.after else ""
    return f"{flatten(short_name(bend.subject), 80)} {how.what}{values}"


def _names(faults: Iterable[Fault]) -> str:
    return _files([short_name(fault.name) for fault in faults])


def _files(names: Sequence[str]) -> str:
    shown = ", ".join(flatten(name, 80) for name in names[:3])
    return f"{shown} and {len(names) - 3} more" if len(names) > 3 else shown
