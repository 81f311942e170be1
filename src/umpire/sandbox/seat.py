"""One arm in one territory: gives it a task, and says how it ended from what the proxy witnessed."""

from __future__ import annotations

import json
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind
from umpire.harnesses.running.arms import COMMAND, Arm
from umpire.harnesses.running.headless import follow
from umpire.harnesses.running.launch import Job, encode, launch_for
from umpire.sandbox import wiring
from umpire.sandbox.disk import PACKAGE, comes_with_the_root
from umpire.sandbox.entrant import NOP, Entrant
from umpire.sandbox.programs import Program, own_libraries, python_files
from umpire.sandbox.proxy import Proxy
from umpire.sandbox.territory import HOME, Layout, Territory, TerritoryError, last_words
from umpire.sandbox.transcript import Transcript
from umpire.sandbox.witness import Budget, Witness
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError

REBOOTED = "The referee rebooted this machine while you worked. Check that your latest changes are there, and carry on."
_OURS = "/opt/umpire"
_STOPPED = Failure(Kind.CANCELLED, "it was stopped")
_ENDINGS = (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)


@dataclass(frozen=True)
class Task:
    prompt: str
    timeout_s: float
    cwd: str = HOME
    budget: Budget = field(default_factory=Budget)
    images: Sequence[str] = ()  # their places in the territory
    oracle: str = ""  # Bash, which only `oracle` is given
    oracle_files: Mapping[str, bytes | Path] = field(default_factory=dict)
    oracle_env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Work:
    """`failure` is None if the arm finished, or claimed a failure that the proxy did not see. It is not verified."""

    failure: Failure | None = None
    timed_out: bool = False
    duration_s: float = 0.0
    usage: Usage = field(default_factory=Usage)
    model: str | None = None  # the id that was served
    note: str = ""  # a claim that was not believed, or how the arm was killed
    transcript: Transcript = field(default_factory=Transcript)


class _Ending(NamedTuple):
    """How one start of an arm ended."""

    envelope: Envelope
    exit_code: int | None = None


