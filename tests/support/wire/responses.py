"""OpenAI Responses."""

import json

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, user_texts

PATHS = ("/responses",)


def prompts(body):
    return [body["input"]] if isinstance(body["input"], str) else user_texts(body["input"])


def reply(number, model, text, calls):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    items = [_call(f"{number}_{index}", call) for index, call in enumerate(calls)] or [message]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    started = {"id": f"resp_{number}", "object": "response", "model": model, "status": "in_progress", "output": []}
    whole = started | {"status": "completed", "output": items, "usage": usage}
    return whole, [
        {"type": "response.created", "response": started},
        *(
            {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
            for index, item in enumerate(items)
            for stage in ("added", "done")
        ),
        {"type": "response.completed", "response": whole},
    ]


def _call(key, call):
    item = {"id": f"item_{key}", "call_id": f"call_{key}", "name": call.tool}
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": json.dumps(call.arguments)}
