"""The `query` step: asks a role's arms, and asks again while an answer does not fit the schema."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from random import Random

from umpire.failures.envelope import Envelope, Usage
from umpire.flow.results import Answer, Result, Status
from umpire.flow.schemas import Mismatch
from umpire.flow.setup.backends import Player
from umpire.flow.setup.casting import Cast
from umpire.flow.steps.context import Context
from umpire.flow.steps.launching import ask
from umpire.flow.workflow import Step
from umpire.guard.api import Guard
from umpire.run import decisions
from umpire.run.judging.model import Outcome
from umpire.run.routing import open_router
from umpire.system.processes.interrupts import pause
from umpire.system.text import duration, fenced, flatten

_SCHEMA_RETRIES = 2
QUOTED_CHARACTERS = 20_000  # of an answer that is shown to the model again


@dataclass(frozen=True)
class _Reply:
    player: Player
    envelope: Envelope
    mismatch: str = ""  # why its last answer does not fit the schema

    @property
    def is_answer(self) -> bool:
        return not self.envelope.exit_code and not self.mismatch


def query(step: Step, cast: Cast, prompt: str, context: Context, *, is_applied: bool) -> Result:
    """An answer that will be applied is asked for with the ledger's briefing."""
    briefing = Guard(context.cwd, harness="umpire flow").briefing() if is_applied else ""
    request = step.answer_schema.request if step.answer_schema else ""
    asking = _Asking(step, "\n\n".join(part for part in (prompt, briefing, request) if part), context)
    replies = asking.replies(cast)
    usage = sum((reply.envelope.usage for reply in replies), Usage())
    answered = [reply for reply in replies if reply.is_answer]
    if len(answered) < (cast.min_success if cast.execution == "parallel" else 1):
        last = next(reply for reply in reversed(replies) if not reply.is_answer)
        return replace(_failure(last), usage=usage)
    answers = [Answer(reply.envelope.result or "", reply.player.arm.name, reply.player.name) for reply in answered]
    if cast.execution == "routed":
        answers = [replace(answers[0], grade=asking.grader(answered[0]))]
    sections = [f"=== {answer.name} ===\n{answer.text}" for answer in answers]
    return Result(output="\n\n".join(sections) if len(answers) > 1 else answers[0].text, answers=answers, usage=usage)


def _failure(reply: _Reply) -> Result:
    arm = reply.player.arm.name
    if reply.envelope.failure:
        return Result.of_failure(reply.envelope.failure, arm)
    if reply.mismatch:
        return Result(Status.FAILED, error=f"the answer of {arm} does not fit `output_schema`: {reply.mismatch}")
    return Result(Status.FAILED, error=f"{arm} gave up")


class _Asking:
    def __init__(self, step: Step, prompt: str, context: Context) -> None:
        self._step, self._prompt, self._context = step, prompt, context

    def replies(self, cast: Cast) -> list[_Reply]:
        players = list(cast.players.values())
        if cast.execution == "parallel":
            with ThreadPoolExecutor(self._context.settings["defaults"].get("max_concurrent", len(players))) as pool:
                return list(pool.map(self._ask, players))
        if cast.execution == "routed":
            return self._routed(cast.players)
        return self._in_turn(players[:1] if cast.execution == "first" else players)

    def grader(self, reply: _Reply) -> Callable[[Outcome], None]:
        arm, usage = reply.player.arm.name, reply.envelope.usage

        def grade(outcome: Outcome) -> None:
            with open_router([arm], self._context.settings, self._context.tell) as router:
                value = decisions.grade_of_outcome(outcome, router.policy.floor)
                if value is not None:
                    cost, is_estimate = usage.cost_usd, usage.cost_is_estimate
                    router.record(arm, value, category=self._step.role, cost=cost, cost_is_estimate=is_estimate)

        return grade

    def _in_turn(self, players: list[Player]) -> list[_Reply]:
        replies = []
        for player in players:
            replies.append(self._ask(player))
            if replies[-1].is_answer or self._context.time_left() <= 0:
                break
        return replies

    def _routed(self, players: dict[str, Player]) -> list[_Reply]:
        context, role = self._context, self._step.role
        replies: list[_Reply] = []
        with open_router(list(players), context.settings, context.tell) as router:
            for _ in players:
                tried = [reply.player.arm.name for reply in replies]
                left = [standing for standing in router.standings(category=role) if standing.arm not in tried]
                choice = decisions.next_arm(left, context.time_left(), Random())
                if not choice:
                    soonest = min(left, key=lambda standing: standing.wait_s)
                    cooling = Envelope(soonest.arm, failure=decisions.cause_of_cooling(soonest))
                    context.tell(decisions.how_to_end_cooling(soonest))
                    return replies or [_Reply(players[soonest.arm], cooling)]
                if choice.wait_s:
                    context.tell(f"waiting {duration(choice.wait_s)} for {choice.arm}, which is cooling down")
                    pause(choice.wait_s, context.stop)
                reply = self._ask(players[choice.arm])
                replies.append(reply)
                if reply.envelope.status == "unavailable":
                    router.record(choice.arm, 0, reply.envelope.failure, category=role)
                if reply.is_answer or context.time_left() <= 0:
                    break
        return replies

    def _ask(self, player: Player) -> _Reply:
        """With a schema, the answer is its JSON alone."""
        step, context, schema = self._step, self._context, self._step.answer_schema
        retries = _SCHEMA_RETRIES if step.retries is None else step.retries
        prompt, spent, fault = self._prompt, Usage(), ""
        for _ in range(1 + retries):
            envelope = ask(player, prompt, step, context)
            spent += envelope.usage
            envelope, text = replace(envelope, usage=spent), envelope.result or ""
            if envelope.exit_code or not schema:
                return _Reply(player, envelope)
            try:
                return _Reply(player, replace(envelope, result=schema.extract(text)))
            except Mismatch as mismatch:
                fault = str(mismatch)
            context.tell(flatten(f"{player.arm.name}: the answer does not fit the schema: {fault}", 300))
            if context.time_left() <= 0:
                break
            correction = f"This answer was given:\n{fenced(text[:QUOTED_CHARACTERS])}\n\nIt does not fit: {fault}"
            prompt = f"{self._prompt}\n\n{correction}\n\nAnswer again, in full."
        return _Reply(player, envelope, fault)
