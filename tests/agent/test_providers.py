"""What is sent to each provider, and all the ways in which real servers answer."""

import base64
import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.rig import KEY, read
from tests.support.model import Answer, Call, HttpError, Raw
from tests.support.wire import OUTPUT_TOKENS, anthropic, chat, responses
from umpire.agent.providers.stream import documents

WIRES = {"anthropic": anthropic, "openai": responses, "chat": chat}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(40))
ARGUMENTS = '{"file_path": "calc.py"}'
OTHERS = '{"file_path": "calc.py", "limit": 2}'


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def piece(arguments, name=None, **fields):
    return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


def block(index, start, *deltas):
    yield {"type": "content_block_start", "index": index, "content_block": start}
    yield from ({"type": "content_block_delta", "index": index, "delta": each} for each in deltas)


@pytest.mark.parametrize(
    "dress",
    [
        pytest.param(lambda whole, events: Raw([json.dumps(whole, indent=1)], "application/json"), id="one body"),
        pytest.param(lambda whole, events: Raw([json.dumps(each) + "\n" for each in events]), id="bare lines"),
        pytest.param(
            lambda whole, events: Raw(
                ["\ufeff: hello\r\n\r\n", {"type": "news"}, *(f"data:{json.dumps(each)}\r\n" for each in events)],
                "text/plain",
            ),
            id="comments, CRLF, no event names and no blank lines",
        ),
    ],
)
def test_a_reply_is_read_however_it_is_framed(project, provider, dress):
    def step(text, calls):
        whole, events = WIRES[provider].reply(1, "scripted", text, calls)
        return dress(whole, [each for each in events if each != "[DONE]"])

    run = project.run([step("Looking.", [read("calc.py")]), step("Seen.", [])], provider=provider)
    assert (run.envelope["result"], run.envelope["usage"]["input_tokens"]) == ("Seen.", 200)
    assert "return a - b" in run.results[0] and run.requests[1].text.count("Looking.") == 1


@given(st.lists(st.text(), max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.lists(st.integers(0, 200)))
def test_a_stream_reads_the_same_wherever_its_packets_end(texts, end, cuts):
    events = [{"text": text + "\u2028é"} for text in texts]
    body = "".join(
        f"data: {{{end}data: {json.dumps(each, ensure_ascii=False)[1:]}{end}{end}" for each in events
    ).encode()
    edges = [0, *sorted(cuts), len(body) + 200]
    assert list(documents(body[start:stop] for start, stop in itertools.pairwise(edges))) == events


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ('{"error": {"code": 402, "message": "Pay."}}', "quota_exhausted"),
        ("event: error\ndata: Invalid API key\n\n", "authentication"),
        (
            'data: {"type": "response.failed", "response": {"error": {"code": "model_not_found"}}}\n\n',
            "model_not_found",
        ),
        ("", "protocol_error"),
        ('{"hello": "world"}', "protocol_error"),
    ],
)
def test_an_error_inside_a_200_has_its_kind(project, provider, body, kind):
    assert project.run([Raw([body] * bool(body))], provider=provider).failure["kind"] == kind


def test_what_the_model_says_is_never_taken_for_an_error(project, provider):
    text = '{"error": {"code": "insufficient_quota"}}\n\ndata: [DONE]'
    assert project.run([text], provider=provider).envelope["result"] == text


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([piece(each, "Read") for each in (ARGUMENTS, OTHERS)], id="no index and no id"),
        pytest.param([piece(each, "Read", index=0, id="a") for each in (ARGUMENTS, OTHERS)], id="one index and id"),
        pytest.param([piece(ARGUMENTS, "Read", index=at, id="a") for at in (0, 1)] * 2, id="each sent twice"),
        pytest.param(
            [piece("", "Read", index=at, id=f"c{at}") for at in (0, 1)]
            + [piece(part, index=at) for part in (ARGUMENTS[:9], ARGUMENTS[9:]) for at in (0, 1)],
            id="interleaved",
        ),
        pytest.param(
            [
                piece(part, "Read", index=at, id=f"{at}{part}")
                for at in (0, 1)
                for part in (ARGUMENTS[:9], ARGUMENTS[9:])
            ],
            id="the name again and a new id in each piece",
        ),
        pytest.param(
            [piece(json.loads(ARGUMENTS), "read", index=0), piece(json.dumps(ARGUMENTS), "Read", index=1)],
            id="an object, and text encoded twice",
        ),
    ],
)
def test_two_chat_calls_are_told_apart(project, pieces):
    run = project.run([Raw([*pieces, delta("stop")])])
    assert len(run.results) == 2 and all("return a - b" in each for each in run.results)


