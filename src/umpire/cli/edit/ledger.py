"""`log`, `stats` and `clear`."""

import sys
import time
from typing import Annotated, Any

import typer

from umpire.cli import here
from umpire.cli.output import Json, Piece, say, show_json
from umpire.guard.rules import wording
from umpire.guard.store import history
from umpire.guard.store.records import Attempt, Decision
from umpire.system.errors import UmpireError
from umpire.system.text import ago, count, flatten

Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="Show at most this many of the latest; 0 for all.")]
_COLOURS = {"failed": "red", "regressed": "red", "passed": "green", "progressed": "green", "deny": "red"}
_KINDS = {"deny": "blocked", "would_deny": "would block", "note": "note", "bounce": "bounced"}
_INDENT = " " * 10


def log(
    file: Annotated[str | None, typer.Argument(help="Only the attempts on this file.")] = None,
    by_error: Annotated[bool, typer.Option("--by-error", help="Group the failed attempts by their error.")] = False,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List attempts, the latest first, each with its change, test and error."""
    path = here.file_in_project(file) if file else None
    with here.ledger() as ledger:
        attempts = history.attempts(ledger, path, -1 if by_error or not limit else limit)
    groups = history.by_error(attempts)[: limit or None] if by_error else []
    if as_json and by_error:
        errors = [
            {"signature": group[0].signature, "error": group[0].error, "attempts": list(map(history.describe, group))}
            for group in groups
        ]
        show_json({"errors": errors})
    elif as_json:
        show_json({"attempts": list(map(history.describe, attempts))})
    elif not (groups if by_error else attempts):
        what = "failed attempt" if by_error else "attempt"
        where = f" on {path}" if path else ""
        say(f"No {what}{where} has been recorded. One is recorded when a check follows a change.")
    elif by_error:
        for group in groups:
            say((f"{count(len({attempt.change for attempt in group}), 'fix')}: ", "bold"), group[0].error)
            for attempt in group[: limit or None]:
                say("  ", *attempt_line(attempt))
    else:
        for attempt in attempts:
            say(*attempt_line(attempt))
            if gist := wording.gist(attempt):
                say(_INDENT, gist)
            if error := flatten(attempt.error, 160):
                say(_INDENT, error)


def stats(limit: Limit = 20, as_json: Json = False) -> None:
    """Count what the guard has seen, and list its latest rulings."""
    with here.ledger() as ledger:
        totals, decisions = history.totals(ledger), history.decisions(ledger, limit or -1)
    if as_json:
        show_json(totals | {"decisions": list(map(describe_decision, decisions))})
        return
    for name in ("checks", "attempts"):
        kinds = ", ".join(f"{number} {verdict}" for verdict, number in totals[name].items())
        say((f"{name.title():<11}", "bold"), str(sum(totals[name].values())), f" ({kinds})" if kinds else "")
    say(("Dead ends  ", "bold"), f"{totals['dead_ends']} live, {totals['retired']} retired")
    nouns = {"blocks": "block", "would_be_blocks": "would-be block", "notes": "note", "bounces": "bounce"}
    say(("Rulings    ", "bold"), ", ".join(count(totals[name], noun) for name, noun in nouns.items()))
    for decision in decisions:
        say()
        show_decision(decision)
    hidden = sum(totals[name] for name in nouns) - len(decisions)
    if hidden > 0:
        say("\n", (f"{hidden} earlier; `--limit 0` lists them all.", "dim"))


def clear(
    source: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="Only what was imported from NAME.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", "--force", help="Do not ask first.")] = False,
) -> None:
    """Forget everything in this project's ledger, or one source's imports."""
    with here.ledger() as ledger:
        if source is not None:
            say(f"Forgot {count(history.remove_source(ledger, source), 'attempt')} from {source}, and any retirements.")
            return
        attempts = count(sum(history.totals(ledger)["attempts"].values()), "attempt")
        if not yes and not sys.stdin.isatty():
            raise UmpireError(
                f"This would forget {attempts}, and there is no terminal to ask on. Add --yes to go ahead."
            )
        if not yes:
            typer.confirm(f"Forget {attempts} and every ruling?", abort=True)
        history.clear(ledger)
    say(f"Forgot {attempts}.")


def attempt_line(attempt: Attempt) -> list[Piece]:
    facts = [ago(time.time() - attempt.at), wording.recorder(attempt)]
    if attempt.retired_at:
        facts.append("retired")
    return [
        ((attempt.change or attempt.id)[:8], "dim"),
        (f"  {attempt.verdict:<10} ", _COLOURS.get(attempt.verdict, "yellow")),
        wording.where(attempt),
        ("  " + " · ".join(facts), "dim"),
    ]


def describe_decision(decision: Decision) -> dict[str, Any]:
    fields = vars(decision) | {"at": history.timestamp(decision.at)}
    return {name: value or None for name, value in fields.items()}


def show_decision(decision: Decision) -> None:
    facts = decision.rule, decision.path, decision.change[:8], decision.harness, ago(time.time() - decision.at)
    colour = _COLOURS.get(decision.kind, "yellow")
    say((_KINDS[decision.kind], f"bold {colour}"), "  " + " · ".join(fact for fact in facts if fact))
    say("  " + wording.without_advice(decision.message).replace("\n", "\n  "))
