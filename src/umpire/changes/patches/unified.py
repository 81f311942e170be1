"""Unified diffs, plain or with git's headers. Context must match exactly, though it may have moved."""

from __future__ import annotations

from umpire.changes.patches.common import Draft, PatchError, occurrences, split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.patches.common import Read

_ABSENT = "/dev/null"
_EPOCH = ("1970-01-01 ", "1969-12-31 ")  # how `diff -N` dates a file that is absent
_ESCAPES = dict(zip(b'abfnrtv"\\', b'\a\b\f\n\r\t\v"\\', strict=True))


class _Hunk:
    """Lines keep their line break, so that a missing last one is compared too."""

    def __init__(self, old_start: int, new_start: int) -> None:
        self.old_start, self.new_start = old_start, new_start
        self.old: list[str] = []
        self.new: list[str] = []
        self.marks = ""  # the first character of each line

    def reverse(self) -> None:
        self.old, self.new, self.old_start, self.new_start = self.new, self.old, self.new_start, self.old_start


class _FileDiff:
    """A name is None on the side where the file is absent."""

    def __init__(self, old: str | None, new: str | None) -> None:
        self.old, self.new = old, new
        self.moves: dict[str, str] = {}  # git's "rename from", "copy to" and so on, whose names have no prefix
        self.hunks: list[_Hunk] = []


def apply_unified(
    patch: str, read: Read, *, strip: int | None = None, reverse: bool = False, anchored: bool = False
) -> dict[str, str | None]:
    """`strip` is the `-p` of `patch`; without it, git's `a/` and `b/` are taken off if they are there.

    `anchored` adds the rule of `git apply`: a hunk from line 1 must start the file, and one with no context after it
    must end the file.
    """
    diffs = _parse(split_lines(patch.replace("\r\n", "\n")))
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
            if len(diff.hunks) == 1 and diff.hunks[0].old_start == 0 and draft.get(old) is None:
                old = None
        if new and new != old and draft.get(new) is not None:
            raise PatchError(f"{new} already exists")
        source = Draft(read) if diff.moves else draft  # git copies and renames a file as it was before the patch
        text = _apply(old or new, source.require(old) if old else "", diff.hunks, anchored)
        if text and not new:
            raise PatchError(f"{old} holds more than the patch deletes")
        if old and "copy from" not in diff.moves:
            draft.changed[old] = None
        if new:
            draft.changed[new] = text
    return draft.changed


def _paths(diff: _FileDiff, strip: int | None) -> tuple[str | None, str | None]:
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


def _apply(path: str | None, text: str, hunks: list[_Hunk], anchored: bool) -> str:
    *whole, rest = text.split("\n")
    lines = [line + "\n" for line in whole] + ([rest] if rest else [])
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
    result += lines[cursor:]
    if not all(line.endswith("\n") for line in result[:-1]):
        raise PatchError(f"the patch ends {path} in the middle of the file")
    return "".join(result)


def _places(lines: list[str], hunk: _Hunk, expected: int, anchored: bool) -> list[int]:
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


def _parse(lines: list[str]) -> list[_FileDiff]:
    diffs: list[_FileDiff] = []
    in_git_header = False
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.startswith("@@ "):
            if not diffs:
                raise PatchError("a hunk comes before any `---` and `+++` lines")
            hunk, at = _hunk(lines, at)
            diffs[-1].hunks.append(hunk)
            in_git_header = False
            continue
        if line.startswith("diff --git "):
            diffs.append(_FileDiff(*_git_names(line.removeprefix("diff --git "))))
            in_git_header = True
        elif _starts_file(lines, at):
            if not in_git_header:
                diffs.append(_FileDiff(None, None))
            if not "".join(lines[at + 2 : at + 3]).startswith("@@ "):
                raise PatchError(f"no hunk follows line {at + 2}")
            diffs[-1].old, diffs[-1].new = _name(line[4:]), _name(lines[at + 1][4:])
            at += 1
        elif line.startswith(("GIT binary patch", "Binary files ")):
            raise PatchError("binary patches are not supported")
        elif in_git_header:
            _git_header(line, diffs[-1])
        at += 1
    if not diffs:
        raise PatchError("the text holds no unified diff")
    return diffs