def test_a_chat_refusal_and_a_call_that_never_came(project):
    refused = project.run([Raw([delta(refusal="Not "), delta("stop", refusal="that.")])])
    assert (refused.code, refused.failure["message"]) == (15, "The model refused: Not that.")
    assert project.run([Raw([delta("tool_calls")])] * 3).failure["kind"] == "malformed_tool_arguments"


def test_a_character_split_between_deltas_is_joined(project):
    run = project.run([Raw([delta(content="\ud83d"), delta("length", content="\ude00 \udc80")]), "!"])
    assert run.envelope["result"] == "😀 \ufffd!"


def test_chat_reasoning_and_signatures_go_back(project):
    signature = {"extra_content": {"google": {"thought_signature": "sealed"}}}
    thoughts = [
        delta(reasoning_content=text, reasoning_details=[{"type": "reasoning.text", "index": 0, "text": text}])
        for text in ("Let me ", "look.")
    ]
    run = project.run([Raw([*thoughts, piece(ARGUMENTS, "Read", id="c"), delta("stop", tool_calls=[signature])])])
    assert run.requests[1].body["messages"][2] == {
        "role": "assistant",
        "content": None,
        "reasoning_content": "Let me look.",
        "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "Let me look."}],
        "tool_calls": [
            {"id": "c", "type": "function", "function": {"name": "Read", "arguments": ARGUMENTS}} | signature
        ],
    }


THOUGHT = Raw(
    [
        *block(
            0, {"type": "thinking", "thinking": ""}, {"thinking": "Hm"}, {"thinking": "m."}, {"signature": "sealed"}
        ),
        *block(1, {"type": "redacted_thinking", "data": "opaque"}),
        *block(2, {"type": "text", "text": ""}, {"text": "\n"}),
        *block(
            3, {"type": "tool_use", "id": "functions.Read:0", "name": "Read", "input": {}}, {"partial_json": ARGUMENTS}
        ),
        {"type": "message_delta", "delta": {"stop_reason": "tool_use"}},
    ]
)


def test_anthropic_thinking_goes_back_as_it_came_until_its_past_changes(project):
    project.add({"big.txt": "filler\n" * 500})
    run = project.run([read("big.txt"), THOUGHT, HttpError(413)], provider="anthropic")
    call = {"type": "tool_use", "id": "functions_2e_Read_3a_0", "name": "Read", "input": json.loads(ARGUMENTS)}
    assert run.requests[2].body["messages"][3]["content"] == [
        {"type": "thinking", "thinking": "Hmm.", "signature": "sealed"},
        {"type": "redacted_thinking", "data": "opaque"},
        call,
    ]
    assert run.requests[-1].body["messages"][1]["content"] == [call]


def test_responses_reasoning_goes_back_and_arguments_may_come_only_as_deltas(project):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
    said = {"type": "message", "id": "m", "phase": "commentary", "content": [{"type": "output_text", "text": "On it."}]}
    call = {"type": "function_call", "call_id": "c", "name": "Read", "arguments": ""}
    events = [
        {"type": "response.output_item.done", "output_index": 0, "item": reasoning},
        {"type": "response.output_item.added", "output_index": 1, "item": said | {"content": []}},
        {"type": "response.output_text.delta", "output_index": 1, "delta": "On it."},
        {"type": "response.output_item.done", "output_index": 1, "item": said},
        {"type": "response.output_item.added", "output_index": 2, "item": call},
        *({"type": "response.function_call_arguments.delta", "output_index": 2, "delta": each} for each in ARGUMENTS),
        {"type": "response.completed", "response": {"status": "completed", "output": []}},
    ]
    body = project.run([Raw(events)], provider="openai").requests[1].body
    del said["id"]
    assert body["input"][1:4] == [reasoning, said | {"role": "assistant"}, call | {"arguments": ARGUMENTS}]
    assert body["store"] is False


