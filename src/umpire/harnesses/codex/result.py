"""Reads `codex exec --json`. Its errors are only text, so their codes come from the transcript."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from umpire.failures.kinds import Failure, Kind
from umpire.harnesses.node import Node, last_rows
from umpire.harnesses.running.result import Reader, tokens_of, typed_as, typed_or, usage_with_cache

_REFUSED_EDIT = re.compile(r"error=patch rejected: (?P<cause>.*)")
_RESET = re.compile(r"again at (?:(?P<day>\w{3} \d\d?)\w\w, (?P<year>\d{4}) )?(?P<time>\d\d?:\d\d [AP]M)")
_RETRY = re.compile(r"(?s)Reconnecting\.\.\. [^(]*(?:\((?P<cause>.*)\))?")
PHRASES = {
    Kind.CONTEXT_EXCEEDED: [r"ran out of room in the model's context"],
    Kind.OUTPUT_LIMIT: [r"reason: max output tokens"],
    Kind.AUTHENTICATION: [r"missing environment variable: `"],
    Kind.UNAVAILABLE: [r"experiencing high demand"],
}
_SETTLED = {
    "usage_limit_exceeded": Kind.QUOTA_EXHAUSTED,
    "context_window_exceeded": Kind.CONTEXT_EXCEEDED,
    "unauthorized": Kind.AUTHENTICATION,
}
# For an error whose status and text say nothing.
_VAGUE = {
    "http_connection_failed": Kind.NETWORK,
    "response_stream_connection_failed": Kind.NETWORK,
    "response_stream_disconnected": Kind.NETWORK,
    "response_too_many_failed_attempts": Kind.UNAVAILABLE,
    "server_overloaded": Kind.UNAVAILABLE,
}


class CodexReader(Reader):
    most_failures = 12  # Codex fails five times over WebSocket before it tries HTTP, which may well work
    _thread = _error = ""
    _started = _failed = False
    _code = Node()
    _cache_write: int | None = None

    def due_exit_code(self) -> int | None:
        return 1 if self._failed else super().due_exit_code()

    def _event(self, event: Node) -> None:
        match event["type"].text:
            case "thread.started":
                self._thread = event["thread_id"].text
            case "turn.started":
                self._started, self.is_done, self._failed = True, False, False
            case "turn.completed":
                self._recover()
                self.is_done = True
                self._count(event["usage"])
            case "turn.failed":
                self._failed, self._error = True, event["error"]["message"].text or self._error
            case "error":
                self._error = event["message"].text
                retry = _RETRY.fullmatch(self._error)
                cause = (retry and retry["cause"]) or self._error
                self._stumble(typed_or(Kind.NETWORK if retry else Kind.HARNESS_ERROR, cause))
            case "item.started" | "item.completed" if event["item"]["type"].text != "error":
                self._recover()
                self._item(event["item"], is_new=event["type"].text == "item.started")

    def _item(self, item: Node, *, is_new: bool) -> None:
        kind = item["type"].text
        if kind == "agent_message":
            self.result = item["text"].text
        elif kind != "reasoning" and not is_new:
            self._used_tools = True
            self._worked |= kind == "file_change" and item["status"].text == "completed"
        elif kind == "file_change":
            self._tool("apply_patch", Node(" ".join(change["path"].text for change in item["changes"])))
        elif kind != "reasoning":
            self._tool("shell" if kind == "command_execution" else item["tool"].text or kind, item)

    def _notice(self, text: str) -> None:
        if refused := _REFUSED_EDIT.search(text):
            self._refusal = refused["cause"]

    def _count(self, usage: Node) -> None:
        self.usage = usage_with_cache(usage["input_tokens"], usage["output_tokens"], usage["cached_input_tokens"])
        self._cache_write = usage["cache_write_input_tokens"].count

    def _read_side_files(self) -> None:
        self._read_transcript()
        self._spent = [(self._model, tokens_of(self.usage, self._cache_write))]

    def _read_transcript(self) -> None:
        if not re.fullmatch(r"[\w-]{8,80}", self._thread, re.ASCII):
            return
        for file in self.scene.user_folder.glob(f"sessions/*/*/*/rollout-*-{self._thread}.jsonl"):
            rows = [row["payload"] for row in last_rows(file, "")]
            self._code = _first(row["error"]["codex_error_info"] for row in rows)
            self._used_tools |= any(row["type"].text in ("function_call", "custom_tool_call") for row in rows)
            if name := next((row["model"].text for row in rows if row["model"].text), ""):
                self._model = replace(self._model, name=name)
            if not self.is_done:
                self._count(_first(row["info"]["total_token_usage"] for row in rows))

    def _verdict(self, exit_code: int) -> Failure | None:
        if self._failed:
            return self._failure()
        if self.is_done and not exit_code:
            return self._idle_success()
        if exit_code == 1 and self._started and not self.is_done and not self.trouble:
            return Failure(Kind.CANCELLED, "it was interrupted")  # a crash has another exit code
        return self._unfinished(exit_code)

    def _failure(self) -> Failure:
        """A code is a name, or a table of one name that may hold a status."""
        name = self._code.text or next(iter(self._code.table), "")
        if name in _SETTLED:
            return typed_as(_SETTLED[name], self._error, resets_at=_reset_time(self._error))
        status = self._code[name]["http_status_code"].count
        return typed_or(_VAGUE.get(name, Kind.HARNESS_ERROR), self._error, status=status, code=name)


def _first(nodes: Iterable[Node]) -> Node:
    """The first that is not empty."""
    return next((node for node in nodes if node), Node())


def _reset_time(message: str) -> float | None:
    """When a usage limit ends. Codex gives that in local time, with no date if it is today."""
    found = _RESET.search(message)
    if not found:
        return None
    day = f"{found['day']} {found['year']}" if found["day"] else datetime.now().strftime("%b %d %Y")
    try:
        return datetime.strptime(f"{day} {found['time']}", "%b %d %Y %I:%M %p").timestamp()
    except (ValueError, OverflowError):
        return None
