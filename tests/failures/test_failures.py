"""The failure table, and the typing of provider errors. The bodies here are written for these tests."""

import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.programs import REPOSITORY, shared
from umpire.failures.kinds import Kind, kind_named
from umpire.failures.provider_errors import classify, classify_message
from umpire.system.errors import UmpireError

NOW = 1_800_000_000.0  # 2027-01-15 08:00:00 UTC


def error(message="Something went wrong", **fields):
    return {"error": {"message": message, **fields}}


def google(*windows):
    violations = [{"quotaId": f"RequestsPer{window}PerProject"} for window in windows]
    details = [{"violations": violations}, {"retryDelay": "7s"}]
    return error("You exceeded your current quota", code=429, status="RESOURCE_EXHAUSTED", details=details)


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events)


CASES = {
    "rate_limited": [
        (429, ""),
        (429, error("Too many tokens; reduce the length of your prompt")),
        (429, google("Minute")),
        (429, error("Quota exceeded for requests per minute")),
        (429, error("Daily token limit hit. Try again in 4m2s. Upgrade at https://example.com/billing")),
        (429, error("Limited to 20 requests per minute. Purchase credits for more.")),
        (429, error("Free tier rate limit exceeded")),
        (429, error("Free usage exceeded. Try again in 30s.")),
        (429, error("At most 20 requests per minute", code="usage_limit_exceeded")),
        (413, error("Request too large", code="rate_limit_exceeded")),
        (500, error("Gateway: " + json.dumps(error(code=429)))),
        (200, {"throttlingException": {"message": "Slow down"}}),
        (200, stream({"type": "response.failed", "response": error(code="rate_limit_exceeded")})),
    ],
    "quota_exhausted": [
        (402, error(type="invalid_request_error")),
        (429, error(type="requests", code="insufficient_quota")),
        (429, google("Minute", "Day")),
        (429, error("Too many tokens per day")),
        (429, {"message": "You are using a Trial key, which is limited to 1000 API calls / month."}),
        (429, error("Rate limit of 50 per 86400s exceeded. Please wait 40000 seconds before retrying.")),
        (429, error("You have exhausted your capacity. Your quota will reset after 3h2m1s.")),
        (400, error("You have reached your specified API usage limits.", type="invalid_request_error")),
        (429, {"code": "subscription:free-usage-exhausted", "error": "No."}),
        (429, error("Slow down", type="rate_limit_error", code="plan_allowance_exhausted")),
        (429, {"type": "FreeUsageLimitError", "message": "Rate limit exceeded. Please try again later."}),
        (429, error("All of the included free usage has been used")),
        (429, error("You've used all the included free usage for this model")),
        (429, error("Free usage exceeded, subscribe for more")),
        (429, error("You have used up your free allocation of 10,000 units")),
        (403, error("The free tier of the model has been exhausted")),
        (403, error("Your free trial has expired")),
        (403, error("Key limit exceeded", code=403)),
        (403, {"code": "No permission", "error": "Your team has used all available credits"}),
        (200, {"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}),
    ],
    "unavailable": [
        (529, error(type="overloaded_error")),
        (429, error("The engine is currently overloaded")),
        (500, error("context deadline exceeded")),
        (502, error("dial tcp: connection refused")),
        (524, "<html><title>A timeout occurred</title><body>Unauthorized? Rate limit?</body></html>"),
        (200, "event: error\ndata: it broke\n\n"),
        (200, {"choices": [{"message": {"content": "rate limit"}, **error(code=502)}]}),
    ],
    "network": [
        (None, ""),
        (None, "curl: (7) Connection refused"),
        (None, error(code="ECONNRESET")),
        (403, "<html><title>Attention Required! | Cloudflare</title></html>"),
    ],
    "authentication": [
        (401, ""),
        (403, error("The free tier can only be used from our own client")),
        (401, error("Incorrect key; see your rate limit page", code="invalid_api_key")),
        (403, {"message": "The security token included in the request is expired"}),
        (400, [error(details=[{"reason": "API_KEY_INVALID"}], status="INVALID_ARGUMENT")]),
        (400, {"error": "Incorrect API key provided"}),
    ],
    "model_not_found": [
        (404, error("model: big-9", type="not_found_error")),
        (400, error("acme/big-9 is not a valid model ID")),
        (400, {"detail": "The 'big-9' model is not supported with this account."}),
        (403, error("Project p has no such thing", code="model_not_found")),
        (403, {"message": "You don't have access to the model with that ID."}),
    ],
    "policy_rejection": [
        (400, error(innererror={"code": "ResponsibleAIPolicyViolation"})),
        (403, error("Your input was flagged", metadata={"flagged_input": "out of credits"})),
        (200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}),
        (200, {"stop_reason": "refusal"}),
    ],
    "invalid_request": [
        (400, error("max_tokens: 90000 > 64000, the maximum number of output tokens")),
        (400, error("Unsupported parameter: 'top_p' is not supported with this model.")),
        (422, {"detail": [{"msg": "Field required", "input": {"message": "rate limit"}}]}),
        (400, error("Invalid schema for function 'get_rate_limit'", code="invalid_function_parameters")),
        (404, "404 page not found"),
    ],
    "context_exceeded": [
        (400, error("prompt is too long: 250000 tokens > 200000 maximum")),
        (400, error("input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000")),
        (400, error("Provider returned error", metadata={"raw": json.dumps(error(code="context_length_exceeded"))})),
        (500, {"error": "the prompt is greater than the context length"}),
        (413, ""),
    ],
    "output_limit": [
        (400, error("Could not finish: the model output limit was reached")),
        (200, {"choices": [{"finish_reason": "length"}]}),
        (200, {"status": "incomplete", "incomplete_details": {"reason": "reasoning_deadline_exceeded"}}),
        (200, stream({"type": "message_delta", "delta": {"stop_reason": "max_tokens"}})),
        (200, {"status": "incomplete", "error": None, "incomplete_details": {"reason": "max_output_tokens"}}),
    ],
    "malformed_tool_arguments": [
        (500, {"error": "error parsing tool call: unexpected end of JSON input"}),
        (500, {"error": "error parsing tool call: raw='raise Error(rate limit, out of credits)', err=bad escape"}),
        (500, error("XML syntax error on line 12: element <parameter> closed by </function>", type="api_error")),
        (200, '{"message": {"content": ""}}\n{"error": "XML syntax error on line 429: unexpected EOF"}\n'),
        (500, {"error": "expected element type <function> but have <parameter>"}),
        (500, error("Failed to parse input at pos 8: <tool_call>", code=500, type="server_error")),
        (500, error("The model produced output that does not match the expected peg-native format", code=500)),
        (500, error('unexpected tokens remaining in message header: Some("to=functions.read")')),
        (424, {"message": "Model produced invalid sequence as part of ToolUse."}),
        (200, {"stop_reason": "schema_enforcement_failed"}),
        (200, {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}),
    ],
    "protocol_error": [(200, ""), (200, "<html>Sign in to the Wi-Fi</html>"), (200, '{"choices": ['), (302, "")],
    None: [
        (200, {"choices": [{"message": {"content": json.dumps(error("rate limit"))}, "finish_reason": "stop"}]}),
        (200, {"type": "message", "content": [{"type": "tool_use", "input": error()}], "stop_reason": "tool_use"}),
        (200, stream({"error": None, "choices": [{"delta": {"content": "overloaded"}}]}) + "data: [DONE]\n"),
    ],
}


@pytest.mark.parametrize(("kind", "status", "body"), [(kind, *case) for kind in CASES for case in CASES[kind]])
def test_replies_are_typed_as_text_bytes_or_parsed_json(kind, status, body):
    text = body if isinstance(body, str) else json.dumps(body)
    for form in (body, text, text.encode()):
        failure = classify(status, {}, form, now=NOW)
        assert (failure and failure.kind) == kind


# By what the SDK says of each. Any other code of the SDK's is a fault in the request.
SDK_CODES = {
    "rate_limited": "rate_limit_exceeded",
    "unavailable": """server_error vector_store_timeout flex_unavailable server_overloaded sandbox_error request_timeout
        internal_error""",
    "network": "connection_failed",
    "authentication": "authentication_error",
    "model_not_found": "resource_not_found",
    "policy_rejection": "bio_policy cyber_policy misalignment_policy_violation image_content_policy_violation",
    "context_exceeded": "context_length_exceeded",
    "output_limit": "max_output_tokens",
    "quota_exhausted": """session_budget_exceeded usage_limit_exceeded project_spend_limit_exceeded billing_not_active
        organization_spend_limit_exceeded organization_usage_limit_exceeded credit_balance_exhausted""",
}


def test_every_code_in_openai_s_sdk_has_its_kind():
    from openai.types.beta.session_turn_error import SessionTurnError
    from openai.types.responses import ResponseError

    named = {code: kind for kind, codes in SDK_CODES.items() for code in codes.split()}
    codes = [code for model in (ResponseError, SessionTurnError) for code in get_args(model.__annotations__["code"])]
    bodies = {code: stream({"type": "response.failed", "response": error(code=code)}) for code in codes}
    found = {code: classify(200, {}, body, now=NOW).kind for code, body in bodies.items()}
    assert found == dict.fromkeys(codes, "invalid_request") | named


def test_every_public_report_that_is_no_judgement_is_typed_as_labelled():
    rows = map(json.loads, shared("failures/provider-errors.jsonl").read_text().splitlines())
    clear = [row for row in rows if "judgement" not in row["why"]]
    typed = {row["id"]: classify(row["status"], row["headers"], row["body"], now=NOW).kind for row in clear}
    assert typed == {row["id"]: row["kind"] for row in clear}


@pytest.mark.parametrize(
    ("text", "kind", "status"),
    [
        ("API Error: 529 " + json.dumps(error(type="overloaded_error")), "unavailable", 529),
        ("Error code: 429 - {'error': {'code': 'insufficient_quota'}}", "quota_exhausted", 429),
        ("unexpected status 401 from the server", "authentication", 401),
        ("getaddrinfo ENOTFOUND api.example.com", "network", None),
        ("Edited 429 lines in 500 ms", None, None),
    ],
)
def test_an_error_that_became_text_is_typed(text, kind, status):
    failure = classify_message(text, now=NOW)
    assert (failure and failure.kind, failure and failure.http_status) == (kind, status)


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "20"}, error("Try again in 5s"), 20),
        ({"retry-after": 0}, "", 0),
        ({"retry-after": "3", "retry-after-ms": ["2500"]}, "", 2.5),
        ({"retry-after": "Fri, 15 Jan 2027 08:01:30 GMT"}, "", 90),
        ({"retry-after": "Mon, 01 Jan 2024 00:00:45 GMT", "date": "Mon, 01 Jan 2024 00:00:00 GMT"}, "", 45),
        ({"retry-after": "Mon, 01 Jan 2024 00:00:45 GMT"}, "", 0),
        ({"retry-after": "soon"}, error("Please retry after 12 seconds."), 12),
        *(({"retry-after": nonsense}, "", None) for nonsense in ("-5", "nan", "inf", "1e999", "9" * 400, "")),
        ({"x-ratelimit-reset-requests": "6m0s", "x-ratelimit-reset-tokens": "1.5s"}, "", 1.5),
        ({"ratelimit-a-reset": "2027-01-15T08:00:09Z", "ratelimit-a-remaining": "0", "ratelimit-b-reset": "1"}, "", 9),
        ({}, error(metadata={"headers": {"X-RateLimit-Reset": "1800000060000"}}), 60),
        ({}, google("Minute"), 7),
        ({}, {"error": "Model x is currently loading", "estimated_time": 20.5}, 20.5),
        ({}, error(resets_at=1800000500, resets_in_seconds=499), 499),
        ({}, error("Please try again in 1h2m3.5s. Thanks"), 3723.5),
        ({}, error("Please try again in 250ms."), 0.25),
        ({}, error("Try again in 2 days, 1 hour and 5 minutes."), 176700),
        ({}, error("You will regain access on 2027-01-16 at 08:00 UTC."), 86400),
        ({}, error("The limit is 50 requests in 60 seconds"), None),
    ],
)
def test_wait_hints(headers, body, seconds):
    assert classify(429, headers, body, now=NOW).retry_after_s == seconds


