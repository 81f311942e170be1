"""Reads gptme's JSONL, which has no ending. Errors are in its log on standard error, among its commands' output."""

from __future__ import annotations

import re
from dataclasses import replace

from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model
from umpire.harnesses.node import Node, tail
from umpire.harnesses.running.result import Reader, stopped_for, tokens_of, total, typed_or

_FATAL = "Fatal error occurred"
_GUESSED_PRICE = re.compile(r"Unknown model\b")
_RETRY = re.compile(r"transient error \(status (?P<status>\w+)\)")
PHRASES = {
    Kind.AUTHENTICATION: [r"no api key found"],
}
_CALL = re.compile(r"(?m)^@([\w.-]+)\([^)\n]*\): (.*)$")
_ASIDE = re.compile(r"(?s)<think(?:ing)?>.*?</think(?:ing)?>|```complete\s*```")
_LOG = re.compile(r"\S{1,10} (ERROR|WARNING) +(.*)")
_WRAPPED = " " * 8
# These providers' prices are those of the closest model that it knows, with no warning.
_UNPRICED = ("local/", "gptme/")


class GptmeReader(Reader):
    _fatal = ""
    _unanswered = ""  # why the last call found no tool; that ends its run
    _expects_fatal = _in_fatal = _is_guess = False
    _is_nudged = False  # gptme has asked whether the model is done, so the next reply is not the result
    _stop_reason: str | None = None

    def _event(self, event: Node) -> None:
        content, details = event["content"].text, event["metadata"]
        if event["role"].text == "assistant":
            self._recover()
            self._count(details)
            self.is_done, self._unanswered = False, ""
            in_markdown = [(name, "") for name in details["timings"]["tool_ms_by_name"].table]
            for name, given in _CALL.findall(content) or in_markdown:
                self._use(name, Node.parse(given))
            said = _ASIDE.sub("", _CALL.sub("", content)).strip()
            if said and not (self._is_nudged and self.result):
                self.result = said
        elif event["role"].text == "user":
            self.is_done, self._is_nudged = False, bool(self.result)
        elif tool := details["tool"].text:
            self.is_done, self._unanswered = tool == "complete", ""
        elif event["call_id"]:
            self.is_done, self._unanswered = False, content

    def _use(self, name: str, given: Node) -> None:
        if name != "complete":
            self._is_nudged, self.result = False, ""
            self._tool(name, given)

    def _count(self, details: Node) -> None:
        tokens = details["usage"]
        self._is_guess |= details["model"].text.startswith(_UNPRICED)
        fresh = total(tokens["input_tokens"], tokens["cache_creation_tokens"])
        cost = None if self._is_guess else details["cost"].amount or None
        usage = Usage(fresh, tokens["output_tokens"].count, tokens["cache_read_tokens"].count, cost)
        self.usage += usage
        model = Model.from_path(details["model"].text) if details["model"].text else self._model
        self._spent.append((model, tokens_of(usage, tokens["cache_creation_tokens"].count)))

    def _notice(self, text: str) -> None:
        if self._in_fatal and text.startswith(_WRAPPED):
            self._fatal = f"{self._fatal} {text.strip()}"[:8000]
            return
        self._in_fatal = False
        entry = _LOG.fullmatch(text.rstrip())
        if not entry:
            return
        if self._expects_fatal:
            self._fatal, self._in_fatal = entry[2], True
        self._expects_fatal = entry[2] == _FATAL
        if retry := _RETRY.search(entry[2]):
            self._stumble(typed_or(Kind.NETWORK, f"it kept retrying after a {retry[0]}", status=retry["status"]))
        elif _GUESSED_PRICE.match(entry[2]):
            self._is_guess, self.usage = True, replace(self.usage, cost_usd=None)

    def _read_side_files(self) -> None:
        self._stop_reason = tail(self.scene.scratch / "stop-reason") or None  # from `tool.py`

    def _verdict(self, exit_code: int) -> Failure | None:
        """Ignores gptme's error classes and exit codes, since it sees a 401 in any number with those digits."""
        if exit_code and self._fatal:
            self.failures += 1
            return typed_or(Kind.HARNESS_ERROR, self._fatal)
        if exit_code:
            return self._unfinished(exit_code)
        if self.is_done:
            return None
        if self._unanswered:
            return Failure(Kind.MALFORMED_TOOL_ARGUMENTS, self._unanswered)
        never_ended = self.result and self._stop_reason is None and self.usage.output_tokens is None
        if self._stop_reason == "None" or (never_ended and not self._used_tools):
            return Failure(Kind.PROTOCOL_ERROR, "the stream ended without a stop reason")
        if not self.result and not self._used_tools and self.usage == Usage():
            return self._unfinished(exit_code)
        return stopped_for(self._stop_reason or "") or self._idle_success()
