"""The real Claude Code, on a real repository with a real failing test, against a scripted model."""

import functools

import pytest

from tests.support import claude_code, transcripts
from tests.support.claude_code import bash, edit, monitor, read, subagent
from tests.support.shop import BUG, CHECK, RIGHT, WRONG, code
from umpire.guard.events import CommandEnded, DetachedCommandEnded, EditMade, FileSeen, Prompt, TurnEnded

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


def test_a_repeat_is_denied_and_the_next_conversation_is_briefed(shop, calc, play, home):
    first = play([read(calc), edit(calc, BUG, WRONG), bash(CHECK), edit(calc, WRONG, BUG), edit(calc, BUG, "(a*b)")])
    assert calc.read_text() == code(BUG)
    assert first.told("Umpire blocked this change") and not first.told("These fixes already failed")
    assert "«test_calc.Add.test_add: AssertionError: 6 != 5»" in first.requests[-1].text

    (conversation,) = transcripts.stored(home)
    made = ["FileSeen", "EditProposed", "EditMade"]
    assert conversation.kinds() == [
        *("ConversationStarted", "Prompt", "ToolProposed", "FileSeen", *made, "CommandProposed", "CommandEnded", *made),
        *("EditProposed", "TurnEnded"),
    ]
    assert [event.text for event in conversation.of(FileSeen)] == [code(BUG), code(BUG), code(WRONG)]
    (check,) = conversation.of(CommandEnded)
    assert (check.call, check.cwd, check.result.exit_code) == ("toolu_3_0", str(shop.root), 1)
    assert transcripts.rulings(conversation) == (["fail"], ["deny"])

    second = play([read(calc), edit(calc, BUG, RIGHT), bash(CHECK)])
    assert "These fixes already failed" in second.requests[0].text and "6 != 5" in second.requests[0].text
    assert [each["verdict"] for each in shop.json("log")["attempts"]] == ["passed", "failed"]


def test_a_subagent_is_briefed_and_denied_and_its_failures_count(shop, calc, play, home):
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
    assert done.told("These fixes already failed", "HELPER") and done.told("Umpire blocked", "HELPER")
    assert done.told("Umpire blocked") and calc.read_text() == code(BUG)
    (conversation,) = transcripts.stored(home)
    assert {entry.path.parent.name for entry in conversation.entries if entry.event.actor.agent} == {"subagents"}
    assert [bool(event.actor.agent) for event in conversation.of(EditMade)] == [True, True]
    assert [event.message for event in conversation.of(TurnEnded)] == ["No luck.", "Done."]
    assert len(conversation.of(Prompt)) == 1 and conversation.of(FileSeen)[0].text == code(BUG)
    assert transcripts.rulings(conversation) == (["fail"], ["deny"])  # the helper's denial rests on an earlier failure


@pytest.mark.parametrize("start", [functools.partial(bash, run_in_background=True), monitor], ids=["Bash", "Monitor"])
def test_a_background_run_is_recorded_when_it_ends(shop, calc, play, home, start):
    steps = [read(calc), edit(calc, BUG, WRONG), start(f"sleep 1; {CHECK} 2>&1"), "Waiting."]
    done = play([*steps, edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)], options=["--allowedTools", "Monitor"])
    assert done.told("Umpire blocked") and calc.read_text() == code(BUG)
    assert shop.json("stats")["checks"] == {"fail": 1}
    (conversation,) = transcripts.stored(home)
    (ended,) = conversation.of(DetachedCommandEnded)
    assert (ended.call, ended.started_by, ended.result.exit_code, ended.result.cut) == ("", "toolu_3_0", 1, True)


def test_a_failure_that_was_cut_from_the_output_is_inconclusive(shop, calc, play):
    done = play(
        [read(calc), edit(calc, BUG, WRONG), bash(f"{NOISE}; {CHECK}"), edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)]
    )
    assert done.told("characters truncated") and not done.told("Umpire blocked")
    assert shop.json("stats")["checks"] == {"inconclusive": 1}
    assert [each["verdict"] for each in shop.json("log")["attempts"]] == ["pending"]


def test_a_long_output_is_read_from_the_file_that_holds_it(shop, calc, play, home):
    hidden = bash(f"{NOISE}; {CHECK} || true")
    done = play([read(calc), edit(calc, BUG, WRONG), hidden, edit(calc, WRONG, BUG), edit(calc, BUG, WRONG)])
    assert done.told("Umpire blocked") and done.told("6 != 5") and calc.read_text() == code(BUG)
    (conversation,) = transcripts.stored(home)
    (check,) = conversation.of(CommandEnded)
    assert "6 != 5" in check.result.output and not check.result.cut
    assert transcripts.rulings(conversation) == (["fail"], ["deny"])


def test_a_conversation_link_stays_out_of_history(shop, play):
    done = play([bash("git commit --allow-empty -m Fix -m 'Claude-Session: https://claude.ai/code/session_01AbCd'")])
    assert done.told("Umpire") and "Fix" not in shop.sh("git log --format=%s").stdout


def test_a_transcript_shows_a_change_of_folder_a_resumption_and_a_fork(shop, play, home):
    play([bash("mkdir sub && cd sub"), bash("pwd")])
    play([], options=["--continue"])
    (original,) = transcripts.stored(home)
    assert [event.cwd for event in original.of(CommandEnded)] == [str(shop.root), str(shop.root / "sub")]
    assert original.kinds()[-3:] == ["ConversationStarted", "Prompt", "TurnEnded"]

    play([], options=["--continue", "--fork-session"], prompt="Try again.")
    (fork,) = (found for found in transcripts.stored(home) if found.transcript.id != original.transcript.id)
    prompts = [(entry.event.text, entry.inherited) for entry in fork.entries if isinstance(entry.event, Prompt)]
    assert prompts == [("Fix the failing test.", True), ("Fix the failing test.", True), ("Try again.", False)]
