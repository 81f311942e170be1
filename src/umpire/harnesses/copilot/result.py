"""Reads Copilot CLI's JSONL. Token counts are only in its usage file, and the stop reason only in its transcript."""

from __future__ import annotations

import re

from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model
from umpire.harnesses.node import Node, last_rows
from umpire.harnesses.running.result import Reader, stopped_for, tokens_of, typed_as, typed_or, usage_with_cache

_HOOK_DENIAL = re.compile(r"Denied by \w+ hook")
PHRASES = {
    Kind.CONTEXT_EXCEEDED: [r"exceeds the model's prompt budget"],
    Kind.AUTHENTICATION: [r"no authentication information found"],
}
USAGE_FILE = "usage.json"
_CHANGING = ("edit", "create", "apply_patch", "bash")
_ERROR_TYPES = {
    "authentication": Kind.AUTHENTICATION,
    "authorization": Kind.AUTHENTICATION,
    "rate_limit": Kind.RATE_LIMITED,
    "context_limit": Kind.CONTEXT_EXCEEDED,
}


class CopilotReader(Reader):
    patience_s = 60.0
    _session = _stop_reason = ""
    _aborted = False
    _error = Node()
    _changing: frozenset[str] = frozenset()  # the calls that may change something
    _announced_exit = 0

    def due_exit_code(self) -> int | None:
        return self._announced_exit if self.is_done else None

    def _event(self, event: Node) -> None:
        data = event["data"]
        match event["type"].text:
            case "model.call_failure" if data["source"].text in ("top_level", ""):
                self._stumble(_call_failure(data))
            case "model.call_start":
                self.is_waiting = False
            case "model.call_finished" if data["outcome"].text == "success":
                self._recover()
            case "assistant.message" if not data["parentToolCallId"] and not event["agentId"]:
                self._recover()
                self.result, self._error = data["content"].text, Node()
            case "tool.execution_start":
                self._tool(data["toolName"].text, data["arguments"])
                if data["toolName"].text in _CHANGING:
                    self._changing |= {data["toolCallId"].text}
            case "tool.execution_complete" if data["toolCallId"].text in self._changing:
                self._worked |= bool(data["success"])
                said = data["error"]["message"].text
                if data["error"]["code"].text == "denied" and not _HOOK_DENIAL.match(said):
                    self._refusal = said
            case "session.error":
                self._error = data
            case "abort":
                self._aborted = True
            case "result":
                self._session, self.is_done = event["sessionId"].text, True
                self._announced_exit = event["exitCode"].count or 0

    def _read_side_files(self) -> None:
        self.usage, self._spent = Usage(), []
        for name, metrics in Node.load(self.scene.scratch / USAGE_FILE)["modelMetrics"].table.items():
            counts = Node(metrics)["usage"]
            usage = usage_with_cache(counts["inputTokens"], counts["outputTokens"], counts["cacheReadTokens"])
            self.usage += usage
            self._spent.append((Model.from_path(name), tokens_of(usage, counts["cacheWriteTokens"].count)))
        if re.fullmatch(r"[\w-]{8,80}", self._session, re.ASCII):
            events = self.scene.user_folder / "session-state" / self._session / "events.jsonl"
            records = (row for row in last_rows(events, "usage_record") if row["type"].text == "session.usage_record")
            calls = (row["data"]["usage"] for row in records)
            own_calls = (call for call in calls if call["interactionType"].text in ("conversation-agent", ""))
            last = next(own_calls, Node())
            self._stop_reason = "content_filter" if last["contentFilterTriggered"] else last["finishReason"].text

    def _verdict(self, exit_code: int) -> Failure | None:
        if self._error:
            name = self._error["errorType"].text
            message = self._error["message"].text
            status = self._error["statusCode"].count
            if name == "quota":
                return typed_as(Kind.QUOTA_EXHAUSTED, message, status=status)
            return self.trouble or typed_or(_ERROR_TYPES.get(name, Kind.HARNESS_ERROR), message, status=status)
        if self._aborted:
            return Failure(Kind.CANCELLED, "it was interrupted")
        if exit_code or not self.is_done:
            return self._unfinished(exit_code)
        return stopped_for(self._stop_reason) or self._idle_success()


def _call_failure(data: Node) -> Failure:
    """`errorMessage` is JSON: the provider's error, or a string."""
    text = data["errorMessage"].text
    kind = Kind.NETWORK if data["failureKind"].text == "transport" else Kind.UNAVAILABLE
    details = {"status": data["statusCode"].count, "code": data["errorCode"].text}
    return typed_or(kind, Node.parse(text).text or text, **details)
