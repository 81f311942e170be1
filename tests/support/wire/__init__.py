"""One module for each wire format, with `PATHS`, `prompts(body)` and `reply(number, model, text, calls)`.

`reply` gives the whole answer, and the same answer as a stream's events. All but Gemini's also take a `stop`, and say
how many `CLOSING_EVENTS` follow the content.
"""

import json

INPUT_TOKENS, OUTPUT_TOKENS = 100, 20


def written(arguments):
    return arguments.decode() if isinstance(arguments, bytes) else json.dumps(arguments)


def id_of(call, otherwise):
    return otherwise if call.id is None else call.id


def user_texts(messages, key="content"):
    """What users said, without the results of tools."""
    for message in messages:
        if message.get("role") == "user" or message.get("type") == "agent_message":
            content = message.get(key) or []
            yield from [content] if isinstance(content, str) else (part.get("text") or "" for part in content)
