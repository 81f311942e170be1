"""What the `route` commands print."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from umpire.cli.output import say, show_table
from umpire.failures.kinds import Kind
from umpire.route.choice import Choice, Standing
from umpire.route.policy import Policy
from umpire.route.state import Verdict
from umpire.system.text import count, dollars, duration


def standing_fields(standing: Standing) -> dict[str, Any]:
    belief, cooldown = standing.belief, standing.cooldown
    evidence = belief.evidence
    return {
        "arm": standing.arm,
        "belief": {"mean": round(belief.mean, 4), "interval": [round(end, 4) for end in belief.interval]},
        "evidence": {
            "grades": evidence.grades,
            "weight": round(evidence.weight, 2),
            "mean": round(evidence.mean, 4) if evidence.grades else None,
        },
        "prior": belief.learned and {"grade": round(belief.learned.mean, 4), "weight": round(belief.learned.weight, 2)},
        "runs": standing.runs,
        "streak": standing.streak,
        "benched": standing.rest is not None,
        "cooldown": cooldown and cooldown._asdict() | {"remaining_s": round(standing.wait_s, 3)},
        "cost_usd": standing.cost,
        "cost_is_estimate": standing.cost_is_estimate,
        "has_evidence": standing.has_evidence,
    }


def choice_fields(choice: Choice) -> dict[str, Any]:
    return {"arm": choice.arm, "reason": choice.reason, "wait_s": round(choice.wait_s, 3)}


def outcome(verdict: Verdict, kind: Kind | None, standing: Standing, policy: Policy) -> str:
    if verdict is Verdict.UPDATE:
        return f"belief {_belief(standing)} from {count(standing.belief.evidence.grades, 'grade')}"
    if verdict is Verdict.PENALIZE:
        benched = "" if standing.rest is None else "; benched"
        streak = f"{standing.streak} grades in a row at or under the floor"
        return f"{streak}, so this one counts as {policy.penalty_grade:g}; belief {_belief(standing)}{benched}"
    if kind is None or kind.counts_as == "failed":
        streak = f"streak {standing.streak} of {policy.streak}"
        return f"a grade at or under the floor ({policy.floor:g}) is not counted; {streak}"
    if kind.counts_as == "not_counted":
        return f"{kind} is not counted"
    shared = ", like every arm with its credential" if kind.blames_credential else ""
    return f"{kind} says nothing of quality; cooling down for {duration(standing.wait_s)}{shared}"


def reason(choice: Choice, standings: Sequence[Standing]) -> str:
    chosen = next(standing for standing in standings if standing.arm == choice.arm)
    if choice.reason == "free_soonest":
        return f"Every arm is cooling down, and this one is free soonest: {_condition(chosen)}."
    if choice.reason == "probe":
        return (
            f"It is benched after {count(chosen.streak, 'very low grade')} in a row. This run tests whether it is back."
        )
    if choice.reason == "only_arm":
        if chosen.rest is None:
            return "It is the only arm that is neither cooling down nor benched."
        return "It is benched, but no other arm is free."
    after_cost = " after cost" if any(standing.charge for standing in standings) else ""
    if not chosen.belief.evidence.grades:
        return f"It has no grades here yet, and its draw was the highest{after_cost}."
    known = [standing for standing in standings if standing.arm in choice.draws and standing.has_evidence]
    leader = max(known, key=lambda standing: standing.belief.mean - standing.charge)
    if leader is chosen:
        return f"It has the best belief{after_cost} of the arms in play, and its draw was the highest."
    return f"Exploring: {leader.arm} has the best belief{after_cost}, but this arm's draw was higher."


def show_status(standings: Sequence[Standing], best: Mapping[str, float]) -> None:
    rows = [
        (
            standing.arm,
            _belief(standing) if standing.has_evidence else "-",
            f"{best[standing.arm]:.0%}" if standing.arm in best and standing.has_evidence else "-",
            str(standing.belief.evidence.grades),
            str(standing.streak),
            dollars(standing.cost, is_estimate=standing.cost_is_estimate),
            _condition(standing) if standing.arm in best else f"{_condition(standing)}; not in route.arms",
        )
        for standing in standings
    ]
    show_table(("Arm", "Belief (90%)", "Best", "Grades", "Streak", "Cost", "State"), rows)
    for cooldown in dict.fromkeys(standing.cooldown for standing in standings):
        if cooldown and cooldown.message:
            say((f"{cooldown.source} said: {cooldown.message}", "dim"))


def show_explanation(
    choice: Choice, standings: Sequence[Standing], chances: Mapping[str, float], category: str | None
) -> None:
    say((choice.arm, "bold"))
    say(reason(choice, standings))
    if category:
        say(f"Beliefs are for `{category}`; each starts from the arm's belief over all tasks.")
    say()
    rows = [
        (
            standing.arm,
            _belief(standing),
            str(standing.belief.evidence.grades),
            f"{-standing.charge:.3f}" if standing.charge else "-",
            f"{choice.draws[standing.arm]:.3f}" if standing.arm in choice.draws else "-",
            f"{chances[standing.arm]:.0%}",
            _condition(standing),
        )
        for standing in sorted(standings, key=lambda standing: (standing.arm != choice.arm, -chances[standing.arm]))
    ]
    show_table(("Arm", "Belief (90%)", "Grades", "For cost", "Draw", "Picked", "State"), rows)


def _belief(standing: Standing) -> str:
    low, high = standing.belief.interval
    return f"{standing.belief.mean:.2f} ({low:.2f}-{high:.2f})"


def _condition(standing: Standing) -> str:
    if cooldown := standing.cooldown:
        through = "" if cooldown.source == standing.arm else f" on {cooldown.source}"
        return f"cooling down for {duration(standing.wait_s)} ({cooldown.cause}{through})"
    if standing.rest is not None:
        return f"benched for {count(standing.rest, 'update')}" if standing.rest else "benched, may be probed"
    state = "ready" if standing.belief.evidence.grades else "no grades yet"
    return f"{state}; prior from trials" if standing.belief.learned else state
