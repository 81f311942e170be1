"""Reads what an arm prints, line by line, and says how its run ended."""

from __future__ import annotations

import signal
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Model, Tokens, price_of_requests
from umpire.failures.provider_errors import classify_message
from umpire.failures.provider_reply import squash
from umpire.failures.provider_signs import STOP_REASONS
from umpire.harnesses.node import Node
from umpire.harnesses.running.phrases import phrases
from umpire.system.redact import REDACTED, redact
from umpire.system.text import flatten, printable, strip_colours

_INTERRUPTS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
_KEPT_LINES, _KEPT_LENGTH, _LAST_WORDS = 200, 8000, 6
_SUBJECTS = ("command", "cmd", "file_path", "filePath", "path", "pattern", "query", "url", "description")


@dataclass(frozen=True)
class Scene:
    """What a reader is told of the run."""

    arm: str
    user_folder: Path  # where the harness keeps its transcripts
    scratch: Path
    read_only: bool = False
    secrets: Sequence[str] = field(default=(), repr=False)
    model: Model = field(default_factory=Model)  # the one that was asked for


class Reader(ABC):
    """Feed it with `line` and `error_line`, from one thread at a time. Then ask `ended` or `cut_short`."""

    most_failures = 4  # failed requests in a row, after which the harness is not waited for
    takes_blocks = False  # whether several lines may be fed to it at once
    patience_s: float | None = None  # how long it may be silent after a failed request

    def __init__(self, scene: Scene, on_progress: Callable[[str], None]) -> None:
        self.scene, self._on_progress = scene, on_progress
        self.result, self.usage = "", Usage()
        self.trouble: Failure | None = None  # what the last request met, until one succeeds
        self.failures = 0
        self.is_waiting = False  # to send a failed request again
        self.is_done = False  # it has given its result, so stopping it would save nothing
        self.is_busy = False  # with work in the background, which may start another turn after its result
        self.exit_code: int | None = None  # once it has ended by itself
        self._model = scene.model  # until it says which it used
        self._spent: list[tuple[Model, Tokens]] = []  # `usage` in parts, for an estimate of its cost
        self._plain: deque[str] = deque(maxlen=_KEPT_LINES)
        self._errors: deque[str] = deque(maxlen=_KEPT_LINES)
        self._used_tools = self._worked = False
        self._refusal = ""

    def line(self, text: str) -> None:
        event = Node.parse(text) if text.startswith("{") else None
        if event:
            self._event(event)
        elif text.strip():
            self._plain.append(strip_colours(text[:_KEPT_LENGTH]))

    def error_line(self, text: str) -> None:
        if text.strip():
            self._errors.append(strip_colours(text[:_KEPT_LENGTH]))
            self._notice(self._errors[-1])

    def due_exit_code(self) -> int | None:
        """The code that the harness would exit with now. None unless it has just given a result or a fatal error."""
        return 0 if self.is_done else None

    def ended(self, exit_code: int) -> Envelope:
        """For a program that ended by itself, or should have."""
        self._read_side_files()
        return self._envelope(self._verdict(exit_code), self.failures)

    def cut_short(self, why: Failure, attempts: int = 1) -> Envelope:
        """For a program that Umpire stopped. What it printed while stopping changes only the usage."""
        self._read_side_files()
        return self._envelope(why, attempts)

    @abstractmethod
    def _event(self, event: Node) -> None:
        """A line of JSON on standard output."""

    @abstractmethod
    def _verdict(self, exit_code: int) -> Failure | None: ...

    def _notice(self, text: str) -> None:  # noqa: B027
        """A line on standard error."""

    def _read_side_files(self) -> None:  # noqa: B027
        """Reads what the harness writes to files instead of printing."""

    def _stumble(self, failure: Failure) -> None:
        self.trouble, self.failures, self.is_waiting = failure, self.failures + 1, True

    def _recover(self) -> None:
        self.trouble, self.failures, self.is_waiting = None, 0, False

    def _tool(self, name: str, given: Node) -> None:
        self._used_tools = True
        subject = given.text or next((given[key].text for key in _SUBJECTS if given[key].text), "")
        self._say(f"{name} {subject}")

    def _say(self, text: str) -> None:
        self._on_progress(flatten(self._redact(text[:_KEPT_LENGTH]), 120))

    def _idle_success(self) -> Failure | None:
        """What is wrong with a run that the harness calls a success. `_refusal` never holds a block by the guard."""
        if self._refusal and not self._worked and not self.scene.read_only:
            return Failure(Kind.HARNESS_ERROR, f"its own permissions kept it from working: {self._refusal}")
        if not self._used_tools and not self.result.strip():
            return Failure(Kind.PROTOCOL_ERROR, "the model's reply was empty")
        return None

    def _unfinished(self, exit_code: int) -> Failure:
        """For a run whose output has no ending."""
        if any(exit_code in (-number, 128 + number) for number in _INTERRUPTS):
            return Failure(Kind.CANCELLED, "it was interrupted")
        return self.trouble or self._last_words(exit_code)

    def _last_words(self, exit_code: int) -> Failure:
        streams = [list(lines) for lines in (self._errors, self._plain) if lines]
        if exit_code > 0:
            for lines in streams:
                if failure := _named_in(lines):
                    return failure
        message = f"it was killed by signal {-exit_code}" if exit_code < 0 else f"it exited {exit_code} with no result"
        if streams:
            lines = streams[0]
            message += ": " + (lines[-1] if len(lines[-1]) > 60 else " ".join(lines[-3:]))
        return Failure(Kind.HARNESS_ERROR, message)

    def _envelope(self, failure: Failure | None, attempts: int) -> Envelope:
        usage = self._priced_usage()
        if not failure:
            return Envelope(self.scene.arm, self._redact(self.result, guess=False), usage=usage)
        failure = replace(failure, message=flatten(self._redact(printable(failure.message)), 500))
        return Envelope(self.scene.arm, None, failure, max(1, attempts), usage)

    def _priced_usage(self) -> Usage:
        """Tokens with no cost are priced from the table, if it has every model that spent some."""
        if not self.usage.is_unpriced:
            return self.usage
        parts = self._spent or [(self._model, tokens_of(self.usage))]
        prices = [price_of_requests(model, tokens) for model, tokens in parts if tokens != Tokens()]
        if not prices or None in prices:
            return self.usage
        return replace(self.usage, cost_usd=round(sum(price or 0 for price in prices), 8), cost_is_estimate=True)

    def _redact(self, text: str, *, guess: bool = True) -> str:
        for secret in self.scene.secrets:
            text = text.replace(secret, REDACTED)
        return redact(text.encode(errors="replace").decode(), guess=guess)


