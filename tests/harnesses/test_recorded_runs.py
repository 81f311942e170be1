"""Runs of the real harnesses, recorded against imitated provider errors, fed to the readers."""

import json

import pytest

from tests.support.files import write_tree
from tests.support.programs import shared
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.harnesses.copilot.result import USAGE_FILE
from umpire.harnesses.running.arms import arm_named
from umpire.harnesses.running.launch import Job, launch_for
from umpire.settings.loading import Settings

# By the name of each run, up to any `+`. A whole name wins.
EXPECTED = {
    "claude-code": {
        "completed": "success success_json success_unknown_model success_with_subagent max_tokens_once",
        "rate_limited": "rate_limit_429 rate_limit_429_json rate_limit_429_text rate_limit_429_two_retries",
        "unavailable": """overloaded_529 server_error_500 stream_error_overloaded unavailable_503
            unavailable_503_default_retries""",
        "network": "connection_refused request_timeout stream_cut_after_block stream_cut_eof stream_cut_reset",
        "authentication": "auth_401 auth_401_default_retries forbidden_403 no_api_key",
        "model_not_found": "model_not_found_404",
        "policy_rejection": "policy_400 refusal",
        "protocol_error": "html_200 malformed_sse empty_response",
        "cancelled": "sigint sigterm sigterm_during_tool",
        "context_exceeded": "context_overflow context_window_stop request_too_large_413",
        "output_limit": "max_tokens",
        "quota_exhausted": "billing_402 quota_exhausted",
        "timeout": "max_turns",
        "harness_error": "root_bypass_refused permission_denied default_permission_mode",
    },
    "codex": {
        "completed": "success success_code_mode success_with_warning_items bad_hook_config untrusted_project",
        "rate_limited": "rate_limit_429 rate_limit_429_default_retries rate_limit_429_text stream_error_rate_limit",
        "unavailable": "overloaded_503 overloaded_529 server_error_500 unavailable_503 unavailable_503_default_retries",
        "network": """connection_refused connection_refused_bounded stream_cut_after_block stream_cut_eof
            stream_cut_eof_default_retries stream_cut_reset""",
        "authentication": "auth_401 auth_401_default_retries forbidden_403 no_api_key",
        "model_not_found": "model_not_found_404",
        "policy_rejection": "policy_400 content_filter",
        "protocol_error": "empty_response",
        "cancelled": "sigint sigterm sigterm_during_tool sigterm_npm_wrapper",
        "context_exceeded": "context_overflow context_overflow_400",
        "output_limit": "max_tokens max_tokens_default_retries max_tokens_once",
        "quota_exhausted": "quota_exhausted usage_limit_429",
        "harness_error": "permission_denied",
    },
    "copilot": {
        "completed": "success hookmini 503_then_ok",
        "rate_limited": "429",
        "unavailable": "503",
        "network": "refused drop",
        "authentication": "401",
        "model_not_found": "404",
        "policy_rejection": "policy filter filter_empty",
        "protocol_error": "cut garbage",
        "cancelled": "sigterm",
        "context_exceeded": "overflow",
        "output_limit": "length",
        "harness_error": "success+noallow",
    },
    "gemini": {
        "completed": "success hookmini",
        "rate_limited": "429",
        "unavailable": "503",
        "network": "refused drop",
        "authentication": "401 badkey success+noauth",
        "model_not_found": "404",
        "policy_rejection": "policy filter_empty",
        "protocol_error": "cut garbage",
        "cancelled": "sigint sigterm",
        "context_exceeded": "overflow window_full",
        "harness_error": "success+noallow hookmini+untrusted hookmini+untrusted+user",
    },
    "gptme": {
        "completed": "success hookmini nocomplete",
        "rate_limited": "429",
        "unavailable": "503",
        "network": "refused drop",
        "authentication": "401",
        "model_not_found": "404",
        "policy_rejection": "policy",
        "protocol_error": "cut garbage",
        "cancelled": "sigterm",
        "context_exceeded": "overflow overflow_digits overflow_then_ok",
        "timeout": "sigint",  # it carries on
    },
    "opencode": {
        "completed": "success hookmini overflow_then_ok",
        "rate_limited": "429+retryafter",
        "unavailable": "503+retryafter",
        "network": "refused+logs drop",
        "authentication": "401",
        "model_not_found": "404",
        "policy_rejection": "policy filter",
        "protocol_error": "cut garbage",
        "cancelled": "sigterm",
        "context_exceeded": "overflow",
        "output_limit": "length",
    },
}
# What these print is also what another ending prints. docs/arms.md lists them.
UNTOLD = {
    "codex": {
        "html_200": "network",
        "malformed_sse": "network",
        "refusal": "protocol_error",
        "request_timeout": "timeout",
    },
    "gemini": {"length": "completed", "filter": "completed"},
    "gptme": {"length": "completed", "filter": "completed"},
    "opencode": {"429": "timeout", "503": "timeout", "refused": "timeout"},
}


