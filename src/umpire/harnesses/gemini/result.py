"""Reads Gemini CLI's `stream-json`. An error's status is only on standard error, and in the exit code modulo 256."""

from __future__ import annotations

import re
from dataclasses import replace

from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model, Tokens
from umpire.harnesses.node import Node, tail
from umpire.harnesses.running.result import Reader, stopped_for, tokens_of, typed_as, typed_or, usage_with_cache

# What follows either of these is the error as Node prints it.
_ERROR = re.compile(r"Error when talking to Gemini API(?: Full report available at: .*?\.json)?")
_RETRY = re.compile(r"Attempt (?P<number>\d{1,4}) failed")
PHRASES = {
    Kind.OUTPUT_LIMIT: [r"response was truncated because"],
    Kind.MALFORMED_TOOL_ARGUMENTS: [r"stream ended with (?:malformed function|unexpected tool) call"],
    Kind.PROTOCOL_ERROR: [r"incomplete json segment", r"thoughts but no final response"],
    Kind.TIMEOUT: [r"maximum session turns", r"^loop detected"],
}
CALLS_FILE = "calls.json"
_CHANGING = ("replace", "write_file", "run_shell_command")
_OWN_EXITS = {41: Kind.AUTHENTICATION, 53: Kind.TIMEOUT}
_FIELD = re.compile(r"\s+(status|code|reason|quotaId|retryDelayMs): '?([\w.-]+)'?,?")
_CLASS = re.compile(r"\b[A-Z]\w+Error(?=: )")
_LONGEST_RESULT = 1 << 20
_WINDOW = 1_000_000  # tokens


class GeminiReader(Reader):
    _last = Node()  # the result
    _complaint = _dumped = _stop_reason = ""
    _fields: tuple[tuple[str, str], ...] = ()  # of the last error on standard error
    _asked_at: str | None = None  # the time of the last tool result, if the model has not replied to it
    _answered_at = ""  # the time of the model's last reply, empty or not
    _changing: frozenset[str] = frozenset()  # the calls that may change something

    def line(self, text: str) -> None:
        super().line(text)
        if text == "}" and not self.is_done:
            self._read_summary()

    def due_exit_code(self) -> int | None:
        return 1 if self._last["error"] else super().due_exit_code()

    def _event(self, event: Node) -> None:
        match event["type"].text:
            case "init" if event["model"].text:
                self._model = Model(event["model"].text)
            case "message" if event["role"].text == "assistant":
                self._heard()
                self.result = (self.result + event["content"].text)[-_LONGEST_RESULT:]
            case "tool_use":
                self._heard()
                self.result = ""
                self._tool(event["tool_name"].text, event["parameters"])
                if event["tool_name"].text in _CHANGING:
                    self._changing |= {event["tool_id"].text}
            case "tool_result":
                self._asked_at = event["timestamp"].text
                if event["tool_id"].text in self._changing:
                    self._worked |= event["status"].text == "success"
                    if event["error"]["type"].text == "tool_not_registered":
                        self._refusal = event["error"]["message"].text
            case "error":
                self._complaint = event["message"].text
            case "result":
                self._last, self.is_done, stats = event, True, event["stats"]
                self.usage = usage_with_cache(stats["input_tokens"], stats["output_tokens"], stats["cached"])
                self._spent = [(Model(name), _billed(Node(counts))) for name, counts in stats["models"].table.items()]

    def _heard(self) -> None:
        self._recover()
        self._asked_at, self._complaint = None, ""

    def _notice(self, text: str) -> None:
        field = _FIELD.fullmatch(text) if self._dumped else None
        if retry := _RETRY.match(text):
            self._dumped, self._fields, self.failures = text, (), int(retry["number"])
        elif error := _ERROR.match(text):
            self._dumped, self._fields = text[error.end() :], ()
        elif field:
            self._fields = (*self._fields[:20], (field[1], field[2]))
        else:
            return
        self.trouble = self._typed(self._dumped, Kind.UNAVAILABLE)

    def _typed(self, message: str, otherwise: Kind, status: int | None = None) -> Failure:
        fields = [{"retry_after_ms" if key == "retryDelayMs" else key: value} for key, value in self._fields]
        names = [{"name": name} for name in _CLASS.findall(self._dumped)[:1]]
        body = self._dumped[self._dumped.find('{"') :] if '{"' in self._dumped else None
        return typed_or(otherwise, message, status=status, details=[*names, *fields], body=body)

    def _read_side_files(self) -> None:
        """The file is a run of indented JSON documents."""
        documents = tail(self.scene.scratch / CALLS_FILE).split("\n}\n")
        calls = (Node.parse(text + "}")["attributes"] for text in reversed(documents) if "finish_" in text)
        for call in calls:
            if call["event.name"].text == "gemini_cli.api_response" and call["role"].text in ("main", ""):
                self._stop_reason = next((reason.text for reason in call["finish_reasons"]), "")
                self._answered_at = call["event.timestamp"].text
                break

    def _verdict(self, exit_code: int) -> Failure | None:
        if not self.is_done:
            self._read_summary()
        message = self._last["error"]["message"].text or self._complaint
        if exit_code in _OWN_EXITS:
            return typed_as(_OWN_EXITS[exit_code], message or " ".join(list(self._errors)[-2:]))
        if not self.is_done or exit_code == 130:
            return self._unfinished(exit_code)
        if self._last["error"] and exit_code:
            status = exit_code + 256 if 144 <= exit_code <= 255 else None  # 400 to 511, modulo 256
            return self._typed(message, Kind.HARNESS_ERROR, status)
        if exit_code:
            return self._unfinished(exit_code)
        if message or self._last["status"].text != "success":
            return typed_or(Kind.PROTOCOL_ERROR, message or "it reported an error")
        if self._left_unasked():
            return Failure(Kind.CONTEXT_EXCEEDED, "it stopped with no final reply, as it does when its context is full")
        return stopped_for(self._stop_reason) or self._idle_success()

    def _left_unasked(self) -> bool:
        """Whether it stopped without sending the last tool result to the model.

        An empty last reply prints the same output. Only the record of calls tells the two apart for certain.
        """
        if self._asked_at is None:
            return False
        if self._answered_at:
            return self._answered_at < self._asked_at
        return (self._last["stats"]["input_tokens"].count or 0) >= _WINDOW

    def _read_summary(self) -> None:
        """With `-o json` among the arm's arguments, all that it prints is one indented object."""
        summary = Node.parse("\n".join(self._plain))
        if "session_id" in summary.table:
            self._last, self.is_done = Node(summary.table | {"status": "success"}), True
            self.result = summary["response"].text


def _billed(counts: Node) -> Tokens:
    """The model's thinking is charged as output, but shows only in the total."""
    tokens = tokens_of(usage_with_cache(counts["input_tokens"], counts["output_tokens"], counts["cached"]))
    return replace(tokens, output=max(tokens.output, (counts["total_tokens"].count or 0) - tokens.all_input))
