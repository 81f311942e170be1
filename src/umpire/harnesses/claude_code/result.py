"""Reads Claude Code's `stream-json`. A failed run also has `subtype: "success"`, and an interrupted one exits 0."""

from __future__ import annotations

from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model, Tokens
from umpire.harnesses.node import Node
from umpire.harnesses.running.result import Reader, stopped_for, total, typed_as, typed_or

PHRASES = {
    Kind.CONTEXT_EXCEEDED: [r"reached its context window"],
}
_EDITS = ("Edit", "Write", "NotebookEdit")
# Values of `terminal_reason`, `subtype`, `api_error`, `cut` and `error` that settle the kind.
_SETTLED = {
    "aborted_streaming": Kind.CANCELLED,
    "aborted_tools": Kind.CANCELLED,
    "error_max_turns": Kind.TIMEOUT,
    "error_max_budget_usd": Kind.TIMEOUT,
    "prompt_too_long": Kind.CONTEXT_EXCEEDED,
    "blocking_limit": Kind.CONTEXT_EXCEEDED,
    "request_too_large": Kind.CONTEXT_EXCEEDED,
    "context_window": Kind.CONTEXT_EXCEEDED,
    "max_output_tokens": Kind.OUTPUT_LIMIT,
    "refusal": Kind.POLICY_REJECTION,
    "no_credential": Kind.AUTHENTICATION,
    "billing_error": Kind.QUOTA_EXHAUSTED,
    "model_not_found": Kind.MODEL_NOT_FOUND,
    "connection_failed": Kind.NETWORK,
    "request_timeout": Kind.NETWORK,
    "unexpected_response": Kind.PROTOCOL_ERROR,
}
# Values of `error` that count if the status and the text say nothing.
_VAGUE = {
    "rate_limit": Kind.RATE_LIMITED,
    "overloaded": Kind.UNAVAILABLE,
    "server_error": Kind.UNAVAILABLE,
    "authentication_failed": Kind.AUTHENTICATION,
    "invalid_request": Kind.INVALID_REQUEST,
}


class ClaudeCodeReader(Reader):
    _last = Node()  # the last result
    _error = Node()  # the message that reported an error
    _limit = Node()  # the rate limit that was hit
    _changing: frozenset[str] = frozenset()  # the calls that may change something
    _tasks: frozenset[str] = frozenset()  # those that run in the background

    def _event(self, event: Node) -> None:
        match event["type"].text, event["subtype"].text:
            case "result", _:
                self._result(event)
            case "assistant", _ if event["error"]:
                self._error = event
            case "assistant", _:
                self._reply(event["message"])
            case "user", _:
                self.is_done = False
                done = (block["tool_use_id"].text for block in event["message"]["content"] if not block["is_error"])
                self._worked |= not self._changing.isdisjoint(done)
            case "rate_limit_event", _:
                self._limit = event["rate_limit_info"]
            case "system", "init":  # also sent for each turn that background work starts
                self.is_done = False
                if model := event["model"].text:
                    self._model = Model.from_path(model)
            case "system", "background_tasks_changed" | "task_started" | "task_notification":
                self._follow_tasks(event)
            case "system", "api_retry":
                self._retry(event)
            case "system", "permission_denied":
                if event["tool_name"].text in _EDITS and event["decision_reason_type"].text != "hook":
                    self._refusal = event["message"].text or "an edit was denied"

    def _reply(self, message: Node) -> None:
        self._recover()
        self._error, self.is_done = Node(), False
        calls = [block for block in message["content"] if block["type"].text == "tool_use"]
        for call in calls:
            self._tool(call["name"].text, call["input"])
            if call["name"].text in (*_EDITS, "Bash"):
                self._changing |= {call["id"].text}

    def _follow_tasks(self, event: Node) -> None:
        match event["subtype"].text:
            case "background_tasks_changed":
                self._tasks = frozenset(task["task_id"].text for task in event["tasks"])
            case "task_started":
                self._tasks |= {event["task_id"].text}
            case "task_notification":
                self._tasks -= {event["task_id"].text}
        self.is_busy = bool(self._tasks)

    def _retry(self, event: Node) -> None:
        status, name = event["error_status"].count, event["error"].text
        kind = _SETTLED.get(name) or (_VAGUE.get(name, Kind.UNAVAILABLE) if status else Kind.NETWORK)
        self._stumble(Failure(kind, f"it kept retrying after `{name}`", status))

    def _result(self, result: Node) -> None:
        self._last = result
        self.result = result["result"].text
        self.usage = _usage(result)
        self.is_done = True
        self.is_busy = bool(self._tasks or result["queued_turn_count"].count)
        self._spent = [_spent_by(name, Node(counts)) for name, counts in result["modelUsage"].table.items()]
        if self.usage.output_tokens != 0:
            self._used_tools |= (result["num_turns"].count or 0) > 2  # an empty reply alone takes two
        if result["is_error"] or result["subtype"].text != "success":
            self._stumble(self._failure(result))
        else:
            self._recover()

    def _failure(self, result: Node) -> Failure:
        error = self._error["error"].text
        message = self.result or " ".join(reported.text for reported in result["errors"]) or result["subtype"].text
        details = {"status": result["api_error_status"].count, "type": result["api_error_type"].text}
        if self._limit["status"].text == "rejected":
            details["resets_at"] = self._limit["resetsAt"].count
        names = [result[key].text for key in ("terminal_reason", "subtype", "stop_reason")]
        names += [self._error["api_error_params"]["cut"].text, result["api_error"].text, error]
        if kind := next((_SETTLED[name] for name in names if name in _SETTLED), None):
            return typed_as(kind, "it was interrupted" if kind is Kind.CANCELLED else message, **details)
        return typed_or(_VAGUE.get(error, Kind.HARNESS_ERROR), message, **details)

    def _verdict(self, exit_code: int) -> Failure | None:
        if self.is_done and self.trouble:
            return self.trouble
        if not self.is_done or exit_code:
            return self._unfinished(exit_code)
        return stopped_for(self._last["stop_reason"].text) or self._idle_success()


def _spent_by(name: str, counts: Node) -> tuple[Model, Tokens]:
    keys = "inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens"
    return Model.from_path(name), Tokens(*(counts[key].count or 0 for key in keys))


def _usage(result: Node) -> Usage:
    """`modelUsage` covers subagents too, and says when a price is a guess."""
    models = list(result["modelUsage"])
    is_guess = any(model["costBasis"].text == "unknown" for model in models)
    cost = None if is_guess else result["total_cost_usd"].amount
    if not models:
        counts = result["usage"]
        fresh = total(counts["input_tokens"], counts["cache_creation_input_tokens"])
        return Usage(fresh, counts["output_tokens"].count, counts["cache_read_input_tokens"].count, cost)

    def summed(*keys: str) -> int | None:
        return total(*(model[key] for model in models for key in keys))

    fresh = summed("inputTokens", "cacheCreationInputTokens")
    return Usage(fresh, summed("outputTokens"), summed("cacheReadInputTokens"), cost)
