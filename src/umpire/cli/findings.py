"""Shows a doctor's findings."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import asdict
from typing import NoReturn

import typer

from umpire.cli.output import say, show_json
from umpire.system.findings import OK, PROBLEM, WARNING, Finding

MARKS = {OK: ("✓ ", "green"), WARNING: ("! ", "yellow"), PROBLEM: ("✗ ", "red")}


def report(examination: Iterable[Finding], as_json: bool) -> NoReturn:
    """Each finding as soon as it is made. Exits 1 on a problem."""
    findings = []
    for finding in examination:
        findings.append(finding)
        if not as_json:
            say(MARKS[finding.status], (f"{finding.subject}: ", "bold"), finding.message.replace("\n", "\n    "))
    healthy = all(finding.status != PROBLEM for finding in findings)
    if as_json:
        show_json({"ok": healthy, "findings": [asdict(finding) for finding in findings]})
    raise typer.Exit(0 if healthy else 1)
