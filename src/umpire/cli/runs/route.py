"""`route pick`, `record`, `status`, `explain`, `learn` and `reset`."""

from __future__ import annotations

from random import Random
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Arms, Category
from umpire.cli.output import Json, say, show_json, warn
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.redact import redact
from umpire.system.text import flatten

if TYPE_CHECKING:
    from umpire.route import Router
    from umpire.route.choice import Choice, Standing

app = typer.Typer(no_args_is_help=True, help="Pick the harness and model for a run, and learn from its grade.")

Arm = Annotated[str, typer.Argument(help="An arm, as harness:model.", show_default=False)]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Make the random choice repeatable.")]
_NO_ARMS = (
    "There are no arms: no harness is on PATH, and none has been recorded. "
    "Name some with `umpire config set --user route.arms '[\"harness:model\"]'`."
)


@app.command()
def pick(category: Category = None, arms: Arms = None, seed: Seed = None, as_json: Json = False) -> None:
    """Print the arm that your script should use next. It may be any arm that has been recorded."""
    from umpire.cli.runs import route_report as report

    standings, choice = _choose(arms, category, seed)
    if as_json:
        show_json(report.choice_fields(choice))
        return
    say(choice.arm)
    if choice.wait_s:
        say(report.reason(choice, standings), error=True)


@app.command()
def record(
    arm: Arm,
    grade: Annotated[
        str, typer.Option(metavar="0..1", help="How good the result was: 1 if it worked, 0.35 if it failed.")
    ],
    failure: Annotated[str | None, typer.Option(metavar="KIND", help="Why it failed, such as rate_limited.")] = None,
    retry_after: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The wait that the provider asked for.")
    ] = None,
    message: Annotated[str, typer.Option(metavar="TEXT", help="The failure's message, for `status` to show.")] = "",
    category: Category = None,
    cost: Annotated[float | None, typer.Option(metavar="USD", help="What the run cost, in dollars.")] = None,
    as_json: Json = False,
) -> None:
    """Record how a run went. The first word of the output is UPDATE, SKIP or PENALIZE."""
    from umpire.cli.runs import route_report as report
    from umpire.failures.kinds import Failure, kind_named
    from umpire.harnesses.running.arms import full_name

    if failure is None and (message or retry_after is not None):
        raise UmpireError("--retry-after and --message describe a failure. Add --failure KIND.")
    kind = None if failure is None else kind_named(failure)
    try:
        number = float(grade)
    except ValueError:
        raise UmpireError(f"A grade must be a number from 0 to 1, not `{flatten(redact(grade), 40)}`.") from None
    failed = kind and Failure(kind, message, retry_after_s=retry_after)
    arm = full_name(arm)
    with _router([arm]) as router:
        verdict = router.record(arm, number, failed, category=category, cost=cost)
        [standing] = router.standings(category=category)
    if as_json:
        show_json({"verdict": verdict} | report.standing_fields(standing))
    else:
        say((verdict, "bold"), f" {arm}: {report.outcome(verdict, kind, standing, router.policy)}")


@app.command()
def status(category: Category = None, as_json: Json = False) -> None:
    """Show each arm's expected grade, its chance of being best, and whether it is ready."""
    from umpire.cli.runs import route_report as report
    from umpire.cli.runs.priors import priors_here
    from umpire.harnesses.running.arms import full_name
    from umpire.route.choice import chances_of_being_best

    with _router(adopt=True) as router:
        router.verify()
        usual = [standing.arm for standing in router.standings()]
        informed = router.informed_arms()
    settings = here.settings(find_project("."))
    mined = priors_here(usual, settings, and_those_tried=True)
    with _router([*usual, *informed, *mined]) as router:
        standings = sorted(
            router.standings(category=category), key=lambda standing: (not standing.has_evidence, -standing.belief.mean)
        )
    configured = list(map(full_name, settings["route.arms"]))
    in_use = [standing for standing in standings if standing.arm in (configured or usual)]
    best = chances_of_being_best(in_use, Random(0))
    if as_json:
        arms = [
            report.standing_fields(standing) | {"chance_best": best.get(standing.arm), "in_use": standing.arm in best}
            for standing in standings
        ]
        show_json({"category": category, "arms": arms, "repository_priors": list(mined)})
    elif standings:
        report.show_status(standings, best)
        if mined:
            say(f"This repository's own benchmark sets the prior of {', '.join(mined)}. See `umpire bench report`.")
    else:
        say(_NO_ARMS)


