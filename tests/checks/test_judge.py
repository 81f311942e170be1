"""Whose exit code it is, whose output it is, and what is left when some of either is missing."""

import pytest

from tests.checks.helpers import (
    OUTPUT,
    PYTEST_PASS,
    RUFF_FAIL,
    RUFF_PASS,
    TSC_FAIL,
    check,
    checks,
    pytest_fail,
    verdicts,
)

FAIL = pytest_fail()
JEST_PASS = "Tests:       3 passed, 3 total\n"
MAKE_FAILED = "make: *** [Makefile:2: test] Error 1\n"


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        ("tsc", 0, "", "pass"),
        ("tsc", None, "", "inconclusive"),
        ("tsc", None, TSC_FAIL, "fail"),
        ("pytest", None, PYTEST_PASS, "pass"),
        ("tsc | tail", 0, "", "pass"),
        ("tsc || true", 0, "", "pass"),
        ("tsc; ls", 0, "", "pass"),
        ("true || tsc", 0, "", "inconclusive"),
        ("tsc && ls", 0, "", "pass"),
        ("set -e; tsc; ls", 0, "", "pass"),
        ("set -o pipefail; tsc | tail", 0, "", "pass"),
        ('tsc; echo "exit: $?"', 0, "exit: 0\n", "pass"),
        ('pytest | tail; echo "exit: $?"', 0, "exit: 0\n", "inconclusive"),
        ('tsc | tail; echo "exit: ${PIPESTATUS[0]}"', 0, "exit: 0\n", "pass"),
        ("tsc && echo fine || echo broken", 0, "fine\n", "pass"),
        ("tsc || echo broken", 0, "", "pass"),
        ("make test || echo broken", 0, "Error: 1 is not 2\nbroken\n", "fail"),
        ("make test; echo $?", 0, "Error: 1 is not 2\n2\n", "fail"),
        ("make test | tail", 0, "Error: 1 is not 2\n" + MAKE_FAILED, "fail"),
        ("cd sub && make test", 2, "Error: 1 is not 2\n", "fail"),
        ("cd nope && make test", 1, "bash: line 1: cd: nope: No such file or directory\n", "inconclusive"),
        ("sed -i 's/a' x && make test", 1, "sed: -e expression #1, char 3: unterminated `s'\n", "inconclusive"),
        ("python generate.py && make test", 1, "KeyError: 'a'\n", "inconclusive"),
        ("make test && ./deploy", 1, "error: no credentials\n", "inconclusive"),
        ("pytest && git commit -am x", 1, PYTEST_PASS + "nothing to commit\n", "pass"),
        ("pytest | grep FAILED", 1, "", "inconclusive"),
        ("mvn test | tail -2", 0, "\n".join(OUTPUT["maven-fail-a"].splitlines()[-2:]), "fail"),
        ("pytest &", 0, PYTEST_PASS, "inconclusive"),
        ("pytest > new.log 2>&1; cat old.log", 0, FAIL, "inconclusive"),
        ("pytest > new.log 2>&1; cat new.log", 0, FAIL, "fail"),
        ("pytest > /dev/null 2>&1", 1, "", "inconclusive"),
        ("pytest > /dev/null 2>&1", 0, "", "pass"),
        ("pytest; cat old.log", 0, PYTEST_PASS + FAIL, "inconclusive"),
        ('out=$(pytest); echo "$out"', 0, FAIL, "fail"),
        ("go test ./... | head -1", 0, "ok  \tm/a\t0.1s\n", "inconclusive"),
        ("go test ./... | head -20", 0, "ok  \tm/a\t0.1s\n", "pass"),
        ("go test ./... | grep ok", 0, "ok  \tm/a\t0.1s\n", "inconclusive"),
        ("go test ./... | grep -v 'no test files'", 0, "ok  \tm/a\t0.1s\n", "pass"),
        ("pytest; git stash; pytest; git stash pop", 0, FAIL + PYTEST_PASS, "inconclusive"),
        ("pytest; pytest -q", 1, FAIL + FAIL, "fail"),
        ("tsc; sed -i s/a/b/ x.ts; tsc", 0, TSC_FAIL, "inconclusive"),
        ("for i in 1 2; do pytest; done", 0, FAIL + PYTEST_PASS, "fail"),
        ("for i in 1 2; do pytest; done", 0, PYTEST_PASS * 2, "pass"),
        ("poetry run pytest", 1, "The currently activated Python version is not supported.\n", "inconclusive"),
        ("op run -- npm test", 1, "[ERROR] you are not currently signed in\n", "inconclusive"),
        ("op run -- npm test", 1, "> shop@1.0.0 test\n> node check.js\nError: 6 is not 5\n", "fail"),
        ("npm test", 1, "> shop@1.0.0 test\n> doppler run -- jest\nDoppler Error: no project\n", "inconclusive"),
        ("pytest -s", 0, "FAILED tests/a.py::inner - printed by a test\n" + PYTEST_PASS, "pass"),
        ("pytest --cov", 1, "FAIL Required test coverage of 90% not reached.\n" + PYTEST_PASS, "fail"),
        ("make test", 2, "make: *** [Makefile:2: test] Killed\n", "inconclusive"),
        ("npm test", 127, "> a@1 test\n> jest\n\nsh: 1: jest: not found\n", "inconclusive"),
        ("npm test", 1, "Error: no test specified\n", "inconclusive"),
        ("make test", 2, "curl: (7) Failed to connect to localhost port 80\n" + MAKE_FAILED, "inconclusive"),
        ("make test", 2, "ModuleNotFoundError: No module named 'a'\n" + MAKE_FAILED, "fail"),
    ],
)
def test_one_check(command, exit_code, output, expected):
    assert [each.verdict for each in checks(command, exit_code, output)] == [expected]


