"""What RSpec and Minitest share: Ruby's error messages."""

from __future__ import annotations

import re

from umpire.checks.output import before
from umpire.checks.report import Report

_CRASH = r"^(?:\S+:in [`'][^'\n]*': )?(\S+\.rb):(\d+):(?:in [`'][^'\n]*':)? (.* \([A-Z][\w:]*(?:Error|E[A-Z]+)\))$"
_LOAD_ERROR = r"^\S+:in [`'][^'\n]*': (.* \(LoadError\))$"


def message_of(text: str) -> str:
    """An error without its backtrace, and without the source line and hints that Ruby adds."""
    text = before(r"^ *(?:# |from )?\S+:\d+(?::in [`'].*)?$|^ *Did you mean\?", text)
    return re.sub(r"(?m)^.*\n *\^+$", "", text)


def read_crash(text: str, report: Report) -> None:
    """An error that ended the interpreter before any test ran."""
    places = report.paths.find(text)
    if crash := re.search(_LOAD_ERROR, text, re.MULTILINE):
        report.load_error("", crash[1], places)
    elif crash := re.search(_CRASH, text, re.MULTILINE):
        report.load_error(crash[1], crash[3], places)
