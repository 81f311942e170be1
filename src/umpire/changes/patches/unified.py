"""Applies unified diffs, plain or with git's headers. Context must match exactly, though it may have moved."""

from __future__ import annotations

from umpire.changes.patches.common import Draft, PatchError, Read, occurrences
from umpire.changes.patches.unified_syntax import FileDiff, Hunk, parse


def apply_unified(
    patch: str,
    read: Read,
    *,
    strip: int | None = None,
    reverse: bool = False,
    anchored: bool = False,
    unique: bool = False,
    recount: bool = False,
) -> dict[str, str | None]:
    """`strip` is the `-p` of `patch`; without it, git's `a/` and `b/` are taken off if they are there.

    `anchored` adds the rule of `git apply`: a hunk from line 1 must start the file, and one with no context after it
    must end the file. The other two are for diffs that a model wrote. With `unique`, a hunk goes to its stated line or
    else to the only place that it fits. `recount` ignores the counts in a hunk's header.
    """
    diffs = parse(patch, recount)
    draft = Draft(read)
    for diff in reversed(diffs) if reverse else diffs:
        old, new = _paths(diff, strip)
        if reverse:
            if "copy from" in diff.moves:
                raise PatchError("a copy cannot be reversed")
            old, new = new, old
            for hunk in diff.hunks:
                hunk.reverse()
        if old and new and not diff.moves:
            old = new = _patched_path(old, new, draft)
            if len(diff.hunks) == 1 and diff.hunks[0].old_start <= 0 and draft.get(old) is None:
                old = None
        if new and new != old and draft.get(new) is not None:
            raise PatchError(f"{new} already exists")
        source = Draft(read) if diff.moves else draft  # git copies and renames a file as it was before the patch
        text = source.require(old) if old else ""
        text = _apply_unique(old or new, text, diff.hunks) if unique else _apply(old or new, text, diff.hunks, anchored)
        if text and not new:
            raise PatchError(f"{old} holds more than the patch deletes")
        if old and "copy from" not in diff.moves:
            draft.changed[old] = None
        if new:
            draft.changed[new] = text
    return draft.changed


def modes_in(patch: str, *, recount: bool = False) -> dict[str, bool]:
    """The files to which git's headers give a mode, and whether it is executable."""
    modes = {}
    for diff in parse(patch, recount):
        path = _paths(diff, None)[1] if diff.mode else None
        if path:
            modes[path] = diff.mode.endswith("755")
    return modes


def _paths(diff: FileDiff, strip: int | None) -> tuple[str | None, str | None]:
    if diff.moves:
        if len(diff.moves) != 2:
            raise PatchError("a rename or copy needs a `from` line and a `to` line")
        old, new = (_stripped(name, max(0, (strip or 1) - 1)) for _, name in sorted(diff.moves.items()))
        return old, new
    if not diff.old and not diff.new:
        raise PatchError("a diff names no file")
    if strip is None:
        strip = int((diff.old or "a/").startswith("a/") and (diff.new or "b/").startswith("b/"))
    return diff.old and _stripped(diff.old, strip), diff.new and _stripped(diff.new, strip)


def _stripped(name: str, strip: int) -> str:
    parts = name.split("/", strip)
    if len(parts) <= strip or not parts[-1]:
        raise PatchError(f"{name} has too few folders for -p{strip}")
    return parts[-1]


def _patched_path(old: str, new: str, draft: Draft) -> str:
    """`diff -u price.py.orig price.py` patches whichever of the two is there."""
    if old == new or draft.get(old) is None:
        return new
    if draft.get(new) is None or new.startswith(old):
        return old
    if old.startswith(new):
        return new
    raise PatchError(f"the diff could be meant for {old} or for {new}")


def _lines_with_ends(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, rest] if rest else lines


def _joined(path: str | None, lines: list[str]) -> str:
    if not all(line.endswith("\n") for line in lines[:-1]):
        raise PatchError(f"the patch ends {path} in the middle of the file")
    return "".join(lines)


def _apply(path: str | None, text: str, hunks: list[Hunk], anchored: bool) -> str:
    lines = _lines_with_ends(text)
    result: list[str] = []
    cursor = drift = 0
    for number, hunk in enumerate(hunks, 1):
        stated = hunk.old_start - bool(hunk.old)
        places = _places(lines, hunk, stated + drift, anchored)
        if not places:
            raise PatchError(f"hunk {number} does not match {path}")
        # `patch` looks around the old line number, moved as far as the last hunk was; git, around the new one.
        at = _nearest(places, stated + drift)
        by_new_number = _nearest(places, hunk.new_start - bool(hunk.new) - len(result) + cursor)
        if at != by_new_number or at < cursor:
            raise PatchError(f"the place of hunk {number} in {path} is ambiguous")
        result += lines[cursor:at] + hunk.new
        cursor, drift = at + len(hunk.old), at - stated
    return _joined(path, result + lines[cursor:])


def _apply_unique(path: str | None, text: str, hunks: list[Hunk]) -> str:
    """Models seldom mark a missing final line break. Unless a hunk marks it, the file keeps the ending it has."""
    marks_it = not all(line.endswith("\n") for hunk in hunks for line in hunk.old)
    supplied = "\n" if text and not text.endswith("\n") and not marks_it else ""
    lines = _lines_with_ends(text + supplied)
    placed = []
    for number, hunk in enumerate(hunks, 1):
        places, stated = list(occurrences(lines, hunk.old)), hunk.old_start - bool(hunk.old)
        if len(places) != 1 and stated not in places:
            raise PatchError(f"hunk {number} {'fits more than one place in' if places else 'does not match'} {path}")
        placed.append((stated if stated in places else places[0], number, hunk))
    limit = len(lines)
    for at, number, hunk in sorted(placed, reverse=True):
        if at + len(hunk.old) > limit:
            raise PatchError(f"hunk {number} overlaps another in {path}")
        lines[at : at + len(hunk.old)] = hunk.new
        limit = at
    return _joined(path, lines).removesuffix(supplied)


def _places(lines: list[str], hunk: Hunk, expected: int, anchored: bool) -> list[int]:
    places = list(occurrences(lines, hunk.old))
    end = len(lines) - len(hunk.old)
    leading, trailing = (len(hunk.marks) - len(rest) for rest in (hunk.marks.lstrip(), hunk.marks.rstrip()))
    if anchored:
        return [at for at in places if (at == 0 or hunk.old_start > 1) and (at == end or trailing)]
    if trailing < leading or (leading < trailing and hunk.old_start <= 1):
        # Short context means the file's edge. Away from it `patch` guesses, and is only sure to try the stated line.
        edge = end if trailing < leading else 0
        return [edge] if edge in places else [at for at in places if at == expected]
    return places


def _nearest(places: list[int], expected: int) -> int:
    return min(places, key=lambda at: (abs(at - expected), -at))
