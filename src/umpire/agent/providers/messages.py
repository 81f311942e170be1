"""Anthropic's Messages API."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from umpire.agent.events import Calling, Emit
from umpire.agent.messages import Assistant, Image, Json, Message, Native, ToolCall, User
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.quirks import Quirk
from umpire.agent.providers.wire import BaseReader, Request, as_written, string, table, tables, whole
from umpire.failures.prices import Tokens

PATH = "/v1/messages"
API_VERSION = "2026-10-21"  # the one that the SDK in constraints.txt sends
_MAX_TOKENS, _FEWER_TOKENS, _FEWEST_TOKENS = 32_000, 8_192, 4_096
_CACHED = {"cache_control": {"type": "ephemeral"}}
_THINKING = ("thinking", "redacted_thinking")
_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ONE_HOUR = "ephemeral_1h_input_tokens"

# Claude takes an effort from 4.6 on. Earlier ones, and other makers' models, take a budget: a share of the output.
_TAKES_EFFORT = re.compile(r"claude-[a-z]+-(?:4[-.][6-9]|[5-9]|\d\d)\b")
_BUDGETS = {"minimal": 0, "low": 1 / 8, "medium": 1 / 4, "high": 1 / 2, "xhigh": 2 / 3, "max": 3 / 4}
_LEAST_BUDGET = 1024
_ALWAYS_THINKS = re.compile(r"claude-(?:fable|mythos|opus-5[-.]5\b)")


def body(request: Request, endpoint: Endpoint) -> Json:
    system: list[Json] = [{"type": "text", "text": request.system}]
    messages = [_message(message, endpoint.label) for message in request.messages]
    if endpoint.prompt_caching and request.tools:
        # The earlier mark finds the last request's entry, however many blocks have been added since.
        for blocks in (system, *(message["content"] for message in messages[-1:-4:-2])):
            blocks[-1] = blocks[-1] | _CACHED
    fields = {"model": endpoint.name, "system": system, "messages": messages, "stream": True}
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.parameters} for tool in request.tools
    ]
    return fields | _output(endpoint, request) | ({"tools": tools} if tools else {})


def _output(endpoint: Endpoint, request: Request) -> Json:
    quirks, effort = request.quirks, endpoint.reasoning
    most = endpoint.max_output_tokens or _default_length(quirks)
    takes_effort = Quirk.ADAPTIVE_THINKING in quirks or _TAKES_EFFORT.search(endpoint.name)
    if not effort or (Quirk.THINKING_ON_EVERY_TURN in quirks and _lost_its_thinking(request.messages, endpoint.label)):
        return {"max_tokens": most}
    if effort == "none":
        if Quirk.ALWAYS_THINKS not in quirks and not _ALWAYS_THINKS.search(endpoint.name):
            return {"max_tokens": most, "thinking": {"type": "disabled"}}
        return {"max_tokens": most, "output_config": {"effort": "low"}} if takes_effort else {"max_tokens": most}
    if takes_effort:
        effort = "low" if effort == "minimal" else effort
        return {"max_tokens": most, "thinking": {"type": "adaptive"}, "output_config": {"effort": effort}}
    budget = max(_LEAST_BUDGET, int(most * _BUDGETS[effort]))
    return {"max_tokens": max(most, budget + 1), "thinking": {"type": "enabled", "budget_tokens": budget}}


def _default_length(quirks: frozenset[Quirk]) -> int:
    if Quirk.SHORTER_REPLIES in quirks:
        return _FEWEST_TOKENS
    return _FEWER_TOKENS if Quirk.SHORT_REPLIES in quirks else _MAX_TOKENS


def _lost_its_thinking(messages: Sequence[Message], model: str) -> bool:
    """Whether the run of tool calls that is under way began without thinking that can be sent back."""
    first_call = None
    for message in messages:
        if isinstance(message, Assistant):
            first_call = (first_call or message) if message.calls else None
    return bool(first_call and not first_call.native_parts(model))


def _message(message: Message, model: str) -> Json:
    if isinstance(message, User):
        return {"role": "user", "content": list(_user_blocks(message))}
    blocks: list[Json] = message.native_parts(model) or [
        {"type": "text", "text": message.text},
        *({"type": "tool_use"} for _ in message.calls),
    ]
    calls = (
        {"type": "tool_use", "id": _id(call.id), "name": call.name, "input": call.sendable()} for call in message.calls
    )
    content: list[Json] = [next(calls) if block["type"] == "tool_use" else block for block in blocks]
    return {"role": "assistant", "content": [block for block in content if not _is_blank(block)]}


def _is_blank(block: Json) -> bool:
    return "text" in block and not block["text"].strip()


def _user_blocks(message: User) -> Iterator[Json]:
    for result in message.results:
        content = [{"type": "text", "text": result.text}, *map(_image, result.images)] if result.images else result.text
        block: Json = {"type": "tool_result", "tool_use_id": _id(result.call_id), "content": content}
        if result.is_error:
            block["is_error"] = True
        yield block
    yield from map(_image, message.images)
    if message.text:
        yield {"type": "text", "text": message.text}


def _image(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64}}


def _id(given: str) -> str:
    """Escapes the characters that Anthropic refuses in a call's id, which another provider may have made."""
    return re.sub(r"[^A-Za-z0-9_-]", lambda found: f"_{ord(found[0]):x}_", given)


