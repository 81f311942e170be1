"""`bench doctor`, `image`, `list`, `new`, `mine`, `validate`, `run`, `report` and `export`."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import findings
from umpire.cli.fleet import territories
from umpire.cli.fleet.territories import Seed, Territory
from umpire.cli.options import Cluster, dollars, seconds
from umpire.cli.output import Json, cancellable, say, show_json, show_table, shown, warn
from umpire.system.errors import UmpireError
from umpire.system.text import count

app = typer.Typer(no_args_is_help=True, help="Run arms against broken systems, and verify their repairs.")

Scenarios = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SCENARIO]...", help="Shipped names or folders. With none, all that are shipped."),
]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=1000, metavar="N", help="How many trials run at once.")
]


@app.command()
def doctor(territory: Territory = None, as_json: Json = False) -> None:
    """Check that this machine can run sandboxes and the shipped scenarios. Exits 1 if it can run none."""
    from umpire.bench.doctor import examine

    findings.report(examine(territory), as_json)


app.command()(territories.image)


@app.command("list")
def list_(scenarios: Scenarios = None, as_json: Json = False) -> None:
    """List scenarios, and the packages that each still needs."""
    from umpire.bench.scenario import find_scenarios

    found = find_scenarios(scenarios or [])
    if as_json:
        rows = [
            {
                "name": scenario.name,
                "title": scenario.spec.title,
                "path": str(scenario.folder),
                "version": scenario.version,
                "verifier_version": scenario.verifier_version,
                "missing_packages": scenario.missing_packages(),
                "needs_vm": scenario.spec.machine.virtual,
                "faults": scenario.faults,
            }
            for scenario in found
        ]
        show_json({"scenarios": rows})
    else:
        cells = [(scenario.name, scenario.spec.title, territories.still_needed(scenario)) for scenario in found]
        show_table(("Scenario", "Title", "Needs"), cells)


@app.command()
def new(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[FOLDER]", help="Where to make it. Its name is the scenario's.")
    ] = None,
    from_repo: Annotated[Path | None, typer.Option(metavar="PATH", help="Copy this repository, as it stands.")] = None,
    check: Annotated[
        str | None, typer.Option(metavar="CMD", help="The command that passes once it is repaired.")
    ] = None,
    fix: Annotated[str | None, typer.Option(metavar="COMMIT", help="A commit that holds the known repair.")] = None,
    as_json: Json = False,
) -> None:
    """Make a scenario: a small example to change, or one from your repository and its check."""
    from umpire.bench import scaffold

    if (from_repo is None) != (check is None) or (fix and not from_repo):
        raise UmpireError('--from-repo and --check go together, as in: --from-repo . --check "pytest -q"')
    if not folder and not from_repo:
        raise UmpireError("Name the scenario's folder, as in: umpire bench new status-page")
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
    steps = "Describe the symptoms in instruction.md"
    if from_repo and not fix:
        steps += ", put a repair in oracle.sh"
    say(f"Made {shown(folder)}. {steps}, and run: umpire bench validate {shown(folder)}")


@app.command()
def mine(
    check: Annotated[str, typer.Option(metavar="CMD", help="The command that runs the tests.", show_default=False)],
    repository: Annotated[Path, typer.Argument(metavar="[REPO]", help="A git checkout. It is only read.")] = Path(),
    setup: Annotated[
        str | None, typer.Option(metavar="CMD", help="The command that installs dependencies. It has the network.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many tasks to make.")] = 20,
    since: Annotated[str | None, typer.Option(metavar="REV", help="Use only the commits after this one.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the tasks go. By default, in your state folder.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=1000, metavar="N", help="How many commits to try at once.")
    ] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Make tasks from those commits of your repository that made tests pass. Exits 1 if it finds none."""
    from umpire.cli.fleet import bench_mine

    raise typer.Exit(
        bench_mine.mine(
            repository, check, setup, limit=limit, since=since, out=out, jobs=jobs, address=cluster, as_json=as_json
        )
    )


