"""A conversation as plain text, taken from the wire, so that it reads the same for every harness."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Iterator

from umpire.agent.messages import Assistant, Json, ToolCall
from umpire.agent.providers.wire import string, table, tables
from umpire.system.digest import digest
from umpire.system.processes.capture import Capture
from umpire.system.redact import REDACTED, redact
from umpire.system.text import printable

_KEPT_BYTES = 200_000  # from each end
_LONGEST_ENTRY = 16_000


class Transcript:
    def __init__(self) -> None:
        self._text = Capture(_KEPT_BYTES)
        self._lock = threading.Lock()
        self._seen: set[str] = set()
        self._secrets: list[str] = []

    def conceal(self, *secrets: str) -> None:
        self._secrets += (secret for secret in secrets if len(secret) >= 8)

    def clean(self, text: str) -> str:
        return self.without_secrets(printable(text.encode(errors="replace").decode().expandtabs(4)))

    def without_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, REDACTED)
        return redact(text)

    def add(self, speaker: str, text: str) -> None:
        """It is redacted before it is cut, since half a secret is not recognised."""
        text = self.clean(text).strip("\n")
        half = _LONGEST_ENTRY // 2
        if len(text) > _LONGEST_ENTRY:
            text = f"{text[:half]}\n[{len(text) - _LONGEST_ENTRY:,} characters left out]\n{text[-half:]}"
        self._text.add(f"[{self.clean(speaker)[:100]}]\n{text}\n\n".encode())

    def reply(self, message: Assistant) -> None:
        if message.text.strip():
            self.add("agent", message.text)
        for call in message.calls:
            self.add(f"call {call.name}", "\n".join(_arguments(call)))

    def results(self, request: Json) -> None:
        """Adds the results of calls that are new, since each request repeats the earlier ones."""
        for mark, speaker, content in _results(request):
            text = _plain(content)
            key = digest(speaker, mark or text)
            with self._lock:
                is_new = key not in self._seen
                self._seen.add(key)
            if is_new:
                self.add(speaker, text)

    def text(self) -> str:
        return self._text.text().rstrip("\n")


def _results(request: Json) -> Iterator[tuple[str, str, object]]:
    """The call id, speaker and content of each result. Also Codex's free-form calls, which no reply's reader keeps."""
    items = [item for key in ("messages", "input", "contents") for item in tables(request.get(key))]
    for item in items:
        kind = string(item.get("type"))
        if item.get("role") == "tool":
            yield string(item.get("tool_call_id")), "result", item.get("content")
        elif kind.endswith("_output"):
            yield string(item.get("call_id")), "result", item.get("output")
        elif kind == "custom_tool_call":
            yield string(item.get("call_id")), f"call {string(item.get('name'))}", item.get("input")
        for part in (*tables(item.get("content")), *tables(item.get("parts"))):
            if part.get("type") == "tool_result":
                yield string(part.get("tool_use_id")), "result", part.get("content")
            elif answer := table(part.get("functionResponse")):
                yield string(answer.get("id")), "result", table(answer.get("response")).get("output", answer)


def _plain(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(string(part.get("text")) or f"({string(part.get('type'))})" for part in tables(content))
    if content is None:
        return ""
    return content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)


def _arguments(call: ToolCall) -> Iterable[str]:
    lines = [
        f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in call.sendable().items()
    ]
    return lines or [call.written]
