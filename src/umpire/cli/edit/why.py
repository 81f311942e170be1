"""`why` and `unblock`."""

import os
import shlex
import time
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.edit.account import describe_test
from umpire.cli.edit.ledger import Limit, attempt_line, describe_decision, show_decision
from umpire.cli.output import Json, say, show_json
from umpire.guard.account import review
from umpire.guard.account.review import Troubled
from umpire.guard.rules import wording
from umpire.guard.store import history
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.lookup import Found, look_up, names_test
from umpire.guard.store.records import Attempt
from umpire.system.errors import UmpireError
from umpire.system.text import ago, count


def why(
    subject: Annotated[
        str | None,
        typer.Argument(
            metavar="[FILE|TEST|ID]", help="A file or its name, a test, or an id. Without it, the latest ruling."
        ),
    ] = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Explain the latest ruling, or show what was tried on a file or a test and how each attempt ended."""
    with here.timeline() as timeline:
        if not subject:
            _explain_latest(timeline.ledger, as_json)
            return
        found = _look_up(timeline.ledger, subject)
        is_test = found is None or bool(found.test)
        tests = [test for test in review.troubled_tests(timeline) if names_test(subject, test.name)] if is_test else []
    if found is None and not tests:
        _say_nothing_found(subject, as_json)
        return
    found = found or Found([], test=subject)
    attempts = found.attempts[: limit or None]
    if as_json:
        what = {"file": found.file or None, "id": found.id or None, "test": found.test or None}
        show_json(what | {"tests": list(map(describe_test, tests)), "attempts": list(map(history.describe, attempts))})
        return
    for test in tests:
        _show_test(test)
    _show_attempts(found, attempts, subject)


def unblock(
    subject: Annotated[str, typer.Argument(metavar="FILE|ID", help="A file or its name, or a dead end's id.")],
    id: Annotated[str | None, typer.Argument(help="One of that file's dead ends. All if left out.")] = None,
) -> None:
    """Allow a failed fix to be tried again. Name its id, or a file to allow all of that file's."""
    with here.ledger() as ledger:
        found = _look_up(ledger, subject)
        if found is None:
            raise UmpireError(f"No attempt was found for `{subject}`. `umpire log` lists the attempts.")
        retired = history.unblock(ledger, found.attempts, found.file or subject, id, time.time())
    for attempt in retired:
        say("Unblocked ", (attempt.change[:8], "bold"), f": {wording.where(attempt)}")
    if not retired:
        say(f"{found.file or subject} has no live dead end.")


def _look_up(ledger: Ledger, subject: str) -> Found | None:
    path = here.file_in_project(subject)
    return look_up(ledger, subject, path, os.path.lexists(os.path.join(here.project().root, path)))


def _say_nothing_found(subject: str, as_json: bool) -> None:
    if as_json:
        path = here.file_in_project(subject)
        show_json({"file": path, "id": None, "test": None, "tests": [], "attempts": [], "found": False})
    else:
        say(f"No file, test or id called `{subject}` was found. `umpire log` and `umpire tests` list what is known.")


def _explain_latest(ledger: Ledger, as_json: bool) -> None:
    decisions = history.decisions(ledger, 1)
    attempts = ledger.attempts("change = ?", decisions[0].change, limit=5) if decisions and decisions[0].change else []
    if as_json:
        ruling = describe_decision(decisions[0]) if decisions else None
        show_json({"ruling": ruling, "attempts": list(map(history.describe, attempts))})
    elif not decisions:
        say("The guard has made no ruling here yet.")
    else:
        show_decision(decisions[0])
        for attempt in attempts:
            _show_attempt(attempt, "")
        if any(map(_is_live, attempts)):
            say("\n", (f"To let it through: umpire unblock {attempts[0].change[:8]}", "dim"))


def _show_test(test: Troubled) -> None:
    state = "flaky, last noticed" if test.is_flaky and not test.is_failing else "failing since"
    say(
        (test.name, "bold"),
        f": {state} {ago(time.time() - test.since)}; it failed {test.failures} of {count(test.runs, 'run')}",
    )
    if test.error:
        say("  ", test.error)


def _show_attempts(found: Found, attempts: list[Attempt], typed: str) -> None:
    name = found.file or found.test or found.id[:8]
    if not attempts:
        say(f"No attempt on {name} has been recorded.")
        return
    live = {attempt.change for attempt in attempts if _is_live(attempt)}
    latest = "the latest " if len(attempts) < len(found.attempts) else ""
    say((name, "bold"), f": {latest}{count(len(attempts), 'attempt')}, {count(len(live), 'live dead end')}")
    for attempt in attempts:
        _show_attempt(attempt, found.file)
    if live:
        which = f"{shlex.quote(typed)} [ID]" if found.file else "ID"
        say("\n", (f"To let a dead end through: umpire unblock {which}", "dim"))


def _show_attempt(attempt: Attempt, only: str) -> None:
    say("\n", *attempt_line(attempt))
    for path, preview in attempt.previews.items():
        for line in preview.splitlines() if only in ("", path) else ():
            say("  ", (line, {"-": "red", "+": "green"}.get(line[0], "dim")))
    if attempt.command:
        say("  ", (f"$ {attempt.command}", "dim"))
    if attempt.error:
        say("  ", attempt.error)
    if attempt.retired_at:
        by = f" by {attempt.retired_by}" if attempt.retired_by else ""
        say("  ", (f"Retired{by} {ago(time.time() - attempt.retired_at)}: {attempt.receipt}.", "green"))
    elif attempt.change and not attempt.proof.tree:
        say("  ", ("History only: the import lacks the proof that the guard needs to block it.", "dim"))
    elif attempt.verdict.is_failure and not attempt.change:
        say(
            "  ",
            (
                "Not a dead end, because it was no fix. Undos, debugging aids and unrelated work are never blocked.",
                "dim",
            ),
        )


def _is_live(attempt: Attempt) -> bool:
    return attempt.is_dead_end and not attempt.retired_at
