"""The quick runners, run for real."""

import os
import subprocess
import sys

import pytest

from tests.checks.helpers import check
from tests.support.programs import need

PYTHON = {
    "calc.py": "def add(a: int, b: int) -> int:\n    return SUM\n",
    "test_calc.py": "import unittest\n\nfrom calc import add\n\n\nclass CalcTest(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n",
}
NODE = {
    "calc.js": "exports.add = (a, b) => SUM;\n",
    "calc.test.js": 'const { add } = require("./calc");\n'
    'require("node:test")("adds", () => require("assert").strictEqual(add(2, 3), 5));\n',
}
C = {"calc.c": "int add(int a, int b) { return SUM; }\n"}


@pytest.fixture
def run(tmp_path):
    root = tmp_path.resolve() / "a project"
    root.mkdir()
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}

    def run(command, files, body, padding=""):
        for name, text in files.items():
            (root / name).write_text(padding + text.replace("SUM", body))
        done = subprocess.run(
            command, shell=True, cwd=root, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        return check(command, done.returncode, done.stdout, root=str(root))

    return run


@pytest.mark.parametrize(
    ("program", "arguments", "files", "wrong", "error"),
    [
        (None, "-m pytest", PYTHON, "a - b", "test_calc.py::CalcTest::test_add: AssertionError: -1 != 5"),
        (None, "-m unittest", PYTHON, "a - b", "test_calc.CalcTest.test_add: AssertionError: -1 != 5"),
        (None, "-m mypy calc.py", PYTHON, "a + c", 'calc.py: Name "c" is not defined [name-defined]'),
        (None, "-m ruff check --select F calc.py", PYTHON, "a + c", "calc.py: F821 Undefined name `c`"),
        ("node", "--test", NODE, "a - b", "adds: AssertionError: Expected values to be strictly equal: -1 !== 5"),
        ("gcc", "-c calc.c", C, "a + c", "'c'"),
    ],
    ids=["pytest", "unittest", "mypy", "ruff", "node", "gcc"],
)
def test_fail_move_and_pass(run, program, arguments, files, wrong, error):
    command = f"'{need(program) if program else sys.executable}' {arguments}"
    failed = run(command, files, wrong)
    assert error in failed.error
    assert failed.failures[0].places[0][0] in files
    assert run(command, files, wrong, padding="\n\n\n").signature == failed.signature
    assert run(command, files, "(a + b)").verdict == "pass"


def test_a_test_has_one_key_under_every_python_runner(run):
    files = PYTHON | {"test_calc.py": PYTHON["test_calc.py"] + '\n\nif __name__ == "__main__":\n    unittest.main()\n'}
    results = [run(f"'{sys.executable}' {how}", files, "a - b") for how in ("-m pytest", "-m unittest", "test_calc.py")]
    assert {each.failures[0].key for each in results} == {"test_calc.py::CalcTest::test_add"}
    assert len({each.signature for each in results}) == 1
