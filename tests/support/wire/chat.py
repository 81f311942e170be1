"""OpenAI Chat Completions."""

import json

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, user_texts

PATHS = ("/chat/completions",)


def prompts(body):
    return user_texts(body["messages"])


def reply(number, model, text, calls):
    message = {"role": "assistant", "content": None if calls else text}
    if calls:
        message["tool_calls"] = [
            {"index": index, "id": f"call_{number}_{index}", **_call(call)} for index, call in enumerate(calls)
        ]
    finish = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = sum(usage.values())
    chunk = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "created": 1, "model": model}
    return chunk | {"object": "chat.completion", "choices": [finish | {"message": message}], "usage": usage}, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [finish | {"delta": {}}]},
        chunk | {"choices": [], "usage": usage},
        "[DONE]",
    ]


def _call(call):
    if isinstance(call.arguments, str):
        return {"type": "custom", "custom": {"name": call.tool, "input": call.arguments}}
    return {"type": "function", "function": {"name": call.tool, "arguments": json.dumps(call.arguments)}}
