"""Checks behind `head`, `tail` and `grep`, whose exit code is lost."""

import re

import pytest

from tests.checks.helpers import OUTPUT, PYTEST_PASS, RECORDINGS, TSC_FAIL, check, checks, pytest_fail, verdicts
from umpire import shell

GO_OK = "ok  \tm/a\t0.1s\n"
GO_ERROR = "# m/a\na/a.go:3:2: undefined: x\n"
BUN_PASS = " 3 pass\n 0 fail\nRan 3 tests across 1 file. [8.00ms]\n"
BIOME_PASS = "$ biome check\nChecked 9 files in 7ms. No fixes applied.\n"
UNFILTERED = [row for row in RECORDINGS if len(shell.parse(row["command"], "/")) == 1 and ">" not in row["command"]]


def filtered(output):
    """Each filter, and what it leaves as a harness would show it."""
    lines = output.splitlines(keepends=True)
    for count in (3, 5, 20):
        yield f"tail -{count}", "".join(lines[-count:]).strip()
        yield f"head -{count}", "".join(lines[:count]).strip()
    for pattern in ("passed|failed", "error|FAIL", "ok|pass"):
        yield f"grep -E '{pattern}'", "".join(line for line in lines if re.search(pattern, line))


def test_no_filter_swaps_a_pass_and_a_fail():
    swapped = [
        (row["id"], words)
        for row in UNFILTERED
        if (row["expect"], bool(row["exit_code"])) in (("pass", False), ("fail", True))
        for words, output in filtered(row["output"])
        if check(f"{row['command']} 2>&1 | {words}", 0, output).verdict not in (row["expect"], "inconclusive")
    ]
    assert swapped == []


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("go build ./... 2>&1 | head", "", "pass"),
        ("go build ./... 2>&1 | head", "go: downloading m/errors v1.0.0\n", "pass"),
        ("go build ./... 2>&1 | head", GO_ERROR, "fail"),
        ("go build ./... 2>&1 | head", "go: updates to go.mod needed\n", "inconclusive"),
        ("go build ./... 2>&1 | head", "zsh:1: command not found: go\n", "inconclusive"),
        ("go build ./... 2>/dev/null | head", "", "inconclusive"),
        ("go build ./... 2>&1 | tail -1", "\twant (int)\n", "inconclusive"),
        ("go build ./... 2>&1 | wc -l", "0\n", "inconclusive"),
        ("./generate && go build ./... 2>&1 | head; echo done", "done\n", "inconclusive"),
        ("tsc 2>&1 | grep 'error TS'", "", "pass"),
        ("tsc 2>&1 | grep price.ts", "", "inconclusive"),
        ("tsc 2>&1 | grep -v price.ts", "", "inconclusive"),
        ("tsc 2>&1 | grep -v '^$' | head", "", "pass"),
        ("go test ./... 2>&1 | grep -v '^ok\\|no test files'", "", "pass"),
        ("go test ./... 2>&1 | grep FAIL", "", "pass"),
        ("go test ./... 2>&1 | grep -E 'ok|fail'", GO_OK, "inconclusive"),
        ("go test ./... 2>&1 | grep -iE 'ok|fail'", GO_OK, "pass"),
        ("go test ./... 2>&1 | sed -n 1,50p", GO_OK, "pass"),
        ("go test ./... 2>&1 | head -2 | grep -E 'ok|FAIL'", GO_OK, "inconclusive"),
        ("go test ./... 2>&1 | tail -1", "FAIL\n", "fail"),
        ("pytest 2>&1 | tail", "", "inconclusive"),
        ("mocha | grep passing", "  2 passing (3ms)\n", "inconclusive"),
        ("gofmt -l . 2>/dev/null | head", "", "pass"),
        ("gofmt -l .; git diff --name-only", "a.go\n", "inconclusive"),
        ("pnpm lint 2>&1 | tail", "> a@1 lint /project\n> newlint .\n", "pass"),
        ("pnpm lint 2>&1 | tail", "odd\n ELIFECYCLE  Command failed with exit code 1.\n", "fail"),
        ("pnpm lint 2>&1 | head -2", "> a@1 lint /project\n> newlint .\n", "inconclusive"),
        ("bun run build | tail", 'error: script "build" exited with code 126\n', "inconclusive"),
        ("npm run build 2>&1 | tail -2", "dist/a.js 1 kB\n✓ built in 3.3s\n", "pass"),
        ("npm run build 2>&1 | tail", "error during build:\nno entry\n", "fail"),
        ("npm test 2>&1 | tail", "> a@1 test\n> newrunner\n", "inconclusive"),
        ("npm test 2>&1 | tail", "4 tests passed\n", "pass"),
        ("npm test 2>&1 | tail", "4 tests passed\n1 test failed\n", "fail"),
        ("npm run typecheck 2>&1 | tail -3", "> a@1 typecheck\n> tsc\n", "pass"),
        ("npm run check 2>&1 | tail", "> a@1 check\n> tsc\n", "pass"),
        ("npm run typecheck 2>&1 | tail -1", "  Type 'A' has no property 'b'.\n", "inconclusive"),
        ("pytest -qq | tail -3", "..s.   [100%]\n", "pass"),
        ("pytest -qq | head -1", "..s.   [100%]\n", "inconclusive"),
        ("cargo build 2>&1 | tail -1", "Finished `dev` profile target(s) in 0.1s\n", "pass"),
        ("mix compile 2>&1 | tail", "Compiling 2 files (.ex)\n", "pass"),
        ("mix compile 2>&1 | tail", "== Compilation error in file lib/a.ex ==\n", "fail"),
        ("pre-commit run -a | tail", "ruff.....Failed\nmypy.....Passed\n", "fail"),
        ("npm test 2>&1 | head -3", BUN_PASS, "inconclusive"),
    ],
)
def test_what_a_filter_must_have_kept(command, output, expected):
    assert check(command, 0, output).verdict == expected


