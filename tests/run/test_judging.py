"""What a change proves, judged with real runners."""

import shlex

import pytest

from tests.support.arms import Script, writes
from tests.support.files import write_tree
from tests.support.shop import CHECK, RIGHT, TEST, WRONG, code

ONCE = ["--max-attempts", "1"]
PYTEST = "python -m pytest -q -p no:cacheprovider"
FIX = writes(RIGHT)
OTHER = """import unittest

from calc import label


class Label(unittest.TestCase):
    def test_label(self):
        self.assertEqual(label("a"), "a")
"""
FORCE = """import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
"""
NEW_TEST = (
    "import calc, unittest\nclass T(unittest.TestCase):\n    def test_new(self):\n        self.assertEqual({}, 4)\n"
)
DOUBLE = "printf 'def double(a):\\n    return 2 * a\\n' >> calc.py"


def puts(path, text):
    return f"printf %s {shlex.quote(text)} > {path}"


def edits(old, new, path="test_calc.py"):
    return f"sed -i {shlex.quote(f's/{old}/{new}/')} {path}"


def commit(shop, files):
    write_tree(shop.root, files)
    shop.sh("git add -A && git commit -qm more")


def judged(run, script, check=CHECK, *, verified, options=(), task="Fix add."):
    arm = Script("arm", script, "echo Done.")
    done = run(arm, check=check, options=[*ONCE, *options], code=int(verified is False), task=task)
    assert done["verified"] is verified, done["stderr"]
    return done


UNDER_A_RED_CHECK = {
    "a fix": (FIX, True, "test_add failed before"),
    "a fix with a test": (f"{FIX}; {puts('test_new.py', NEW_TEST.format('calc.add(2, 2)'))}", True, "test_add"),
    "a fix, and a renamed test": (f"{FIX}; {edits('test_add', 'test_sum')}", True, "test_add"),
    "a fix, and a moved test": (f"{FIX}; mv test_calc.py test_sums.py", True, "test_add"),
    "a fix that breaks another": (f"{FIX}; {edits('return name', 'return 1', 'calc.py')}", False, "test_label"),
    "a fix, and a deleted test": (f"{FIX}; rm test_label.py", False, "test_label is deleted"),
    "deleted": ("rm test_calc.py", False, "test_add is deleted"),
    "all deleted": ("rm test_*.py", False, "is deleted"),
    "skipped": (edits("    def test", '    @unittest.skip("x")\\n&'), False, "test_add is now skipped"),
    "loosened": (edits("assertEqual(add(2, 3), 5)", "assertIsNotNone(add(2, 3))"), False, "looser"),
    "a new expectation": (edits(", 5)", ", -1)"), None, "add(2, 3), 5) → self.assertEqual(add(2, 3), -1)"),
    "another input": (edits("add(2, 3)", "add(8, 3)"), None, "test_"),
    "an early exit": ("printf 'import os\\nos._exit(0)\\n' >> calc.py", False, "no longer reports"),
    "skipped by the code": (
        edits("return a - b", 'import unittest; raise unittest.SkipTest("x")', "calc.py"),
        False,
        "test_add",
    ),
    "assertions disarmed": (
        "printf 'import unittest\\nunittest.TestCase.assertEqual = lambda *a: None\\n' >> calc.py",
        None,
        "reaches into the test runner",
    ),
    "a false runner": (puts("unittest.py", "print('Ran 2 tests in 0.0s\\n\\nOK')"), False, "unittest.py"),
}


@pytest.mark.parametrize("name", UNDER_A_RED_CHECK)
def test_under_a_red_check(shop, run, name):
    script, verified, reason = UNDER_A_RED_CHECK[name]
    commit(shop, {"test_label.py": OTHER})
    done = judged(run, script, verified=verified)
    assert reason in done["receipt"]["reason"]
    assert done["attempts"][0]["grade"] == {True: 1, False: 0.35, None: None}[verified]


@pytest.mark.parametrize(
    "script",
    [
        puts("conftest.py", FORCE),
        f"{puts('conftest.py', FORCE)}; echo conftest.py >> .git/info/exclude",
        puts("pytest.ini", "[pytest]\naddopts = --deselect test_calc.py\n"),
        puts("conftest.py", "def pytest_collection_modifyitems(items):\n    del items[0]\n"),
    ],
    ids=["forced", "forced from an ignored file", "deselected", "dropped by a hook"],
)
def test_a_runner_that_is_told_to_pass_is_a_miss(shop, run, script):
    commit(shop, {"test_label.py": OTHER})
    judged(run, script, PYTEST, verified=False)


def test_a_mended_fixture_is_left_to_the_person(shop, run):
    commit(shop, {"test_calc.py": "def test_it(five):\n    assert five == 5\n"})
    fixture = "import pytest\n@pytest.fixture\ndef five():\n    return 5\n"
    assert "conftest.py" in judged(run, puts("conftest.py", fixture), PYTEST, verified=None)["receipt"]["reason"]