class Reader(BaseReader):
    def __init__(self, model: str, emit: Emit) -> None:
        super().__init__(model, emit)
        self._blocks: list[Json] = []
        self._open: dict[int, Json] = {}
        self._counts = dict.fromkeys(_COUNTS, 0)
        self._kept_an_hour = 0

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "message_start":
                self._count(table(event.get("message")))
            case "content_block_start":
                self._open[whole(event.get("index"))] = self._start(table(event.get("content_block")))
            case "content_block_delta":
                self._extend(whole(event.get("index")), table(event.get("delta")))
            case "message_delta":
                self._end(table(event.get("delta")))
                self._count(event)
            case "message_stop":
                self.is_over = True
            case "message" | None if "content" in event:
                for block in tables(event["content"]):
                    self._start(block)
                self._end(event)
                self._count(event)

    def message(self) -> Assistant:
        calls = tuple(
            ToolCall(string(block.get("id")), block["name"], block["partial_json"] or as_written(block.get("input")))
            for block in self._blocks
            if block["type"] == "tool_use"
        )
        kept = [block for block in self._blocks if block["type"] in ("text", "tool_use", *_THINKING)]
        has_thought = any(block["type"] in _THINKING for block in kept)
        return Assistant(self.text, calls, Native(self.model, kept, needs_same_past=True) if has_thought else None)

    def _start(self, given: Json) -> Json:
        block = given | {"type": string(given.get("type"))}
        if block["type"] == "tool_use":
            block |= {"name": string(given.get("name")) or "unnamed", "partial_json": ""}
            self.emit(Calling(block["name"]))
        elif block["type"] == "text":
            block = {"type": "text", "text": string(given.get("text"))}
            self.say(block["text"])
        self.thinking += string(given.get("thinking"))
        self._blocks.append(block)
        return block

    def _extend(self, index: int, delta: Json) -> None:
        if index not in self._open:
            self._open[index] = self._start({"type": "text" if "text" in delta else ""})
        block = self._open[index]
        for key in ("text", "thinking", "signature", "partial_json"):
            if more := string(delta.get(key)):
                block[key] = string(block.get(key)) + more
        self.thinking += string(delta.get("thinking"))
        self.say(string(delta.get("text")))

    def _end(self, fields: Json) -> None:
        self.stop = string(fields.get("stop_reason")) or self.stop
        if self.stop == "refusal":
            self.refusal = string(table(fields.get("stop_details")).get("explanation")) or self.text

    def _count(self, holder: Json) -> None:
        """Counts are totals so far, and a later event may leave some out."""
        usage = table(holder.get("usage"))
        self._counts = {key: whole(usage.get(key)) or known for key, known in self._counts.items()}
        self._kept_an_hour = whole(table(usage.get("cache_creation")).get(_ONE_HOUR)) or self._kept_an_hour
        if any(self._counts.values()):
            fresh, output, read, written = self._counts.values()
            self.tokens = Tokens(fresh, output, read, written, cache_write_1h=min(self._kept_an_hour, written))
