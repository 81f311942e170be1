"""The `command` arm: any program that takes a prompt."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from umpire.failures.envelope import DeniedCall, Denier, Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.harnesses.node import Node
from umpire.harnesses.running.launch import Launch, Plan, encode
from umpire.harnesses.running.result import Reader, Scene, typed

_RETRYING = re.compile(r"(?i)\bretrying\b|\bwill retry\b|\bretry (?:in |#?\d)|\breconnecting\b")
_KEPT_CHARACTERS = 4 * 1024 * 1024
_LINES_READ = 40  # from the end of each block, for signs of trouble
_TRANSPORT_FAILED = 255  # SSH's exit code for a failed connection


class CommandReader(Reader):
    takes_blocks = True
    most_failures = 1 << 30  # a program is never stopped only for printing that it is retrying

    def __init__(self, scene: Scene, on_progress: Callable[[str], None]) -> None:
        super().__init__(scene, on_progress)
        self._output: deque[str] = deque()
        self._size = 0

    def line(self, text: str) -> None:
        self._output.append(text)
        self._size += len(text) + 1
        while self._size > _KEPT_CHARACTERS and len(self._output) > 1:
            self._size -= len(self._output.popleft()) + 1
        for line in _last_lines(text):
            self._plain.append(line[:2000])
            self._follow_retries(self._plain[-1])

    def error_line(self, text: str) -> None:
        for line in _last_lines(text):
            super().error_line(line)

    def ended(self, exit_code: int) -> Envelope:
        return self._printed() or super().ended(exit_code)

    def cut_short(self, why: Failure, attempts: int = 1) -> Envelope:
        """A program that is being ended may still say what it spent."""
        printed = self._printed()
        if printed and printed.status != "cancelled" and why.kind is not Kind.CANCELLED:
            return printed
        return super().cut_short(why, attempts)

    def _event(self, event: Node) -> None:
        """Its output is read as a whole."""

    def _notice(self, text: str) -> None:
        self._follow_retries(text)

    def _follow_retries(self, text: str) -> None:
        failure = typed(text) if _RETRYING.search(text) else None
        if failure and failure.kind.counts_as == "unavailable":
            self._stumble(failure)
        else:
            self._recover()

    def _printed(self) -> Envelope | None:
        self.result = "\n".join(self._output).strip()
        printed = Envelope.read(self.result) or Envelope.read("\n".join(self._errors))
        if not printed:
            return None
        self.usage = printed.usage
        failure = self._envelope(printed.failure, 1).failure if printed.failure else None
        result = printed.result and self._redact(printed.result, guess=False)
        if printed.missed and printed.denied_calls:
            return self._after_denials(printed.denied_calls, result or "")
        return replace(printed, arm=self.scene.arm, result=result, failure=failure, denied_calls=())

    def _after_denials(self, denied: Sequence[DeniedCall], answer: str) -> Envelope:
        """An arm whose permissions denied every call has not given up. It is judged like any other harness in that
        state.
        """
        self.result = answer
        self._refusal = next((f"{call.tool}: {call.reason}" for call in denied if call.by is Denier.PERMISSIONS), "")
        return self._envelope(self._idle_success(), 1)

    def _verdict(self, exit_code: int) -> Failure | None:
        if exit_code == _TRANSPORT_FAILED:
            said = f": {self._errors[-1]}" if self._errors else ""
            return Failure(Kind.NETWORK, f"it exited {exit_code}, which SSH uses for a failed connection{said}")
        return self._last_words(exit_code) if exit_code else None


class Command(Launch):
    reads_with = CommandReader

    def credentials(self) -> set[str]:
        return set()

    def plan(self) -> Plan:
        file = self.scratch / "prompt.txt"
        program, *given = [*self.arm.command, *self.arm.args]
        values = {"{prompt}": encode(self.job.prompt).decode(), "{prompt_file}": str(file)}
        places = re.compile("|".join(map(re.escape, values)))
        arguments = [places.sub(lambda place: values[place[0]], word) for word in given]
        needed = {"UMPIRE_PROMPT_FILE": str(file)}
        if self.job.read_only:
            needed["UMPIRE_READ_ONLY"] = "1"
        if self.job.max_cost is not None:
            needed["UMPIRE_MAX_COST"] = str(self.job.max_cost)
        if os.sep in program and not (self.cwd / program).exists() and os.path.exists(program):
            program = os.path.abspath(program)  # a new worktree has no untracked script
        stdin = b"" if any(map(places.search, given)) else encode(self.job.prompt)
        return Plan([program, *arguments], self._environment(needed=needed), stdin, {file: self.job.prompt})


def _last_lines(block: str) -> list[str]:
    return [line for line in block.rsplit("\n", _LINES_READ)[-_LINES_READ:] if line.strip()]


LAUNCH = Command
