"""Reads OpenCode's JSONL, which has no ending. Its retries show only in its log, or as steps that never finish."""

from __future__ import annotations

import re

from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model
from umpire.harnesses.node import Node
from umpire.harnesses.running.result import Reader, stopped_for, tokens_of, total, typed_as, typed_or

_FAILED_REQUEST = "stream error"
_PAIR = re.compile(r'([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)')
_SETTLED = {
    "ContextOverflowError": Kind.CONTEXT_EXCEEDED,
    "ContentFilterError": Kind.POLICY_REJECTION,
    "MessageOutputLengthError": Kind.OUTPUT_LIMIT,
    "MessageAbortedError": Kind.CANCELLED,
    "ProviderAuthError": Kind.AUTHENTICATION,
}


class OpenCodeReader(Reader):
    patience_s = 60.0
    _reason = ""  # why the last step ended
    _logged = ""  # the last other error in its log
    _reply = Node()  # the provider's reply to a failed request, which `watch.js` prints before the log's line on it
    _in_step = False
    _error: Failure | None = None  # the last error, unless a step has ended since
    _cache_write = 0

    def error_line(self, text: str) -> None:
        if not text.startswith('{"watched":'):
            super().error_line(text)
            return
        news = Node.parse(text)["watched"]  # from `watch.js`
        if news["model"].text:
            self._model = Model.from_path(news["model"].text)
        else:
            self.is_busy = bool(news["busy"])

    def due_exit_code(self) -> int | None:
        """An error is not final while OpenCode is busy, since it recovers from a full context by compacting."""
        if self._error:
            return None if self.is_busy or self._in_step else 1
        was_cut_off = stopped_for(self._reason) and not self._in_step
        return 0 if self.is_done or was_cut_off else None

    def _event(self, event: Node) -> None:
        part = event["part"]
        match event["type"].text:
            case "step_start":
                if self._in_step and not self.is_waiting:
                    self._stumble(Failure(Kind.NETWORK, "the model's reply was cut off"))
                self._in_step = True
                self.is_waiting = self.is_done = False
                self.result = ""
            case "text" if part["metadata"]["compaction_continue"]:  # the step that stopped wrote a summary
                self.is_done = False
            case "text" if not part["synthetic"]:
                self.result = part["text"].text
            case "tool_use":
                self._recover()
                self._tool(part["tool"].text, part["state"]["input"])
            case "step_finish":
                self._finish(part)
            case "error":
                self._error = self.trouble = _failure(event["error"])
                self._in_step = False

    def _finish(self, step: Node) -> None:
        tokens, cache = step["tokens"], step["tokens"]["cache"]
        fresh, output = total(tokens["input"], cache["write"]), total(tokens["output"], tokens["reasoning"])
        if fresh or output:  # it gives 0 for what it does not know
            self.usage += Usage(fresh, output, cache["read"].count, step["cost"].amount or None)
            self._cache_write += cache["write"].count or 0
        self._reply = Node()
        self._in_step, self._reason = False, step["reason"].text
        self.is_done = self._reason == "stop"
        if self._reason == "unknown":  # OpenCode retries this at once, and never gives up
            self._stumble(Failure(Kind.PROTOCOL_ERROR, "the stream ended without a stop reason"))
        else:
            self._recover()
            self._error = None

    def _notice(self, text: str) -> None:
        if text.startswith("{"):
            self._reply = Node.parse(text)["refused"]
            return
        entry = {key: Node.parse(value).text or value for key, value in _PAIR.findall(text)}
        is_main = entry.get("small") != "true" and entry.get("mode") != "subagent"
        said = " ".join(value for key, value in entry.items() if key.startswith("error"))
        if entry.get("message") == _FAILED_REQUEST and is_main:
            details = _details(self._reply["status"], self._reply["headers"], self._reply["body"])
            self._stumble(typed_or(Kind.UNAVAILABLE, said, **details))
        elif entry.get("level") == "ERROR":
            self._logged = said
        self._reply = Node()

    def _read_side_files(self) -> None:
        self._spent = [(self._model, tokens_of(self.usage, self._cache_write))]

    def _verdict(self, exit_code: int) -> Failure | None:
        """It exits 1 after any error, even one from which it recovered."""
        if self._error and self._error.kind is Kind.HARNESS_ERROR and self._logged:
            return typed_or(Kind.HARNESS_ERROR, self._logged)
        if self._error:
            return self._error
        if exit_code not in (0, 1) or self._in_step or not self._reason:
            return self._unfinished(exit_code)
        if self._reason == "tool-calls":
            return Failure(Kind.HARNESS_ERROR, f"it stopped after a tool call: {' '.join(list(self._errors)[-1:])}")
        return stopped_for(self._reason) or (self._idle_success() if self.is_done else self.trouble)


def _failure(error: Node) -> Failure:
    name, data = error["name"].text, error["data"]
    details = _details(data["statusCode"], data["responseHeaders"], data["responseBody"])
    message = data["message"].text or name
    if name in _SETTLED:
        return typed_as(_SETTLED[name], message, **details)
    return typed_or(Kind.UNAVAILABLE if name == "APIError" else Kind.HARNESS_ERROR, message, **details)


def _details(status: Node, headers: Node, body: Node) -> dict[str, object]:
    parsed = Node.parse(body.text).value
    return {"status": status.count, "headers": headers.table, "body": body.text if parsed is None else parsed}
