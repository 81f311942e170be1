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
        benched = "; benched" * (standing.rest is not None)
        return (
            f"floor {standing.streak} in a row counts as {policy.penalty_grade:g}; belief {_belief(standing)}{benched}"
        )
    if kind is None or kind.counts_as == "failed":
        return f"a floor is no evidence; streak {standing.streak} of {policy.streak}"
    if kind.counts_as == "not_counted":
        return f"{kind} is not counted"
    shared = ", like every arm with its credential" * kind.blames_credential
    return f"{kind} says nothing of quality; cooling for {duration(standing.wait_s)}{shared}"


def reason(choice: Choice, standings: Sequence[Standing]) -> str:
    chosen = next(each for each in standings if each.arm == choice.arm)
    if choice.reason == "free_soonest":
        return f"Every arm is cooling, and this one is free soonest: {_condition(chosen)}."
    if choice.reason == "probe":
        return f"It is benched after {count(chosen.streak, 'floor')} in a row, and this run tests whether it is back."
    if choice.reason == "only_arm":
        return "It is the only arm that is neither cooling nor benched." if chosen.rest is None else "No other is free."
    after_cost = " after cost" * any(each.charge for each in standings)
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
            each.arm,
            _belief(each) if each.has_evidence else "-",
            f"{best[each.arm]:.0%}" if each.arm in best and each.has_evidence else "-",
            str(each.belief.evidence.grades),
            str(each.streak),
            dollars(each.cost, is_estimate=each.cost_is_estimate),
            _condition(each) if each.arm in best else f"{_condition(each)}; not in route.arms",
        )
        for each in standings
    ]
    show_table(("Arm", "Belief (90%)", "Best", "Grades", "Streak", "Cost", "State"), rows)
    for cooldown in dict.fromkeys(each.cooldown for each in standings):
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
            each.arm,
            _belief(each),
            str(each.belief.evidence.grades),
            f"{-each.charge:.3f}" if each.charge else "-",
            f"{choice.draws[each.arm]:.3f}" if each.arm in choice.draws else "-",
            f"{chances[each.arm]:.0%}",
            _condition(each),
        )
        for each in sorted(standings, key=lambda each: (each.arm != choice.arm, -chances[each.arm]))
    ]
    show_table(("Arm", "Belief (90%)", "Grades", "For cost", "Draw", "Picked", "State"), rows)


def _belief(standing: Standing) -> str:
    low, high = standing.belief.interval
    return f"{standing.belief.mean:.2f} ({low:.2f}-{high:.2f})"


def _condition(standing: Standing) -> str:
    if cooldown := standing.cooldown:
        through = f" on {cooldown.source}" * (cooldown.source != standing.arm)
        return f"cooling for {duration(standing.wait_s)} ({cooldown.cause}{through})"
    if standing.rest is not None:
        return f"benched for {count(standing.rest, 'update')}" if standing.rest else "benched, may be probed"
    state = "ready" if standing.belief.evidence.grades else "no grades yet"
    return f"{state}; prior from trials" if standing.belief.learned else state
