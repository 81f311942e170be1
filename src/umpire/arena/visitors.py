"""The referee's side of an arena under traffic: it keeps the script running, and records each request."""

import json
import math
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic

from umpire.arena.traffic import RECORD, STARTED, Request
from umpire.bench.verifier import VerifierError, command_for, environment, why_it_ended
from umpire.sandbox.territory import Territory
from umpire.system.processes.children import Process

_START_S = 60


class Visitors:
    """The traffic that goes to one territory."""

    def __init__(self, territory: Territory, script: Path, state: Path, env: Mapping[str, str]) -> None:
        self._territory = territory
        self._script = script
        self._state = state
        self._env = env
        self._running = ExitStack()
        self._has_started = threading.Event()
        self._process: Process | None = None
        self._excuses: list[tuple[float, float]] = []  # from when, until when
        self.sent = self.lost = 0
        (state / RECORD).touch()

    def start(self) -> None:
        """Starts the script. Call it again after each reboot, which may give the territory a new network."""
        self.stop()
        self._has_started.clear()
        command = command_for(self._territory, self._script)
        env = environment(self._state) | dict(self._env)
        self._process = self._running.enter_context(Process(command, cwd=self._state, env=env, on_line=self.record))
        deadline = monotonic() + _START_S
        while not self._has_started.wait(0.02):
            self.check()
            if monotonic() > deadline:
                raise VerifierError(f"{self._script.name} did not call `keep_going` in {_START_S} s")

    def check(self) -> None:
        """Raises VerifierError if the script has ended."""
        if self._process and self._process.exit_code is not None:
            ended = replace(self._process.wait(), stdout="")
            why = why_it_ended(self._script, ended) if ended.exit_code else "end it with a call of `keep_going`"
            raise VerifierError(f"{self._script.name} has ended: {why}")

    def stop(self) -> None:
        self._process = None
        self._running.close()

    @contextmanager
    def excused(self) -> Iterator[None]:
        """A request that is under way at any moment of this block does not count as lost."""
        start = monotonic()
        self._excuses.append((start, math.inf))
        try:
            yield
        finally:
            self._excuses[-1] = start, monotonic()

    def record(self, line: str) -> None:
        """Takes one line of the script's output."""
        if line == STARTED:
            self._has_started.set()
        with suppress(ValueError, TypeError):  # a line that the script printed for itself
            request = Request(**json.loads(line))
            ended_at = request.sent_at + request.seconds
            is_excused = any(request.sent_at <= end and start <= ended_at for start, end in self._excuses)
            request = replace(request, is_excused=is_excused)
            with (self._state / RECORD).open("a") as record:
                record.write(f"{request.line()}\n")
            self.sent += 1
            self.lost += request.is_lost