@pytest.mark.parametrize(
    ("command", "exit_code", "output", "expected"),
    [
        ("ruff check . && pytest", 0, RUFF_PASS + PYTEST_PASS, ["ruff: pass", "pytest: pass"]),
        ("ruff check . && pytest", 1, RUFF_PASS + FAIL, ["ruff: pass", "pytest: fail"]),
        ("ruff check . && pytest", 1, RUFF_FAIL, ["ruff: fail"]),
        ("ruff check .; pytest", 0, RUFF_FAIL + PYTEST_PASS, ["ruff: fail", "pytest: pass"]),
        ("tsc && jest", 1, OUTPUT["jest-fail-a"], ["tsc: pass", "jest: fail"]),
        ("pytest a && pytest b", 1, PYTEST_PASS + FAIL, ["pytest: pass", "pytest: fail"]),
        ("pytest a && pytest b", 1, FAIL, ["pytest: fail"]),
        ("go test ./a; go test ./b", 1, OUTPUT["go-test-fail-b"], ["go test: fail"]),
        ("make check", 2, RUFF_PASS + FAIL + MAKE_FAILED, ["ruff: pass", "pytest: fail"]),
        ("make check", 2, RUFF_FAIL + MAKE_FAILED, ["ruff: fail"]),
        ("make test", 2, PYTEST_PASS + "error: docs are stale\n" + MAKE_FAILED, ["pytest: pass", "make: fail"]),
        ("make test", 0, "cc -o t t.c\n./t\n", ["cc: pass", "make: pass"]),
        ("npm test", 0, "> a@1 test\n> tsc && jest\n" + JEST_PASS, ["tsc: pass", "jest: pass"]),
        ("npm test", 2, "> a@1 test\n> tsc && jest\n" + TSC_FAIL, ["tsc: fail"]),
        (
            "npm run lint && npm test",
            1,
            "> a@1 lint\n> a@1 test\n" + OUTPUT["jest-fail-a"],
            ["npm: pass", "jest: fail"],
        ),
        ("tox", 1, FAIL + PYTEST_PASS, ["pytest: fail"]),
        ("cat test.log", 0, FAIL, []),
    ],
)
def test_several_tools(command, exit_code, output, expected):
    assert verdicts(command, exit_code, output) == expected


def test_a_named_command_is_read_like_any_task():
    assert verdicts("./ci.sh", 1, FAIL, named=["./ci.sh"]) == ["pytest: fail"]
    assert verdicts("./ci.sh", 0, "0 errors\n", named=["./ci.sh"]) == ["ci.sh: pass"]
    assert check("./ci.sh", 3, "", named=["./ci.sh"]).error == "ci.sh exited with 3"
    first, again, other = (
        check("./ci.sh", 1, f"starting\n{time} error: got {value}\n", named=["./ci.sh"])
        for time, value in [("10:00:01", 1), ("10:07:30", 1), ("10:00:01", 2)]
    )
    assert first.error == "error: got 1"
    assert first.signature == again.signature != other.signature
    assert first.failures[0].key == other.failures[0].key


def test_cut_output_fails_only_on_what_is_still_visible():
    whole = OUTPUT["pytest-two-failures"]
    visible = check("pytest", 1, whole[: whole.index("def test_mean_empty")], cut=True)
    assert (visible.verdict, visible.partial) == ("fail", True)
    assert [each.key for each in visible.failures] == ["tests/test_calc.py::test_add"]
    assert check("pytest", 1, whole[: whole.index("tests/test_calc.py")], cut=True).verdict == "inconclusive"
    assert check("make test", 2, "error: something\n", cut=True).verdict == "inconclusive"


