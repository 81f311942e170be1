"""Servers that are strict, that leave things out, or that hold a dead stream open."""

import itertools
import json
import re
import time

import pytest
from atif import Trajectory

from tests.agent.rig import TASK, read
from tests.agent.test_providers import ARGUMENTS, PNG, THOUGHT, delta, piece
from tests.support.model import Call, HttpError, Raw
from umpire.agent.providers import messages, prices
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.liveness import HeldOpen, Liveness, has_content
from umpire.agent.providers.wire import inclusive_tokens
from umpire.failures.prices import Tokens

REASONED_CALL = Raw([delta(reasoning_content="Look."), piece(ARGUMENTS, "Read", id="call_1"), delta("tool_calls")])


def refusal(message, status=400, **more):
    return HttpError(status, {"error": {"type": "invalid_request_error", "message": message, **more}})


def server(objects, error, *steps):
    """It refuses each request whose body it objects to, and takes the next step for any other."""
    remaining = iter(steps)
    return itertools.repeat(lambda request: error if objects(request.body) else next(remaining, "Done."))


def replies(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def calls(body):
    return [call for message in replies(body) for call in message.get("tool_calls", ())]


def names(field):
    return lambda body: f'"{field}"' in json.dumps(body)


def speaks_after_a_result(body):
    if "input" in body:
        kinds = [item.get("role") or item["type"] for item in body["input"]]
        return ("function_call_output", "user") in itertools.pairwise(kinds)
    if "system" in body:
        return any({"tool_result", "text"} <= {block["type"] for block in turn["content"]} for turn in body["messages"])
    return ("tool", "user") in itertools.pairwise(message["role"] for message in body["messages"])


EXTRA_FIELD = {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs."}]}
OBJECTIONS = {
    "max_tokens": ("chat", names("max_tokens"), refusal("Not here.", code="unsupported_parameter", param="max_tokens")),
    "stream_options": ("chat", names("stream_options"), HttpError(422, EXTRA_FIELD)),
    "inside a 200": ("chat", names("stream_options"), Raw([{"error": {"code": 400, "message": "No stream_options"}}])),
    "no reasoning": (
        "chat",
        lambda body: not all(reply.get("reasoning_content") for reply in replies(body)),
        refusal("The `reasoning_content` in the thinking mode must be passed back to the API."),
    ),
    "no signature": (
        "chat",
        lambda body: not all("extra_content" in call for call in calls(body)),
        refusal("Function call is missing a thought_signature in functionCall parts."),
    ),
    "long ids": (
        "chat",
        lambda body: not all(re.fullmatch("[a-zA-Z0-9]{9}", call["id"]) for call in calls(body)),
        refusal("Tool call IDs should be alphanumeric strings with length 9!", 500),
    ),
    "a system message": ("chat", names("system"), refusal("System role not supported")),
    "null": (
        "chat",
        lambda body: any(reply["content"] is None for reply in replies(body)),
        refusal("invalid message content type: <nil>"),
    ),
    "a cache key": ("openai", names("prompt_cache_key"), refusal("Unknown parameter: 'prompt_cache_key'.")),
    "cache marks": ("anthropic", names("cache_control"), refusal("cache_control: Extra inputs are not permitted")),
    "Responses out of turn": ("openai", speaks_after_a_result, refusal("Conversation roles must alternate", 500)),
    "Messages out of turn": ("anthropic", speaks_after_a_result, refusal("Unexpected role 'user' after role 'tool'")),
}


@pytest.mark.parametrize("objection", OBJECTIONS)
def test_a_resumed_conversation_learns_what_the_server_wants_from_one_refusal(project, objection):
    provider, objects, error = OBJECTIONS[objection]
    project.configure("agent.max_output_tokens = 2000")
    assert project.run([REASONED_CALL], "--max-turns", 1).code == 20
    run = project.run(server(objects, error, read("calc.py")), "--resume", prompt="Go on.", provider=provider)
    assert (run.code, run.stderr.count("warning")) == (0, 1), run.stdout  # the one about the sandbox
    assert [objects(request.body) for request in run.requests] == [True, False, False]
    assert all(words in run.requests[-1].text for words in ("Umpire's coding agent", TASK, "return a - b", "Go on."))
    assert 2000 in run.requests[-1].body.values()


def test_in_chat_the_user_never_speaks_straight_after_a_tool(project):
    (project.root / "shot").write_bytes(PNG)
    steps = server(speaks_after_a_result, refusal("No."), read("calc.py"), "", Call("Read", {"file_path": "shot"}))
    run = project.run(steps)
    assert (run.code, len(run.requests)) == (0, 4) and "image/png" in run.requests[-1].text


def test_reasoning_that_is_at_hand_goes_back_in_place_of_a_stand_in(project):
    _, objects, error = OBJECTIONS["no reasoning"]
    leak = Raw([delta(reasoning_content="Hm."), delta("stop", content="<function=Read>")])
    run = project.run(server(objects, error, leak, REASONED_CALL))
    assert [reply["reasoning_content"] for reply in replies(run.requests[-1].body)] == ["Hm.", "Look."]


@pytest.mark.parametrize(
    ("provider", "step", "field", "message"),
    [
        ("chat", REASONED_CALL, "reasoning_content", "messages.2: property 'reasoning_content' is unsupported"),
        ("anthropic", THOUGHT, "signature", "messages.1.content.0: Invalid `signature` in `thinking` block"),
    ],
)
def test_reasoning_is_not_echoed_to_a_server_that_refuses_it(project, provider, step, field, message):
    run = project.run(server(names(field), refusal(message), step), provider=provider)
    assert (run.code, len(run.requests)) == (0, 3)


def test_responses_items_may_have_no_index_and_close_only_at_the_end(project):
    """As llama.cpp sends them."""

    def streamed(text, *items):
        events = [
            {"type": "response.output_item.added", "item": item | {"content": [], "arguments": ""}} for item in items
        ]
        events.append({"type": "response.output_text.delta", "item_id": "msg_1", "delta": text})
        events += [{"type": "response.output_item.done", "item": item} for item in items]
        return Raw([*events, {"type": "response.completed", "response": {"status": "completed", "output": items}}])

    def call(word):
        arguments = json.dumps({"command": f"echo {word}"})
        return {"type": "function_call", "call_id": f"fc_{word}", "name": "Bash", "arguments": arguments}

    thought = {"type": "reasoning", "id": "rs_1", "content": [{"type": "reasoning_text", "text": "Hm."}]}
    said = {"type": "message", "id": "msg_1", "content": [{"type": "output_text", "text": "Once."}]}
    run = project.run([streamed("", call("one"), call("two")), streamed("Once.", thought, said)], provider="openai")
    assert (run.results, run.envelope["result"]) == (["one", "two"], "Once.")


def test_thinking_pauses_for_a_turn_whose_thinking_was_not_stored(project):
    project.run([THOUGHT], "--max-turns", 1, provider="anthropic")
    error = refusal("When `thinking` is enabled, a final `assistant` message must start with a thinking block.")
    steps = [error, read("calc.py"), "<function=Read>"]
    run = project.run(steps, "--resume", "--reasoning", "low", provider="anthropic")
    assert ["thinking" in request.body for request in run.requests] == [True, False, False, True]


LEAST = {"thinking": None, "output_config": {"effort": "low"}}


@pytest.mark.parametrize(
    ("name", "effort", "message", "expected"),
    [
        ("claude-fable-5", "none", None, LEAST),
        ("claude-opus-5-5", "none", None, LEAST),
        ("claude-opus-5", "none", None, {"thinking": {"type": "disabled"}}),
        ("claude-next-7", "none", '"thinking.type.disabled" is not supported for this model.', LEAST),
        (
            "alias",
            "high",
            '"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive".',
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}},
        ),
        ("alias", "low", "max_tokens: 32000 > 8192, which is the maximum allowed", {"max_tokens": 8192}),
    ],
)
def test_each_claude_is_asked_to_think_as_it_can(project, name, effort, message, expected):
    run = project.run([refusal(message)] if message else [], "--reasoning", effort, provider="anthropic", name=name)
    assert run.code == 0 and "refuses" not in run.stderr
    assert {key: run.requests[-1].body.get(key) for key in expected} == expected


