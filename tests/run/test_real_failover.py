"""`umpire run` with the real Claude Code and the real Codex, against a scripted model."""

import json

import pytest

from tests.run.conftest import prefer
from tests.support import claude_code, codex, real_arms
from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, WRONG, WRONG_ERROR, Calculator, source
from tests.support.model import HttpError
from umpire.route.router import Router, history_file

RIGHT = "    return a + b"
LIMITED = HttpError(429, {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down"}})


@pytest.fixture
def calc(tmp_path):
    prefer(claude_code.ARM, codex.ARM)
    (root := tmp_path / "calc").mkdir()
    return Calculator(root)


def run(calc, home, steps):
    config = {"route": {"arms": [claude_code.ARM, codex.ARM]}, "retry": {"first_wait_s": 0.01}}
    argv = ["umpire", "run", "Fix the failing test.", "--check", CHECK, "--json"]
    done = real_arms.run(argv, claude_code, codex, config=config, cwd=calc.root, home=home, steps=steps)
    assert done.exit_code == 0, done.stderr
    assert calc.file.read_text() == source(RIGHT)
    return done, json.loads(done.stdout)


def claude():
    with Router(history_file(), [claude_code.ARM]) as router:
        return router.standings()[0]


def test_the_first_is_rate_limited_and_the_second_fixes_the_test(calc, home):
    before = claude().belief.evidence

    _, envelope = run(calc, home, [*[LIMITED] * 4, codex.edit(calc.file, BUG, RIGHT), "Fixed."])

    first, second = envelope["attempts"]
    failure = first["outcome"]["failure"]
    assert (first["arm"], failure["kind"], failure["attempts"]) == (claude_code.ARM, "rate_limited", 4)
    assert (second["arm"], second["grade"], envelope["result"]) == (codex.ARM, 1, "Fixed.")
    after = claude()
    assert (after.belief.evidence.grades, after.streak, after.cooldown.cause) == (before.grades, 0, "rate_limited")


def test_the_first_tries_a_wrong_fix_and_the_second_is_denied_it(calc, home):
    first = [claude_code.read(calc.file), claude_code.edit(calc.file, BUG, WRONG), "That should do it."]
    second = [codex.edit(calc.file, *change) for change in ((WRONG, BUG), (BUG, WRONG), (BUG, RIGHT))]

    done, envelope = run(calc, home, [*first, *second, "Fixed."])

    assert [each["grade"] for each in envelope["attempts"]] == [0.35, 1]
    heard = done.requests[-1].text
    assert BRIEFED in heard and "taking over" in heard
    assert WRONG_ERROR in heard.partition(BLOCKED)[2] and "claude-code" in heard.partition(BLOCKED)[2]