def replay(harness, record, folder, *, side_files=True):
    launch = launch_for(
        arm_named(harness, Settings()), Job("", folder, None, None), Settings(), folder, {"HOME": folder.as_posix()}
    )
    if side_files:
        write_tree(folder, _side_files(record))
    reader = launch.reader()
    for line in record["stdout"].splitlines():
        reader.line(line)
    for line in record["stderr"].splitlines():
        reader.error_line(line)
    if record.get("killed_at_cap") or record.get("killed_by_driver"):
        return reader.cut_short(reader.trouble or Failure(Kind.TIMEOUT), reader.failures)
    return reader.ended(record["exit_code"])


def _side_files(record):
    files, lines = {}, record["stdout"].splitlines()
    if "transcript_error" in record and lines:
        row = {"type": "event_msg", "payload": {"type": "task_complete", "error": record["transcript_error"]}}
        files[f".codex/sessions/2026/12/25/rollout-0-{json.loads(lines[0])['thread_id']}.jsonl"] = row
    if last_call := record.get("events_jsonl_last_usage_record"):
        files[f".copilot/session-state/{json.loads(lines[-1])['sessionId']}/events.jsonl"] = last_call
    if "usage_file" in record:
        files[USAGE_FILE] = record["usage_file"]
    return {name: json.dumps(content) + "\n" for name, content in files.items()}


def recorded(harness, name):
    return json.loads(shared(f"harnesses/{harness}/runs/{name}.json").read_text())


@pytest.mark.parametrize(("harness", "side_files"), [*((name, True) for name in EXPECTED), ("codex", False)])
def test_every_run_is_typed(harness, side_files, tmp_path_factory):
    kinds = {name: kind for kind, names in EXPECTED[harness].items() for name in names.split()}
    kinds |= UNTOLD.get(harness, {})
    expected, found = {}, {}
    for path in shared(f"harnesses/{harness}/runs").glob("*.json"):
        if kind := kinds.get(path.stem) or kinds.get(path.stem.partition("+")[0]):
            record, folder = json.loads(path.read_text()), tmp_path_factory.mktemp("run")
            failure = replay(harness, record, folder, side_files=side_files).failure
            expected[path.stem], found[path.stem] = kind, failure.kind.value if failure else "completed"
    assert found == expected and len(found) >= len(kinds)


@pytest.mark.parametrize(
    ("harness", "name", "usage"),
    [
        ("claude-code", "success", Usage(660, 120, 180, 0.003879)),
        ("claude-code", "success_unknown_model", Usage(110, 20, 30, None)),
        ("codex", "success", Usage(350, 100, 150, None)),
        ("copilot", "success", Usage(2400, 150, 600, None)),
        ("copilot", "503_then_ok", Usage()),
        ("gemini", "success", Usage(2400, 150, 600, None)),
        ("gptme", "nocomplete", Usage(4000, 250, 1000, None)),
        ("opencode", "success", Usage(2400, 150, 600, pytest.approx(0.0027))),
    ],
)
def test_the_result_and_the_usage(harness, name, usage, tmp_path):
    envelope = replay(harness, recorded(harness, name), tmp_path)
    assert (envelope.result, envelope.usage) == ("Done.", usage)


@pytest.mark.parametrize(
    ("harness", "name", "status", "wait", "attempts"),
    [
        ("claude-code", "rate_limit_429", 429, None, 1),
        ("claude-code", "rate_limit_429_two_retries", 429, None, 3),
        ("codex", "auth_401_default_retries", 401, None, 6),
        ("codex", "stream_error_rate_limit", None, 1, 1),
        ("copilot", "503", 503, None, 6),
        ("gemini", "429", 429, None, 4),
        ("gemini", "503+noretry", 503, None, 1),
        ("gptme", "429", 429, None, 6),
        ("gptme", "overflow_digits", 400, None, 1),
        ("opencode", "drop+logs", None, None, 4),
    ],
)
def test_the_status_the_wait_and_the_requests_spent(harness, name, status, wait, attempts, tmp_path):
    envelope = replay(harness, recorded(harness, name), tmp_path)
    assert (envelope.failure.http_status, envelope.failure.retry_after_s, envelope.attempts) == (status, wait, attempts)
