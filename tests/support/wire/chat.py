"""OpenAI Chat Completions."""

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, id_of, user_texts, written

PATHS = ("/chat/completions",)
CLOSING_EVENTS = 3


def prompts(body):
    return user_texts(body["messages"])


def reply(number, model, text, calls, stop=None):
    message = {"role": "assistant", "content": text or None if calls else text}
    if calls:
        message["tool_calls"] = [
            {"index": index, "id": id_of(call, f"call_{number}_{index}"), **_call(call)}
            for index, call in enumerate(calls)
        ]
    reason = {None: "tool_calls" if calls else "stop", "refusal": "content_filter"}.get(stop, stop)
    finish = {"index": 0, "finish_reason": reason}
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
    return {"type": "function", "function": {"name": call.tool, "arguments": written(call.arguments)}}
