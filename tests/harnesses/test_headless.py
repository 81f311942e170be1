"""`run_arm` with shell scripts for programs: as `command` arms, and printing what a harness would."""

import json
import os
import shlex
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.files import write_tree
from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.harnesses.running.arms import Arm
from umpire.harnesses.running.headless import Job, run_arm
from umpire.settings.loading import Settings

AWKWARD = '-x "it\'s" {prompt_file} $HOME @a /b é'
QUOTA = Envelope("theirs", None, Failure(Kind.QUOTA_EXHAUSTED, "spent", 429, 20), 2, Usage(5, cost_usd=0.1))
COPILOT_503 = {"type": "model.call_failure", "data": {"statusCode": 503, "errorMessage": "{}"}}
COPILOT_OK = {"type": "model.call_finished", "data": {"outcome": "success"}}


@pytest.fixture
def run(tmp_path):
    def once(script, *args, harness="command", prompt="Fix it.", job=None, env=None, **options):
        arm = Arm(f"{harness}:x", harness, None, ("sh", "-c", script, "sh"), args, env or {})
        job = Job(prompt, tmp_path, **{"timeout_s": 30, "idle_s": None} | (job or {}))
        return run_arm(arm, job, Settings(), **options)

    return once


def prints(*events):
    return "printf '%s\\n' " + shlex.join(each if isinstance(each, str) else json.dumps(each) for each in events)


def is_running(file):
    try:
        os.kill(int(file.read_text()), 0)
    except ProcessLookupError:
        return False
    return True


@pytest.mark.parametrize(
    ("script", "args", "prompt"),
    [
        ("cat", (), AWKWARD + " long" * 100_000),
        ('cat; printf %s "${1#-p=}"', ("-p={prompt}",), AWKWARD),
        ('cat - "$1"', ("{prompt_file}",), AWKWARD),
        ('cat "$UMPIRE_PROMPT_FILE"', (), AWKWARD),
    ],
    ids=["stdin", "argument", "file", "variable"],
)
def test_a_command_gets_the_prompt_once_and_its_output_is_the_result(run, script, args, prompt):
    assert run(script, *args, prompt=prompt) == Envelope("command:x", prompt)


@pytest.mark.parametrize("exit_code", [0, 1, 255])
def test_a_printed_envelope_is_believed(run, exit_code):
    envelope = run(prints("{noise}", json.dumps(QUOTA.fields(), indent=2), "bye") + f"; exit {exit_code}")
    assert envelope.fields() == QUOTA.fields() | {"arm": "command:x"}


@pytest.mark.parametrize(
    ("script", "kind", "said"),
    [
        ("echo 'Permission denied (publickey). 401 Unauthorized' >&2; exit 255", Kind.NETWORK, "publickey"),
        ("echo 'Error 429, retrying'; echo 'Invalid API key'; exit 1", Kind.AUTHENTICATION, "Invalid API key"),
        (
            prints("Error code: 429 - {'error': {'message': 'No.', 'code': 'insufficient_quota'}}") + "; exit 1",
            Kind.QUOTA_EXHAUSTED,
            "Error code: 429: No.",
        ),
        ("echo 'KeyError: x' >&2; exit 3", Kind.HARNESS_ERROR, "it exited 3 with no result: KeyError: x"),
        ("echo 'rate limit'; kill -9 $$", Kind.HARNESS_ERROR, "killed by signal 9"),
    ],
)
def test_a_command_with_no_envelope_is_typed_by_its_end(run, script, kind, said):
    failure = run(script).failure
    assert failure.kind is kind and said in failure.message


def test_what_cannot_start_is_a_harness_error(run, tmp_path):
    missing = run_arm(Arm("codex:x", "codex", command=("no-such-codex",)), Job("", tmp_path, 5, 5), Settings())
    assert missing.failure.kind is Kind.HARNESS_ERROR and "`no-such-codex` was not found" in missing.failure.message
    assert "{prompt_file}" in run("true", "{prompt}", prompt="x" * 3_000_000).failure.message


@pytest.mark.parametrize("harness", ["claude-code", "codex", "copilot", "gemini", "gptme", "opencode", "umpire"])
def test_a_clean_exit_with_unreadable_output_is_no_success(run, harness):
    assert run("echo Done.", harness=harness).failure.kind is Kind.HARNESS_ERROR


