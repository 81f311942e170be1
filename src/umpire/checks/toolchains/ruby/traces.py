"""What RSpec and Minitest share: Ruby's error messages."""

from __future__ import annotations

import re

from umpire.checks.reading.output import before
from umpire.checks.reading.report import Report

_CRASH = r"^\S+:\d+:(?:in [`'][^'\n]*':)? (.*) \(([A-Z][\w:]*(?:Error|::E[A-Z]+))\)$"


def message_of(text: str) -> str:
    """An error without its backtrace, and without the source line and hints that Ruby adds."""
    text = before(r"^ *(?:# |from )?\S+:\d+(?::in [`'].*)?$|^ *Did you mean\?", text)
    return re.sub(r"(?m)^.*\n *\^+$", "", text)


def read_crash(text: str, report: Report) -> None:
    """An error that ended the interpreter before any test ran."""
    if crash := re.search(_CRASH, text, re.MULTILINE):
        report.load_error("", f"{crash[2]}: {crash[1]}", report.paths.find(text))