def test_a_filter_makes_a_list_partial_only_if_it_lost_some():
    lines = OUTPUT["pytest-two-failures"].splitlines(keepends=True)
    assert check("pytest | tail -2", 0, "".join(lines[-2:])).partial
    assert not check("pytest | tail -3", 0, "".join(lines[-3:])).partial
    assert check("tsc | head -1", 0, TSC_FAIL).partial
    assert not check("tsc | head -20", 0, TSC_FAIL).partial


def test_the_number_of_failures_is_capped():
    result = check("tsc", 2, "".join(f"a.ts({n},1): error TS1: No {n}.\n" for n in range(500)))
    assert (len(result.failures), result.partial) == (200, True)


def test_equal_diagnostics_on_other_lines_count_apart():
    assert len(check("tsc", 2, TSC_FAIL + TSC_FAIL.replace("(1,", "(9,") + TSC_FAIL).failures) == 2


def test_an_unreachable_service_settles_nothing():
    down = "FAILED tests/test_db.py::test_a - ConnectionRefusedError: [Errno 111] Connection refused\n"
    result = check("pytest", 1, down + FAIL)
    assert [each.key for each in result.failures] == ["tests/test_a.py::test_add"]
    assert result.unsettled == ["tests/test_db.py::test_a"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("assert 'timeout' == 'connection refused'", "fail"),
        ("assert '[Errno 111] Connection refused' in 'ok'", "fail"),
        ("Failed: DID NOT RAISE <class 'ConnectionRefusedError'>", "fail"),
        ('got "x", want "dial tcp 127.0.0.1:1: connect: connection refused"', "fail"),
        ("NameError: name 'ECONNREFUSED' is not defined", "fail"),
        ("FileNotFoundError: a.txt", "fail"),
        ("expected nil, got dial tcp 127.0.0.1:1: connect: connection refused", "inconclusive"),
        ("Error: getaddrinfo ENOTFOUND db", "inconclusive"),
    ],
)
def test_an_outage_is_told_from_a_mention_of_one(message, expected):
    assert check("pytest", 1, pytest_fail(message=message)).verdict == expected


def test_places_are_project_files_from_the_root():
    output = OUTPUT["pytest-import-error"].replace("/project", "/my work/api")
    result = check("cd api && pytest", 2, output, root="/my work")
    assert result.failures[0].places == [("api/tests/test_calc.py", 2), ("api/calc.py", 1)]
    assert (result.built, result.failures[0].test) == (False, "")


@pytest.mark.parametrize(
    ("command", "recording", "stopped"),
    [
        ("pytest", "pytest-fail-a", False),
        ("pytest -xvs", "pytest-fail-a", True),
        ("python -m unittest -f", "unittest-fail-a", True),
        ("npm test -- --bail", "jest-fail-a", True),
        ("go test ./...", "go-test-fail-b", True),
    ],
)
def test_stopping_early(command, recording, stopped):
    assert check(command, 1, OUTPUT[recording]).stopped == stopped


def test_layout_only():
    assert check("ruff format --check", 1, OUTPUT["ruff-format-check-fail"]).layout_only
    assert check("ruff check", 1, "a.py:1:1: E501 Line too long (99 > 88)\n").layout_only
    assert not check("ruff check", 1, "a.py:1:1: E501 Line too long (99 > 88)\n" + RUFF_FAIL).layout_only


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Fehler A [3 ms]\nFehler B [1 ms]\n", "Fehler B [12 ms]\nFehler A [2 ms]\n", True),
        ("12:00:01 broken\nseed 17\ntook 1.5s\n", "12:07:44 broken\nseed 4\ntook 1m 2s\n", True),
        ("Fehler A\nFehler B\nerror: failed\n", "Fehler B\nerror: failed\n", False),
        ("1 von 2\nerror: failed\n", "2 von 2\nerror: failed\n", False),
    ],
)
def test_an_unread_failure_is_signed_by_all_of_its_output(one, other, same):
    first, second = check("make test", 2, one), check("make test", 2, other)
    assert first.unread and second.unread
    assert (first.signature == second.signature) == same


def test_a_failure_that_a_reader_understood_is_not_unread():
    assert not check("make test", 2, FAIL).unread


def test_playwright_says_nothing_of_tests_that_did_not_run():
    output = "Running 3 tests using 1 worker\n\n  1 failed\n    a.spec.ts:3:1 › first\n  2 did not run\n"
    result = check("npx playwright test", 1, output)
    assert (result.verdict, result.stopped) == ("fail", True)
