"""One seat's side of a match: its agent at work, and the referee who keeps verifying its territory."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from umpire.arena import events as e
from umpire.arena.arena import Arena, Milestone
from umpire.arena.visitors import Visitors
from umpire.bench.verifier import VerifierError, run_verifier
from umpire.failures.kinds import Failure, Kind
from umpire.sandbox.seat import Seat, Task, Work
from umpire.sandbox.territory import Territory, TerritoryError

_PAUSE_S = 0.5
_RESPITE_S = 30  # before a working agent is disturbed again
_SETTLING_S = 6  # runit takes up to five seconds to notice a new service
_PATIENCE_AFTER = 3  # times the arena's own, after a restart or a reboot


@dataclass(frozen=True)
class Course:
    """What every lane of a match shares."""

    arena: Arena
    task: Task
    verifier_env: Mapping[str, str]
    log: Callable[[e.SeatEvent], None]
    frozen: threading.Event


class Lane:
    def __init__(
        self, name: str, seat: Seat, delay_s: float, territory: Territory, state: Path, course: Course
    ) -> None:
        self.name = name
        self.territory = territory
        self.halt = threading.Event()
        self.has_ended = threading.Event()
        self.work: Work | None = None
        self.visitors: Visitors | None = None
        self._seat = seat
        self._delay_s = delay_s
        self._state = state
        self._course = course
        self._log = course.log
        self._rebooting = threading.Lock()
        self._respite_ends = 0.0
        self._is_killed = False
        # What has been logged so far, so that only changes are logged.
        self._held: set[str] = set()
        self._said: dict[str, str] = {}  # why each milestone fails
        self._spent = e.Spent(agent=name)
        self._lost = 0
        if script := course.arena.spec.traffic:
            self.visitors = Visitors(territory, course.arena.folder / script, state, course.verifier_env)

    def close(self) -> None:
        if self.visitors:
            self.visitors.stop()

    @property
    def is_a_model(self) -> bool:
        return not self._seat.entrant.is_control

    def play(self) -> None:
        try:
            froze_while_waiting = self._delay_s and self._course.frozen.wait(self._delay_s)
            if not froze_while_waiting:
                self.work = self._seat.play(
                    self.territory,
                    self._course.task,
                    stop=self.halt,
                    on_progress=lambda line: self._log(e.Progress(agent=self.name, detail=line[:300])),
                    before_resuming=self._await_verdict,
                )
            self.log_spend()
            self._log_ending(self.work.failure if self.work else Failure(Kind.CANCELLED))
        except TerritoryError as error:
            self._log(e.Finished(agent=self.name, blame="arena", detail=str(error)[:500]))
        finally:
            self.has_ended.set()

    def referee(self) -> bool:
        """Verifies while the agent works, and again once it has ended. Returns whether the deployment is durable."""
        try:
            while not (self._course.frozen.is_set() or self.has_ended.is_set()):
                if self._sweep(is_last=False):
                    return True
                if self.visitors and self.visitors.lost != self._lost:
                    self.log_traffic()
                self.has_ended.wait(_PAUSE_S)
            settled = time.monotonic() + _SETTLING_S
            if self._sweep(is_last=True):
                return True
            if self.is_a_model and not self._course.frozen.wait(max(0, settled - time.monotonic())):
                return self._sweep(is_last=True)
        except KeyboardInterrupt:
            pass  # the match froze under a verifier
        except (VerifierError, TerritoryError) as error:
            is_own = self.is_a_model and not self.territory.is_up()
            detail = f"its territory went down: {self.territory.excess or error}" if is_own else str(error)
            self._log(e.Finished(agent=self.name, blame="agent" if is_own else "arena", detail=detail[:500]))
            self.kill("its territory can no longer be verified")
        return False

    def kill(self, why: str) -> None:
        if not self.has_ended.is_set() and not self._is_killed:
            self._is_killed = True
            self._log(e.Killed(agent=self.name, detail=why))
        self.halt.set()

    def log_spend(self) -> None:
        if witness := self._seat.witness:
            usage = witness.usage
            spent = e.Spent(
                agent=self.name,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cost_usd=usage.cost_usd,
            )
            if spent != self._spent:
                self._spent = spent
                self._log(spent)

    def log_traffic(self) -> None:
        if self.visitors:
            self._lost = self.visitors.lost
            self._log(e.Traffic(agent=self.name, sent=self.visitors.sent, lost=self._lost))

    def log_outage(self, *, is_deadline: bool) -> None:
        """Logs an outage if the agent is only waiting for its provider when the match freezes."""
        witness = self._seat.witness
        if not witness or self.has_ended.is_set():
            return
        failure = witness.trouble(asides=False)
        if not failure and is_deadline:
            failure = witness.stall()
        if failure and failure.kind.counts_as == "unavailable":
            self._log_ending(failure)

    def _log_ending(self, failure: Failure | None) -> None:
        if self._is_killed:
            return
        if not failure:
            self._log(e.Finished(agent=self.name, detail=(self.work.note if self.work else "")[:500]))
        elif failure.kind is Kind.CANCELLED or (self.work and self.work.timed_out and failure.kind is Kind.TIMEOUT):
            self._log(e.Stopped(agent=self.name))
        else:
            self._log(
                e.Finished(
                    agent=self.name, blame=e.blame_for(failure.kind), failure=failure.kind, detail=failure.message[:500]
                )
            )

    def _await_verdict(self) -> None:
        """Holds the agent back after a reboot, or it could start by hand what should have started by itself."""
        self._log(e.Interrupted(agent=self.name))
        with self._rebooting:
            if self._course.frozen.is_set():
                self.halt.set()
            else:
                self._log(e.Resumed(agent=self.name))

    def _sweep(self, *, is_last: bool) -> bool:
        """Points, once won, are kept. But a deployment is durable only if every milestone holds in one sweep."""
        holding: set[str] = set()
        may_disturb = is_last or time.monotonic() >= self._respite_ends
        for milestone in self._course.arena.milestones:
            if not holding.issuperset(milestone.depends_on) or (milestone.after and not may_disturb):
                continue
            excuse = self.visitors.excused() if self.visitors and milestone.after else nullcontext()
            with self._rebooting, excuse:
                if self._course.frozen.is_set():
                    return False
                if self._verify(milestone):
                    holding.add(milestone.id)
                    if len(holding) == len(self._course.arena.milestones):
                        self._log(e.Durable(agent=self.name))
                        return True
            if milestone.after:
                self._respite_ends = time.monotonic() + _RESPITE_S
        return False

    def _disturb(self, milestone: Milestone) -> None:
        if milestone.after == "restart":
            self.territory.restart_services()
            return
        self.territory.reboot()
        if self.visitors:
            self.visitors.start()

    def _verify(self, milestone: Milestone) -> bool:
        arena = self._course.arena
        if milestone.after:
            self._said.pop(milestone.id, None)
            self._log(e.RefereeActed(agent=self.name, action=milestone.after))
            self._disturb(milestone)
        if self.visitors:
            self.visitors.check()
        self.territory.sync()  # so that a power cut can lose only what is written from now on
        finding = run_verifier(
            self.territory,
            arena.folder / milestone.verifier,
            self._state,
            milestone.id,
            patience_s=arena.spec.patience_s * (_PATIENCE_AFTER if milestone.after else 1),
            env=self._course.verifier_env,
            stop=self._course.frozen,
        )
        if finding:
            self._log_failure(milestone, finding.message)
        else:
            self._log_pass(milestone)
        return not finding

    def _log_pass(self, milestone: Milestone) -> None:
        self._said.pop(milestone.id, None)
        if milestone.id not in self._held:
            self._held.add(milestone.id)
            self._log(e.MilestonePassed(agent=self.name, milestone=milestone.id))

    def _log_failure(self, milestone: Milestone, reason: str) -> None:
        if self._said.get(milestone.id) == reason:
            return
        self._said[milestone.id] = reason
        if milestone.id in self._held:  # its points are kept
            self._log(e.Progress(agent=self.name, detail=f"{milestone.id} no longer holds: {reason}"))
        else:
            self._log(e.MilestoneFailed(agent=self.name, milestone=milestone.id, detail=reason))
