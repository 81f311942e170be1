"""Chat Completions, as OpenAI, gateways and local servers variously speak it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from umpire.agent.events import Calling, Emit
from umpire.agent.messages import Assistant, Json, Native, ToolCall, User
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.quirks import Quirk
from umpire.agent.providers.shaping import in_strict_turns
from umpire.agent.providers.wire import BaseReader, Request, as_written, inclusive_tokens, string, table, tables

PATH = "/chat/completions"
_CALL_KEYS = ("index", "id", "type", "function")
_LOST_REASONING = " "  # some servers take an empty text for a missing one
_LOST_SIGNATURE = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}  # Google's


def body(request: Request, endpoint: Endpoint) -> Json:
    """Turns are always strict, since many chat templates insist on it and no server minds."""
    quirks = request.quirks
    messages = list(_messages(request, endpoint.label))
    is_openrouter, is_openai = endpoint.provider == "openrouter", ".openai." in endpoint.url
    if endpoint.prompt_caching and request.tools and is_openrouter and "anthropic/" in endpoint.name:
        for marked in (messages[0], messages[-1]):
            parts = marked["content"] if isinstance(marked["content"], list) else [_text(marked["content"])]
            marked["content"] = [*parts[:-1], parts[-1] | {"cache_control": {"type": "ephemeral"}}]
    has_newer_field = is_openai != (Quirk.OTHER_TOKEN_FIELD in quirks)
    optional = {
        "stream_options": Quirk.NO_STREAM_OPTIONS not in quirks and {"include_usage": True},
        "tools": [{"type": "function", "function": vars(tool)} for tool in request.tools],
        "max_completion_tokens" if has_newer_field else "max_tokens": endpoint.max_output_tokens,
        "prompt_cache_key": is_openai and endpoint.prompt_caching and request.cache_key,
        "reasoning": is_openrouter and endpoint.reasoning and {"effort": endpoint.reasoning},
        "reasoning_effort": not is_openrouter and endpoint.reasoning,
    }
    fields = {"model": endpoint.name, "messages": messages, "stream": True}
    return fields | {key: value for key, value in optional.items() if value}


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _messages(request: Request, model: str) -> Iterator[Json]:
    turns = in_strict_turns(request.messages)
    first = turns[0] if turns else None
    if Quirk.NO_SYSTEM_ROLE in request.quirks and isinstance(first, User):
        turns[0] = replace(first, text=f"{request.system}\n\n{first.text}")
    else:
        yield {"role": "system", "content": request.system}
    for message in turns:
        if isinstance(message, User):
            yield from _user(message)
        else:
            yield _assistant(message, model, request.quirks)


def _user(message: User) -> Iterator[Json]:
    for result in message.results:
        yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
    if message.images:
        parts = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
        yield {"role": "user", "content": [*parts, _text(message.text)]}
    elif message.text:
        yield {"role": "user", "content": message.text}


def _assistant(message: Assistant, model: str, quirks: frozenset[Quirk]) -> Json:
    """The native parts are the message's reasoning, and then what else each call came with: Gemini's signature.

    They are lost when a conversation is stored, or came from another model. A server that insists gets a stand-in.
    """
    reasoning, *extras = message.native_parts(model) or [{}, *({} for _ in message.calls)]
    if Quirk.SIGNATURE_ON_EVERY_CALL in quirks and not any(extras):
        extras = [_LOST_SIGNATURE for _ in extras]
    fields: Json = {"role": "assistant", "content": message.text}
    if message.calls:
        fields |= reasoning
        fields["tool_calls"] = [
            extra | {"id": call.id, "type": "function", "function": _function(call)}
            for call, extra in zip(message.calls, extras, strict=True)
        ]
    if not message.text and Quirk.NO_NULL_CONTENT not in quirks:
        fields["content"] = None
    if Quirk.REASONING_ON_EVERY_REPLY in quirks:
        fields["reasoning_content"] = (
            reasoning.get("reasoning_content") or reasoning.get("reasoning") or _LOST_REASONING
        )
    return fields


def _function(call: ToolCall) -> Json:
    return {"name": call.name, "arguments": json.dumps(call.sendable(), ensure_ascii=False)}


@dataclass
class _Call:
    index: object
    id: str
    name: str = ""
    written: str = ""
    extra: Json = field(default_factory=dict)

    def is_repeated_by(self, *fields: object) -> bool:
        return (self.index, self.id, self.name, self.written) == fields and self.is_whole

    @property
    def is_whole(self) -> bool:
        try:
            return self.written.rstrip().endswith("}") and isinstance(json.loads(self.written, strict=False), dict)
        except (ValueError, RecursionError):
            return False


class Reader(BaseReader):
    def __init__(self, model: str, emit: Emit) -> None:
        super().__init__(model, emit)
        self._calls: list[_Call] = []
        self._reasoning: Json = {}

    def read(self, event: Json) -> None:
        usage = table(event.get("usage") or table(event.get("x_groq")).get("usage"))
        self.tokens = inclusive_tokens(usage, "prompt_tokens", "completion_tokens") or self.tokens
        for choice in tables(event.get("choices"))[:1]:
            delta = table(choice.get("delta"))
            if not choice.get("delta") and not self.text and not self._calls:
                delta = table(choice.get("message"))  # the whole reply at once
            self._reason(delta)
            content = delta.get("content")
            self.say(string(content) or "".join(string(part.get("text")) for part in tables(content)))
            self.refusal += string(delta.get("refusal"))
            for piece in tables(delta.get("tool_calls")):
                self._extend(piece)
            self.stop = string(choice.get("finish_reason")) or self.stop
        self.is_over = bool(self.stop and self.tokens and usage and not event.get("choices"))  # [DONE] may never come

    def message(self) -> Assistant:
        calls = tuple(ToolCall(call.id, call.name or "unnamed", call.written) for call in self._calls)
        return Assistant(self.text, calls, Native(self.model, [self._reasoning, *(call.extra for call in self._calls)]))

    def _reason(self, delta: Json) -> None:
        """Collects the reasoning under the key that it came with, which is how the server wants it back."""
        key = "reasoning_content" if isinstance(delta.get("reasoning_content"), str) else "reasoning"
        thought = delta.get(key)
        if isinstance(thought, str):
            self.thinking += thought
            self._reasoning[key] = self._reasoning.get(key, "") + thought
        for detail in tables(delta.get("reasoning_details")):
            self._add_detail(detail)

    def _add_detail(self, detail: Json) -> None:
        """Starts a new entry of `reasoning_details`, or continues the last one."""
        details = self._reasoning.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        if "data" in detail or not last or any(last.get(key) != detail.get(key) for key in ("type", "index")):
            details.append(dict(detail))
            return
        for key, value in detail.items():
            if key in ("text", "summary"):
                last[key] = string(last.get(key)) + string(value)
            else:
                last[key] = value or last.get(key)

    def _extend(self, piece: Json) -> None:
        function = table(piece.get("function"))
        index, id = piece.get("index"), string(piece.get("id"))
        name, written = string(function.get("name")), as_written(function.get("arguments"))
        if any(call.is_repeated_by(index, id, name, written) for call in self._calls):
            return  # some servers send a finished call once more
        call = self._continued(index, id, name, written)
        if call is None:
            call = _Call(index, id)
            self._calls.append(call)
            self.emit(Calling(name))
        call.id = call.id or id
        call.name = name if name.startswith(call.name) else call.name + name
        call.written += written
        call.extra |= {key: value for key, value in piece.items() if key not in _CALL_KEYS and value}

    def _continued(self, index: object, id: str, name: str, written: str) -> _Call | None:
        """The call that a piece continues, or None if it starts a new one.

        Neither the index nor the id can be trusted: either may be missing, the same for all, or new each time.
        """
        same_place = [call for call in self._calls if index is None or call.index == index]
        call = next((call for call in reversed(same_place) if id and call.id == id), None)
        call = call or next(reversed(same_place), None)
        if call and name and call.name:
            has_new_id = bool(id and call.id and id != call.id)
            if call.is_whole and (has_new_id or written.strip() or name != call.name):
                return None
            if has_new_id and (not call.written or written.lstrip().startswith("{")):
                return None
        return call
