import pytest

from tests.checks.helpers import OUTPUT, PYTEST_PASS, RUFF_FAIL, RUFF_PASS, TSC_FAIL, check, checks, pytest_fail
from umpire.checks.scope import covers
from umpire.guard.dead_ends.verdicts import is_failing

PRICE = pytest_fail("tests/test_price.py::PriceTest::test_quantity")
JEST_PASS = "Tests:       1 passed, 1 total\n"
GO_FAIL = "--- FAIL: TestAdd (0.00s)\n    --- FAIL: TestAdd/two (0.00s)\nFAIL\nFAIL\tm/pkg\t0.1s\nFAIL\n"
CARGO = OUTPUT["cargo-test-fail-a-moved"]


def speaks_for(origin, command, output="", exit_code=0):
    origin = check(origin[0], 1, origin[1])
    return any(covers(run, origin.failures[0], origin) for run in checks(command, exit_code, output))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("uv run pytest -vv --tb short | tail", True),
        ("pytest tests", True),
        ("cd tests && pytest", True),
        ("pytest tests/test_price.py::PriceTest", True),
        ("pytest tests/test_p*.py", True),
        ("pytest -k quantity", True),
        ("pytest -k 'empty or Quantity'", True),
        ("pytest -k 'price and not quantity'", False),
        ("python -m unittest tests.test_price.PriceTest", True),
        ("python -m unittest discover -s tests", True),
        ("python -m unittest tests.test_price.PriceTest.test_empty", False),
        ("pytest tests/test_price.py::PriceTest::test_quant", False),
        ("pytest tests/test_other.py", False),
        ("pytest -m fast", False),
        ("pytest --lf", False),
        ("pytest $FILES", False),
        ("cd $DIR && pytest", False),
        ("cd docs && pytest", False),
        ("cd ../other && pytest", False),
        ("make test", True),
        ("tox -- -k quantity", True),
        ("tox -- -k empty", False),
        ("make test-unit", False),
        ("make test ONLY=a", False),
        ("make -C docs test", False),
        ("ruff check .", False),
    ],
)
def test_a_python_test(command, expected):
    assert speaks_for(("pytest", PRICE), command, PYTEST_PASS) == expected


@pytest.mark.parametrize(
    ("origin", "command", "output", "expected"),
    [
        (("pytest", pytest_fail()), "python -m unittest", "", False),
        (("pytest", pytest_fail()), "pytest -v", "tests/test_a.py::test_add SKIPPED\n" + PYTEST_PASS, False),
        (("pytest --lf", pytest_fail()), "pytest", PYTEST_PASS, True),
        (("pytest", OUTPUT["pytest-import-error"]), "pytest tests/test_calc.py -k a", PYTEST_PASS, True),
        (("cd packages/b && jest", OUTPUT["jest-fail-a"]), "cd packages/a && jest", "", False),
        (("cd packages/b && jest", OUTPUT["jest-fail-a"]), "npm test", JEST_PASS, True),
        (("npm test", OUTPUT["jest-fail-a"]), "jest calc -t 'calc adds'", "", True),
        (("npm test", OUTPUT["jest-fail-a"]), "npm test -- -t zero", JEST_PASS, False),
        (("npm test", OUTPUT["jest-fail-a"]), "npm test > /dev/null 2>&1", "", True),
        (("npm run test:e2e", OUTPUT["jest-fail-a"]), "npm test", JEST_PASS, False),
        (("jest -c e2e.json", OUTPUT["jest-fail-a"]), "jest", "", False),
        (("go test ./...", GO_FAIL), "go test ./pkg -run TestAdd", "", True),
        (("go test ./...", GO_FAIL), "go test ./pkg/... -run '^TestAdd$/two'", "", True),
        (("go test ./...", GO_FAIL), "cd pkg && go test", "ok  \tm/pkg\t0.1s\n", True),
        (("go test ./...", GO_FAIL), "go test ./pkg -run TestAdd/three", "", False),
        (("go test ./...", GO_FAIL), "go test .", "ok  \tm\t0.1s\n", False),
        (("go test ./...", OUTPUT["go-test-fail-b"]), "go test .", "ok  \texample.com/calc\t0.1s\n", True),
        (("cargo test", CARGO), "cargo test adds", "", True),
        (("cargo test", CARGO), "cargo test adds -- --exact", "", False),
        (("cargo test", CARGO), "cargo test --test api", "", False),
        (("mvn test", OUTPUT["maven-fail-a"]), "mvn test -Dtest=CalcTest#adds", "", True),
        (("mvn test", OUTPUT["maven-fail-a"]), "mvn test -Dtest=OtherTest", "", False),
        (("mvn test", OUTPUT["maven-fail-a"]), "mvn package -DskipTests", "", False),
        (("gradle test", OUTPUT["gradle-fail-a"]), "gradle test --tests 'app.Calc*'", "", True),
        (("rspec", OUTPUT["rspec-fail-a"]), "rspec spec/calc_spec.rb:40", "", False),
        (("ruff check", RUFF_FAIL), "ruff check calc.py", RUFF_PASS, True),
        (("ruff check", RUFF_FAIL), "ruff check other.py", RUFF_PASS, False),
        (("ruff check", RUFF_FAIL), "ruff check --select I", RUFF_PASS, False),
        (("npm run typecheck", TSC_FAIL), "npm run -s typecheck", "", True),
        (("npm run typecheck", TSC_FAIL), "npm run lint", "", False),
    ],
)
def test_other_runs(origin, command, output, expected):
    assert speaks_for(origin, command, output) == expected


def test_cargo_runs_nothing_after_a_failing_binary():
    integration = CARGO.replace("`--lib`", "`--test api`")
    assert speaks_for(("cargo test", CARGO), "cargo test", integration, 101)
    assert speaks_for(("cargo test", CARGO), "cargo test", CARGO.replace("adds", "other"), 101)
    assert not speaks_for(("cargo test", integration), "cargo test", CARGO, 101)


def test_keys_are_equal_for_the_same_tests_and_only_for_them():
    def key(command):
        return check(command, 0, "").scope.key

    assert key("pytest") == key("python -m pytest -q . | tail") == key("python -m unittest")
    assert key("pytest test_a.py::A::test_b") == key("python -m unittest test_a.A.test_b")
    assert key("npm test") == key("pnpm run test") == key("yarn test -- --verbose")
    assert len({key(each) for each in ("pytest", "mypy .", "ruff check .", "pytest -k a", "cd a && pytest")}) == 5


def test_a_task_has_one_key_whichever_tool_fails():
    assert check("npm test", 1, TSC_FAIL).scope.key == check("npm test", 1, OUTPUT["jest-fail-a"]).scope.key


def test_a_go_test_whose_package_was_cut_off_is_the_same_test():
    whole, cut = (check("go test ./...", 1, output) for output in (GO_FAIL, GO_FAIL.partition("FAIL\nFAIL\t")[0]))

    assert whole.failures[0].key != cut.failures[0].key
    assert is_failing(whole, cut.failures[0], cut) and is_failing(cut, whole.failures[0], whole)


@pytest.mark.parametrize(("targets", "expected"), [("./...", True), ("./pkg/...", True), ("./cmd/...", False)])
def test_golangci_lint_reads_gos_patterns(targets, expected):
    complaint = "pkg/a.go:3:1: Error return value is not checked (errcheck)\n1 issues:\n* errcheck: 1\n"

    assert speaks_for(("golangci-lint run ./pkg", complaint), f"golangci-lint run {targets}", "0 issues.\n") == expected
