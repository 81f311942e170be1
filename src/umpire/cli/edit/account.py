"""`receipt`, `tests`, `off` and `on`."""

import time
from typing import Annotated, Any

import typer

from umpire.cli import here
from umpire.cli.edit import account_view
from umpire.cli.output import Json, say, show_json, show_table
from umpire.guard.account import review
from umpire.guard.account.describing import describe_account
from umpire.guard.account.review import Troubled
from umpire.guard.store.history import timestamp
from umpire.guard.store.pause import is_paused, set_paused
from umpire.system.errors import UmpireError
from umpire.system.text import ago, count, flatten


def receipt(
    as_json: Json = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print it for a pull request.")] = False,
) -> None:
    """Show where each failure came from, which files are unchecked, and which tests were changed to pass."""
    if as_json and markdown:
        raise UmpireError("Give --json or --markdown, not both.")
    with here.timeline() as timeline:
        account = review.current_account(timeline)
    if as_json:
        show_json(describe_account(account))
    elif markdown:
        say(account_view.as_markdown(account, time.time()))
    else:
        account_view.show(account, time.time())


def tests(
    flaky: Annotated[bool, typer.Option("--flaky", help="Only the flaky ones.")] = False, as_json: Json = False
) -> None:
    """List the tests that are failing or flaky here, since when, and how often."""
    with here.timeline() as timeline:
        troubled = [test for test in review.troubled_tests(timeline) if test.is_flaky or not flaky]
    if as_json:
        show_json({"tests": list(map(describe_test, troubled))})
    elif troubled:
        show_table(("State", "Test", "Since", "Failed", "Error"), list(map(_row, troubled)))
    else:
        say("No test has been seen to be flaky." if flaky else "No test is known to be failing or flaky here.")


def off() -> None:
    """Pause the guard in this project. It then blocks nothing, says nothing and records nothing."""
    set_paused(here.project(), True)
    say("The guard is off in this project. `umpire on` starts it again.")


def on() -> None:
    """Start the guard again after `umpire off`."""
    project = here.project()
    was_paused = is_paused(project)
    set_paused(project, False)
    say("The guard is on again." if was_paused else "The guard was not off.")


def describe_test(test: Troubled) -> dict[str, Any]:
    return {
        "test": test.name,
        "failing": test.is_failing,
        "flaky": test.is_flaky,
        "since": timestamp(test.since),
        "failures": test.failures,
        "runs": test.runs,
        "error": test.error or None,
    }


def _row(test: Troubled) -> list[str]:
    state = "flaky" if test.is_flaky else "failing"
    how_often = f"{test.failures} of {count(test.runs, 'run')}"
    return [state, flatten(test.name, 80), ago(time.time() - test.since), how_often, flatten(test.error, 60)]