def test_the_user_is_told_when_the_effort_is_refused(project):
    steps = server(names("reasoning_effort"), refusal('"scripted" does not support thinking'))
    run = project.run(steps, "--reasoning", "high")
    assert run.code == 0 and "warning: chat:scripted refuses the reasoning effort `high`" in run.stderr


@pytest.mark.parametrize(
    ("error", "requests"),
    [
        (refusal("Unknown parameter: 'prompt_cache_key'."), 1),  # it was not sent
        (refusal("The reasoning model is tired."), 1),
        (refusal("Unsupported: stream_options", 401), 1),
        (refusal("Unsupported: stream_options"), 2),
        (refusal("tools param requires --jinja flag", 500), 1),
        (refusal("image input is not supported - hint: you may need to provide the mmproj", 500), 1),
        (refusal("Error: Jinja Exception: Only text is allowed", 500), 1),
        (HttpError(500, headers={"x-should-retry": "false"}), 1),
        (HttpError(409, headers={"x-should-retry": "true"}), 4),
    ],
)
def test_a_refused_request_goes_again_only_with_reason(project, error, requests):
    run = project.run(itertools.repeat(error), "--reasoning", "high")
    assert (run.failure["http_status"], len(run.requests)) == (error.status, requests)


@pytest.mark.parametrize(
    ("text", "kind", "advice"),
    [
        (" \n", "protocol_error", "held no text"),
        ("<think>I should edit it.</think>", "protocol_error", "held no text"),
        ("<function=Bash>\n<parameter=command>touch ran</parameter>", "malformed_tool_arguments", "arrived as text"),
    ],
)
def test_a_reply_that_is_no_answer_is_asked_for_again_twice(project, provider, text, kind, advice):
    mended = project.run([read("calc.py"), text, text, "<think>Hm.</think>It adds."], provider=provider)
    assert mended.envelope["result"] == "It adds." and advice in mended.requests[-1].text
    stuck = project.run(itertools.repeat(text), provider=provider)
    assert (stuck.failure["kind"], len(stuck.requests)) == (kind, 3)
    assert not (project.root / "ran").exists()


