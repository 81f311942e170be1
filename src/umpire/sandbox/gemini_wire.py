"""Reads a reply in Gemini's format, which the built-in agent does not speak."""

from __future__ import annotations

from umpire.agent.events import Emit
from umpire.agent.messages import Assistant, Json, ToolCall
from umpire.agent.providers.wire import BaseReader, as_written, string, table, tables, whole
from umpire.failures.prices import Tokens


class Reader(BaseReader):
    def __init__(self, model: str, emit: Emit) -> None:
        super().__init__(model, emit)
        self._calls: list[ToolCall] = []

    def read(self, event: Json) -> None:
        for candidate in tables(event.get("candidates"))[:1]:
            self.stop = string(candidate.get("finishReason")) or self.stop
            for part in tables(table(candidate.get("content")).get("parts")):
                if call := table(part.get("functionCall")):
                    self._calls.append(ToolCall("", string(call.get("name")), as_written(call.get("args"))))
                elif not part.get("thought"):
                    self.say(string(part.get("text")))
        counts = {key: whole(value) for key, value in table(event.get("usageMetadata")).items()}
        if any(counts.values()):
            cached = counts.get("cachedContentTokenCount", 0)
            given = counts.get("promptTokenCount", 0) + counts.get("toolUsePromptTokenCount", 0)
            written = counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
            self.tokens = Tokens(max(0, given - cached), written, cached)

    def message(self) -> Assistant:
        return Assistant(self.text, tuple(self._calls), None)