def test_bucket_headers_are_no_hint_for_other_failures():
    assert classify(500, {"x-ratelimit-reset-tokens": "9s"}, "", now=NOW).retry_after_s is None


def test_the_message_is_one_clean_line_without_secrets():
    failure = classify(401, {}, error("Bad\x1b[31m key\nsk-" + "a1" * 12), now=NOW)
    assert failure.message == "Bad key [redacted]"


KEYS = st.sampled_from(["error", "code", "type", "message", "headers", "choices", "retry_after", "raw", "date"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=10,
)


@given(st.integers(400, 599), st.dictionaries(st.sampled_from(["retry-after", "date"]), VALUES), VALUES)
def test_any_error_status_gets_a_kind_and_a_sane_wait(status, headers, body):
    classify(200, headers, body, now=NOW)
    assert 0 <= (classify(status, headers, json.dumps(body), now=NOW).retry_after_s or 0) < float("inf")


def test_a_body_nested_without_end_falls_back_on_its_status():
    assert classify(503, {}, '{"error":' * 100_000, now=NOW).kind == "unavailable"


def test_an_unknown_kind_is_refused_with_the_known_ones():
    with pytest.raises(UmpireError, match=r"`slow` is not a failure kind\. Use one of: rate_limited, "):
        kind_named("slow")


def test_the_documented_table_is_the_one_in_the_code():
    page = (REPOSITORY / "docs/failures.md").read_text()
    for kind in Kind:
        assert f"| `{kind}` | {kind.exit_code} | `{kind.retry}` | `{kind.counts_as}` |" in page
