"""Shorthand for judging a command line, and small outputs to judge it on."""

import json
from pathlib import Path

from umpire import shell
from umpire.checks.judge import judge, summarise

ROOT = "/project"
DATA = Path(__file__).parent / "data"
RECORDINGS = [
    json.loads(line) for file in sorted(DATA.glob("*.jsonl")) for line in file.read_text("utf-8").splitlines()
]
OUTPUT = {row["id"]: row["output"] for row in RECORDINGS}

PYTEST_PASS = "...\n3 passed in 0.01s\n"
RUFF_PASS = "All checks passed!\n"
RUFF_FAIL = "calc.py:5:16: F821 Undefined name `c`\nFound 1 error.\n"
TSC_FAIL = "src/a.ts(1,1): error TS2304: Cannot find name 'c'.\n"


def pytest_fail(test="tests/test_a.py::test_add", message="assert -1 == 5"):
    return f"FAILED {test} - {message}\n1 failed, 2 passed in 0.01s\n"


def checks(command, exit_code, output, *, root=ROOT, named=(), cut=False):
    return judge(shell.parse(command, root), exit_code, output, root=root, named=list(named), cut=cut)


def check(command, exit_code, output, **options):
    return summarise(checks(command, exit_code, output, **options))


def verdicts(command, exit_code, output, **options):
    return [f"{each.tool}: {each.verdict}" for each in checks(command, exit_code, output, **options)]
