"""Conflict-marker patches, as gptme and aider write them."""

from __future__ import annotations

from umpire.changes.patches.common import Misfit, PatchError, occurrences
from umpire.system.text import split_lines

OPENERS = ("<<<<<<< ORIGINAL", "<<<<<<< SEARCH")
_DIVIDER = "======="
CLOSERS = (">>>>>>> UPDATED", ">>>>>>> REPLACE")
_PLACEHOLDERS = ("# ...", "// ...", '" ...')


def apply_blocks(patch: str, text: str) -> str:
    """Applies each block in turn. A block's original must occur exactly once."""
    for original, updated in _blocks(patch.replace("\r\n", "\n").strip()):
        old_parts, new_parts = _between_placeholders(original), _between_placeholders(updated)
        if len(old_parts) != len(new_parts):
            raise PatchError("the two halves of a block have different numbers of `...` placeholders")
        for old, new in zip(old_parts, new_parts, strict=True):
            if old != new:
                text = replace_once(text, old, new)
    return text


def _blocks(patch: str) -> list[tuple[list[str], list[str]]]:
    blocks = []
    halves: list[list[str]] = []
    for line in split_lines(patch):
        if not halves:
            halves = [[]] if line.rstrip() in OPENERS else []
        elif line == _DIVIDER:
            halves.append([])
        elif line.rstrip() in CLOSERS:
            if len(halves) != 2:
                raise PatchError(f"a block needs exactly one `{_DIVIDER}` line")
            blocks.append((halves[0], halves[1]))
            halves = []
        else:
            halves[-1].append(line)
    if halves or not blocks:
        raise PatchError(f"expected a block from `{OPENERS[0]}` to `{CLOSERS[0]}`")
    return blocks


def _between_placeholders(lines: list[str]) -> list[str]:
    """A line such as `# ...` stands for code that stays. The line breaks around it belong to the parts."""
    parts: list[list[str]] = [[]]
    for line in lines:
        if line.lstrip(" \t").startswith(_PLACEHOLDERS):
            parts[-1].append("")
            parts.append([""])
        else:
            parts[-1].append(line)
    return ["\n".join(part) for part in parts]


def replace_once(text: str, old: str, new: str) -> str:
    if text.count(old) == 1:
        return text.replace(old, new)
    if old in text:
        raise PatchError("a block's original text occurs more than once")
    lines, wanted = text.split("\n"), old.split("\n")
    found = list(occurrences(_blanked(lines), _blanked(wanted)))
    if not found:
        raise Misfit("a block's original text is not in the file", None, old)
    if len(found) > 1:
        raise PatchError("a block's original text occurs more than once")
    return "\n".join([*lines[: found[0]], new, *lines[found[0] + len(wanted) :]])


def _blanked(lines: list[str]) -> list[str]:
    return [line if line.strip() else "" for line in lines]
