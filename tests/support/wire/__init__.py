"""One module for each wire format, with `PATHS`, `prompts(body)` and `reply(number, model, text, calls)`.

`reply` gives the whole answer, and the same answer as a stream's events.
"""

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


def user_texts(messages, key="content"):
    """What users said, without the results of tools."""
    for message in messages:
        if message.get("role") == "user" or message.get("type") == "agent_message":
            content = message.get(key) or []
            yield from [content] if isinstance(content, str) else (part.get("text") or "" for part in content)