def _starts_file(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _git_header(line: str, diff: _FileDiff) -> None:
    if line.startswith(("new ", "old ", "deleted ", "index ")) and line.endswith((" 120000", " 160000")):
        raise PatchError("changes to symbolic links and submodules are not supported")
    if line.startswith("new file mode "):
        diff.old = None
    elif line.startswith("deleted file mode "):
        diff.new = None
    elif line.startswith(("rename from ", "rename to ", "copy from ", "copy to ")):
        verb, side, name = line.split(" ", 2)
        diff.moves[f"{verb} {side}"] = _unquoted(name)


def _git_names(pair: str) -> tuple[str, str]:
    """Names may hold spaces, but these two differ only in their prefix, unless later headers give them again."""
    middle = len(pair) // 2
    halves = pair[:middle], pair[middle + 1 :]
    return (_unquoted(halves[0]), _unquoted(halves[1])) if pair[middle : middle + 1] == " " else ("", "")


def _name(field: str) -> str | None:
    name, _, date = field.partition("\t")
    return None if name.strip() == _ABSENT or date.startswith(_EPOCH) else _unquoted(name)


def _unquoted(name: str) -> str:
    """Undoes the C-style quoting that git gives unusual names."""
    if len(name) < 2 or not name.startswith('"') or not name.endswith('"'):
        return name
    plain = bytearray()
    try:
        stream = iter(name[1:-1].encode("utf-8", "surrogateescape"))
        for byte in stream:
            if byte == ord("\\"):
                byte = next(stream)
                byte = _ESCAPES.get(byte) or int(bytes((byte, next(stream), next(stream))), 8)
            plain.append(byte)
    except (StopIteration, ValueError):
        raise PatchError(f"the file name {name} is badly quoted") from None
    return plain.decode("utf-8", "surrogateescape")


def _hunk(lines: list[str], at: int) -> tuple[_Hunk, int]:
    """The hunk whose header is at `at`, and the index of the line after it."""
    miscounted = PatchError(f"the hunk at line {at + 1} does not have the lines that its header counts")
    try:
        _, old, new, closer, *_ = lines[at].split(" ")
        (old_start, old_count), (new_start, new_count) = _span(old, "-"), _span(new, "+")
        if not closer.startswith("@@"):
            raise ValueError(closer)
    except ValueError:
        raise PatchError(f"line {at + 1} is not a hunk header such as `@@ -1,3 +1,4 @@`") from None
    hunk = _Hunk(old_start, new_start)
    at += 1
    while len(hunk.old) < old_count or len(hunk.new) < new_count:
        if at == len(lines) or lines[at][:1] not in " -+":
            raise miscounted
        mark, text = lines[at][:1] or " ", lines[at][1:]
        unterminated = at + 1 < len(lines) and lines[at + 1].startswith("\\ ")
        text += "" if unterminated else "\n"
        hunk.old += [text] if mark != "+" else []
        hunk.new += [text] if mark != "-" else []
        hunk.marks += mark
        at += 1 + unterminated
    signature = lines[at : at + 1] == ["-- "]  # ends a mail from `git format-patch`
    overflows = at < len(lines) and lines[at].startswith((" ", "-", "+")) and not _starts_file(lines, at)
    if (len(hunk.old), len(hunk.new)) != (old_count, new_count) or (overflows and not signature):
        raise miscounted
    return hunk, at


def _span(field: str, sign: str) -> tuple[int, int]:
    start, _, count = field[1:].partition(",")
    if not field.startswith(sign) or not (start + count).isdecimal():
        raise ValueError(field)
    return int(start), int(count or 1)
