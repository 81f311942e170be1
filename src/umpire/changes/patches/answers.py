"""The edits in a model's answer: unified diffs, search/replace blocks or JSON edits, among any prose."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from umpire.changes.patches.blocks import CLOSERS, OPENERS, apply_blocks, replace_once
from umpire.changes.patches.common import Draft, PatchError
from umpire.changes.patches.envelope import apply_envelope
from umpire.changes.patches.unified import apply_unified, modes_in
from umpire.system.thoughts import without_thought

_FENCE = re.compile(r"( *)(`{3,}|~{3,})([^`]*)")
_DIFF = re.compile(r"(?m)^(?:diff --git |--- .*\n\+\+\+ |@@(?: |$)|\*\*\* Begin Patch)")
_HUNK = re.compile(r"(?m)^@@.*\n(?:(?!@@|diff |-- $|--- .*\n\+\+\+ ).*\n)*")
_ELISION = re.compile(r"(?:\.\.\.|…)\s*")
_MARKERS = {r"(?m)^[<-]{5,9} SEARCH>? *$": OPENERS[-1], r"(?m)^[>+]{5,9} REPLACE *$": CLOSERS[-1]}
_JSON_STARTS = 200


@dataclass(frozen=True)
class Edits:
    files: dict[str, str | None]  # each one's new text; None deletes it
    executable: dict[str, bool] = field(default_factory=dict)  # where the answer sets a mode


def edits_in(answer: str, read: Callable[[str], str | None]) -> Edits:
    """Every edit in it must apply, or it raises PatchError. An empty JSON list says that none is needed.

    An edit that is shown twice counts once, and drafts in the model's thinking not at all.
    """
    answer = without_thought(answer.replace("\r\n", "\n"))
    draft = Draft(read)
    modes: dict[str, bool] = {}
    for spelling, marker in _MARKERS.items():
        answer = re.sub(spelling, marker, answer)
    pieces = list(_pieces(answer))
    blocks = list(dict.fromkeys(_blocks(pieces, draft)))
    diffs = _diffs(pieces, [block for _, block in blocks])
    for path, block in blocks:
        _apply_block(path, block, draft)
    for diff in diffs:
        modes |= _apply_diff(diff, draft)
    if not blocks and not diffs:
        for edit in _json_edits(answer):
            _apply_json(edit, draft)
    return Edits(draft.changed, modes)


def json_in(text: str) -> Iterator[Any]:
    """Each JSON list or object that starts a line."""
    end = 0
    for start in list(re.finditer(r"(?m)^[ \t]*(?=[\[{])", text))[:_JSON_STARTS]:
        if start.end() >= end:
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.end())
            except (ValueError, RecursionError):
                continue
            yield value


def _pieces(answer: str) -> Iterator[str]:
    """Prose and code blocks in turn. A fence inside a bare diff or a search/replace block is the file's own."""
    lines: list[str] = []
    fence, indent, in_block = "", "", False
    for line in answer.split("\n"):
        line = line.removeprefix(indent)
        in_block = line.rstrip() in OPENERS or (in_block and line.rstrip() not in CLOSERS)
        found = None if in_block else _FENCE.fullmatch(line.rstrip())
        if found and not fence and not (found[1] and _DIFF.search("\n".join(lines))):
            yield "\n".join([*lines, *_names_on_fence(found[3])])
            lines, indent, fence = [], found[1], found[2]
        elif found and fence and line.startswith(fence) and not found[3]:
            yield "\n".join(lines)
            lines, indent, fence = [], "", ""
        else:
            lines.append(line)
    if fence and _DIFF.search("\n".join(lines)):
        raise PatchError("the answer ends in the middle of a code block")
    yield "\n".join(lines)


def _names_on_fence(label: str) -> list[str]:
    """The words after an opening fence that may name a file, as in "```python:calc.py" or "```calc.py"."""
    language, *rest = re.split(r"[\s:=]+", label.strip())
    if rest:
        return rest
    return [language] if "." in language else []


def _diffs(pieces: list[str], blocks: list[str]) -> list[str]:
    """A code block that starts with a hunk goes on with the file before it."""
    diffs: dict[str, str] = {}
    for at, piece in enumerate(pieces):
        if _DIFF.search(piece) and not any(block in piece for block in blocks):
            diffs.setdefault(piece, piece if "*** Begin Patch" in piece else _repaired(piece, is_code=bool(at % 2)))
    joined: list[str] = []
    for diff in diffs.values():
        if joined and diff.startswith("@@"):
            joined[-1] += f"\n{diff}"
        else:
            joined.append(diff)
    return joined