@pytest.mark.parametrize(
    ("provider", "name", "expected"),
    [
        ("anthropic", "claude-opus-4-6", {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
        ("anthropic", "claude-sonnet-5", {"thinking": {"type": "adaptive"}}),
        ("anthropic", "claude-sonnet-4-20250514", {"thinking": {"type": "enabled", "budget_tokens": 16000}}),
        ("openai", "gpt-5", {"reasoning": {"effort": "high"}, "include": ["reasoning.encrypted_content"]}),
        ("ollama", "qwen3:8b", {"reasoning_effort": "high", "model": "qwen3:8b"}),
        ("openrouter", "anthropic/claude-sonnet-4.5", {"reasoning": {"effort": "high"}}),
    ],
)
def test_reasoning_effort_is_spelt_as_each_provider_wants(project, provider, name, expected):
    request = project.run(["Ok."], "--reasoning", "high", provider=provider, name=name).requests[0]
    assert {key: request.body.get(key) for key in expected} == expected
    assert (KEY in request.headers["authorization"]) == (provider in ("anthropic", "openai"))


@pytest.mark.parametrize(
    ("provider", "name", "mark", "times"),
    [
        ("anthropic", "any", "cache_control", 3),
        ("openrouter", "anthropic/claude-sonnet-4.5", "cache_control", 2),
        ("openai", "any", "prompt_cache_key", 1),
    ],
)
def test_caching_is_asked_for_unless_it_is_turned_off(project, provider, name, mark, times):
    assert (
        json.dumps(project.run([read("calc.py")] * 4, provider=provider, name=name).requests[-1].body).count(mark)
        == times
    )
    project.configure("agent.prompt_caching = false")
    assert mark not in json.dumps(project.run([], provider=provider, name=name).requests[-1].body)


def test_images_come_from_the_prompt_and_from_read(project, provider):
    (project.root / "shot").write_bytes(PNG)
    run = project.run([Call("Read", {"file_path": "shot"})], "--image", "shot", provider=provider)
    assert [each.text.count(base64.b64encode(PNG).decode()) for each in run.requests] == [1, 2]
    assert "image/png" in run.requests[0].text


def spent(**usage):
    return Raw([delta("stop", content="Ok.") | {"usage": usage}])


def test_usage_keeps_cached_tokens_apart_and_is_priced(project):
    counts = {"input_tokens": 400, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 500}
    events = [
        {"type": "message_start", "message": {"usage": counts | {"output_tokens": 1}}},
        *block(0, {"type": "text", "text": "Ok."}),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 10}},
    ]
    usage = project.run([Raw(events)], provider="anthropic", name="claude-sonnet-4-5").envelope["usage"]
    assert usage.pop("cost_is_estimate") is True
    assert usage == {"input_tokens": 500, "output_tokens": 10, "cache_read_tokens": 500, "cost_usd": 0.001875}

    step = spent(prompt_tokens=1000, completion_tokens=10, prompt_tokens_details={"cached_tokens": 400})
    project.configure("[agent]\ninput_price = 2\noutput_price = 10\ncache_read_price = 0.5")
    usage = project.run([step]).envelope["usage"]
    assert usage.pop("cost_is_estimate") is False
    assert usage == {"input_tokens": 600, "output_tokens": 10, "cache_read_tokens": 400, "cost_usd": 0.0015}


def test_a_gateway_may_state_the_cost(project):
    assert project.run([spent(prompt_tokens=5, cost=0.25)], provider="openrouter").envelope["usage"]["cost_usd"] == 0.25


def test_an_unknown_cost_is_null_and_the_limit_is_said_not_to_hold(project):
    unpriced = project.run([read("calc.py")], "--max-cost", "0.000001")
    assert (unpriced.code, unpriced.envelope["usage"]["cost_usd"]) == (0, None)
    assert unpriced.stderr.count("The cost limit cannot be enforced: the price of chat:scripted is unknown") == 1

    uncounted = project.run([spent()], "--max-cost", "1", name="gpt-5")
    assert set(uncounted.envelope["usage"].values()) == {None, False} and "reports no usage" in uncounted.stderr
    partly = project.run([read("calc.py"), spent()], name="gpt-5").envelope["usage"]
    assert (partly["input_tokens"], partly["cost_usd"]) == (100, None)


def test_a_silent_provider_is_a_network_failure(project):
    project.configure("agent.stall_s = 0.2\nretry.times = 0")
    run = project.run([Answer("So", cut="hang")])
    assert run.code == 12 and "nothing came for 0.2 s" in run.failure["message"]


def test_tool_schemas_use_only_keywords_that_local_servers_take(project):
    def keywords(schema):
        inner = [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]
        return set(schema).union(*map(keywords, inner))

    schemas = [each["function"]["parameters"] for each in project.run([]).requests[0].body["tools"]]
    assert set().union(*map(keywords, schemas)) == {"type", "description", "enum", "items", "properties", "required"}


@pytest.mark.parametrize(("limit", "exit_code"), [(OUTPUT_TOKENS, 18), (OUTPUT_TOKENS + 1, 0)])
def test_a_response_that_used_every_token_is_cut_off_whatever_its_status(project, limit, exit_code):
    project.configure(f"agent.max_output_tokens = {limit}")
    run = project.run([], provider="openai")
    assert (run.code, run.requests[0].body["max_output_tokens"]) == (exit_code, limit)