def _named_in(lines: list[str]) -> Failure | None:
    """The failure that the last lines of a stream name, if any."""
    texts = list(reversed(lines[-_LAST_WORDS:]))
    if lines[-1] in ("}", "]"):  # the end of a JSON document
        texts.insert(0, "\n".join(lines[-5 * _LAST_WORDS :]))
    return next((failure for failure in map(typed, texts) if failure), None)


def typed(message: str) -> Failure | None:
    return classify_message(message, now=time.time(), phrases=phrases())


def typed_or(kind: Kind, message: str, **details: object) -> Failure:
    """`kind` is for an error that names none."""
    failure = classify_message(message, now=time.time(), phrases=phrases(), details=details, otherwise=kind)
    return failure or Failure(kind)


def typed_as(kind: Kind, message: str, **details: object) -> Failure:
    """For an error whose kind the harness has settled. The rest may still hold a status or a wait."""
    return replace(typed_or(kind, message, **details), kind=kind)


def stopped_for(reason: str) -> Failure | None:
    kind = STOP_REASONS.get(squash(reason))
    return Failure(kind, f"the model stopped with the reason `{reason}`") if kind else None


def total(*counts: Node) -> int | None:
    known = [node.count for node in counts if node.count is not None]
    return sum(known) if known else None


def tokens_of(usage: Usage, cache_write: int | None = None) -> Tokens:
    """`cache_write` is the part of the input that was written to a cache, which has a price of its own."""
    fresh = usage.input_tokens or 0
    written = min(fresh, cache_write or 0)
    return Tokens(fresh - written, usage.output_tokens or 0, usage.cache_read_tokens or 0, written)


def usage_with_cache(all_input: Node, output: Node, cached: Node) -> Usage:
    """For a harness that counts cached tokens among the input, and gives no cost."""
    fresh = None if all_input.count is None else max(0, all_input.count - (cached.count or 0))
    return Usage(fresh, output.count, cached.count)