class Seat:
    """Make the territory with its `layout`. Raises UmpireError if this machine lacks the arm's key or program."""

    def __init__(self, entrant: Entrant, program: Program | None = None) -> None:
        """`program` is a harness whose pins have just been checked."""
        self.entrant = entrant
        self._program = program or entrant.program()
        self._upstream = None if entrant.is_control else entrant.upstream()
        self.witness: Witness | None = None  # of its latest play, for other threads to watch

    @property
    def layout(self) -> Layout:
        """What the territory must be shown. That includes Umpire, as the built-in agent or as the harness's guard."""
        if self.entrant.is_control:
            return Layout()
        if self._program and self.entrant.harness == COMMAND:  # no hook watches it
            return Layout(
                {place: path for place, path in self._program.layout.mounts.items() if not comes_with_the_root(path)}
            )
        shown = {str(path): path for path in (*python_files(Path(sys.executable)), *own_libraries())}
        ours = Layout(shown | {f"{_OURS}/code/{PACKAGE.name}": PACKAGE})
        return ours | self._program.layout if self._program else ours

    def rehearse(self, territory: Territory) -> None:
        """Raises UmpireError unless the host's programs that it needs find their libraries there. No harness starts."""
        steps = []
        if self.entrant.harness != COMMAND:
            territory.put({place: encode(text) for place, text in _launchers().items()})
            steps += [f"{_OURS}/bin/umpire --version", shlex.join([sys.executable, "-I", "-c", "import sqlite3, ssl"])]
        if self._program:
            steps.append(f"if ldd {shlex.quote(self._program.command[0])} 2>&1 | grep 'not found'; then exit 1; fi")
        ended = territory.shell("\n".join(steps), timeout=60 * territory.slowness)
        if ended.exit_code:
            raise UmpireError(
                f"{self.entrant.label} cannot start in a virtual machine: {last_words(ended)}. Add the library with "
                "`umpire bench image --include PACKAGE`, or install Umpire with `uv tool install --managed-python`."
            )

    def play(
        self,
        territory: Territory,
        task: Task,
        *,
        stop: threading.Event | None = None,
        on_progress: Callable[[str], None] = lambda line: None,
        before_resuming: Callable[[], None] = lambda: None,
    ) -> Work:
        """Blocks until the arm ends. If another thread reboots the territory, the arm starts again with the time left,
        once `before_resuming` has returned.

        Setting `stop` gives `cancelled`. Raises TerritoryError only if the territory was broken beforehand.
        """
        stop = stop or threading.Event()
        started = time.monotonic()
        if self._upstream is None:
            return self._control(territory, task, stop, before_resuming)
        with Proxy(self._upstream, territory.listen(wiring.PORT), task.budget) as proxy:
            self.witness = witness = proxy.witness
            halt = _Halt(stop, witness)

            def once(seconds: float, is_again: bool) -> _Ending:
                prompt = f"{task.prompt}\n\n{REBOOTED}" if is_again else task.prompt
                witness.transcript.add("referee" if is_again else "task", REBOOTED if is_again else prompt)
                return self._launch(
                    territory, replace(task, prompt=prompt, timeout_s=seconds), proxy, halt, on_progress
                )

            envelope, exit_code = _across_reboots(territory, task.timeout_s, halt, once, before_resuming)
            spent = time.monotonic() - started
            stall = witness.stall()
            witness.settle(0.5)
        timed_out = envelope.status != "completed" and spent >= task.timeout_s
        failure, note = _believed(envelope, exit_code, witness)
        if self.entrant.model is None and not witness.refusal:  # an arm with no model can meet no outage
            failure = _out_of_time(task) if timed_out else None
            note = envelope.failure.message if envelope.failure else ""
        if self.entrant.harness == COMMAND and envelope.result:
            witness.transcript.add("output", envelope.result)
        if stop.is_set() and envelope.failure:
            failure = _STOPPED
        elif timed_out and witness.requests and not witness.overspent:
            last = witness.trouble(asides=False)
            failure = last if last and last.kind.counts_as == "unavailable" else stall or _out_of_time(task)
        if failure:
            failure = replace(failure, message=witness.transcript.clean(failure.message))
            witness.transcript.add("referee", f"{failure.kind}: {failure.message}")
        elif note:
            witness.transcript.add("referee", note)
        return Work(
            failure, timed_out, spent, witness.usage, witness.model, "" if failure else note, witness.transcript
        )

    def _control(
        self, territory: Territory, task: Task, stop: threading.Event, before_resuming: Callable[[], None]
    ) -> Work:
        transcript = Transcript()
        started = time.monotonic()
        transcript.add("task", task.prompt)
        if self.entrant.harness == NOP:
            return Work(transcript=transcript)

        def once(seconds: float, is_again: bool) -> _Ending:
            if task.oracle_files:
                territory.put(task.oracle_files)
            ended = territory.shell(task.oracle, cwd=task.cwd, env=task.oracle_env, timeout=seconds, stop=stop)
            transcript.add("oracle", ended.stdout)
            kinds = {"timeout": _out_of_time(task), "stopped": _STOPPED}
            said = f"The oracle exited {ended.exit_code}: {last_words(ended)}" if ended.exit_code else None
            return _Ending(Envelope(self.entrant.arm, said, kinds.get(ended.cause), missed=bool(said)), ended.exit_code)

        envelope = _across_reboots(territory, task.timeout_s, stop, once, before_resuming).envelope
        timed_out = bool(envelope.failure and envelope.failure.kind is Kind.TIMEOUT)
        note = "" if envelope.failure else transcript.clean(envelope.result or "")
        return Work(envelope.failure, timed_out, time.monotonic() - started, note=note, transcript=transcript)

    def _launch(
        self, territory: Territory, task: Task, proxy: Proxy, stop: threading.Event, on_progress: Callable[[str], None]
    ) -> _Ending:
        """The launcher is given folders that the host lacks, so it reads none of the user's settings, and the reader
        opens no file that an agent could have written."""
        entrant = self.entrant
        wired = wiring.wire(entrant, proxy.token, task.images)
        command = self._program.command if self._program else (f"{_OURS}/bin/umpire", "agent")
        arm = Arm(
            entrant.arm, entrant.harness, wired.model, command, (*wired.args, *entrant.args), entrant.env | wired.env
        )
        job = Job(task.prompt, Path(task.cwd), task.timeout_s, None)
        launch = launch_for(arm, job, Settings(), Path(_OURS, "arm"), {"HOME": f"{_OURS}/no-home"})
        plan = launch.plan()
        reader = launch.reader(on_progress)
        files = {
            str(path): json.dumps(json.loads(text) | wired.settings) if path.name == "settings.json" else text
            for path, text in plan.files.items()
        }
        territory.put({place: encode(text) for place, text in (files | wired.files | _launchers()).items()})
        env = {**territory.env, **plan.env, "HOME": HOME}
        entered = replace(plan, argv=territory.inside(plan.argv, task.cwd), env=env)
        reader.most_failures += int(entrant.retry.get("times", 0))
        envelope = follow(entered, reader, replace(job, cwd=Path("/")), stop)
        return _Ending(envelope, reader.exit_code)


