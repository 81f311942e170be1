"""Anthropic Messages."""

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, id_of, user_texts, written

PATHS = ("/messages",)
CLOSING_EVENTS = 2


def prompts(body):
    return user_texts(body["messages"])


def reply(number, model, text, calls, stop=None):
    blocks = [{"type": "text", "text": text}] * bool(text or not calls) + [
        {"type": "tool_use", "id": id_of(call, f"toolu_{number}_{index}"), "name": call.tool, "input": call.arguments}
        for index, call in enumerate(calls)
    ]
    reason = {None: "tool_use" if calls else "end_turn", "length": "max_tokens"}.get(stop, stop)
    stop = {"stop_reason": reason, "stop_sequence": None}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "usage": usage}
    return message | stop | {"content": blocks}, [
        {"type": "message_start", "message": message | {"content": [], "stop_reason": None}},
        *(event for index, block in enumerate(blocks) for event in _block_events(index, block)),
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _block_events(index, block):
    if block["type"] == "text":
        empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": written(block["input"])}
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}
