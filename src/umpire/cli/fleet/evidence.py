"""`evidence import`, `summary`, `export`, `correct`, `alias` and `log`."""

from __future__ import annotations

import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from umpire.cli.output import Json, say, show_json, show_table, shown, warn
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.redact import redact
from umpire.system.text import count, dollars, duration, flatten

if TYPE_CHECKING:
    from umpire.evidence.body import Evidence

app = typer.Typer(no_args_is_help=True, help="Import, sum up and correct the results of trials.")

Status = StrEnum("Status", ["passed", "failed", "unavailable"])
Rule = StrEnum("Rule", ["published", "umpire"])
Field = StrEnum("Field", ["model", "provider", "harness"])
Reason = Annotated[str, typer.Option(help="Why. It is recorded, and published with the evidence.")]


@app.command("import")
def import_(
    files: Annotated[list[Path], typer.Argument(metavar="FILES...", help="Replaybook releases, or matrices' folders.")],
    as_json: Json = False,
) -> None:
    """Add trials to the evidence. A trial counts once, however often it is imported."""
    from umpire.evidence.importing import import_paths

    imported = import_paths(files)
    for source in imported:
        for line in source.warnings[:10]:
            warn(f"{source.source}: {line}")
        if not as_json:
            say(f"{source.source}: {count(source.trials, 'trial')}, {source.new} new")
    if as_json:
        show_json({"sources": [asdict(source) for source in imported], "new": sum(source.new for source in imported)})


@app.command()
def summary(
    latest: Annotated[
        bool, typer.Option("--latest", help="Count only the latest version of each scenario that was tried.")
    ] = False,
    rule: Annotated[
        Rule,
        typer.Option(
            metavar="published|umpire",
            help="Count imported trials as they were published, or only the model's failures.",
        ),
    ] = Rule.published,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a row for each configuration, as CSV.")] = False,
    as_json: Json = False,
) -> None:
    """Show the counts, and each configuration's pass rate, time and cost per repair."""
    from umpire.evidence import ownership
    from umpire.evidence.summary import latest_only, summarise
    from umpire.evidence.tables import configurations_csv

    if as_csv and as_json:
        raise UmpireError("--csv and --json are two formats. Give one of them.")
    published = _load()
    ours = ownership.recount(published)
    differing = ownership.differences(published, ours)
    trials = (ours if rule is Rule.umpire else published).trials.values()
    fields = summarise(latest_only(trials) if latest else trials)
    if as_json:
        show_json(fields | {"rule": rule, "counted_otherwise": len(differing)})
    elif as_csv:
        sys.stdout.write(configurations_csv(fields["results"]))
    elif not trials:
        say("There is no evidence yet. Run `umpire bench run`, or `umpire evidence import FILES...`.")
    else:
        _show_summary(fields)
        if differing and rule is Rule.published:
            say(f"Umpire's own rule counts {count(len(differing), 'imported trial')} differently. See: --rule umpire")


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="Where to write it. Standard output if left out.")] = Path("-"),
) -> None:
    """Write every trial as CSV."""
    from umpire.evidence.tables import trials_csv

    if file.is_dir():
        raise UmpireError(f"{file} is a folder. Name a file, such as {file / 'trials.csv'}.")
    evidence = _load()
    text = trials_csv(evidence)
    if file != Path("-"):
        write_atomically(str(file), text.encode("utf-8-sig"), 0o644)  # Excel needs the BOM
        say(f"Wrote {count(len(evidence.trials), 'trial')} to {shown(file)}.")
    else:
        sys.stdout.write(text)