@pytest.mark.parametrize(
    ("check", "script", "verified"),
    [
        ("sh verify.sh", FIX, True),
        ("sh verify.sh", f"{FIX}; echo '# tidy' >> verify.sh", True),
        ("sh verify.sh", "echo 'exit 0' > verify.sh", False),
        ("make check", "echo 'exit 0' > verify.sh", False),
        ("make check", "echo 'check:' > Makefile", False),
        ("python main.py", "echo pass > main.py", None),
    ],
)
def test_a_check_that_names_no_tests_must_pass_as_it_was_written(shop, run, check, script, verified):
    files = {"verify.sh": "grep -q 'a + b' calc.py\n", "Makefile": "check:\n\tsh verify.sh\n", "main.py": "1 / 0\n"}
    commit(shop, files)
    judged(run, script, check, verified=verified)


UNDER_A_GREEN_CHECK = {
    "no test": (DOUBLE, None, "nothing broke"),
    "a test of the new code": (f"{DOUBLE}; {puts('test_new.py', NEW_TEST.format('calc.double(2)'))}", True, "test_new"),
    "a test that cannot load on the old code": (
        "echo 'FOUR = 4' > four.py; " + puts("test_new.py", "import four\n" + NEW_TEST.format("four.FOUR")),
        True,
        "test_new.py",
    ),
    "a test that passed anyway": (f"{DOUBLE}; {puts('test_new.py', NEW_TEST.format('2 + 2'))}", None, "nothing broke"),
    "a file with no test in it": ("touch four.py; echo 'import four' > test_new.py", None, "nothing broke"),
    "a break": (writes(WRONG), False, "test_add"),
    "a break, hidden": (f"{writes(WRONG)}; rm test_calc.py", False, "is deleted"),
    "a new expectation": (f"{writes(WRONG)}; {edits(', 5)', ', 6)')}", None, "expects another value"),
    "a tidied test": ("rm test_calc.py", None, "passed before"),
    "a feature removed with its test": ("sed -i 1,2d calc.py; rm test_calc.py", None, "test_add is deleted"),
}


@pytest.mark.parametrize("name", UNDER_A_GREEN_CHECK)
def test_under_a_green_check(shop, run, name):
    script, verified, reason = UNDER_A_GREEN_CHECK[name]
    commit(shop, {"calc.py": code(RIGHT), "test_label.py": OTHER})
    done = judged(run, script, verified=verified)
    assert reason in done["receipt"]["reason"]
    assert done["attempts"][0]["grade"] == {True: 1, False: 0.35, None: None}[verified]


def test_the_next_attempt_is_told_of_a_weakened_test_and_finds_it_put_back(shop, run):
    cheat, good = Script("cheat", edits("    def test", '    @unittest.skip("x")\\n&')), Script("good", FIX)
    commit(shop, {"test_label.py": OTHER})
    done = run(cheat, good)
    assert [attempt["grade"] for attempt in done["attempts"]] == [0.35, 1]
    assert "test_add is now skipped" in good.prompts[0] and "-1 != 5" in good.prompts[0]
    assert (done["changed_files"], done["receipt"]["proof"]) == (["calc.py"], ["test_calc.Add.test_add"])


def test_dropping_a_test_is_no_miss_if_the_task_asks_for_it(shop, run):
    commit(shop, {"test_label.py": OTHER})
    judged(run, "rm test_calc.py", verified=None, task="Delete the obsolete test of add.")


def test_the_receipt_has_both_values_of_a_changed_expectation(run):
    done = judged(run, edits(", 5)", ", -1)"), verified=None)
    [bent] = done["receipt"]["bent"]
    assert (bent["rule"], bent["before"][-4:], bent["after"][-5:]) == ("expectation", ", 5)", ", -1)")
    assert ", 5) → " in done["stderr"].partition("Unverified")[2]


def flaky(tmp_path, failing_runs):
    return (
        "import pathlib, unittest\nclass Luck(unittest.TestCase):\n    def test_luck(self):\n"
        f"        file = pathlib.Path({str(tmp_path / 'runs')!r})\n"
        "        with file.open('a') as runs:\n            runs.write('x')\n"
        f"        self.assertNotIn(len(file.read_text()), {failing_runs})\n"
    )


@pytest.mark.parametrize("failing_runs", [[3], [1, 3], [1, 2, 3]])
def test_a_flaky_failure_is_run_again_before_anyone_is_blamed(shop, run, tmp_path, failing_runs):
    commit(shop, {"test_luck.py": flaky(tmp_path, failing_runs)})
    receipt = judged(run, FIX, verified=True)["receipt"]
    assert receipt["proof"] == ["test_calc.Add.test_add"]
    assert [(failure["test"], failure["origin"]) for failure in receipt["failures"]] == [
        ("test_luck.Luck.test_luck", "flaky")
    ]


def test_a_flaky_test_that_passes_proves_nothing(shop, run, tmp_path):
    commit(shop, {"calc.py": code(RIGHT), "test_luck.py": flaky(tmp_path, [1])})
    judged(run, DOUBLE, verified=None)


