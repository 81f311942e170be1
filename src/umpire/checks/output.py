"""Prepares a call's output for reading: bounded, without colours, and with the project's root marked."""

from __future__ import annotations

import re
from collections.abc import Iterator

from umpire.core.text import strip_colours

HEAD, TAIL = 150_000, 350_000  # characters kept from each end
LINE = 1_000  # characters kept of each line
ROOT = "/@root"  # stands for the project's root, whose real path may hold spaces or lie in a temporary folder

_WORKSPACE_PREFIX = r"(?m)^(?:[\w@./-]+[ :](?:test|lint|build|typecheck|check)[\w-]*(?::[\w-]+)?):(?: |$)"


class Output:
    def __init__(self, text: str, root: str) -> None:
        self.shortened = len(text) > HEAD + TAIL
        if self.shortened:
            text = text[:HEAD] + "\n" + text[-TAIL:]
        text = strip_colours(text).replace("\r\n", "\n").replace("\r", "\n").replace("file:///", "/")
        root = root.rstrip("/\\")
        if root and root in text:
            text = re.sub(rf"(?<![\w.-])(?:/private)?{re.escape(root)}(?![\w.-])", ROOT, text)
        if "Scope: " in text or "Packages in scope" in text:
            text = re.sub(_WORKSPACE_PREFIX, "", text)
        self.whole_lines = text
        self.text = short_lines(text)


def short_lines(text: str) -> str:
    """With every line bounded, so that no pattern can take long on it."""
    return "".join(line[:LINE].rstrip() + "\n" for line in text.splitlines())


def sections(header: str, text: str, end: str = "") -> Iterator[tuple[re.Match[str], str]]:
    """Each line that matches `header`, with the text from there to the next one, or to the first `end`."""
    matches = list(re.finditer(header, text, re.MULTILINE))
    for match, following in zip(matches, [*matches[1:], None], strict=False):
        body = text[match.end() : following.start() if following else len(text)]
        yield match, before(end, body) if end else body


def before(pattern: str, text: str) -> str:
    """The text up to the first match, or all of it."""
    match = re.search(pattern, text, re.MULTILINE)
    return text[: match.start()] if match else text


def first(pattern: str, text: str) -> str:
    """The first match's last group, or "" if there is no match."""
    match = re.search(pattern, text, re.MULTILINE)
    return match[match.lastindex or 0] if match else ""


def last(pattern: str, text: str) -> str:
    """The last match of a pattern with at most one group, or "" if there is no match."""
    matches = re.findall(pattern, text, re.MULTILINE)
    return matches[-1] if matches else ""


def total(labels: str, summary: str) -> int:
    """Adds up the labelled counts: `total("failed|errors?", "1 failed, 2 errors")` is 3."""
    return sum(map(int, re.findall(rf"\b(\d{{1,9}}) (?:{labels})\b", summary)))


def total_after(labels: str, summary: str) -> int:
    """The same for counts that follow their labels, as in `Failures: 1` or `errors=2`."""
    return sum(map(int, re.findall(rf"\b(?:{labels})[:= ] *(\d{{1,9}})\b", summary)))