@pytest.mark.parametrize(
    ("script", "job", "kind"),
    [
        ("while :; do echo .; sleep 0.05; done", {"timeout_s": 0.5, "idle_s": 5}, Kind.TIMEOUT),
        ("wait", {"idle_s": 0.5}, Kind.TIMEOUT),
        ("echo 'HTTP 503, retrying in 9s' >&2; wait", {"idle_s": 0.5}, Kind.UNAVAILABLE),
        ("echo 'HTTP 503, retrying in 9s'; echo Editing; wait", {"idle_s": 0.5}, Kind.TIMEOUT),
    ],
)
def test_a_deadline_ends_everything_and_an_outage_keeps_its_kind(run, tmp_path, script, job, kind):
    assert run(f"sleep 60 & echo $! > pid; {script}", job=job).failure.kind is kind
    assert not is_running(tmp_path / "pid")


def test_stop_cancels_one_try_and_not_its_neighbour(run):
    with ThreadPoolExecutor() as pool:
        stopped, other = (
            pool.submit(run, "sleep 60", stop=(stop := threading.Event())),
            pool.submit(run, "sleep 0.5; cat"),
        )
        time.sleep(0.2)
        stop.set()
    assert (stopped.result().status, other.result().result) == ("cancelled", "Fix it.")


def test_ctrl_c_passes_through_once_the_processes_have_ended(run, tmp_path):
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(f"sleep 60 & echo $! > pid; sleep 0.2; kill -INT {os.getpid()}; wait")
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert not is_running(tmp_path / "pid")


def test_only_failures_in_a_row_end_a_harness(run):
    stuck = run(prints(*[COPILOT_503] * 4) + "; sleep 60", harness="copilot")
    assert (stuck.failure.kind, stuck.attempts) == (Kind.UNAVAILABLE, 4)
    dying_words = f"trap {shlex.quote(prints(COPILOT_503))} INT TERM; "
    script = dying_words + prints(*[COPILOT_503, COPILOT_503, COPILOT_OK] * 3) + "; sleep 60 & wait"
    assert run(script, harness="copilot", job={"idle_s": 0.5}).failure.kind is Kind.TIMEOUT


def test_a_long_wait_is_not_sat_through(run):
    reply = {"refused": {"status": 429, "headers": {"retry-after": "600"}, "body": "{}"}}
    script = prints(reply, 'level=ERROR message="stream error" error.error="No."') + " >&2; sleep 60"
    started = time.monotonic()
    assert run(script, harness="opencode").failure == Failure(Kind.RATE_LIMITED, "No.", 429, 600)
    assert time.monotonic() - started < 20


def test_the_cost_limit_ends_a_run(run):
    step = {"type": "step_finish", "part": {"reason": "tool-calls", "tokens": {"input": 9}, "cost": 0.75}}
    envelope = run(prints(step, step) + "; sleep 60", harness="opencode", job={"max_cost": 1})
    assert envelope.failure == Failure(Kind.TIMEOUT, "it spent more than its limit of $1")
    assert envelope.usage.cost_usd == 1.5


def test_secrets_leave_neither_in_progress_nor_in_the_result(run):
    call = {"type": "tool_use", "tool_name": "sh", "parameters": {"command": "echo \x1b[2Jplain-words\n" + "x" * 999}}
    reply = {"type": "message", "role": "assistant", "content": "It is plain-words."}
    script, lines = prints(call, reply, {"type": "result", "status": "success"}), []
    envelope = run(script, harness="gemini", env={"GEMINI_API_KEY": "plain-words"}, on_progress=lines.append)
    assert (envelope.result, lines) == ("It is [redacted].", ["sh echo [redacted] " + "x" * 100 + "…"])


def test_hooks_that_are_switched_off_are_reported(run, tmp_path):
    write_tree(tmp_path, {".claude/settings.json": '{"disableAllHooks": true}'})
    run("true", harness="claude-code", on_progress=(lines := []).append)
    assert len(lines) == 1 and lines[0].startswith("warning: the guard is off, as `disableAllHooks` in ")