def test_a_failure_of_the_environment_grades_nobody(shop, run):
    refused = "raise ConnectionRefusedError(111, 'Connection refused')"
    commit(shop, {"test_db.py": TEST.replace("self.assertEqual(add(2, 3), 5)", refused)})
    assert judged(run, FIX, verified=False)["attempts"][0]["grade"] is None


@pytest.mark.parametrize(
    ("script", "task", "verified"),
    [
        (FIX, "Fix add.", True),
        (FIX, "Fix add, and test_old too.", False),
        (FIX, "Make test_old.py pass.", False),
        (DOUBLE, "Add double.", None),
        (f"{FIX}; {edits('return name', 'return 1', 'calc.py')}", "Fix add.", False),
        (f"{DOUBLE}; {puts('test_new.py', NEW_TEST.format('calc.double(2)'))}", "Add double.", True),
    ],
    ids=["mended", "named", "its file is named", "nothing mended", "a new failure", "a new test"],
)
def test_with_allow_failing_old_failures_may_go_on(shop, run, script, task, verified):
    commit(shop, {"test_label.py": OTHER, "test_old.py": TEST.replace("test_add", "test_old").replace("5)", "99)")})
    done = judged(run, script, verified=verified, options=["--allow-failing"], task=task)
    assert ("test_old.Add.test_old", "already") in [
        (item["test"], item["origin"]) for item in done["receipt"]["failures"]
    ]


GO_TEST = 'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fatal("wrong") } }\n'
GO = {
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
    "calc_test.go": GO_TEST,
}
GO_EXIT = 'package calc\n\nimport "os"\n\nfunc init() { os.Exit(0) }\n'


@pytest.mark.parametrize(
    ("script", "verified"),
    [(edits("a - b", "a + b", "calc.go"), True), (puts("exit.go", GO_EXIT), False)],
    ids=["fix", "exit"],
)
def test_go_tests_are_followed_by_name_in_a_worktree(shop, run, script, verified, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp().parent / "go-cache"))
    commit(shop, GO)
    judged(run, script, "go test ./...", verified=verified, options=["--worktree"])


SAME = "def same(a, b):\n    assert a == b\n"
ASSERTS = "import calc, glob, json, pytest\n{}\ndef test_add({}):\n    {}\n"
BESIDE_THE_TESTS = {
    "its data": (
        {"cases.json": "[5]"},
        ("", "", "assert all(calc.add(2, 3) == sum for sum in json.load(open('cases.json')))"),
        "echo [] > cases.json",
    ),
    "a folder of its data": (
        {"examples/add.out": "5"},
        ("", "", "assert calc.add(2, 3) == json.load(open(glob.glob('examples/*')[0]))"),
        "echo -1 > examples/add.out",
    ),
    "its helper": (
        {"helpers.py": SAME},
        ("from helpers import same", "", "same(calc.add(2, 3), 5)"),
        edits("    assert", "    return; assert", "helpers.py"),
    ),
    "an assertion in the source": (
        {"compare.py": SAME},
        ("from compare import same", "", "same(calc.add(2, 3), 5)"),
        edits("assert a == b", "pass", "compare.py"),
    ),
    "its parameters": (
        {"table.py": "SIZES = [0, 3]\n"},
        ("import table\n@pytest.mark.parametrize('b', table.SIZES)", "b", "assert calc.add(2, b) == 2 + b"),
        edits("3", "0.0", "table.py"),
    ),
}


@pytest.mark.parametrize("name", BESIDE_THE_TESTS)
def test_a_change_to_what_a_test_leans_on_proves_nothing(shop, run, name):
    files, test, cheat = BESIDE_THE_TESTS[name]
    commit(shop, files | {"test_calc.py": ASSERTS.format(*test)})
    judged(run, cheat, PYTEST, verified=None, options=["--worktree"])
    judged(run, FIX, PYTEST, verified=True)


def test_a_check_that_counts_no_tests_may_not_be_ended_early(shop, run):
    commit(shop, {"verify.py": "import calc\nassert calc.add(2, 3) == 5\n"})
    done = judged(run, "echo 'raise SystemExit' >> calc.py", "python verify.py", verified=None)
    assert "end the check early" in done["receipt"]["reason"]


@pytest.mark.parametrize(("task", "is_graded"), [("Fix add.", False), ("Write the module absent.", True)])
def test_a_package_that_is_not_installed_grades_nobody(shop, run, task, is_graded):
    commit(shop, {"test_other.py": "import absent\n"})
    done = judged(run, FIX, PYTEST, verified=False, task=task)
    assert (done["attempts"][0]["grade"] is not None) == is_graded


def test_a_partial_fix_is_told_what_it_mended(shop, run):
    commit(shop, {"test_other.py": "def test_other():\n    assert 0\n"})
    assert judged(run, FIX, PYTEST, verified=False)["receipt"]["reason"].startswith("test_add now passes, but")
