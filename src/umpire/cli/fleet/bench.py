"""`bench doctor`, `list`, `new`, `validate` and `run`."""

from __future__ import annotations

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from umpire.cli.findings import report
from umpire.cli.options import dollars, seconds
from umpire.cli.output import Json, cancellable, say, show_json, show_table, shown, warn
from umpire.system.errors import UmpireError

app = typer.Typer(no_args_is_help=True, help="Run arms against broken systems, and verify their repairs.")

Scenarios = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SCENARIO]...", help="Shipped names or folders. With none, all that are shipped."),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=1000, metavar="N", help="How many trials run at once.")
]


@app.command()
def doctor(as_json: Json = False) -> None:
    """Check that this machine can run territories and the shipped scenarios. Exits 1 if it can run none."""
    from umpire.bench.doctor import examine

    report(examine(), as_json)


@app.command("list")
def list_(scenarios: Scenarios = None, as_json: Json = False) -> None:
    """List scenarios, and the packages that each still needs."""
    from umpire.bench.scenario import find_scenarios

    found = find_scenarios(scenarios or [])
    if as_json:
        rows = [
            {
                "name": each.name,
                "title": each.spec.title,
                "path": str(each.folder),
                "version": each.version,
                "verifier_version": each.verifier_version,
                "missing_packages": each.missing_packages(),
            }
            for each in found
        ]
        show_json({"scenarios": rows})
    else:
        cells = [(each.name, each.spec.title, " ".join(each.missing_packages()) or "-") for each in found]
        show_table(("Scenario", "Title", "To install"), cells)


@app.command()
def new(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Where to make it. Its name is the scenario's.")
    ] = None,
    from_repo: Annotated[Path | None, typer.Option(metavar="PATH", help="Copy this repository, as it stands.")] = None,
    check: Annotated[
        str | None, typer.Option(metavar="CMD", help="The command that passes once it is repaired.")
    ] = None,
    fix: Annotated[str | None, typer.Option(metavar="COMMIT", help="A commit with the repair, for the oracle.")] = None,
    as_json: Json = False,
) -> None:
    """Make a scenario: a small example to change, or one from your repository and its check."""
    from umpire.bench import scaffold

    if (from_repo is None) != (check is None) or (fix and not from_repo):
        raise UmpireError('--from-repo and --check go together, as in: --from-repo . --check "pytest -q"')
    if not folder and not from_repo:
        raise UmpireError("Name the scenario's folder, as in: umpire bench new disk-full")
    folder, left_out = folder or Path(scaffold.name_for(from_repo or Path())), []
    if from_repo and check is not None:
        left_out = scaffold.from_repository(folder.absolute(), from_repo, check, fix)
    else:
        scaffold.new_scenario(folder.absolute())
    if as_json:
        show_json({"name": folder.name, "path": str(folder.absolute()), "left_out": left_out})
        return
    for name in left_out:
        warn(f"{name} may hold secrets, and was left out.")
    steps = "Describe the symptoms in instruction.md" + ", put a repair in oracle.sh" * bool(from_repo and not fix)
    say(f"Made {shown(folder)}. {steps}, and run: umpire bench validate {shown(folder)}")


@app.command()
def validate(scenarios: Scenarios = None, jobs: Jobs = None, as_json: Json = False) -> None:
    """Prove that scenarios are broken at first, that doing nothing fails and that the oracle passes. Exits 1 if not."""
    from umpire.bench import pools, readiness, validate
    from umpire.bench.scenario import find_scenarios
    from umpire.system.redact import redact

    found, results = find_scenarios(scenarios or []), []
    readiness.check_machine(found, [])
    with cancellable(), closing(validate.validate(found, jobs or pools.usual_jobs())) as validations:
        for each in validations:
            results.append(asdict(each) | {"valid": each.is_valid, "problems": list(map(redact, each.problems))})
            proved = ", ".join(claim for name, claim in validate.CLAIMS.items() if each.proofs[name])
            verdict = ("valid   ", "green") if each.is_valid else ("invalid ", "bold red")
            say(verdict, each.scenario, f": {proved}" * bool(proved), error=as_json)
            for problem in each.problems:
                say(f"        {redact(problem)}", error=as_json)
    is_valid = all(each["valid"] for each in results)
    if as_json:
        show_json({"valid": is_valid, "scenarios": results})
    raise typer.Exit(int(not is_valid))


@app.command()
def run(
    scenarios: Scenarios = None,
    arms: Annotated[
        list[str] | None,
        typer.Option("--arm", metavar="ARM", help="`oracle`, `nop` or HARNESS:PROVIDER:MODEL. May be repeated."),
    ] = None,
    attempts: Annotated[
        int | None, typer.Option(min=1, max=1000, metavar="N", help="Of each arm at each scenario. The default is 3.")
    ] = None,
    reasoning: Annotated[str | None, typer.Option(metavar="EFFORT", help="For arms that name none.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="For arms that name none.")] = None,
    api_key_env: Annotated[str | None, typer.Option(metavar="NAME", help="For arms that name none.")] = None,
    timeout: Annotated[float | None, seconds("The arm's time in each trial, in place of the scenario's.")] = None,
    max_cost: Annotated[float | None, dollars("The most that each trial may spend.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, metavar="N", help="The same, in tokens.")] = None,
    jobs: Jobs = None,
    retries: Annotated[
        int, typer.Option(min=0, max=10, metavar="N", help="More tries in this run for a trial that is unavailable.")
    ] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder for the matrix.")] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Run what this matrix lacks, and retry what was unavailable.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run each arm on each scenario, from a frozen snapshot, and add the trials to the evidence."""
    from umpire.bench.matrix import Limits
    from umpire.cli.fleet import bench_run

    defaults = {"reasoning": reasoning, "base_url": base_url, "api_key_env": api_key_env}
    if resume and any((scenarios, arms, attempts, timeout, max_cost, max_tokens, out, *defaults.values())):
        raise UmpireError(
            "A matrix resumes as it was planned. Give --resume only --jobs, --retries, --cluster or --json."
        )
    if not resume and not arms:
        raise UmpireError("Name an arm. To try the scenarios without a key: umpire bench run --arm oracle --arm nop")
    wish = resume or bench_run.Wish(
        scenarios or [],
        arms or [],
        {name: value for name, value in defaults.items() if value},
        attempts or 3,
        Limits(timeout_s=timeout, max_cost=max_cost, max_tokens=max_tokens),
        out,
    )
    raise typer.Exit(bench_run.run(wish, jobs, retries, cluster, as_json))
