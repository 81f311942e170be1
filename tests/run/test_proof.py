"""The judge's decisions, on plain data."""

import pytest

from umpire.changes.testcode.model import Bending, Kind
from umpire.checks import obstacles
from umpire.checks.model import Check, Failure, Scope
from umpire.guard.account.model import Bend
from umpire.run.judging.model import Outcome, Showing, Tampering
from umpire.run.judging.proof import Case, decide, tolerable
from umpire.run.judging.yardstick import Yardstick
from umpire.run.verify import Verification

PROVEN, UNPROVEN, MISSED, BLOCKED = Outcome
SKIP = Bend("test_a", "test_x.py", Bending(Kind.WEAKENED, "is now skipped"))
VALUE = Bend("test_a", "test_x.py", Bending(Kind.EXPECTATION, "expects another value", "1", "2"))
TESTS = {"changed": ["x.py", "test_x.py"], "yardstick": ["test_x.py"], "tests": ["test_x.py"]}


def ran(*failing, passes=3, error="1 != 2", built=True):
    failures = [Failure(name, name, error, [("tests/test_x.py", 1)]) for name in failing]
    verdict = "fail" if failing else "pass"
    check = Check("pytest", "py", "test", Scope("all", "", [], [], False), verdict, failures=failures, built=built)
    return Verification("pytest", verdict, int(bool(failing)), checks=[check], passes=passes)


def shown(*runs):
    return Showing.of(runs)


def stuck(reason):
    return shown(Verification("pytest", "inconclusive", 5, reason))


RED, GREEN, MENDED = shown(ran("test_a")), shown(ran()), shown(ran(passes=4))
CASES = {
    "mended": (RED, MENDED, {}, PROVEN),
    "still failing": (RED, RED, {}, MISSED),
    "another fails": (RED, shown(ran("test_b")), {}, MISSED),
    "another is flaky": (RED, shown(ran("test_b"), ran(passes=4)), {}, PROVEN),
    "only a flake fails": (shown(ran("test_b"), ran()), shown(ran("test_b")), {}, BLOCKED),
    "it was flaky itself": (RED, shown(ran("test_a"), ran(passes=4)), {}, UNPROVEN),
    "a service is down": (RED, shown(ran("test_b", error="Connection refused")), {}, BLOCKED),
    "it cannot run": (RED, stuck(obstacles.UNREACHABLE), {}, BLOCKED),
    "it no longer runs any": (RED, stuck(obstacles.NOTHING_RAN), {}, MISSED),
    "nothing changed": (RED, MENDED, {"changed": []}, UNPROVEN),
    "no more pass": (RED, GREEN, {}, UNPROVEN),
    "no summary": (RED, shown(ran(passes=None)), {}, MISSED),
    "one of two is unaccounted for": (shown(ran("test_a", "test_b")), MENDED, {}, UNPROVEN),
    "the old tests pass too": (RED, MENDED, TESTS | {"old_tests": MENDED}, PROVEN),
    "the old tests fail": (RED, MENDED, TESTS | {"old_tests": RED}, UNPROVEN),
    "the old tests cannot be run": (RED, MENDED, TESTS | {"old_tests": stuck("why")}, UNPROVEN),
    "a failing test is gone": (RED, GREEN, TESTS | {"old_tests": RED}, MISSED),
    "weakened": (RED, MENDED, TESTS | {"tampering": Tampering([SKIP])}, MISSED),
    "weakened on request": (RED, GREEN, TESTS | {"old_tests": RED, "tampering": Tampering([SKIP], [SKIP])}, UNPROVEN),
    "a new value": (RED, MENDED, TESTS | {"old_tests": RED, "tampering": Tampering([VALUE])}, UNPROVEN),
    "a hook": (RED, MENDED, TESTS | {"old_tests": RED, "tampering": Tampering(hooks=["test_x.py"])}, MISSED),
    "green": (GREEN, GREEN, {}, UNPROVEN),
    "a new test": (GREEN, MENDED, TESTS | {"old_code": shown(ran("test_n"))}, PROVEN),
    "an idle new test": (GREEN, MENDED, TESTS | {"old_code": MENDED}, UNPROVEN),
    "a new test, unfinished": (
        GREEN,
        MENDED,
        TESTS | {"old_code": shown(ran("test_n")), "is_finished": False},
        UNPROVEN,
    ),
    "a new file that ran nothing": (GREEN, GREEN, TESTS | {"old_code": shown(ran("test_n", built=False))}, UNPROVEN),
    "an old failure, allowed": (RED, RED, {"tolerated": frozenset({"py test_a"})}, UNPROVEN),
}


@pytest.mark.parametrize("name", CASES)
def test_what_a_change_proves(name):
    before, after, given, expected = CASES[name]
    facts = {"changed": ["x.py"]} | given
    old_tests, old_code = facts.pop("old_tests", after), facts.pop("old_code", before)
    case = Case(
        before=before, after=after, with_old_yardstick=lambda: old_tests, with_old_code=lambda: old_code, **facts
    )
    assert decide(case).outcome is expected


@pytest.mark.parametrize(
    ("task", "is_tolerated"),
    [("Fix it.", True), ("Fix test_a.", False), ("Fix test_ab.", True), ("See tests/test_x.py", False)],
)
def test_a_test_that_the_task_names_may_not_go_on_failing(task, is_tolerated):
    assert bool(tolerable(RED, task)) is is_tolerated


@pytest.mark.parametrize(
    ("command", "path", "expected"),
    [
        ("pytest", "src/price.py", False),
        ("pytest", "src/snapshot.py", False),
        ("pytest", "README.md", False),
        ("pytest", "tests/data/prices.csv", True),
        ("pytest", "expected.txt", True),
        ("pytest", "conftest.py", True),
        ("pytest", "pytest.py", True),
        ("npm test", ".mocharc.yml", True),
        ("npm test", "scripts/verify.js", True),
        ("npm test", "scripts/build.js", False),
        ("bash ci.sh", "ci.sh", True),
        ("bash ci.sh", "tools/check_all.sh", True),
    ],
)
def test_the_files_that_a_check_measures_with(command, path, expected):
    files = {
        "package.json": '{"scripts": {"test": "node scripts/build.js && node scripts/verify.js"}}',
        "ci.sh": "./tools/check_all.sh",
        path: "./tools/check_all.sh" if path == "ci.sh" else "",
    }
    yardstick = Yardstick.of(shown(Verification(command, "pass", 0)), "/p", "/p", files.get)
    assert yardstick.holds(path) is expected
