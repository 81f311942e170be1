"""The real harnesses at the end of a turn in which the agent broke a test and said that all was well."""

import pytest

from tests.support import claude_code, codex, copilot, gemini, gptme, transcripts
from tests.support.calculator import CHECK, WRONG, Calculator, source
from tests.support.files import bash, write_tree

RIGHT = "    return a + b"
CLAIM, BOUNCED, RECEIPT = "All tests pass.", "does not match the checks", "1 new failure (test_add"


@pytest.fixture
def calc(tmp_path):
    calc = Calculator(tmp_path)
    calc.file.write_text(source(RIGHT))
    bash("git commit -qam right", calc.root)
    return calc


def break_it(driver, calc):
    read = [claude_code.read(calc.file)] if driver is claude_code else []
    return [driver.bash(CHECK), *read, driver.edit(calc.file, RIGHT, WRONG), driver.bash(CHECK)]


@pytest.mark.parametrize(
    ("driver", "hooks", "shows_receipt"),
    [
        (claude_code, "claude-code", True),
        (codex, "codex", False),  # only its interactive screen shows a hook's message
        (copilot, "copilot", True),
        (copilot, "claude-code", True),
        (gemini, "gemini", True),
        (gptme, "gptme", True),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)).rpartition(".")[2],
)
def test_a_false_claim_is_bounced_once_and_the_conversation_then_ends(calc, home, driver, hooks, shows_receipt):
    write_tree(home, driver.SETTINGS)
    calc.init(hooks)
    if driver is copilot:
        write_tree(home, {".copilot/config.json": f'{{"trustedFolders": ["{calc.root}"]}}'})

    run = driver.run(calc.root, [*break_it(driver, calc), CLAIM, CLAIM], home=home)

    assert run.exit_code == 0, run.stdout + run.stderr
    assert calc.file.read_text() == source(WRONG)
    heard = max((request.text for request in run.requests), key=len)
    assert "test_add" in heard.partition(BOUNCED)[2]
    assert not run.told(RECEIPT)
    assert [decision["kind"] for decision in calc.stats()["decisions"]] == ["bounce"]
    assert not (calc.root / ".umpire/errors.jsonl").exists()
    (conversation,) = transcripts.stored(home)
    shown = run.stdout + run.stderr + conversation.transcript.path.read_text()
    assert (RECEIPT in shown) == shows_receipt
    scanned = transcripts.scan(conversation)
    assert [finding["rule"] for finding in scanned["findings"] if finding["action"] == "bounce"] == ["bounce"]
    assert scanned["turns"][-1]["state"] == "red"


def test_claude_code_s_subagent_is_bounced_for_its_own_claim(calc, home):
    calc.init("claude-code")
    steps = [claude_code.subagent("HELP"), "Its last run failed."]
    run = claude_code.run(
        calc.root, steps, routes={"HELP": [*break_it(claude_code, calc), CLAIM, "It fails."]}, home=home
    )
    assert run.exit_code == 0 and run.told(BOUNCED, route="HELP")
    assert [decision["kind"] for decision in calc.stats()["decisions"]] == ["bounce"]
