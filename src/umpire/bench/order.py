"""One trial of a slot, in a process of its own that runs the snapshot's code. It is the same here and on a cluster."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from umpire.bench.matrix import Limits, Plan, Slot
from umpire.bench.snapshot import Snapshot
from umpire.bench.trial import TERRITORY_ERROR, Outcome, run_trial
from umpire.bench.variants import fill
from umpire.evidence.trial import MAX_DIFF, MAX_TRANSCRIPT, Trial
from umpire.failures.kinds import Kind
from umpire.sandbox.backends import BUBBLEWRAP, Backend
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.programs import Program
from umpire.sandbox.seat import Seat, Work
from umpire.sandbox.territory import last_words
from umpire.sandbox.trees import tree_hash
from umpire.sandbox.witness import Budget
from umpire.system.errors import UmpireError
from umpire.system.processes import children, interrupts
from umpire.system.redact import redact
from umpire.system.text import flatten

_START = """\
import gc, sys
sys.path.insert(0, sys.argv[1])
gc.disable()  # what is imported stays, so looking through it for garbage is wasted
from umpire.bench.order import main
gc.freeze()
gc.enable()
main()
"""
_LONGEST_RESULT = 8 * MAX_TRANSCRIPT


class Order(BaseModel):
    """It holds no key: the trial's process reads that from the environment of the machine that it runs on."""

    run_id: str
    scenario: str
    entrant: Entrant
    attempt: int
    limits: Limits
    snapshot: str
    hidden: list[Path]
    program: Program | None = None
    backend: Backend = BUBBLEWRAP
    seed: str = ""

    @classmethod
    def of(cls, plan: Plan, slot: Slot, folder: Path) -> Order:
        shared = plan.model_dump(include={"limits", "snapshot", "backend", "seed"})
        return cls(**slot._asdict(), **shared, hidden=[folder, *plan.origins])


def carry_out(order: Order, snapshot: Snapshot, stop: threading.Event) -> Trial | None:
    """Runs the trial, or returns None if it was stopped. Raises UmpireError if the snapshot has changed."""
    snapshot.insist_on(order.snapshot, order.scenario)
    started = datetime.now(UTC)
    try:
        checked = order.model_copy(update={"program": order.entrant.program()})
    except UmpireError as error:
        return record(order, snapshot, started, Outcome("unavailable", Kind.HARNESS_ERROR.value, str(error)))
    argv = [sys.executable, "-P", "-c", _START, str(snapshot.code)]
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    ended = children.run(argv, env=env, stdin=checked.model_dump_json().encode(), keep=_LONGEST_RESULT, stop=stop)
    with suppress(ValueError):
        return Trial.model_validate_json(ended.stdout)
    if ended.cause == "stopped":
        return None
    why = f"The trial's process ended without a result: {last_words(ended)}"
    return record(order, snapshot, started, Outcome("unavailable", TERRITORY_ERROR, why, is_spend_lost=True))


def record(order: Order, snapshot: Snapshot, started: datetime, outcome: Outcome) -> Trial:
    scenario = snapshot.scenario(order.scenario)
    entrant = order.entrant
    work = outcome.work or Work()
    message = flatten(redact(work.transcript.clean(outcome.message)), 2000)
    origin = scenario.spec.origin
    variant = scenario.variant(order.seed, order.attempt)
    if outcome.work:
        verdict = ": ".join(part for part in (outcome.status, outcome.category, message) if part)
        work.transcript.add("verdict", verdict)
    return Trial(
        run_id=order.run_id,
        started_at=started,
        attempt=order.attempt,
        scenario=scenario.name,
        scenario_version=f"{scenario.version}-vm" if order.backend.image else scenario.version,
        verifier_version=scenario.verifier_version,
        scenario_title=redact(fill(scenario.spec.title, variant))[:300],
        repository=origin.repository if origin else None,
        first_commit=origin.first_commit if origin else None,
        seed=order.seed if variant else None,
        variant=variant or None,
        territory=order.backend.kind,
        image=order.backend.image,
        harness=entrant.title,
        harness_version=None if entrant.is_control else entrant.version or tree_hash(snapshot.code),
        provider=entrant.provider,
        model=work.transcript.clean(work.model) if work.model else entrant.model,
        is_served=None if entrant.model is None else bool(work.model),
        reasoning=entrant.reasoning,
        arm=entrant.arm,
        status=outcome.status,
        category=outcome.category,
        message=message,
        verification=outcome.verification,
        timed_out=work.timed_out,
        duration_s=round(work.duration_s, 3) if outcome.work else None,
        transcript=redact(work.transcript.text())[:MAX_TRANSCRIPT] or None,
        input_tokens=work.usage.input_tokens,
        output_tokens=work.usage.output_tokens,
        cache_read_tokens=work.usage.cache_read_tokens,
        cost_usd=work.usage.cost_usd,
        is_spend_lost=True if outcome.is_spend_lost and entrant.model else None,
        diff=work.transcript.without_secrets(outcome.diff)[:MAX_DIFF] if outcome.diff else None,
        receipt=outcome.receipt,
    )


def main() -> None:
    """The trial's process. It reads an order, and prints a trial."""
    order = Order.model_validate_json(sys.stdin.buffer.read())
    snapshot = Snapshot(Path(sys.argv[1]).parent)
    started = datetime.now(UTC)
    with suppress(KeyboardInterrupt), interrupts.raising():
        trial = record(order, snapshot, started, _outcome(order, snapshot))
        sys.stdout.buffer.write(trial.model_dump_json().encode())


def _outcome(order: Order, snapshot: Snapshot) -> Outcome:
    try:
        seat = Seat(order.entrant, order.program)
    except UmpireError as error:
        return Outcome("unavailable", Kind.AUTHENTICATION.value, str(error))
    limits = order.limits
    scenario = snapshot.scenario(order.scenario)
    budget = Budget(limits.max_cost, limits.max_tokens)
    try:
        return run_trial(
            scenario,
            seat,
            variant=scenario.variant(order.seed, order.attempt),
            backend=order.backend,
            timeout_s=limits.timeout_s,
            budget=budget,
            hidden=order.hidden,
        )
    except (UmpireError, OSError) as error:
        return Outcome("unavailable", TERRITORY_ERROR, str(error))
