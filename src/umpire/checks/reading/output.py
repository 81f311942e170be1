"""Prepares a call's output for reading: bounded, without colours, and with the project's root marked."""

from __future__ import annotations

import re
from collections.abc import Iterator

from umpire.checks.launchers.workspaces import untangle
from umpire.system.text import strip_colours

HEAD, TAIL = 150_000, 350_000  # characters kept from each end
LINE = 1_000  # characters kept of each line
ROOT = "/@root"  # stands for the project's root, whose real path may hold spaces or lie in a temporary folder


class Output:
    def __init__(self, text: str, root: str, *, from_tasks: bool = False) -> None:
        self.shortened = len(text) > HEAD + TAIL
        if self.shortened:
            text = text[:HEAD] + "\n" + text[-TAIL:]
        text = strip_colours(text).replace("\r\n", "\n").replace("\r", "\n").replace("file:///", "/")
        text = _mark_root(text, root.rstrip("/\\"))
        self.whole_lines = untangle(text) if from_tasks else text
        self.interleaved = self.whole_lines != text  # several tasks printed into it, each under a prefix
        self.text = short_lines(self.whole_lines)


def _mark_root(text: str, root: str) -> str:
    if not root or root not in text:
        return text
    text = text.replace("/private" + root, root)
    path = re.escape(root)
    if "\n:" in text:  # old versions of Gradle print a path right after a task's name
        text = re.sub(rf"(\n(?::[\w-]+)+)(?={path})", "\\1\n", text)
    return re.sub(rf"{path}(?<![\w.-]{path})(?![\w.-])", ROOT, text)  # a pattern that starts with text is fastest


def short_lines(text: str) -> str:
    """With every line bounded, so that no pattern can take long on it."""
    return "".join([line[:LINE].rstrip() + "\n" for line in text.splitlines()])


def lines_with(hint: str, text: str) -> Iterator[str]:
    """The lines that hold some text. This is far faster than a pattern that is tried at every line."""
    at = text.find(hint)
    while at >= 0:
        end = text.find("\n", at)
        end = len(text) if end < 0 else end
        yield text[text.rfind("\n", 0, at) + 1 : end]
        at = text.find(hint, end + 1)


def matches(hint: str, pattern: str, text: str) -> list[re.Match[str]]:
    """The matches of a pattern at the start of those lines that hold `hint`."""
    tried = (re.match(pattern, line) for line in lines_with(hint, text))
    return [match for match in tried if match]


def sections(header: str, text: str, end: str = "") -> Iterator[tuple[re.Match[str], str]]:
    """Each line that matches `header`, with the text from there to the next one, or to the first `end`."""
    headers = list(re.finditer(header, text, re.MULTILINE))
    for match, following in zip(headers, [*headers[1:], None], strict=False):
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
    found = re.findall(pattern, text, re.MULTILINE)
    return found[-1] if found else ""


def total(labels: str, summary: str) -> int:
    """Adds up the labelled counts: `total("failed|errors?", "1 failed, 2 errors")` is 3."""
    return sum(map(int, re.findall(rf"\b(\d{{1,9}}) (?:{labels})\b", summary)))


def total_after(labels: str, summary: str) -> int:
    """The same for counts that follow their labels, as in `Failures: 1` or `errors=2`."""
    return sum(map(int, re.findall(rf"\b(?:{labels})[:= ] *(\d{{1,9}})\b", summary)))
