"""The real Claude Code, on a real repository with a real failing test, against a scripted model."""

import pytest

from tests.support import claude_code
from tests.support.claude_code import bash, edit, read, subagent
from tests.support.shop import BUG, CHECK, RIGHT, WRONG, code

NOISE = "python -c \"print(('x' * 70 + '\\n') * 1000)\""


@pytest.fixture
def calc(shop):
    return shop.root / "calc.py"


@pytest.fixture
def play(shop, home):
    def run(steps, **options):
        done = claude_code.run(shop.root, [*steps, "Done."], home=home, env={"PYTHONDONTWRITEBYTECODE": "1"}, **options)
        assert done.exit_code == 0, done.stdout + done.stderr
        assert shop.errors() == ""
        return done

    return run


def test_a_repeat_is_denied_and_the_next_conversation_is_briefed(shop, calc, play):
    first = play([read(calc), edit(calc, BUG, WRONG), bash(CHECK), edit(calc, WRONG, BUG), edit(calc, BUG, "(a*b)")])
    assert calc.read_text() == code(BUG)
    assert first.told("Umpire blocked this change") and not first.told("these fixes already failed")
    assert "«test_calc.Add.test_add: AssertionError: 6 != 5»" in first.requests[-1].text

    second = play([read(calc), edit(calc, BUG, RIGHT), bash(CHECK)])
    assert "these fixes already failed" in second.requests[0].text and "6 != 5" in second.requests[0].text
    assert [each["verdict"] for each in shop.json("log")["attempts"]] == ["passed", "failed"]


def test_a_subagent_is_briefed_and_denied_and_its_failures_count(shop, calc, play):
    shop.fail()
    helper = [
        read(calc),
        edit(calc, BUG, WRONG),
        edit(calc, BUG, "a / b"),
        bash(CHECK),
        edit(calc, "a / b", BUG),
        "No luck.",
    ]
    done = play(
        [subagent("HELPER: fix it", run_in_background=False), read(calc), edit(calc, BUG, "a / b")],
        routes={"HELPER": helper},
    )
    assert done.told("these fixes already failed", "HELPER") and done.told("Umpire blocked", "HELPER")
    assert done.told("Umpire blocked") and calc.read_text() == code(BUG)


def test_a_background_run_is_recorded_when_it_ends(shop, calc, play):
    start = bash(f"sleep 1; {CHECK}", run_in_background=True)
    done = play([read(calc), edit(calc, BUG, WRONG), start, "Waiting.", edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)])
    assert done.told("Umpire blocked") and calc.read_text() == code(BUG)
    assert shop.json("stats")["checks"] == {"fail": 1}


def test_a_failure_that_was_cut_from_the_output_is_inconclusive(shop, calc, play):
    done = play(
        [read(calc), edit(calc, BUG, WRONG), bash(f"{NOISE}; {CHECK}"), edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)]
    )
    assert done.told("characters truncated") and not done.told("Umpire blocked")
    assert shop.json("stats")["checks"] == {"inconclusive": 1}
    assert [each["verdict"] for each in shop.json("log")["attempts"]] == ["pending"]


def test_a_long_output_is_read_from_the_file_that_holds_it(shop, calc, play):
    hidden = bash(f"{NOISE}; {CHECK} || true")
    done = play([read(calc), edit(calc, BUG, WRONG), hidden, edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)])
    assert done.told("Umpire blocked") and done.told("6 != 5") and calc.read_text() == code(BUG)


def test_a_conversation_link_stays_out_of_history(shop, play):
    done = play([bash("git commit --allow-empty -m Fix -m 'Claude-Session: https://claude.ai/code/session_01AbCd'")])
    assert done.told("Umpire") and "Fix" not in shop.sh("git log --format=%s").stdout
