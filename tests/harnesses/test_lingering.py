"""A harness that stays alive after its result is ended, and one that has more to do is not."""

import json
import shlex
import time

import pytest

from tests.harnesses.test_headless import prints
from tests.harnesses.test_readers import COPILOT, GEMINI, GEMINI_ERROR, GPTME, OVERFLOW, claude_result, step
from umpire.failures.envelope import Envelope
from umpire.harnesses.running import headless
from umpire.harnesses.running.arms import Arm
from umpire.settings.loading import Settings

GRACE_S = 0.3
CODEX = [{"type": "item.completed", "item": {"type": "agent_message", "text": "Done."}}, {"type": "turn.completed"}]
COMPLETE = {"role": "system", "metadata": {"tool": "complete"}}
FIRST = claude_result(result="Started.")


def system(subtype, **fields):
    return {"type": "system", "subtype": subtype, **fields}


def watched(**news):
    return prints({"watched": news}) + " >&2"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(headless, "GRACE_S", GRACE_S)

    def once(harness, script, env=None, timeout_s=40, idle_s=None):
        arm = Arm(f"{harness}:x", harness, None, ("sh", "-c", script, "sh"), env=env or {})
        envelope = headless.run_arm(arm, headless.Job("Fix it.", tmp_path, timeout_s, idle_s), Settings())
        return envelope.failure.kind.value if envelope.failure else envelope.result

    return once


@pytest.mark.parametrize(
    ("harness", "events", "ending"),
    [
        ("claude-code", [claude_result()], "Done."),
        ("claude-code", [claude_result(is_error=True, api_error_status=529)], "unavailable"),
        ("claude-code", [claude_result(result="")], "protocol_error"),
        ("claude-code", [system("task_started"), system("task_notification"), claude_result()], "Done."),
        ("codex", CODEX, "Done."),
        ("codex", [{"type": "turn.failed", "error": {"message": "unexpected status 401"}}], "authentication"),
        ("copilot", COPILOT, "Done."),
        ("copilot", [COPILOT[0], COPILOT[1] | {"exitCode": 1}], "harness_error"),
        ("gemini", GEMINI, "Done."),
        ("gemini", GEMINI_ERROR, "harness_error"),
        ("gemini", [json.dumps({"session_id": "s", "response": "Done."}, indent=2)], "Done."),
        ("gptme", [*GPTME, COMPLETE], "Done."),
        ("opencode", step("stop"), "Done."),
        ("opencode", step("length"), "output_limit"),
        ("opencode", [OVERFLOW], "context_exceeded"),
        ("umpire", [json.dumps(Envelope("x", "Done.").fields(), indent=2)], "Done."),
    ],
)
def test_it_is_ended_though_it_chatters_and_its_result_stands(run, harness, events, ending):
    started = time.monotonic()
    assert run(harness, f"{prints(*events)}; while :; do echo waiting >&2; sleep 0.05; done") == ending
    assert time.monotonic() - started < 20


def test_what_it_says_as_it_is_ended_changes_nothing(run):
    dying_words = shlex.quote(prints(claude_result(is_error=True, terminal_reason="aborted_tools")))
    assert run("claude-code", f"trap {dying_words} TERM; {prints(claude_result())}; sleep 60 & wait") == "Done."


@pytest.mark.parametrize(
    ("harness", "before", "after", "env"),
    [
        ("claude-code", prints(system("task_started", task_id="a"), FIRST), [claude_result()], {}),
        ("claude-code", prints(system("background_tasks_changed", tasks=[{}]), FIRST), [claude_result()], {}),
        ("claude-code", prints(FIRST | {"queued_turn_count": 1}), [claude_result()], {}),
        ("claude-code", prints(FIRST, system("init")), [claude_result()], {}),
        ("claude-code", prints(FIRST, {"type": "user"}), [claude_result()], {}),
        ("codex", prints(CODEX[1], {"type": "turn.started"}), CODEX, {}),
        ("gptme", prints(COMPLETE, {"role": "user"}), [*GPTME, COMPLETE], {}),
        ("gptme", prints(COMPLETE), [*GPTME, COMPLETE], {"GPTME_VERIFY_COMPLETION": "make test"}),
        ("opencode", f"{watched(busy=True)}; {prints(step('stop')[-1])}", step("stop"), {}),
        ("opencode", f"{watched(busy=True)}; {prints(OVERFLOW)}", step("stop"), {}),
        ("command", prints(Envelope("x", "First.").fields()), [Envelope("x", "Done.").fields()], {}),
    ],
)
def test_one_that_may_go_on_is_waited_for(run, harness, before, after, env):
    assert run(harness, f"{before}; sleep {3 * GRACE_S}; {prints(*after)}", env) == "Done."


@pytest.mark.parametrize("limit", ["timeout_s", "idle_s"])
def test_a_result_stands_when_background_work_outlasts_a_limit(run, limit):
    script = prints(system("task_started", task_id="server"), claude_result()) + "; sleep 60"
    assert run("claude-code", script, **{limit: 2}) == "Done."
