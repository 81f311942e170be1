"""Reads the text of a unified diff."""

from __future__ import annotations

from dataclasses import dataclass, field

from umpire.changes.patches.common import PatchError
from umpire.system.text import split_lines

_ABSENT = "/dev/null"
_EPOCH = ("1970-01-01 ", "1969-12-31 ")  # how `diff -N` dates a file that is absent
_ESCAPES = dict(zip(b'abfnrtv"\\', b'\a\b\f\n\r\t\v"\\', strict=True))


@dataclass
class Hunk:
    """Lines keep their line break, so that a missing last one is compared too."""

    old_start: int
    new_start: int
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    marks: str = ""  # the first character of each line

    def reverse(self) -> None:
        self.old, self.new, self.old_start, self.new_start = self.new, self.old, self.new_start, self.old_start


@dataclass
class FileDiff:
    """A name is None on the side where the file is absent."""

    old: str | None
    new: str | None
    moves: dict[str, str] = field(default_factory=dict)  # git's "rename from" and so on, whose names have no prefix
    hunks: list[Hunk] = field(default_factory=list)
    mode: str = ""  # the new one, if git gives it


def parse(patch: str, recount: bool) -> list[FileDiff]:
    lines = split_lines(patch.replace("\r\n", "\n"))
    diffs: list[FileDiff] = []
    in_git_header = False
    at = 0
    while at < len(lines):
        line = lines[at]
        if line.startswith("@@"):
            if not diffs:
                raise PatchError("a hunk comes before any `---` and `+++` lines")
            hunk, at = _recounted_hunk(lines, at) if recount else _hunk(lines, at)
            diffs[-1].hunks.append(hunk)
            in_git_header = False
            continue
        if line.startswith("diff --git "):
            diffs.append(FileDiff(*_git_names(line.removeprefix("diff --git "))))
            in_git_header = True
        elif _starts_file(lines, at):
            if not in_git_header:
                diffs.append(FileDiff(None, None))
            if not "".join(lines[at + 2 : at + 3]).startswith("@@"):
                raise PatchError(f"no hunk follows line {at + 2}")
            diffs[-1].old, diffs[-1].new = _name(line[4:]), _name(lines[at + 1][4:])
            at += 1
        elif line.startswith(("GIT binary patch", "Binary files ")):
            raise PatchError("binary patches are not supported")
        elif in_git_header:
            _git_header(line, diffs[-1])
        elif recount and diffs and line.startswith(("+", "-")) and not line.startswith(("- ", "---")):
            raise PatchError(f"line {at + 1} is a change outside any hunk")
        at += 1
    if not diffs:
        raise PatchError("the text holds no unified diff")
    return diffs


def _starts_file(lines: list[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _git_header(line: str, diff: FileDiff) -> None:
    if line.startswith(("new ", "old ", "deleted ", "index ")) and line.endswith((" 120000", " 160000")):
        raise PatchError("changes to symbolic links and submodules are not supported")
    if line.startswith(("new file mode ", "new mode ")):
        diff.mode = line.rstrip()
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


def _hunk(lines: list[str], at: int) -> tuple[Hunk, int]:
    """The hunk whose header is at `at`, and the index of the line after it."""
    miscounted = PatchError(f"the hunk at line {at + 1} does not have the lines that its header counts")
    try:
        _, old, new, closer, *_ = lines[at].split(" ")
        (old_start, old_count), (new_start, new_count) = _span(old, "-"), _span(new, "+")
        if not closer.startswith("@@"):
            raise ValueError(closer)
    except ValueError:
        raise PatchError(f"line {at + 1} is not a hunk header such as `@@ -1,3 +1,4 @@`") from None
    hunk = Hunk(old_start, new_start)
    at += 1
    while len(hunk.old) < old_count or len(hunk.new) < new_count:
        if at == len(lines) or lines[at][:1] not in " -+":
            raise miscounted
        mark, text = lines[at][:1] or " ", lines[at][1:]
        unterminated = at + 1 < len(lines) and lines[at + 1].startswith("\\ ")
        if not unterminated:
            text += "\n"
        if mark != "+":
            hunk.old.append(text)
        if mark != "-":
            hunk.new.append(text)
        hunk.marks += mark
        at += 2 if unterminated else 1
    signature = lines[at : at + 1] == ["-- "]  # ends a mail from `git format-patch`
    overflows = at < len(lines) and lines[at].startswith((" ", "-", "+")) and not _starts_file(lines, at)
    if (len(hunk.old), len(hunk.new)) != (old_count, new_count) or (overflows and not signature):
        raise miscounted
    return hunk, at


def _recounted_hunk(lines: list[str], at: int) -> tuple[Hunk, int]:
    """Reads lines for as long as they look like a hunk's. If its header has no line number, `old_start` is -1."""
    end = at + 1
    while end < len(lines) and lines[end][:1] in " -+\\" and not _starts_file(lines, end):
        end += 1
    body = "\n".join(lines[at + 1 : end]).rstrip("\n").split("\n")
    old, new = (sum(line[:1] in marks for line in body) for marks in (" -", " +"))
    start, _, stated = [*lines[at].split(), "", ""][1].removeprefix("-").partition(",")
    if end == len(lines) and body[-1].startswith("-") and stated.isdecimal() and int(stated) > old:
        raise PatchError(f"the hunk at line {at + 1} is cut off")
    hunk = _hunk([f"@@ -0,{old} +0,{new} @@", *body], 0)[0]
    hunk.old_start = int(start) if start.isdecimal() else -1
    return hunk, end


def _span(field: str, sign: str) -> tuple[int, int]:
    start, _, count = field[1:].partition(",")
    if not field.startswith(sign) or not (start + count).isdecimal():
        raise ValueError(field)
    return int(start), int(count or 1)