@app.command()
def correct(
    trial: Annotated[str, typer.Argument(help="Its id, or its `run_id` if no other trial has that.")],
    reason: Reason,
    status: Annotated[
        Status | None, typer.Option(metavar="passed|failed|unavailable", help="What it should count as.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="Why it did not pass.")] = None,
    withhold: Annotated[
        bool, typer.Option("--withhold", help="Publish neither its message nor its transcript.")
    ] = False,
) -> None:
    """Record a correction to a trial. The original stays, and both are shown."""
    from umpire.evidence.body import label
    from umpire.evidence.records import Correction
    from umpire.evidence.store import Store

    if not (status or category or withhold) or not reason.strip():
        raise UmpireError("A correction needs a --reason, and --status, --category or --withhold.")
    evidence = _load()
    id = evidence.find(trial)
    changes = {"status": status and status.value, "category": _word(category or "") or None, "withhold": withhold}
    fields = {"trial": id, "reason": _word(reason, 2000), "was": label(evidence.trials[id]), **changes}
    with Store() as store:
        store.declare(Correction.model_validate(fields))
    say(f"Recorded. The trial {id} was {fields['was']}, and is {label(_load().trials[id])}.")


@app.command()
def alias(
    id: Annotated[str, typer.Argument(help="The id of a model, as trials record it.")],
    same_as: Annotated[str, typer.Argument(help="The id to count it under. Repeat ID to end its alias.")],
    field: Annotated[Field, typer.Option(metavar="model|provider|harness", help="What the ids name.")] = Field.model,
    reason: Reason = "",
) -> None:
    """Declare that two ids name the same thing. Nothing else merges them."""
    from umpire.evidence.records import Alias
    from umpire.evidence.store import Store

    if not (id and _word(same_as)):
        raise UmpireError("An alias needs two ids.")
    declared = Alias.model_validate(
        {"field": field.value, "id": id[:300], "same_as": _word(same_as), "reason": _word(reason, 2000)}
    )
    _load().check_alias(declared)
    with Store() as store:
        store.declare(declared)
    say(f"Recorded. The {field} {id} counts as {'itself' if id == same_as else same_as}.")


@app.command()
def log(as_json: Json = False) -> None:
    """List the corrections, the publishers' and yours, and the aliases."""
    evidence = _load()
    aliases = [entry.what for entry in evidence.entries if entry.what.kind == "alias"]
    if as_json:
        corrections = [correction.model_dump() for correction in evidence.corrections]
        show_json({"corrections": corrections, "aliases": [alias.model_dump() for alias in aliases]})
        return
    for correction in evidence.corrections:
        change = f"{correction.was} -> {correction.describe()}"
        say((correction.trial, "bold"), f" {change}, by {correction.by or 'you'}: {correction.reason}")
    for alias in aliases:
        reason = f": {alias.reason}" if alias.reason else ""
        say((alias.field, "bold"), f" {alias.id} -> {alias.same_as}{reason}")
    if not (evidence.corrections or aliases):
        say("There is no correction and no alias.")


def _load() -> Evidence:
    from umpire.evidence.body import load
    from umpire.evidence.store import Store

    with Store() as store:
        return load(store)


def _word(text: str, limit: int = 300) -> str:
    return flatten(redact(text), limit)


def _show_summary(fields: dict[str, Any]) -> None:
    counts = (
        count(fields[name], name[:-1]) if name.endswith("s") else f"{fields[name]:,} {name}"
        for name in ("trials", "evaluated", "unavailable", "passed", "models", "configurations")
    )
    say(", ".join(counts), "\n")
    heads = "Harness", "Provider", "Model", "Reasoning", "Passed", "Rate (95%)", "Unavailable", "Time", "Per repair"
    show_table(heads, [_row(result) for result in fields["results"]])
    if any(result["pooled_versions"] for result in fields["results"]):
        say("\n* pools versions of a scenario or of its verifier. --latest keeps one; --json gives each.")
    say("~ leaves out trials of unknown cost. Time is a median. Configurations may have met different scenarios.")


def _row(result: dict[str, Any]) -> list[str]:
    provider = result["provider"] or ("unknown" if result["model"] else "")
    names = result["harness"], provider, result["model"], result["reasoning"]
    time = result["median_duration_s"]
    return [
        *(flatten(name or "-", 50) for name in names),
        f"{result['passed']}/{result['evaluated']}",
        _rate(result),
        str(result["unavailable"]),
        "-" if time is None else duration(time),
        _cost_per_repair(result),
    ]


def _rate(result: dict[str, Any]) -> str:
    mark = "*" if result["pooled_versions"] else ""
    if not result["evaluated"]:
        return f"-{mark}"
    low, high = result["interval"]
    return f"{result['pass_rate']:.0%} ({low:.0%}-{high:.0%}){mark}"


def _cost_per_repair(result: dict[str, Any]) -> str:
    cost = result["cost_per_repair_usd"]
    if cost is None:
        return "-"
    mark = "~" if result["priced"] < result["evaluated"] else ""
    return mark + dollars(cost)