def _repaired(diff: str, *, is_code: bool) -> str:
    """Adds the `@@` lines and leading spaces that models leave out, so that no later change is skipped."""
    if not _HUNK.search(diff + "\n"):
        diff = re.sub(r"(?m)^--- .*\n\+\+\+ .*$", r"\g<0>\n@@", diff)

    def repair(hunk: re.Match[str]) -> str:
        lines, is_new = hunk[0].split("\n"), hunk[0].startswith("@@ -0,0 ")
        last_change = max((at for at, line in enumerate(lines) if line.startswith(("+", "-"))), default=0)
        for at, line in enumerate(lines[1:last_change], 1):
            if _ELISION.fullmatch(line):
                lines[at] = "@@"
            elif is_code and not line.startswith((" ", "+", "-", "\\")):
                lines[at] = ("+" if is_new and not line else " ") + line
        return "\n".join(lines)

    return _HUNK.sub(repair, diff + "\n").removesuffix("\n")


def _apply_diff(diff: str, draft: Draft) -> dict[str, bool]:
    """Returns the modes that it sets. Models miscount a hunk's lines, so the counts are trusted only if they work."""
    if envelope := re.search(r"(?ms)^\*\*\* Begin Patch.*^\*\*\* End Patch", diff):
        draft.changed |= apply_envelope(envelope[0], draft.get)
        return {}
    try:
        draft.changed |= apply_unified(diff + "\n", draft.get, unique=True)
        return modes_in(diff + "\n")
    except PatchError:
        draft.changed |= apply_unified(diff, draft.get, unique=True, recount=True)
        return modes_in(diff, recount=True)


def _blocks(pieces: list[str], draft: Draft) -> Iterator[tuple[str, str]]:
    """A block belongs to the file named on the line before it, or else to the same file as the last."""
    path, before, block = "", "", list[str]()
    for line in "\n".join(pieces).split("\n"):
        if block or line.rstrip() in OPENERS:
            block.append(line)
        elif line.strip():
            before = line
        if block and line.rstrip() in CLOSERS:
            path = _named_file(before, draft, is_new=block[1] == "=======") or path
            if not path:
                raise PatchError("a search/replace block needs its file's path on the line before it")
            yield path, "\n".join(block)
            before, block = "", []
    if block:
        raise PatchError(f"a search/replace block has no `{CLOSERS[-1]}` line")


def _named_file(line: str, draft: Draft, *, is_new: bool) -> str:
    bare = re.sub(r"(?i)^\W*(?:file(?:name)?|path)\W*:|^[\s#*>/-]*\s", "", line).strip(" *`:\"'")
    words = [*re.findall(r"`([^`]+)`", line), bare, *(word.strip("*`:,\"'()").rstrip(".") for word in line.split())]
    like_paths = [word for word in words if re.fullmatch(r"\S*[./]\w\S*", word)]
    if is_new:
        return like_paths[0] if like_paths else bare
    existing = (word for word in words if 0 < len(word) < 250 and draft.get(word) is not None)
    return next(existing, like_paths[0] if like_paths else "")


def _apply_block(path: str, block: str, draft: Draft) -> None:
    if block.split("\n")[1] != "=======":
        text = draft.require(path)
        try:
            draft.changed[path] = apply_blocks(block, text)
        except PatchError as error:
            raise PatchError(f"{path}: {error}") from None
    elif draft.get(path):
        raise PatchError(f"{path} already exists, so the block needs text to search for")
    else:
        draft.changed[path] = "".join(line + "\n" for line in block.split("\n")[2:-1])


def _json_edits(answer: str) -> list[Any]:
    lists = [value.get("edits", [value]) if isinstance(value, dict) else value for value in json_in(answer)]
    edits = [edit for found in lists if isinstance(found, list) for edit in found]
    if not any(isinstance(edit, dict) and edit.keys() & {"old", "new", "content"} for edit in edits):
        if lists == [[]]:
            return []
        raise PatchError("the answer holds no unified diff and no search/replace block")
    return edits


def _apply_json(edit: Any, draft: Draft) -> None:
    match edit:
        case {"path": str(path), **rest} | {"file": str(path), **rest}:
            match rest:
                case {"content": str(text)} | {"old": "", "new": str(text)} if "content" in rest or not draft.get(path):
                    draft.changed[path] = text
                    return
                case {"old": str(old), "new": str(new)} if old:
                    draft.changed[path] = replace_once(draft.require(path), old, new)
                    return
    raise PatchError("a JSON edit needs `path`, and either `content` or both `old` and `new`")
