"""`why`, `log`, `stats`, `unblock` and `clear`."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.output import Json, Piece, say, show_json
from umpire.system.errors import UmpireError
from umpire.system.text import ago, count

if TYPE_CHECKING:
    from umpire.guard.store.records import Attempt

File = Annotated[str, typer.Argument(help="A file of the project.", show_default=False)]
Limit = Annotated[int, typer.Option("--limit", "-n", min=0, help="Show at most this many of the latest; 0 for all.")]
_COLOURS = {"failed": "red", "regressed": "red", "passed": "green", "progressed": "green", "deny": "red"}
_KINDS = {"deny": "blocked", "would_deny": "would block", "note": "note"}


def why(file: File, limit: Limit = 20, as_json: Json = False) -> None:
    """Show what was tried in a file, and how each attempt ended."""
    from umpire.guard.store import history

    path = here.file_in_project(file)
    with here.ledger() as ledger:
        attempts = history.attempts(ledger, path, limit or -1)
    if as_json:
        show_json({"file": path, "attempts": [history.describe(each) for each in attempts]})
        return
    live = {each.change for each in attempts if each.is_dead_end and not each.retired_at}
    if not attempts:
        say(f"No attempt on {path} has been recorded.")
        return
    latest = "the latest " * (len(attempts) == limit)
    say((path, "bold"), f": {latest}{count(len(attempts), 'attempt')}, {count(len(live), 'live dead end')}")
    for attempt in attempts:
        _show_attempt(attempt, path)
    if live:
        say("\n", (f"To let a dead end through: umpire unblock {_quoted(file)} [ID]", "dim"))


def log(
    file: Annotated[str | None, typer.Argument(help="Only the attempts on this file.")] = None,
    by_error: Annotated[bool, typer.Option("--by-error", help="Group the failed attempts by their error.")] = False,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List attempts, the latest first."""
    from umpire.guard.store import history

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
        show_json({"attempts": [history.describe(each) for each in attempts]})
    elif not (groups if by_error else attempts):
        what = f"{'failed ' * by_error}attempt" + f" on {path}" * bool(path)
        say(f"No {what} has been recorded. One is recorded when a check follows a change.")
    elif by_error:
        for group in groups:
            say((f"{count(len({each.change for each in group}), 'fix')}: ", "bold"), group[0].error)
            for attempt in group[: limit or None]:
                say("  ", *_line(attempt))
    else:
        for attempt in attempts:
            say(*_line(attempt))


def stats(limit: Limit = 20, as_json: Json = False) -> None:
    """Count what the guard has seen, and list each block, would-be block and note."""
    from umpire.guard.store import history

    with here.ledger() as ledger:
        totals, decisions = history.totals(ledger), history.decisions(ledger, limit or -1)
    if as_json:
        rows = [vars(each) | {"at": history.timestamp(each.at)} for each in decisions]
        show_json(totals | {"decisions": [{name: value or None for name, value in row.items()} for row in rows]})
        return
    for name in ("checks", "attempts"):
        kinds = ", ".join(f"{number} {verdict}" for verdict, number in totals[name].items())
        say((f"{name.title():<11}", "bold"), str(sum(totals[name].values())), f" ({kinds})" * bool(kinds))
    say(("Dead ends  ", "bold"), f"{totals['dead_ends']} live, {totals['retired']} retired")
    blocks, spared, notes = totals["blocks"], totals["would_be_blocks"], totals["notes"]
    say(("Decisions  ", "bold"), f"{count(blocks, 'block')}, {count(spared, 'would-be block')}, {count(notes, 'note')}")
    for each in decisions:
        facts = filter(None, (each.rule, each.path, each.change[:8], each.harness, ago(time.time() - each.at)))
        say("\n", (_KINDS[each.kind], "bold " + _COLOURS.get(each.kind, "yellow")), "  " + " · ".join(facts))
        say("  " + each.message.partition("\nWays forward")[0].replace("\n", "\n  "))
    if (hidden := blocks + spared + notes - len(decisions)) > 0:
        say("\n", (f"{hidden} earlier; `--limit 0` lists them all.", "dim"))


def unblock(
    file: File,
    id: Annotated[str | None, typer.Argument(help="One dead end, as `umpire why` shows it. All if left out.")] = None,
) -> None:
    """Retire a file's dead ends, so that they may be tried again."""
    from umpire.guard.rules import wording
    from umpire.guard.store import history

    path = here.file_in_project(file)
    with here.ledger() as ledger:
        retired = history.unblock(ledger, path, id, time.time())
    for attempt in retired:
        say("Unblocked ", (attempt.change[:8], "bold"), f": {wording.where(attempt)}")
    if not retired:
        say(f"{path} has no live dead end.")


def clear(
    source: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="Only what was imported from NAME.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", "--force", help="Do not ask first.")] = False,
) -> None:
    """Forget everything in this project's ledger, or one source's imports."""
    from umpire.guard.store import history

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
            typer.confirm(f"Forget {attempts} and every decision?", abort=True)
        history.clear(ledger)
    say(f"Forgot {attempts}.")


def _line(attempt: Attempt) -> list[Piece]:
    from umpire.guard.rules import wording

    facts = [ago(time.time() - attempt.at), wording.recorder(attempt)] + ["retired"] * bool(attempt.retired_at)
    return [
        ((attempt.change or attempt.id)[:8], "dim"),
        (f"  {attempt.verdict:<10} ", _COLOURS.get(attempt.verdict, "yellow")),
        wording.where(attempt),
        ("  " + " · ".join(facts), "dim"),
    ]


def _show_attempt(attempt: Attempt, path: str) -> None:
    say("\n", *_line(attempt))
    for line in attempt.previews.get(path, "").splitlines():
        say("  ", (line, {"-": "red", "+": "green"}.get(line[0], "dim")))
    if attempt.command:
        say("  ", (f"$ {attempt.command}", "dim"))
    if attempt.error:
        say("  ", attempt.error)
    if attempt.retired_at:
        by = f" by {attempt.retired_by}" * bool(attempt.retired_by)
        say("  ", (f"Retired{by} {ago(time.time() - attempt.retired_at)}: {attempt.receipt}.", "green"))
    elif attempt.change and not attempt.proof.tree:
        say("  ", ("History only: the import lacks what a denial needs.", "dim"))
    elif attempt.verdict in ("failed", "regressed") and not attempt.change:
        say("  ", ("Not a dead end: it only undoes, debugs, changes tests, or is out of the failure's reach.", "dim"))


def _quoted(word: str) -> str:
    import shlex

    return shlex.quote(word)