@pytest.mark.parametrize(
    ("event", "counts"),
    [
        ({"type": "ping"}, False),
        ({"type": "keepalive", "sequence_number": 7}, False),
        ({"type": "response.in_progress", "response": {"tools": [{"name": "Read"}]}}, False),
        ({"type": "content_block_delta", "delta": {"type": "thinking_delta", "thinking": ""}}, False),
        (delta(role="assistant", content="") | {"id": "c", "model": "m", "usage": {"prompt_tokens": 1}}, False),
        ({"type": "content_block_delta", "delta": {"partial_json": "{"}}, True),
        ({"type": "response.output_item.added", "item": {"type": "reasoning"}}, True),
        ({"type": "response.reasoning_text.delta", "delta": "Hm"}, True),
        (delta(reasoning_details=[{"data": "sealed"}]), True),
        (piece("{"), True),
    ],
)
def test_a_keep_alive_is_told_from_content(event, counts):
    assert has_content(event) == counts


def test_keep_alives_may_last_six_times_the_stall_limit_after_the_latest_content():
    now = 0
    liveness = Liveness(10, clock=lambda: now)
    with pytest.raises(HeldOpen, match="only keep-alives came for 60 s"):
        for _ in liveness.watch([b": alive\n"] * 500):
            now += 1
            liveness.note(delta(content="word" if now in (61, 120) else ""))
    assert now == 181


