"""The `cite` step: keeps only the findings whose file, line and quoted code are really in the source."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from umpire.changes.roles import holds_secrets
from umpire.flow.results import Answer, Result
from umpire.flow.steps.context import Context
from umpire.system.confine import Outside, confine
from umpire.system.files import read_bytes
from umpire.system.text import count, decode, flatten, split_lines

_MAX_BYTES = 16 * 1024 * 1024
_NEAR = 3  # how many lines off a citation may be, if its quote settles which is meant
_BULLET = r"[ \t]*(?:[-*•#]+|\d+[.)])?[ \t]*[*`]*"
_PLACE = r"(?P<path>[^\s:`*()\[\]]+):(?P<line>\d{1,9})(?:[-–](?P<last>\d{1,9}))?"
_LEADING = re.compile(rf"{_BULLET}(?P<path>[^:`*\n]+):(?P<line>\d{{1,9}})(?:[-–](?P<last>\d{{1,9}}))?[*`]*")
_ANYWHERE = re.compile(rf"(?<![\w/:.])(?=\S*[./][A-Za-z]){_PLACE}")
_QUOTE = re.compile(r"[:\s—–-]*(`+)(.+?)\1")


class _Unfounded(Exception):
    pass


class _Place(NamedTuple):
    path: str
    line: int
    code: str


def cite(source: Result, context: Context) -> Result:
    places: dict[_Place, list[str]] = {}
    dropped = 0
    for answer in source.answers or [Answer(source.output)]:
        for finding in _findings(answer.text):
            try:
                place, claim = _checked(finding, context)
                author = f" ({answer.arm})" if answer.arm else ""
                places.setdefault(place, []).append(f"- {claim}{author}")
            except _Unfounded as reason:
                dropped += 1
                context.tell(f"left out: {reason}")
    sections = [
        "\n".join([f"{path}:{line}", f"    {flatten(code, 200)}", *dict.fromkeys(claims)])
        for (path, line, code), claims in sorted(places.items())
    ]
    if not sections:
        sections.append("No findings.")
    if dropped:
        sections.append(f"Left out, as the source does not bear them out: {count(dropped, 'finding')}.")
    return Result(output="\n\n".join(sections))


def _findings(text: str) -> Iterator[str]:
    """A finding is a line that cites a place, and the indented lines after it."""
    text = re.sub(r"(?i)(\.\w+)[`*]*,? \(?(?:at |on )?lines? (\d+(?:[-–]\d+)?)\)?", r"\1:\2", text)
    for found in re.split(r"\n(?![ \t]+(?![-*•]|\d+[.)])\S)", text):
        if _LEADING.match(found) or _ANYWHERE.search(found):
            yield " ".join(line.strip() for line in found.split("\n"))


def _checked(finding: str, context: Context) -> tuple[_Place, str]:
    """The first place that a finding cites, and its claim. Raises _Unfounded unless every cited place exists."""
    leading = _LEADING.match(finding)
    if leading and " " in leading["path"] and not _file(leading["path"], context):
        leading = None
    cited = [leading, *_ANYWHERE.finditer(finding, leading.end())] if leading else list(_ANYWHERE.finditer(finding))
    if not cited:
        raise _Unfounded(f"{flatten(finding, 60)} cites no file")
    quote = leading and _QUOTE.match(finding, leading.end())
    first = _line(cited[0], quote[2] if quote else "", context)
    for other in cited[1:]:
        _line(other, "", context)
    claim_start = (quote or leading).end() if leading else 0
    return first, finding[claim_start:].strip(" :-—–*")


def _line(cited: re.Match[str], quote: str, context: Context) -> _Place:
    name, first, last = flatten(cited["path"], 200), int(cited["line"]), int(cited["last"] or cited["line"])
    path = _file(cited["path"], context)
    try:
        data = read_bytes(os.fspath(path), _MAX_BYTES) if path else None
    except OSError:
        data = None
    if not path or data is None:
        raise _Unfounded(f"{name} is not a source file of this project")
    lines, wanted = split_lines(decode(data)), "".join(quote.split())
    if not 1 <= first <= last <= len(lines):
        raise _Unfounded(f"{name} has no line {last}")
    near = sorted(range(max(1, first - _NEAR), min(len(lines), last + _NEAR) + 1), key=lambda at: abs(at - first))
    number = next((at for at in near if wanted in "".join(lines[at - 1].split())), None)
    if not number:
        raise _Unfounded(f"{name}:{first} does not hold the code that is quoted")
    return _Place(os.path.relpath(path, context.project.root), number, lines[number - 1])


def _file(name: str, context: Context) -> Path | None:
    root = context.project.root
    for candidate in (name, os.path.join(context.cwd, name), re.sub(r"^[ab]/", "", name)):
        try:
            path = confine(root, candidate, writing=True)
            if path.is_file() and not holds_secrets(path.name):
                return path
        except (Outside, OSError):
            continue
    return None
