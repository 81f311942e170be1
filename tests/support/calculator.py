"""A repository with one failing test, for harnesses to work on."""

import json
import subprocess
import sys

from tests.support.files import bash, write_tree
from tests.support.shop import TEST
from umpire.guard.api import Guard

BUG, WRONG = "    return a - b", "    return a * b"
WRONG_ERROR = "6 != 5"
CHECK = "python -B -m unittest"
BLOCKED, NOTED, BRIEFED = "Umpire blocked", "only in its literal values", "These fixes already failed"


def source(line):
    return f"def add(a, b):\n{line}\n"


class Calculator:
    def __init__(self, root):
        self.root, self.file = root, root / "calc.py"
        write_tree(root, {"calc.py": source(BUG), "test_calc.py": TEST})
        bash("git init -q && git add -A && git commit -qm start", root)

    def umpire(self, *arguments, given=None):
        argv = [sys.executable, "-m", "umpire", *arguments]
        return subprocess.run(argv, cwd=self.root, input=given, capture_output=True, text=True, timeout=60)

    def init(self, *harnesses, options=("--trust",)):
        done = self.umpire("init", *(f"--harness={name}" for name in harnesses), *options)
        assert done.returncode == 0, done.stderr

    def hook(self, harness, payload):
        """The reply, or None."""
        done = self.umpire("hook", harness, given=json.dumps(payload | {"cwd": str(self.root)}))
        assert (done.returncode, done.stderr) == (0, "")
        assert not (self.root / ".umpire/errors.jsonl").exists(), (self.root / ".umpire/errors.jsonl").read_text()
        return json.loads(done.stdout or "null")

    def check(self):
        """The output of the tests as they stand."""
        return bash(f"{sys.executable} -B -m unittest 2>&1", self.root).stdout

    def fail(self, line):
        """Makes a dead end of this line, and puts the bug back."""
        guard = Guard(self.root)
        guard.briefing()
        self.file.write_text(source(line))
        guard.after_command(CHECK, 1, self.check())
        self.file.write_text(source(BUG))

    def stats(self):
        return json.loads(self.umpire("stats", "--json").stdout)

    def attempts(self):
        """The latest first."""
        return json.loads(self.umpire("log", "--json").stdout)["attempts"]

    def counts(self):
        """Checks, attempts, blocks and notes."""
        stats = self.stats()
        return sum(stats["checks"].values()), sum(stats["attempts"].values()), stats["blocks"], stats["notes"]
