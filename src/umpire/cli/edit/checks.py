"""`check`, `explain` and `audit`."""

from __future__ import annotations

import os
import sys
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.output import Json, complain, say, show_json
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count, decode, flatten

_MAX_OUTPUT_BYTES = 64 * 1024 * 1024
_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


def check(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="A program and its arguments.")],
) -> None:
    """Run a check and record its verdict, with no hook. Its output and exit code pass through."""
    import shlex

    from umpire.guard.events import Result
    from umpire.guard.manual import ManualGuard
    from umpire.system.processes.streaming import stream

    here.settings(find_project("."))
    is_script = len(command) == 1 and " " in command[0] and not os.path.exists(command[0])
    guard = ManualGuard()
    text = guard.starting(command[0] if is_script else shlex.join(command))
    try:
        code, output = stream(["sh", "-c", *command] if is_script else command)
    except OSError as error:
        complain(f"`{command[0]}` cannot be run: {error.strerror}. Check its name, and PATH.")
        raise typer.Exit(127 if isinstance(error, FileNotFoundError) else 126) from None
    recorded = guard.ended(text, Result(code, output.text(), output.cut))
    say(("umpire: ", "bold"), recorded.summary or "nothing was recorded; `umpire doctor` may say why.", error=True)
    if recorded.advice:
        say(recorded.advice, error=True)
    raise typer.Exit(code)


def explain(
    command: Annotated[str, typer.Option("--command", metavar="CMD", help="The command line that ran.")],
    exit_code: Annotated[int, typer.Option("--exit-code", metavar="N", help="Its exit code.")],
    as_json: Json = False,
) -> None:
    """Read a command's output on standard input, and show how the guard would call it."""
    from umpire.checks.judge import judge, summarise
    from umpire.checks.model import NOT_A_CHECK
    from umpire.shell import parse
    from umpire.system.redact import redact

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
    from umpire.guard.conduct.audit import audit as find
    from umpire.guard.conduct.policy import Policy

    project = here.project()
    findings = find(project.root, Policy.from_settings(here.settings(project)), revisions)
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