@app.command()
def validate(
    scenarios: Scenarios = None,
    jobs: Jobs = None,
    territory: Territory = None,
    seed: Seed = None,
    as_json: Json = False,
) -> None:
    """Test scenarios: each must start broken, stay so if nothing is done, and pass with its known repair."""
    from umpire.bench import pools, readiness, validate, variants
    from umpire.sandbox.backends import Backend
    from umpire.system.redact import redact

    backend, seed = Backend.named(territory), variants.checked_seed(seed or variants.new_seed())
    found, results = territories.scenarios_for(scenarios, backend), []
    readiness.check_machine(found, [], backend)
    jobs = jobs or pools.usual_jobs(backend)
    with cancellable(), closing(validate.validate(found, jobs, backend, seed)) as validations:
        for validation in validations:
            results.append(
                asdict(validation) | {"valid": validation.is_valid, "problems": list(map(redact, validation.problems))}
            )
            proved = ", ".join(claim for name, claim in validate.CLAIMS.items() if validation.proofs[name])
            verdict = ("valid   ", "green") if validation.is_valid else ("invalid ", "bold red")
            faults = f" ({count(len(validation.faults), 'fault')})" if validation.faults else ""
            say(verdict, validation.scenario, faults, f": {proved}" if proved else "", error=as_json)
            for problem in validation.problems:
                say(f"        {redact(problem)}", error=as_json)
    is_valid = all(result["valid"] for result in results)
    if as_json:
        show_json({"valid": is_valid, "seed": seed, "image": backend.image, "scenarios": results})
    elif not is_valid and any(scenario.variant(seed, 1) for scenario in found):
        say(f"To try the same variants again, add: --seed {seed}")
    raise typer.Exit(int(not is_valid))


@app.command()
def run(
    scenarios: Scenarios = None,
    arms: Annotated[
        list[str] | None,
        typer.Option(
            "--arm", metavar="ARM", help="`oracle`, `nop`, HARNESS:PROVIDER:MODEL or command:LINE. May be repeated."
        ),
    ] = None,
    attempts: Annotated[
        int | None,
        typer.Option(min=1, max=1000, metavar="N", help="Trials for each arm and scenario. The default is 3."),
    ] = None,
    reasoning: Annotated[
        str | None, typer.Option(metavar="EFFORT", help="The reasoning effort, for arms that name none.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The endpoint, for arms that name none.")] = None,
    api_key_env: Annotated[
        str | None, typer.Option(metavar="NAME", help="The key's variable, for arms that name none.")
    ] = None,
    timeout: Annotated[float | None, seconds("The arm's time in each trial, in place of the scenario's.")] = None,
    max_cost: Annotated[float | None, dollars("The most that each trial may spend.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most tokens that each trial may use.")
    ] = None,
    until_sure: Annotated[
        bool, typer.Option("--until-sure", help="Give no more trials to an arm that is clearly beaten.")
    ] = False,
    territory: Territory = None,
    seed: Seed = None,
    jobs: Jobs = None,
    retries: Annotated[
        int, typer.Option(min=0, max=10, metavar="N", help="How often to repeat a trial that met an outage.")
    ] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="A new folder for the results.")] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Go on with the results in DIR: run the missing trials, and retry outages."),
    ] = None,
    cluster: Cluster = None,
    as_json: Json = False,
) -> None:
    """Run each arm on each scenario or mined task, and add the trials to the evidence."""
    from umpire.bench.matrix import Limits
    from umpire.cli.fleet import bench_run

    defaults = {"reasoning": reasoning, "base_url": base_url, "api_key_env": api_key_env}
    planned = scenarios, arms, attempts, timeout, max_cost, max_tokens, out, until_sure, territory, seed
    if resume and any((*planned, *defaults.values())):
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
        until_sure,
        territory,
        seed,
    )
    raise typer.Exit(bench_run.run(wish, jobs, retries, cluster, as_json))


@app.command()
def report(
    place: Annotated[Path, typer.Argument(metavar="[REPO]", help="A mined repository, or a matrix's folder.")] = Path(),
    as_json: Json = False,
) -> None:
    """Say which arm is best on your repository's tasks, which is cheapest, and how sure that is."""
    from umpire.cli.fleet import bench_report

    bench_report.report(place, as_json)


@app.command()
def export(
    source: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Mined tasks, or the results of `bench run`.", show_default=False)
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder to write to.", show_default=False)],
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="The image that each task's Dockerfile starts from.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write mined tasks in Harbor's format, or the trials of a matrix as ATIF trajectories."""
    from umpire.bench.harbor.exporting import export_task
    from umpire.bench.harbor.trajectory import trajectory
    from umpire.bench.matrix import PLAN, read_trial
    from umpire.bench.scenario import find_scenarios

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UmpireError(f"{out} is not an empty folder. Name a new one.")
    written, is_matrix = [], (source / PLAN).is_file()
    if is_matrix:
        out.mkdir(parents=True, exist_ok=True)
        for file in sorted(source.glob("trials/*.json")):
            written.append(out / file.name)
            written[-1].write_text(json.dumps(trajectory(read_trial(file)), indent=1))
    else:
        for scenario in find_scenarios([str(source)]):
            written.append(out / scenario.name)
            export_task(scenario, written[-1], image)
    if as_json:
        show_json({"trajectories" if is_matrix else "tasks": [str(path.absolute()) for path in written]})
    else:
        say(f"Wrote {count(len(written), 'ATIF file' if is_matrix else 'Harbor task')} to {shown(out)}")
