"""The readers, on small outputs in each harness's form."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import write_tree
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Kind
from umpire.harnesses import REGISTRY
from umpire.harnesses.running.arms import arm_named
from umpire.harnesses.running.launch import Job, launch_for
from umpire.settings.loading import Settings

SESSION = "0123-4567-89ab"


def claude_result(**fields):
    return {"type": "result", "subtype": "success", "is_error": False, "result": "Done."} | fields


def claude_denial(**fields):
    return {"type": "system", "subtype": "permission_denied", "tool_name": "Edit", "message": "No."} | fields


def codex_failure(message):
    return [{"type": "thread.started", "thread_id": SESSION}, {"type": "turn.failed", "error": {"message": message}}]


def codex_code(code):
    row = {"payload": {"type": "task_complete", "error": {"codex_error_info": code}}}
    return {f".codex/sessions/2027/01/02/rollout-x-{SESSION}.jsonl": json.dumps(row)}


def copilot_stop(reason):
    row = {"type": "session.usage_record", "data": {"usage": {"finishReason": reason}}}
    return {f".copilot/session-state/{SESSION}/events.jsonl": json.dumps(row)}


def gemini_call(reason, at="1"):
    call = {"event.name": "gemini_cli.api_response", "event.timestamp": at, "finish_reasons": [reason]}
    return {"calls.json": json.dumps({"attributes": call}, indent=2) + "\n"}


def step(reason):
    return [
        {"type": "step_start"},
        {"type": "text", "part": {"text": "Done."}},
        {"type": "step_finish", "part": {"reason": reason}},
    ]


COPILOT = [{"type": "assistant.message", "data": {"content": "Done."}}, {"type": "result", "sessionId": SESSION}]
GEMINI_END = {"type": "result", "status": "success"}
GEMINI = [{"type": "message", "role": "assistant", "content": "Done."}, GEMINI_END]
GEMINI_TOOL = [{"type": "tool_use", "tool_name": "glob"}, {"type": "tool_result", "timestamp": "5"}, GEMINI_END]
GEMINI_ERROR = [{"type": "result", "status": "error", "error": {"message": "[API Error: No.]"}}]
GPTME = [{"role": "assistant", "content": "Done.", "metadata": {"usage": {"output_tokens": 1}}}]
OVERFLOW = {"type": "error", "error": {"name": "ContextOverflowError"}}

# The harness, its standard output, its exit code, its side files, and the kind.
CASES = [
    ("claude-code", [claude_result(is_error=True, terminal_reason="aborted_tools")], 0, {}, "cancelled"),
    ("claude-code", [claude_result(is_error=True, api_error_status=529)], 1, {}, "unavailable"),
    ("claude-code", [claude_result(subtype="error_max_budget_usd")], 1, {}, "timeout"),
    ("claude-code", [claude_result(result="")], 0, {}, "protocol_error"),
    ("claude-code", [claude_result(result="The 429 rate limit is handled now.")], 0, {}, None),
    ("claude-code", [claude_denial(), claude_result()], 0, {}, "harness_error"),
    ("claude-code", [claude_denial(decision_reason_type="hook"), claude_result()], 0, {}, None),
    ("codex", codex_failure("No."), 1, codex_code("usage_limit_exceeded"), "quota_exhausted"),
    ("codex", codex_failure("No."), 1, codex_code({"new": {"http_status_code": 403}}), "authentication"),
    ("codex", codex_failure("No."), 1, {}, "harness_error"),
    ("codex", [{"type": "turn.started"}], 1, {}, "cancelled"),
    ("codex", [{"type": "turn.started"}], 101, {}, "harness_error"),
    ("copilot", COPILOT, 0, copilot_stop("length"), "output_limit"),
    ("copilot", [{"type": "model.call_failure", "data": {"statusCode": 500}}, *COPILOT], 0, copilot_stop("stop"), None),
    ("copilot", [{"type": "abort"}], 0, {}, "cancelled"),
    ("copilot", [{"type": "session.error", "data": {"errorType": "quota"}}], 1, {}, "quota_exhausted"),
    ("gemini", GEMINI, 0, gemini_call("content_filter"), "policy_rejection"),
    ("gemini", GEMINI_TOOL, 0, gemini_call("stop", at="4"), "context_exceeded"),
    ("gemini", GEMINI_TOOL, 0, gemini_call("stop", at="6"), None),
    ("gemini", GEMINI_ERROR, 403 % 256, {}, "authentication"),
    ("gemini", GEMINI_ERROR, 502 % 256, {}, "unavailable"),
    ("gemini", [], 143, {}, "cancelled"),
    ("gptme", GPTME, 0, {"stop-reason": "length"}, "output_limit"),
    ("gptme", GPTME, 0, {"stop-reason": "None"}, "protocol_error"),
    ("gptme", GPTME, 0, {"stop-reason": "stop"}, None),
    (
        "gptme",
        [*GPTME, {"role": "system", "content": "No such tool.", "call_id": "1"}],
        0,
        {},
        "malformed_tool_arguments",
    ),
    ("opencode", step("length"), 0, {}, "output_limit"),
    ("opencode", [OVERFLOW, *step("stop")], 1, {}, None),
    ("opencode", [*step("stop"), OVERFLOW], 1, {}, "context_exceeded"),
    ("opencode", step("tool-calls"), 0, {}, "harness_error"),
]


def read(harness, folder, events, exit_code=0, errors=(), **job):
    arm, job = arm_named(harness, Settings()), Job("", folder, None, None, **job)
    reader = launch_for(arm, job, Settings(), folder, {"HOME": str(folder)}).reader()
    for line in errors:
        reader.error_line(line)
    for event in events:
        reader.line(json.dumps(event))
    return reader.ended(exit_code)


@pytest.mark.parametrize(("harness", "events", "exit_code", "files", "kind"), CASES)
def test_an_ending_is_typed(harness, events, exit_code, files, kind, tmp_path):
    write_tree(tmp_path, files)
    failure = read(harness, tmp_path, events, exit_code).failure
    assert (failure and failure.kind.value) == kind


def test_a_refused_edit_is_no_fault_in_a_read_only_run(tmp_path):
    assert read("claude-code", tmp_path, [claude_denial(), claude_result()], read_only=True).result == "Done."


def test_a_subscriptions_limit_says_when_it_ends(tmp_path):
    soon = int(time.time()) // 60 * 60 + 2 * 86400
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": soon}}
    ending = claude_result(is_error=True, api_error_status=429, result="You've hit your limit")
    write_tree(tmp_path, codex_code("usage_limit_exceeded"))
    worded = codex_failure(time.strftime("Try again at %b %dth, %Y %I:%M %p.", time.localtime(soon)))
    for envelope in read("claude-code", tmp_path, [limit, ending], 1), read("codex", tmp_path, worded, 1):
        assert envelope.failure.kind is Kind.QUOTA_EXHAUSTED
        assert envelope.failure.retry_after_s == pytest.approx(soon - time.time(), abs=30)


def test_gptme_s_own_class_of_an_error_is_ignored(tmp_path):
    log = [
        "· ERROR    Fatal error occurred",
        "· ERROR    Error code: 400 - {'error': {'message': 'It has 94011",
        "           tokens.', 'code': 'context_length_exceeded'}}",
        "· ERROR      at x.py:1",
    ]
    failure = read("gptme", tmp_path, [], 76, log).failure
    assert (failure.kind, failure.message) == (Kind.CONTEXT_EXCEEDED, "Error code: 400: It has 94011 tokens.")


def test_a_guessed_price_is_unknown(tmp_path):
    reply = {"role": "assistant", "content": "Done.", "metadata": {"usage": {"output_tokens": 7}, "cost": 0.5}}
    assert read("gptme", tmp_path, [reply]).usage == Usage(None, 7, None, 0.5)
    assert read("gptme", tmp_path, [reply], errors=["· WARNING  Unknown model a/b"]).usage == Usage(None, 7)
    guess = claude_result(total_cost_usd=0.5, modelUsage={"m": {"outputTokens": 7, "costBasis": "unknown"}})
    assert read("claude-code", tmp_path, [guess]).usage == Usage(None, 7)


@pytest.mark.parametrize(
    ("harness", "events"),
    [
        *((harness, []) for harness in (*REGISTRY, "umpire")),
        ("claude-code", [claude_result(result=" \n")]),
        ("claude-code", [claude_result(result=None, num_turns=3, usage={"output_tokens": 0})]),
        ("codex", [{"type": "turn.completed"}]),
        ("codex", [{"type": "item.completed", "item": {"type": "reasoning"}}, {"type": "turn.completed"}]),
        ("copilot", [{"type": "result"}]),
        ("copilot", [{"type": "assistant.message", "data": {"content": ""}}, {"type": "result"}]),
        ("gemini", [GEMINI_END]),
        ("gptme", [{"role": "user", "content": "Fix it."}]),
        ("gptme", [GPTME[0] | {"content": "<think>Hm.</think>"}]),
        ("opencode", [{"type": "step_start"}, {"type": "step_finish", "part": {"reason": "stop"}}]),
    ],
)
def test_a_success_with_no_sign_of_an_answer_says_nothing_of_the_model(harness, events, tmp_path):
    assert read(harness, tmp_path, events).status == "unavailable"


def codex_usage(**counts):
    return [{"type": "thread.started", "thread_id": SESSION}, {"type": "turn.completed", "usage": counts}]


def gemini_usage(*models, **counts):
    return [GEMINI_END | {"stats": counts | {"models": dict.fromkeys(models, counts)}}]


def gptme_usage(model):
    return [{"role": "assistant", "metadata": {"model": model, "usage": {"input_tokens": 1000}}}]


def opencode_usage(**tokens):
    return [{"type": "step_finish", "part": {"reason": "stop", "tokens": tokens, "cost": 0}}]


SONNET = "claude-sonnet-4-5"  # for a million tokens: $3 in, $15 out, $0.30 from the cache and $3.75 into it
CODEX_TURN = {name: json.dumps({"payload": {"model": SONNET}}) for name in codex_code("")}
COPILOT_USAGE = {"modelMetrics": {"claude-sonnet-4.5": {"usage": {"inputTokens": 2000, "cacheWriteTokens": 1000}}}}


@pytest.mark.parametrize(
    ("arm", "events", "files", "cost"),
    [
        (f"codex:{SONNET}", codex_usage(input_tokens=2000, cached_input_tokens=1000, output_tokens=100), {}, 0.0048),
        (f"codex:{SONNET}", codex_usage(input_tokens=1_000_000), {}, 3),  # not the rate for one long request
        ("codex", codex_usage(input_tokens=1000), CODEX_TURN, 0.003),
        ("codex", codex_usage(input_tokens=1000), CODEX_TURN | {".codex/config.toml": 'model_provider="ollama"'}, None),
        ("codex", codex_usage(input_tokens=1000), {}, None),
        ("codex:no-such-model", codex_usage(input_tokens=1000), {}, None),
        (f"codex:{SONNET}", codex_usage(), {}, None),
        ("copilot", COPILOT, {"usage.json": json.dumps(COPILOT_USAGE)}, 0.00675),
        ("gemini", gemini_usage(SONNET, input_tokens=1000, output_tokens=100, total_tokens=1200), {}, 0.006),
        ("gemini", gemini_usage(SONNET, "no-such-model", input_tokens=1000), {}, None),
        ("gemini", [{"type": "init", "model": SONNET}, *gemini_usage(input_tokens=1000)], {}, 0.003),
        ("gptme", gptme_usage(f"proxy/{SONNET}"), {}, 0.003),
        ("gptme", gptme_usage(f"local/{SONNET}"), {}, None),
        (f"opencode:anthropic/{SONNET}", opencode_usage(input=1000, cache={"write": 1000}), {}, 0.00675),
        ("opencode:ollama/deepseek-r1", opencode_usage(input=1000), {}, None),
        ("claude-code", [claude_result(modelUsage={SONNET: {"inputTokens": 1000, "costBasis": "unknown"}})], {}, 0.003),
    ],
)
def test_tokens_with_no_cost_are_priced_from_the_table(arm, events, files, cost, tmp_path):
    write_tree(tmp_path, files)
    usage = read(arm, tmp_path, events).usage
    assert (usage.cost_usd, usage.cost_is_estimate) == (cost and pytest.approx(cost, rel=1e-4), cost is not None)


def damaged(value):
    junk = st.sampled_from([None, True, -1, 1e400, "", "\ud800\0", "../*", [], [[]], {"": {}}])
    if isinstance(value, dict):
        return st.fixed_dictionaries({key: damaged(each) for key, each in value.items()}) | junk
    return st.just(value) | st.just(value) | junk


@given(st.data())
def test_fields_of_the_wrong_type_still_give_an_envelope(tmp_path_factory, data):
    harness, events, exit_code, _, _ = data.draw(st.sampled_from(CASES))
    events = [data.draw(damaged(event)) for event in events]
    envelope = read(harness, tmp_path_factory.getbasetemp(), events, exit_code)
    assert json.dumps(envelope.fields(), ensure_ascii=False, allow_nan=False).encode()
