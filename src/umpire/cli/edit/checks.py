"""`check`, `explain` and `audit`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.options import is_quoted_line, shell_line
from umpire.cli.output import Json, complain, say, show_json
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count, decode, flatten

if TYPE_CHECKING:
    from umpire.guard.conduct.audit import Finding

_MAX_OUTPUT_BYTES = 64 * 1024 * 1024
_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


def check(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="A program and its arguments.")],
) -> None:
    """Run a check and record its verdict, with no hook. Its output and exit code pass through."""
    from umpire.guard.events import Result
    from umpire.guard.manual import ManualGuard
    from umpire.system.processes.streaming import stream

    here.settings(find_project("."))
    guard = ManualGuard()
    text = guard.starting(shell_line(command))
    try:
        code, output = stream(["sh", "-c", *command] if is_quoted_line(command) else command)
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
    """Read a command's output on standard input, and show the verdict that the guard would give it."""
    from umpire.checks.judge import judge, summarise
    from umpire.checks.model import NOT_A_CHECK
    from umpire.shell import parse
    from umpire.system.redact import redact

    if sys.stdin.isatty():
        say("Paste the command's output, then press Ctrl-D.", error=True)
    data = sys.stdin.buffer.read(_MAX_OUTPUT_BYTES + 1)
    if len(data) > _MAX_OUTPUT_BYTES:
        raise UmpireError(f"The output is over {_MAX_OUTPUT_BYTES >> 20} MiB. Pass its end, with `tail`.")
    project, cwd = find_project("."), os.path.realpath(".")
    named = here.settings(project)["guard.checks"]
    check = summarise(
        judge(parse(command, cwd), exit_code, decode(data), root=project.root if project else cwd, named=named)
    )
    fields = {
        "verdict": check.verdict if check else NOT_A_CHECK,
        "tool": check and check.tool,
        "failed": [redact(failure.test) for failure in check.failures if failure.test] if check else [],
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
            field = fields[name]
            for value in field if isinstance(field, list) else [field]:
                if value:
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
    pushed = [finding for finding in findings if finding.pushed]
    unpushed = [finding for finding in findings if not finding.pushed]
    if as_json:
        show_json({"unpushed": list(map(vars, unpushed)), "pushed": list(map(vars, pushed))})
    elif findings:
        _show_commits(unpushed, "unpushed commit", "reword them before you push")
        _show_commits(pushed, "pushed commit", "others may have them, so think before rewriting")
    else:
        say("No commit breaks the policy.")
    raise typer.Exit(1 if findings else 0)


def _show_commits(findings: list[Finding], noun: str, advice: str) -> None:
    if findings:
        say((count(len(findings), noun), "bold"), f": {advice}")
    for finding in findings:
        byline = f"  {finding.author}, {finding.date[:10]}"
        say("  ", (finding.commit[:10], "yellow"), f" {finding.subject}", (byline, "dim"))
        for breach in finding.found:
            say(f"      {breach}")