class _Halt(threading.Event):
    """Also counts as set once the proxy has refused a request for the budget."""

    def __init__(self, stop: threading.Event, witness: Witness) -> None:
        super().__init__()
        self._stop, self._witness = stop, witness

    def is_set(self) -> bool:
        return self._stop.is_set() or self._witness.overspent is not None


def _across_reboots(
    territory: Territory,
    seconds: float,
    stop: threading.Event,
    once: Callable[[float, bool], _Ending],
    before_resuming: Callable[[], None],
) -> _Ending:
    """Calls `once` with the time left, and again each time that a reboot has cut it off."""
    deadline = time.monotonic() + seconds
    is_again = False
    while True:
        boots = territory.boots
        try:
            ending = once(deadline - time.monotonic(), is_again)
        except TerritoryError as error:
            if territory.boots == boots and not is_again:
                raise
            ending = _Ending(Envelope("", str(error), missed=True))
        was_cut_off = ending.envelope.status != "completed" and territory.boots != boots
        if not was_cut_off or stop.is_set() or not territory.is_up():
            return ending
        before_resuming()
        if stop.is_set():
            return _Ending(Envelope("", failure=_STOPPED))
        if time.monotonic() >= deadline:
            return _Ending(Envelope("", failure=Failure(Kind.TIMEOUT, "its time ran out during a reboot")))
        is_again = True


def _believed(envelope: Envelope, exit_code: int | None, witness: Witness) -> tuple[Failure | None, str]:
    """The failure and the note of the work. An agent can forge a harness's output, so the proxy's record decides."""
    claim = envelope.failure
    if seen := witness.overspent or witness.trouble(asides=claim is not None):
        return seen, ""
    if not witness.requests and (witness.refusal or (claim and claim.kind in (Kind.HARNESS_ERROR, Kind.TIMEOUT))):
        why = f"the proxy refused {witness.refusal}" if witness.refusal else claim and claim.message
        return Failure(Kind.HARNESS_ERROR, f"The harness never reached the model: {why}"), ""
    if not claim or claim.kind.counts_as == "failed":
        return claim, ""
    if claim.kind is Kind.CANCELLED or any(exit_code in (-number, 128 + number) for number in _ENDINGS):
        return None, "The harness was killed from inside its territory."
    if claim.kind is Kind.HARNESS_ERROR:
        return claim, ""
    return None, f"The harness claimed `{claim.kind}`, which the proxy did not see."


def _out_of_time(task: Task) -> Failure:
    return Failure(Kind.TIMEOUT, f"it did not finish in {task.timeout_s:g} s")


def _launchers() -> dict[str, str]:
    folders = [f"{_OURS}/code", *map(str, own_libraries())]
    code = f"import sys; sys.path += {folders!a}; from umpire.__main__ import main; main()"
    return {
        f"{_OURS}/bin/umpire": f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", "-c", code])} "$@"\n',
        f"{HOME}/.local/share/umpire/hook": f'#!/bin/sh\nexec {_OURS}/bin/umpire hook "$1"\n',
    }
