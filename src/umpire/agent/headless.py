"""Runs one prompt unattended. However the run ends, it returns an envelope."""

from __future__ import annotations

import os
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress

from umpire.agent.conversation import Conversation
from umpire.agent.denials import finished_call
from umpire.agent.events import (
    Compacted,
    Corrected,
    Event,
    Finished,
    Judged,
    Nested,
    Requested,
    Started,
    Waiting,
    Warned,
)
from umpire.agent.limits import Stop
from umpire.agent.messages import Image
from umpire.failures.envelope import DeniedCall, Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

HEARTBEAT_S = 10


def run_once(conversation: Conversation, prompt: Callable[[], str], images: Sequence[Image] = ()) -> Envelope:
    """Raises only UmpireError, for bad usage. `prompt` may wait for input, so it too can be interrupted."""
    try:
        with conversation.turn():
            text = prompt()
            conversation.open()
            result = conversation.ask(text, images)
    except UmpireError as error:
        conversation.close(failure=Failure(Kind.HARNESS_ERROR, str(error)))
        raise
    except Stop as stop:
        return conversation.close(failure=stop.failure, attempts=stop.attempts)
    except (KeyboardInterrupt, Exception) as error:
        return conversation.close(failure=failure_of(error))
    return conversation.close(result)


def failure_of(error: BaseException) -> Failure:
    """The failure to report for an interruption or a bug."""
    if isinstance(error, KeyboardInterrupt):
        return Failure(Kind.CANCELLED, str(error) or "Interrupted.")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return Failure(Kind.HARNESS_ERROR, flatten(f"The agent crashed: {type(error).__name__} at {place}: {error}", 500))


class Progress:
    """Prints warnings and denials. Once started, it also prints each step, and repeats it while the step is active.

    A step that is stuck prints nothing, so that a supervisor's idle limit can end it.
    """

    def __init__(self, write: Callable[[str], None]) -> None:
        self.scrub: Callable[[str], str] = str
        self._write, self._lock, self._over = write, threading.Lock(), threading.Event()
        self._denied: set[DeniedCall] = set()
        self._is_on, self._doing = False, "starting"
        self._since = self._last_line = time.monotonic()

    def start(self, activity: Callable[[], object], heartbeat_s: float = HEARTBEAT_S) -> None:
        self._is_on = True
        threading.Thread(target=self._beat, args=(activity, heartbeat_s), daemon=True).start()

    def close(self) -> None:
        with self._lock:
            self._over.set()

    def __call__(self, event: Event) -> None:
        call = finished_call(event)
        if isinstance(event, Warned):
            self._print(f"warning: {event.text}")
        elif isinstance(event, Judged):
            self._print(event.text)
        elif call and call.denied:
            self._report_denial(call.denied)
        elif self._is_on:
            self._report_step(_describe(event))

    def _report_step(self, line: str) -> None:
        if line:
            self._doing, self._since = line, time.monotonic()
            self._print(line)

    def _report_denial(self, call: DeniedCall) -> None:
        """The subject is scrubbed before it is cut, or half a secret might be left."""
        if call not in self._denied:
            self._denied.add(call)
            self._print(f"warning: {call.tool}({flatten(self.scrub(call.subject), 200)}) was denied: {call.reason}")

    def _beat(self, activity: Callable[[], object], every_s: float) -> None:
        seen = activity()
        while not self._over.wait(every_s / 10):
            before, seen = seen, activity()
            now = time.monotonic()
            if seen != before and now >= self._last_line + every_s:
                self._print(f"{flatten(self._doing, 100)} ({now - self._since:.0f} s so far)")

    def _print(self, line: str) -> None:
        with self._lock, suppress(OSError):  # whoever was reading may have gone
            self._last_line = time.monotonic()
            if not self._over.is_set():
                self._write(flatten(self.scrub(line), 500))


def _describe(event: Event) -> str:
    match event:
        case Requested(model, doing):
            return f"{doing} with {model}"
        case Started(_, title):
            return title
        case Finished(_, title, result) if result.is_error:
            last_line = result.text.strip().rpartition("\n")[2]
            return f"{title} failed: {flatten(last_line, 200)}"
        case Waiting(failure, seconds):
            return f"Retrying in {seconds:.0f} s after {failure.kind}: {failure.message}"
        case Corrected(failure):
            return f"Recovering from {failure.kind}: {failure.message}"
        case Compacted(_, before, after):
            return f"Compacted from about {before:,} tokens to {after:,}"
        case Nested(inner):
            if line := _describe(inner):
                return f"Sub-agent: {line}"
    return ""
