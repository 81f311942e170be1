"""The names of the tests that pass."""

import pytest

from umpire.checks.roll_call import passing_tests, with_roll_call

OUTPUTS = {
    "pytest": (
        "t.py::a PASSED [ 50%]\nPASSED t.py::a\nPASSED t.py::b[x y]\nFAILED t.py::c - no\n",
        {"t.py::a", "t.py::b[x y]"},
    ),
    "unittest": (
        "a (m.C.a) ... ok\nb (m.C.b)\nIts docstring ... a warning\nok\nc (m.C.c) ... FAIL\nd (m.C.d) ... skipped 'x'\n"
        "\nFAIL: c (m.C.c)\n\nRan 4 tests in 0.1s\n",
        {"m.C.a", "m.C.b"},
    ),
    "unittest, cut short": ("a (m.C.a) ... ", set()),
    "go": (
        "--- PASS: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tm/one\t0.1s\n"
        "--- PASS: TestA (0.00s)\n--- FAIL: TestC (0.00s)\nFAIL\tm/two\t0.1s\n",
        {"m/one TestA", "m/one TestA/x", "m/two TestA"},
    ),
    "tap": ("ok 1 - adds\nnot ok 2 - b\n    ok 3 adds\nok 4 - c # SKIP\nok 5 - d # TODO\n", {"adds", "adds #2"}),
    "tape": (
        "TAP version 13\n# adds\nok 1 is equal\nok 2 is equal\n# halves\nok 3 is equal\nnot ok 4 is equal\n# SKIP c\n"
        "\n1..4\n# tests 4\n# pass  3\n# fail  1\n",
        {"adds"},
    ),
    "tape, crashed": ("TAP version 13\n# adds\nok 1 is equal\nTypeError: no\n", set()),
    "node, after a log": ("TAP version 13\n# hello\n# Subtest: a\nok 1 - a\n1..1\n# tests 1\n# suites 0\n", {"a"}),
    "marks": (
        " \x1b[32m✓\x1b[39m a.test.ts > s > one 3ms\n  ✔ two (41ms)\n(pass) three [0.1ms]\n"
        " ✓ b.test.ts (2 tests) 4ms\n ✕ no\n",
        {"a.test.ts > s > one", "two", "three"},
    ),
    "cargo": ("test m::a ... ok\ntest m::b ... ignored\ntest result: ok. 1 passed\n", {"m::a"}),
}


@pytest.mark.parametrize("runner", OUTPUTS)
def test_passing_tests_are_read_by_name(runner):
    output, names = OUTPUTS[runner]
    assert passing_tests(output) == names


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest -q", "pytest -q"),
        ("python -m unittest discover -s tests", "python -m unittest discover -v -s tests"),
        ("npx jest --config jest.config.js", "npx jest --verbose --config jest.config.js"),
        ("pnpm exec vitest run src", "pnpm exec vitest run --reporter=verbose src"),
        ("npm test", "npm test -- --reporter=verbose"),
        ("npm test -- src", "npm test -- src --reporter=verbose"),
        ("pnpm run test", "pnpm run test --reporter=verbose"),
        ("npm run other", "npm run other"),
    ],
)
def test_a_runner_gets_the_flag_that_it_needs(command, expected):
    assert with_roll_call(command, {"test": "eslint . && vitest run", "other": "jest && echo done"}) == expected