def test_a_stream_that_is_only_held_open_is_a_network_failure_unless_its_reply_is_whole(project):
    def held_open(*events):
        return Raw(itertools.chain(events, itertools.cycle([": alive\n\n", delta(), lambda: time.sleep(0.002)])))

    usage = {"choices": [], "usage": {"prompt_tokens": 7}}
    assert project.run([held_open(delta("stop", content="Whole."), usage)]).envelope["result"] == "Whole."
    project.configure("agent.stall_s = 0.1\nretry.times = 0")
    assert project.run([held_open()]).failure["kind"] == "network"


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"total_tokens": 1100, "completion_tokens_details": {"reasoning_tokens": 60}}, Tokens(1000, 100)),
        ({"total_tokens": 1160, "completion_tokens_details": {"reasoning_tokens": 60}}, Tokens(1000, 160)),
        ({"total_tokens": 1160}, Tokens(1000, 160)),
        ({"reasoning_tokens": 900}, Tokens(1000, 1000)),
        ({"reasoning_tokens": 60}, Tokens(1000, 100)),
        ({"total_tokens": 0}, Tokens(1000, 100)),
        ({"total_tokens": 1100, "cached_tokens": 400}, Tokens(600, 100, 400)),
        ({"total_tokens": 1500, "cache_read_input_tokens": 400}, Tokens(1000, 100, 400)),
        ({"total_tokens": 1500, "cached_tokens": 400, "reasoning_tokens": 400}, Tokens(600, 500, 400)),
        ({"cache_read_input_tokens": 4000, "cache_creation_input_tokens": 50}, Tokens(1000, 100, 4000, 50)),
    ],
)
def test_every_billed_token_is_counted_once(more, expected):
    usage = {"prompt_tokens": 1000, "completion_tokens": 100} | more
    assert inclusive_tokens(usage, "prompt_tokens", "completion_tokens") == expected


@pytest.mark.parametrize(("for_an_hour", "cost"), [(0, 0.375), (40_000, 0.465), (100_000, 0.6)])
def test_a_cache_entry_that_is_kept_for_an_hour_costs_more(for_an_hour, cost):
    reader = messages.Reader("any", print)
    usage = {"cache_creation_input_tokens": 100_000, "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour}}
    reader.read({"type": "message_start", "message": {"usage": usage}})
    reader.read({"type": "message_delta", "usage": {"cache_creation_input_tokens": 100_000}})
    assert prices.usage(Endpoint("anthropic", "claude-sonnet-4-5"), reader.tokens).cost_usd == pytest.approx(cost)


@pytest.mark.parametrize(
    ("endpoint", "room"),
    [
        (Endpoint("openai", "gpt-5"), 272_000),
        (Endpoint("openai", "gpt-5.4"), 922_000),
        (Endpoint("openai", "gpt-4o"), 128_000),
        (Endpoint("anthropic", "claude-haiku-4-5", max_output_tokens=64_000), 136_000),
        (Endpoint("chat", "unheard-of"), 0),
    ],
)
def test_input_may_fill_only_what_the_reply_leaves_of_the_window(endpoint, room):
    assert prices.context_window(endpoint) == room


def test_a_transcript_has_a_step_even_if_no_request_was_made(project):
    assert project.run([], "--api-key-env", "ABSENT", "--transcript", "run.json").code == 13
    trajectory = Trajectory.model_validate_json((project.root / "run.json").read_text())
    assert len(trajectory.steps) == trajectory.final_metrics.total_steps == 1


@pytest.mark.parametrize(
    ("message", "asked"),
    [
        ("max_tokens: 32000 > 4096, which is the maximum allowed number of output tokens", [32000, 8192, 4096]),
        ("'max_tokens' is too large: 32000. This model's maximum context length is 8192 tokens", [32000, 8192, 4096]),
        ("input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000", [32000]),
    ],
)
def test_a_small_model_is_asked_for_shorter_replies(project, message, asked):
    run = project.run(server(lambda body: body["max_tokens"] > 4096, refusal(message)), provider="anthropic")
    assert [request.body["max_tokens"] for request in run.requests] == asked


@pytest.mark.parametrize(("mode", "answer"), [("plan", "Done."), ("bypass", None)])
def test_a_model_without_tools_may_answer_a_question_and_do_no_work(project, mode, answer):
    run = project.run(server(names("tools"), refusal("llama3 does not support tools")), "--permission-mode", mode)
    assert run.envelope["result"] == answer
    assert ("takes no tools" in run.stderr) == bool(answer)
