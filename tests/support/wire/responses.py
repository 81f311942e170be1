"""OpenAI Responses."""

from tests.support.wire import INPUT_TOKENS, OUTPUT_TOKENS, id_of, user_texts, written

PATHS = ("/responses",)
CLOSING_EVENTS = 1


def prompts(body):
    return [body["input"]] if isinstance(body["input"], str) else user_texts(body["input"])


def reply(number, model, text, calls, stop=None):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    content = [{"type": "refusal", "refusal": text}] if stop == "refusal" else content
    message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
    items = [message] * bool(text or not calls) + [_call(f"{number}_{at}", call) for at, call in enumerate(calls)]
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    started = {"id": f"resp_{number}", "object": "response", "model": model, "status": "in_progress", "output": []}
    whole = started | {"status": "completed", "output": items, "usage": usage}
    if stop not in (None, "refusal"):
        reason = "max_output_tokens" if stop == "length" else stop
        whole |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return whole, [
        {"type": "response.created", "response": started},
        *(
            {"type": f"response.output_item.{stage}", "output_index": index, "item": item}
            for index, item in enumerate(items)
            for stage in ("added", "done")
        ),
        {"type": f"response.{whole['status']}", "response": whole},
    ]


def _call(key, call):
    item = {"id": f"item_{key}", "call_id": id_of(call, f"call_{key}"), "name": call.tool}
    if isinstance(call.arguments, str):
        return item | {"type": "custom_tool_call", "input": call.arguments}
    return item | {"type": "function_call", "arguments": written(call.arguments)}
