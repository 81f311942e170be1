"""The `*** Begin Patch` format of Codex, OpenCode and Copilot. Where they differ, this follows Codex."""

from __future__ import annotations

from functools import cached_property, lru_cache

from umpire.changes.patches.common import Draft, Misfit, PatchError, Read, occurrences
from umpire.system.text import split_lines

_ADD, _DELETE, _UPDATE, _MOVE = "*** Add File", "*** Delete File", "*** Update File", "*** Move to"
_END_OF_FILE = "*** End of File"
_TYPOGRAPHY = {
    **dict.fromkeys((*range(0x2010, 0x2016), 0x2212), "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys((0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000), " "),
}


class _Chunk:
    def __init__(self) -> None:
        self.headings: list[str] = []  # from `@@ def total():` lines, which say where to start looking
        self.old: list[str] = []
        self.new: list[str] = []
        self.at_end = False


class _Section:
    def __init__(self, action: str, path: str) -> None:
        self.action, self.path = action, path
        self.body: list[str] = []

    @property
    def moves(self) -> bool:
        return bool(self.body) and self.body[0].startswith(_MOVE + ": ")

    @cached_property
    def chunks(self) -> list[_Chunk]:
        return _chunks(self.path, self.body[1:] if self.moves else self.body)

    @cached_property
    def added_text(self) -> str:
        lines = _trimmed(self.body)
        if not all(line.startswith("+") for line in lines):
            raise PatchError(f"each line added to {self.path} must start with `+`")
        return "".join(line[1:] + "\n" for line in lines)


def apply_envelope(patch: str, read: Read) -> dict[str, str | None]:
    draft = Draft(read)
    for section in _sections(patch):
        path, body = section.path, section.body
        if section.action == _ADD:
            draft.changed[path] = section.added_text
        elif section.action == _DELETE:
            if _trimmed(body):
                raise PatchError(f"unexpected text after `{_DELETE}: {path}`")
            draft.require(path)
            draft.changed[path] = None
        else:
            destination = body[0].partition(":")[2].strip() if section.moves else path
            if len(body) == int(section.moves) and destination == path:
                raise PatchError(f"the update of {path} is empty")
            text = _updated(path, draft.require(path), section.chunks)
            draft.changed[path] = None
            draft.changed[destination] = text
    return draft.changed


@lru_cache(1)  # a transcript's patch is applied again for each passage of the file that it reveals
def _sections(patch: str) -> list[_Section]:
    lines = split_lines(patch.replace("\r\n", "\n").strip())
    if lines and lines[0].startswith("<<") and lines[-1].endswith("EOF"):
        lines = lines[1:-1]
    if len(lines) < 3 or lines[0].strip() != "*** Begin Patch" or lines[-1].strip() != "*** End Patch":
        raise PatchError("expected changes between `*** Begin Patch` and `*** End Patch`")
    sections: list[_Section] = []
    for line in lines[1:-1]:
        in_update = bool(sections) and sections[-1].action == _UPDATE  # where a leading space marks context
        action, _, path = (line if in_update else line.lstrip()).partition(": ")
        if action in (_ADD, _DELETE, _UPDATE) and path.strip():
            sections.append(_Section(action, path.strip()))
        elif sections:
            sections[-1].body.append(line)
        else:
            raise PatchError(f"expected `{_ADD}:`, `{_DELETE}:` or `{_UPDATE}:` after `*** Begin Patch`")
    return sections


def _trimmed(lines: list[str]) -> list[str]:
    return split_lines("\n".join(lines).rstrip("\n"))


def _chunks(path: str, body: list[str]) -> list[_Chunk]:
    chunks: list[_Chunk] = []
    for line in body:
        between = not chunks or chunks[-1].at_end
        if between and not line.strip():
            continue
        if between or (line.startswith("@@") and (chunks[-1].old or chunks[-1].new)):
            chunks.append(_Chunk())
        chunk = chunks[-1]
        if line.rstrip() == "@@":
            continue
        if line.startswith("@@ "):
            chunk.headings.append(line[3:])
        elif line.rstrip() == _END_OF_FILE:
            chunk.at_end = True
        elif line[:1] in " -+":
            if not line.startswith("+"):
                chunk.old.append(line[1:])
            if not line.startswith("-"):
                chunk.new.append(line[1:])
        else:
            raise PatchError(f"each line of the update of {path} must start with a space, `-`, `+` or `@@`")
    if not all(chunk.old or chunk.new for chunk in chunks):
        raise PatchError(f"the update of {path} has an empty chunk")
    return chunks


def _updated(path: str, text: str, chunks: list[_Chunk]) -> str:
    if not chunks:
        return text
    lines = split_lines(text)
    replacements: list[tuple[int, int, list[str]]] = []
    cursor = 0
    for chunk in chunks:
        for heading in chunk.headings:
            at = _seek(lines, [heading], cursor, at_end=False)
            if at is None:
                raise Misfit(f"{path} has no line `{heading}`", path, heading)
            cursor = at + 1
        old, new = chunk.old, chunk.new
        if not old:
            end = len(lines) - 1 if lines[-1:] == [""] else len(lines)
            replacements.append((end, 0, new))
            continue
        at = _seek(lines, old, cursor, chunk.at_end)
        if at is None and not old[-1]:  # an empty last line may stand for the file's final line break
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            at = _seek(lines, old, cursor, chunk.at_end)
        if at is None:
            raise Misfit(f"{path} does not hold the lines that the patch replaces", path, "\n".join(old))
        replacements.append((at, len(old), new))
        cursor = at + len(old)
    for at, length, new in sorted(replacements, key=lambda replacement: replacement[0])[::-1]:
        lines[at : at + length] = new
    return "\n".join(lines if lines[-1:] == [""] else [*lines, ""])


def _seek(lines: list[str], wanted: list[str], start: int, at_end: bool) -> int | None:
    """The first match: exact if there is one, then ignoring ever more white space and typography."""
    start = max(start, len(lines) - len(wanted)) if at_end else start
    for at in occurrences(lines, wanted, start):
        return at
    for loosen in (str.rstrip, str.strip, _plain):
        for at in occurrences(list(map(loosen, lines)), list(map(loosen, wanted)), start):
            return at
    return None


def _plain(line: str) -> str:
    return line.strip() if line.isascii() else line.strip().translate(_TYPOGRAPHY)
