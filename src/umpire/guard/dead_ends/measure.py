"""Measures an attempt: which changes between two trees could have mattered to a failure."""

import posixpath
from dataclasses import dataclass

from umpire.changes.diff import hunks
from umpire.changes.roles import TEST, is_env_file, is_lock_file, role_of
from umpire.changes.source import Excerpt, Opaque, is_unknown
from umpire.changes.syntax.outline import Outline
from umpire.changes.syntax.part import Part, make_part
from umpire.changes.tree import Tree
from umpire.guard.dead_ends.focus import Focus, is_test_code
from umpire.guard.timeline import Timeline
from umpire.system.redact import redact
from umpire.system.text import flatten

MAX_FILES, MAX_STATEMENTS = 40, 2000  # nobody repeats a larger change by hand
_PREVIEW_LINES = 8


@dataclass(frozen=True)
class Span:
    """The change from one tree to another. With `prints`, print statements count as code."""

    timeline: Timeline
    start: Tree
    end: Tree
    prints: bool

    def parts(self, focus: Focus, paths: list[str], origins: list[Tree]) -> list[Part]:
        """The changed parts, without undoing, debugging, tests, or code that the failure cannot reach.

        Empty if any of the change is unknown.
        """
        content = self.timeline.workspace.content
        parts: list[Part] = []
        for path in paths:
            is_fix = role_of(path) != TEST and not is_lock_file(path) and not is_env_file(posixpath.basename(path))
            if not is_fix or not focus.reaches(path):
                continue
            after = content(self.end, path)
            earlier = [content(tree, path) for tree in origins]
            if after in earlier:
                continue
            if not _are_comparable([after, content(self.start, path), *earlier]):
                return []
            parts += self._parts_in(path, earlier)
        size = sum(len(part.added) + len(part.removed) for part in parts)
        return parts if size <= MAX_STATEMENTS else []

    def previews(self, parts: list[Part]) -> dict[str, str]:
        """A preview of each file's parts, without the debugging and undoing that came with them."""
        paths = dict.fromkeys(part.path for part in parts)
        return {path: self._preview(path, [part for part in parts if part.path == path]) for path in paths}

    def pair(self, path: str) -> tuple[Outline, Outline]:
        content = self.timeline.workspace.content
        return self.timeline.outlines.pair(path, content(self.start, path), content(self.end, path))

    def _parts_in(self, path: str, earlier: list[str | None]) -> list[Part]:
        old, new = self.pair(path)
        places = old.differences(new, prints=self.prints)
        places = [place for place in places if not (is_test_code(old, place) or is_test_code(new, place))]
        if not places:
            return []
        origins = [self.timeline.outlines.of(path, text, as_tokens=new.as_tokens) for text in dict.fromkeys(earlier)]
        origins = [origin for origin in origins if origin.as_tokens == new.as_tokens] or [old]
        parts = []
        for place in places:
            before, after, *undone = (version.statements(place, prints=self.prints) for version in (old, new, *origins))
            if part := make_part(path, place, before, after, undone):
                parts.append(part)
        return parts

    def _preview(self, path: str, parts: list[Part]) -> str:
        old, new = self.pair(path)
        if any(part.gaps for part in parts):
            return preview(old.content, new.content)
        own = [new.statements(part.place, prints=self.prints)[added.at] for part in parts for added in part.added]
        lines = {line for statement in own for line in range(statement.first_line, statement.last_line + 1)}
        return preview(old.content, new.content, lines) or preview(old.content, new.content)


def previews(timeline: Timeline, start: Tree, end: Tree, paths: list[str]) -> dict[str, str]:
    """A preview of each file that really differs. A ledger in memory gets only the names, since nobody reads it."""
    content = timeline.workspace.content
    versions = {path: (content(start, path), content(end, path)) for path in paths}
    return {
        path: preview(before, after) if timeline.ledger.folder else ""
        for path, (before, after) in versions.items()
        if before != after
    }


def preview(before: str | None, after: str | None, only: set[int] | None = None) -> str:
    """A few redacted lines of a change, for people and for the briefing. `only` holds line numbers in `after`."""
    if after is None:
        return "(deleted)"
    if isinstance(before, Opaque) or isinstance(after, Opaque):
        return "(compared by hash)"
    old, new = (before or "").split("\n"), after.split("\n")
    lines: list[str] = []
    for gone, written in hunks(old, new):
        came = [at for at in written if only is None or at + 1 in only]
        if only is not None and not came:
            continue
        lines += [f"- {old[at].strip()}" for at in gone if old[at].strip()][: _PREVIEW_LINES // 2]
        lines += [f"+ {new[at].strip()}" for at in came if new[at].strip()]
    redacted = redact("\n".join(line[:1000] for line in lines[:_PREVIEW_LINES]))
    shown = [flatten(line, 160) for line in redacted.split("\n")]
    if len(lines) > _PREVIEW_LINES:
        shown.append("…")
    return "\n".join(shown)


def _are_comparable(contents: list[str | None]) -> bool:
    """A transcript may show one version of a file whole, another in part, and a third not at all."""
    kinds = {isinstance(content, Excerpt) for content in contents if content is not None}
    return not any(map(is_unknown, contents)) and len(kinds) <= 1
