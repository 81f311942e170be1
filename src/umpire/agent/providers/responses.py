"""OpenAI's Responses API, with nothing stored at the provider."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass

from umpire.agent.events import Calling, Emit
from umpire.agent.messages import Assistant, Json, Native, ToolCall, User
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.wire import BaseReader, Request, as_written, inclusive_tokens, string, table, tables

PATH = "/responses"
_ENDS = ("response.completed", "response.incomplete", "response.failed", "response.cancelled", "response.done")


def body(request: Request, endpoint: Endpoint) -> Json:
    items: list[Json] = []
    for message in request.messages:
        items += _user_items(message) if isinstance(message, User) else _assistant_items(message, endpoint.label)
    tools = [{"type": "function", **vars(tool), "strict": False} for tool in request.tools]
    optional = {
        "tools": tools,
        "max_output_tokens": endpoint.max_output_tokens,
        "prompt_cache_key": endpoint.prompt_caching and request.cache_key,
        "reasoning": endpoint.reasoning and {"effort": endpoint.reasoning},
        "include": endpoint.reasoning and ["reasoning.encrypted_content"],
    }
    fields = {"model": endpoint.name, "instructions": request.system, "input": items, "stream": True, "store": False}
    return fields | {key: value for key, value in optional.items() if value}


def _user_items(message: User) -> Iterator[Json]:
    for result in message.results:
        yield {"type": "function_call_output", "call_id": result.call_id, "output": result.text}
    images = [*(image for result in message.results for image in result.images), *message.images]
    content = [{"type": "input_image", "image_url": image.url, "detail": "auto"} for image in images]
    if message.text:
        content.append({"type": "input_text", "text": message.text})
    if content:
        yield {"type": "message", "role": "user", "content": content}


def _assistant_items(message: Assistant, model: str) -> Iterator[Json]:
    """Items go back without their ids, which name nothing when nothing is stored."""
    calls = iter(message.calls)
    items: list[Json] = message.native_parts(model) or [
        {"type": "message", "content": [{"text": message.text}]},
        *({"type": "function_call"} for _ in message.calls),
    ]
    for item in items:
        text = _joined(item, "content")
        if item["type"] == "function_call":
            call = next(calls)
            arguments = json.dumps(call.sendable(), ensure_ascii=False)
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}
        elif item["type"] == "message" and text:
            phase = {"phase": item["phase"]} if item.get("phase") else {}
            yield {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **phase}
        elif item["type"] == "reasoning" and (item.get("encrypted_content") or item.get("content")):
            kept = ("type", "id", "summary", "content", "encrypted_content")
            yield {"summary": []} | {key: item[key] for key in kept if item.get(key)}


def _joined(item: Json, key: str, field: str = "text") -> str:
    return "".join(string(part.get(field)) for part in tables(item.get(key)))


@dataclass(eq=False)
class _OpenItem:
    index: object
    fields: Json


class Reader(BaseReader):
    """Servers differ in which of the deltas, the finished items and the final response they fill in."""

    def __init__(self, model: str, emit: Emit) -> None:
        super().__init__(model, emit)
        self._items: list[Json] = []
        self._open: list[_OpenItem] = []
        self._streamed = ""  # of the message that is open

    def read(self, event: Json) -> None:
        given, delta = table(event.get("item")), string(event.get("delta"))
        match event.get("type"):
            case "response.output_item.added":
                self._open.append(_OpenItem(event.get("output_index"), self._add(given)))
            case "response.output_item.done":
                self._close(event, given)
            case "response.output_text.delta":
                self._streamed += delta
                self.say(delta)
            case "response.refusal.delta":
                self.refusal += delta
            case "response.refusal.done":
                self.refusal = string(event.get("refusal")) or self.refusal or "No reason was given."
            case "response.function_call_arguments.delta":
                if call := self._open_call(event):
                    call["arguments"] = as_written(call.get("arguments")) + delta
            case "response.function_call_arguments.done":
                if call := self._open_call(event):
                    call["arguments"] = event.get("arguments") or call.get("arguments")
            case str(kind) if kind in _ENDS:
                self._end(table(event.get("response")), kind.removeprefix("response."))
            case None if "output" in event:
                self._end(event, "")

    def message(self) -> Assistant:
        calls = tuple(
            ToolCall(
                string(item.get("call_id")), string(item.get("name")) or "unnamed", as_written(item.get("arguments"))
            )
            for item in self._items
            if item["type"] == "function_call"
        )
        is_whole = "".join(_joined(item, "content") for item in self._items if item["type"] == "message") == self.text
        return Assistant(self.text, calls, Native(self.model, self._items) if is_whole else None)

    def _meant_by(self, event: Json, kind: object) -> list[_OpenItem]:
        """The open items that an event may be about. llama.cpp numbers none, and closes them all at the end."""
        index, given = event.get("output_index"), table(event.get("item"))
        named = string(event.get("item_id") or given.get("call_id") or given.get("id"))
        alike = [item for item in self._open if kind in (None, item.fields["type"])]
        placed = [item for item in alike if index is None or item.index in (None, index)]
        return [item for item in placed if named in (item.fields.get("id"), item.fields.get("call_id"))] or placed

    def _open_call(self, event: Json) -> Json | None:
        calls = self._meant_by(event, "function_call") or self._open
        return calls[-1].fields if calls else None

    def _close(self, event: Json, given: Json) -> None:
        if meant := self._meant_by(event, given.get("type")):
            self._open.remove(meant[0])
            self._finish(meant[0].fields, given)
        elif given not in self._items:
            self._finish(None, given)

    def _add(self, given: Json) -> Json:
        item = given | {"type": string(given.get("type"))}
        self._items.append(item)
        if item["type"] == "function_call":
            self.emit(Calling(string(item.get("name"))))
        return item

    def _finish(self, item: Json | None, given: Json) -> None:
        item = item or self._add(given)
        item |= {key: value for key, value in given.items() if value and key != "type"}
        if item["type"] == "message":
            if not self._streamed:
                self.say(_joined(item, "content"))
            self._streamed = ""
            self._note_refusal(item)
        elif item["type"] == "reasoning":
            self.thinking += _joined(item, "summary") or _joined(item, "content")

    def _note_refusal(self, item: Json) -> None:
        if any(part.get("type") == "refusal" for part in tables(item.get("content"))):
            self.refusal = _joined(item, "content", "refusal") or "No reason was given."

    def _end(self, response: Json, event: str) -> None:
        """Takes from the final response whatever the stream left out, matching items by their order in each type."""
        unfinished, unmatched = [item.fields for item in self._open], list(self._items)
        for given in tables(response.get("output")):
            self._note_refusal(given)
            item = next((streamed for streamed in unmatched if streamed["type"] == given.get("type")), None)
            if item is None or any(item is open_item for open_item in unfinished):
                self._finish(item, given)
            unmatched = [streamed for streamed in unmatched if streamed is not item]
        self.tokens = inclusive_tokens(table(response.get("usage")), "input_tokens", "output_tokens")
        status = event if event in ("incomplete", "failed") else string(response.get("status")) or event
        self.stop = string(table(response.get("incomplete_details")).get("reason")) or status
        self.is_over = True