@app.command()
def explain(category: Category = None, arms: Arms = None, seed: Seed = None, as_json: Json = False) -> None:
    """Pick an arm and say why. With the same --seed, it is the arm that `pick` gives."""
    from umpire.cli.runs import route_report as report
    from umpire.route.choice import chances_of_being_picked

    standings, choice = _choose(arms, category, seed)
    chances = chances_of_being_picked(standings, Random(0))
    if as_json:
        rows = [
            report.standing_fields(standing)
            | {
                "draw": choice.draws.get(standing.arm),
                "cost_charge": standing.charge,
                "chance_picked": chances[standing.arm],
            }
            for standing in standings
        ]
        show_json(report.choice_fields(choice) | {"category": category, "arms": rows})
    else:
        report.show_explanation(choice, standings, chances, category)


@app.command()
def learn(
    arms: Annotated[
        list[str] | None, typer.Option("--arm", metavar="ARM", help="Learn only about these arms. May be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Start the router's belief about each arm from its results in `umpire bench`."""
    from umpire.evidence.body import load
    from umpire.evidence.priors import lessons
    from umpire.evidence.repositories import unmined
    from umpire.evidence.store import Store
    from umpire.run.decisions import grade

    with Store() as store:
        evidence = unmined(load(store))
    with _router(arms, adopt=not arms) as router:
        known = [standing.arm for standing in router.standings()]
        rows = []
        for lesson in lessons(evidence, known, and_those_tried=not arms):
            mean = lesson.mean_grade(grade(False, router.policy.floor))
            router.set_prior(lesson.arm, mean, lesson.weight)
            rows.append(lesson._asdict() | {"grade": round(mean, 4), "weight": lesson.weight})
    unmatched = [arm for arm in known if all(row["arm"] != arm for row in rows)]
    if as_json:
        show_json({"priors": rows, "unmatched": unmatched})
        return
    for row in rows:
        say("{arm}: {passed} of {evaluated} passed; a prior of {grade:.2f}, worth {weight:g} grades.".format_map(row))
    if unmatched:
        say(f"No evaluated trial has the harness and model of {', '.join(unmatched)}.")
    elif not rows:
        say("No arm has evaluated trials. Name one with --arm, or make some with `umpire bench run`.")


@app.command()
def reset(
    arm: Arm,
    forget: Annotated[bool, typer.Option("--forget", help="Also take it off the list of recorded arms.")] = False,
) -> None:
    """Forget what the router has learnt about an arm, and end its cooldown."""
    from umpire.harnesses.running.arms import full_name

    arm = full_name(arm)
    with _router() as router:
        router.reset(arm, forget=forget)
    say(f"{'Forgot' if forget else 'Reset'} {arm}.")


def _choose(arms: list[str] | None, category: str | None, seed: int | None) -> tuple[list[Standing], Choice]:
    from umpire.route.choice import choose

    with _router(arms) as router:
        standings = router.standings(category=category)
    if not standings:
        raise UmpireError(_NO_ARMS)
    return standings, choose(standings, Random(seed))


def _router(arms: list[str] | None = None, *, adopt: bool = False) -> Router:
    from umpire.cli.runs.priors import priors_here
    from umpire.harnesses.running.arms import arms_on_path
    from umpire.run.routing import open_router

    settings = here.settings(find_project("."))
    here.mention_waiting(settings, "route")
    named = arms or settings["route.arms"]
    router = open_router(named or arms_on_path(), settings, warn, adopt=adopt or not named)
    router.start_from(priors_here([standing.arm for standing in router.standings()], settings))
    return router