@pytest.mark.parametrize(
    ("command", "output", "expected"),
    [
        ("go build ./... 2>&1 | head && go test ./... 2>&1 | tail -3", GO_OK, ["go build: pass", "go test: pass"]),
        ("go build ./... && go test ./... | grep -v ^ok; echo end", "end\n", ["go build: pass", "go test: pass"]),
        (
            "go vet ./a 2>&1 | head; echo ---; go vet ./b 2>&1 | head",
            GO_ERROR + "---\n",
            ["go vet: fail", "go vet: pass"],
        ),
        (
            "go vet ./... 2>&1 | head; golangci-lint run 2>&1 | tail",
            OUTPUT["tool-golangci-fail"],
            ["go vet: pass", "golangci-lint run: fail"],
        ),
        (
            "bun run test 2>&1 | tail -3 && bun run lint 2>&1 | tail -3 && bun run typecheck 2>&1 | tail -3",
            BUN_PASS + BIOME_PASS + "$ tsc\n",
            ["bun test: pass", "biome: pass", "tsc: pass"],
        ),
        (
            "bun run test 2>&1 | tail -3; bun run lint 2>&1 | tail -1",
            BUN_PASS + 'error: script "lint" exited with code 1\n',
            ["bun test: pass", "bun: fail"],
        ),
        ("tsc | head; pytest | tail -2", TSC_FAIL + PYTEST_PASS, ["tsc: fail", "pytest: pass"]),
        ("bun run lint", OUTPUT["tool-biome-fail"], ["biome: fail"]),
    ],
)
def test_several_checks_in_one_command(command, output, expected):
    assert verdicts(command, 0, output) == expected


@pytest.mark.parametrize(
    ("command", "output", "partial"),
    [
        ("go test ./... | tail -3", "--- FAIL: TestA (0.00s)\n    a_test.go:3: no\nFAIL\tm/a\t0.1s\n", True),
        ("go test ./... | tail -9", "--- FAIL: TestA (0.00s)\n    a_test.go:3: no\nFAIL\tm/a\t0.1s\n", False),
        ("pytest", pytest_fail().replace("1 failed", "2 failed"), True),
        ("rtk go build", GO_ERROR, True),
    ],
)
def test_a_list_of_failures_that_may_lack_some_is_partial(command, output, partial):
    assert [found.partial for found in checks(command, 1, output)] == [partial]
