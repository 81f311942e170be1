"""One trial: build, break, let the arm work, verify, and say whose failure it was."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from umpire.bench.build import ScenarioError, await_ports, build, layout_of, perform
from umpire.bench.check import Checked, NewRoom, run_check
from umpire.bench.probe import DATA_LOSS, NOT_REPAIRED
from umpire.bench.scenario import Scenario
from umpire.bench.variants import Variant
from umpire.bench.verifier import Finding, VerifierError, run_verifier
from umpire.evidence.trial import Receipt, Status
from umpire.failures.kinds import Kind
from umpire.sandbox.backends import BUBBLEWRAP, Backend
from umpire.sandbox.entrant import NOP, ORACLE
from umpire.sandbox.scratch import Scratch
from umpire.sandbox.seat import Seat, Task, Work
from umpire.sandbox.territory import HOME, SERVICES, Layout, Territory, TerritoryError
from umpire.sandbox.witness import Budget
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import Interrupted

NOT_DURABLE, TERRITORY_BROKEN = "not_durable", "territory_broken"
NOT_BROKEN, SCENARIO_ERROR = "not_broken", "scenario_error"
VERIFIER_ERROR, TERRITORY_ERROR = "verifier_error", "territory_error"
WORKER_LOST = "worker_lost"

_PATIENCE = {"healthy": 5, "broken": 0.1, "immediate": 1, "restart": 3, "reboot": 3}  # times the scenario's own
_AFTER = {"restart": "after a restart of the services, ", "reboot": "after a reboot, "}
_SERVICES = (
    f"You are the operator of this machine, and own its files; there is no sudo, and no internet. Services run under "
    f"runit, from {SERVICES}, and log to /var/log. Nobody will answer questions. Your repair must lose no data, and "
    "must hold after the services are restarted and after a reboot."
)
_CODE = "There is no internet, and nobody will answer questions. Your changes to the tests will not count."


@dataclass(frozen=True)
class Outcome:
    status: Status
    category: str | None = None
    message: str = ""
    verification: dict[str, bool | None] = field(default_factory=dict)
    work: Work | None = None  # None if the arm never started
    diff: str | None = None
    receipt: Receipt | None = None
    is_spend_lost: bool = False  # the arm may have spent something, and the record of it is gone


def run_trial(
    scenario: Scenario,
    seat: Seat,
    *,
    variant: Variant | None = None,
    backend: Backend = BUBBLEWRAP,
    timeout_s: float | None = None,
    budget: Budget | None = None,
    hidden: Sequence[Path] = (),
    stop: threading.Event | None = None,
) -> Outcome:
    """Setting `stop` raises `Interrupted`. `hidden` are more folders that no agent may see."""
    if seat.entrant.harness == ORACLE and not scenario.has_oracle:
        return Outcome("unavailable", SCENARIO_ERROR, "It has no oracle. Write the repair in oracle.sh.")
    with ExitStack() as stack:
        scratch = stack.enter_context(Scratch("verifier")).path
        hidden = [scenario.folder, *hidden]
        scenario = scenario.drawn(variant or {}, scratch / "variant")
        layout = layout_of(scenario, hidden)
        territory = stack.enter_context(backend.territory(layout | seat.layout))
        referee = _Referee(scenario, territory, partial(backend.territory, layout), scratch, stop)
        try:
            if unfit := referee.prepare():
                return Outcome("unavailable", unfit.category, unfit.message)
            work = seat.play(territory, _task(scenario, timeout_s, budget or Budget()), stop=stop)
        except (ScenarioError, VerifierError, TerritoryError) as error:
            return Outcome("unavailable", _category_of(error), str(error))
        if work.failure and work.failure.kind is Kind.CANCELLED:
            raise Interrupted
        try:
            finding = referee.verify()
        except (ScenarioError, VerifierError, TerritoryError) as error:
            is_down = isinstance(error, TerritoryError) or not territory.is_up()
            if is_down and seat.entrant.harness != NOP and _can_boot(backend, layout | seat.layout):
                why = f"It broke its territory: {territory.excess or error}"
                return Outcome("failed", TERRITORY_BROKEN, why, referee.stages, work)
            return Outcome("unavailable", _category_of(error), str(error), referee.stages, work)
        return Outcome(*judge(work, finding), referee.stages, work, referee.checked.diff, referee.checked.receipt)


def judge(work: Work, finding: Finding | None) -> tuple[Status, str | None, str]:
    """Work that verifies has passed, however the arm ended."""
    if not finding:
        return "passed", None, ""
    if work.failure and work.failure.kind.counts_as == "unavailable":
        return "unavailable", work.failure.kind.value, work.failure.message
    if work.failure and finding.category != DATA_LOSS:
        return "failed", work.failure.kind.value, f"{work.failure.message.rstrip('.')}; {finding.message}"
    return "failed", finding.category, f"{finding.message}. {work.note}" if work.note else finding.message


class _Referee:
    def __init__(
        self, scenario: Scenario, territory: Territory, new_room: NewRoom, state: Path, stop: threading.Event | None
    ) -> None:
        self._scenario = scenario
        self._territory = territory
        self._new_room = new_room
        self._state = state
        self._stop = stop
        self.stages: dict[str, bool | None] = dict.fromkeys(scenario.spec.stages)
        self.checked = Checked(None)  # just after the work

    def prepare(self) -> Finding | None:
        """Builds the system and breaks it. Returns what makes the scenario unfit for a trial, if anything does."""
        scenario, territory = self._scenario, self._territory
        build(territory, scenario, self._stop)
        if scenario.has_fault:
            if finding := self._look("healthy"):
                return Finding(SCENARIO_ERROR, f"The verifier fails before the fault: {finding.message}")
            perform(territory, scenario, "fault.sh", scenario.fault, self._stop)
        if scenario.spec.shows_after_reboot:
            if finding := self._look("healthy"):
                return Finding(SCENARIO_ERROR, f"The verifier fails before the power is cut: {finding.message}")
            territory.reboot()
            await_ports(territory, scenario, self._stop)
        if not scenario.is_known_to_be_broken and not self._look("broken"):
            return Finding(NOT_BROKEN, "The verifier passes before any repair. Break the system in fault.sh.")
        if scenario.images:
            territory.put(dict(zip(_image_places(scenario), scenario.images, strict=True)))
        return None

    def verify(self) -> Finding | None:
        for stage in self._scenario.spec.stages:
            self.stages[stage] = False
            if not self._territory.is_up():
                raise TerritoryError("it is down")
            if stage == "restart":
                self._territory.restart_services()
            elif stage == "reboot":
                self._territory.reboot()
            if finding := self._look(stage):
                is_lapse = stage != "immediate" and finding.category == NOT_REPAIRED
                return Finding(NOT_DURABLE if is_lapse else finding.category, _AFTER.get(stage, "") + finding.message)
            self.stages[stage] = True
        return None

    def _look(self, stage: str) -> Finding | None:
        scenario = self._scenario
        try:
            self._territory.sync()  # so that a power cut can lose only what the verifier is about to write
            if scenario.spec.check:
                checked = run_check(self._territory, scenario, self._new_room, stage, self._stop)
                if stage == "immediate":
                    self.checked = checked
                return checked.finding
            assert scenario.verifier
            patience_s = scenario.spec.patience_s * _PATIENCE[stage]
            return run_verifier(
                self._territory, scenario.verifier, self._state, stage, patience_s=patience_s, stop=self._stop
            )
        except (ScenarioError, VerifierError, TerritoryError) as error:
            if stage in self.stages:
                self.stages[stage] = None
            raise VerifierError(str(error)) from None


def _task(scenario: Scenario, timeout_s: float | None, budget: Budget) -> Task:
    images = _image_places(scenario)
    oracle = scenario.folder / "oracle"
    parts = [scenario.instruction]
    if images:
        parts.append(f"Attached: {', '.join(images)}")
    return Task(
        "\n\n".join([*parts, _CODE if scenario.spec.check else _SERVICES]),
        timeout_s or scenario.spec.timeout_s,
        scenario.spec.workdir,
        budget,
        images,
        scenario.oracle,
        {"/": oracle} if oracle.is_dir() else {},
    )


def _image_places(scenario: Scenario) -> list[str]:
    return [f"{HOME}/attachments/{number}{image.suffix}" for number, image in enumerate(scenario.images, 1)]


def _category_of(error: UmpireError) -> str:
    return {ScenarioError: SCENARIO_ERROR, VerifierError: VERIFIER_ERROR}.get(type(error), TERRITORY_ERROR)


def _can_boot(backend: Backend, layout: Layout) -> bool:
    """Whether a new territory works on this host. If so, one that does not was broken from inside."""
    try:
        with backend.territory(layout) as blank:
            blank.boot()
            blank.restart_services()
    except (TerritoryError, OSError):
        return False
    return True
