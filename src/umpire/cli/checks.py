"""`explain` and `audit`."""

from __future__ import annotations

import os
import sys
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.output import Json, say, show_json
from umpire.core.errors import UmpireError
from umpire.core.project import find_project
from umpire.core.text import count, decode, flatten

_MAX_OUTPUT_BYTES = 64 * 1024 * 1024
_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


def explain(
    command: Annotated[str, typer.Option("--command", metavar="CMD", help="The command line that ran.")],
    exit_code: Annotated[int, typer.Option("--exit-code", metavar="N", help="Its exit code.")],
    as_json: Json = False,
) -> None:
    """Read a command's output on standard input, and show how the guard would call it."""
    from umpire.checks.judge import judge, summarise
    from umpire.checks.model import NOT_A_CHECK
    from umpire.core.redact import redact
    from umpire.core.shell import parse

    if sys.stdin.isatty():
        say("Paste the command's output, then press Ctrl-D.", error=True)
    if len(data := sys.stdin.buffer.read(_MAX_OUTPUT_BYTES + 1)) > _MAX_OUTPUT_BYTES:
        raise UmpireError(f"The output is over {_MAX_OUTPUT_BYTES >> 20} MiB. Pass its end, with `tail`.")
    project, cwd = find_project("."), os.path.realpath(".")
    named = here.settings(project)["guard.checks"]
    check = summarise(
        judge(parse(command, cwd), exit_code, decode(data), root=project.root if project else cwd, named=named)
    )
    fields = {
        "verdict": check.verdict if check else NOT_A_CHECK,
        "tool": check and check.tool,
        "failed": [redact(each.test) for each in check.failures if each.test] if check else [],
        "signature": check and check.signature,
        "error": (check and flatten(redact(check.error), 400)) or None,
        "reason": (check and redact(check.reason)) or None,
        "partial": bool(check and check.partial),
    }
    if as_json:
        show_json(fields)
    elif not check:
        say(("not_a_check", "bold"), ": it runs no test, build, type check or linter that Umpire knows.")
        say("If it is one of yours, name it: umpire config set checks COMMAND")
    else:
        say((check.verdict, "bold " + _COLOURS[check.verdict]), f" ({check.tool})")
        for name in ("reason", "error", "failed", "signature"):
            for value in values if isinstance(values := fields[name], list) else filter(None, [values]):
                say((f"  {name:<10}", "dim"), flatten(str(value), 400))


def audit(
    revisions: Annotated[str | None, typer.Argument(metavar="[RANGE]", help="Such as main..HEAD.")] = None,
    as_json: Json = False,
) -> None:
    """List the commits whose messages break the commit policy. It rewrites nothing, and exits 1 if there are any."""
    from umpire.guard.audit import audit as find
    from umpire.guard.conduct import policy_from

    project = here.project()
    findings = find(project.root, policy_from(here.settings(project)), revisions)
    groups = {name: [each for each in findings if each.pushed == (name == "pushed")] for name in ("unpushed", "pushed")}
    advice = {"unpushed": "reword them before you push", "pushed": "others may have them, so think before rewriting"}
    if as_json:
        show_json({name: [vars(each) for each in group] for name, group in groups.items()})
    elif not findings:
        say("No commit breaks the policy.")
    for name, group in groups.items():
        if group and not as_json:
            say((count(len(group), f"{name} commit"), "bold"), f": {advice[name]}")
            for each in group:
                say(
                    "  ",
                    (each.commit[:10], "yellow"),
                    f" {each.subject}",
                    (f"  {each.author}, {each.date[:10]}", "dim"),
                )
                for found in each.found:
                    say(f"      {found}")
    raise typer.Exit(1 if findings else 0)
