"""Python tracebacks, as unittest and the interpreter print them."""

from __future__ import annotations

import re

from umpire.checks.reading.output import before

_FRAME = r'^ *File "([^"\n]+)", line (\d{1,9})'


def frames(text: str) -> list[tuple[str, int]]:
    return [(path, int(line)) for path, line in re.findall(_FRAME, text, re.MULTILINE)]


def exception(text: str) -> str:
    """The last exception with its message: what follows the last frame and its source lines."""
    tail = text[max(text.rfind('\n  File "'), 0) :]
    start = re.search(r"^[A-Za-z_]", tail, re.MULTILINE)
    return before(r"^(?:Stdout:|Stderr:|-{20,}|={20,}|g?make\b)", tail[start.start() :]) if start else ""
