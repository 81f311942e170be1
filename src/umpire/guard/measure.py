"""Measures an attempt: which changes between two trees could have mattered to a failure."""

from __future__ import annotations

from umpire.changes.diff import hunks
from umpire.changes.part import make_part
from umpire.changes.roles import is_env_file, is_lock_file
from umpire.changes.source import Opaque
from umpire.core.redact import redact
from umpire.core.text import flatten
from umpire.guard.focus import is_test_code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.outline import Outline
    from umpire.changes.part import Part
    from umpire.changes.tree import Tree
    from umpire.guard.context import Context
    from umpire.guard.focus import Focus

MAX_FILES, MAX_STATEMENTS = 40, 2000  # nobody repeats a larger change by hand
_PREVIEW_LINES = 8


def parts_of(
    context: Context, focus: Focus, paths: list[str], trees: tuple[Tree, Tree], origins: list[Tree], *, prints: bool
) -> list[Part]:
    """The change between two trees, less undoing, debugging, tests, and what the failure cannot reach."""
    content, parts = context.workspace.content, []
    for path in paths:
        before, after = (content(tree, path) for tree in trees)
        if is_lock_file(path) or is_env_file(path.rpartition("/")[2]) or not focus.reaches(path):
            continue
        old, new = context.outlines.pair(path, before, after)
        places = old.differences(new, prints=prints)
        places = [place for place in places if not (is_test_code(old, place) or is_test_code(new, place))]
        if not places:
            continue
        texts = [content(tree, path) for tree in origins]
        if after in texts:
            continue
        earlier = [context.outlines.of(path, text, as_tokens=new.as_tokens) for text in dict.fromkeys(texts)]
        earlier = [each for each in earlier if each.as_tokens == new.as_tokens] or [old]
        for place in places:
            versions = [outline.statements(place, prints=prints) for outline in (old, new, *earlier)]
            if part := make_part(path, place, versions[0], versions[1], versions[2:]):
                parts.append(part)
    return parts if sum(len(part.added) + len(part.removed) for part in parts) <= MAX_STATEMENTS else []


def aimed_at(context: Context, focus: Focus, parts: list[Part], trees: tuple[Tree, Tree]) -> list[Part]:
    """A linter's old complaint says nothing of a change elsewhere, even in the same file."""
    from umpire.guard.references import is_referred_to

    def outlines(path: str) -> tuple[Outline, Outline]:
        return context.outlines.pair(path, *(context.workspace.content(tree, path) for tree in trees))

    if not all(failure.places for failure in focus.check.failures) or not focus.check.failures:
        return parts
    return [
        part
        for part in parts
        if focus.names(part.path, part.place)
        or (focus.check.kind != "lint" and is_referred_to(focus, [(*outlines(part.path), part.place)], set()))
    ]


def preview_of(context: Context, parts: list[Part], trees: tuple[Tree, Tree], *, prints: bool) -> str:
    """The preview of one file's parts, without the debugging and undoing that came with them."""
    before, after = (context.workspace.content(tree, parts[0].path) for tree in trees)
    outline = context.outlines.pair(parts[0].path, before, after)[1]
    own = [outline.statements(part.place, prints=prints)[added.at] for part in parts for added in part.added]
    lines = {line for statement in own for line in range(statement.first_line, statement.last_line + 1)}
    return (not any(part.gaps for part in parts) and preview(before, after, lines)) or preview(before, after)


def preview(before: str | None, after: str | None, only: set[int] | None = None) -> str:
    """A few redacted lines of a change, for people and for the briefing. `only` holds line numbers in `after`."""
    if after is None or isinstance(before, Opaque) or isinstance(after, Opaque):
        return "(deleted)" if after is None else "(compared by hash)"
    old, new = (before or "").split("\n"), after.split("\n")
    lines: list[str] = []
    for gone, written in hunks(old, new):
        came = [at for at in written if only is None or at + 1 in only]
        if only is not None and not came:
            continue
        lines += [f"- {old[at].strip()}" for at in gone if old[at].strip()][: _PREVIEW_LINES // 2]
        lines += [f"+ {new[at].strip()}" for at in came if new[at].strip()]
    shown = redact("\n".join(line[:1000] for line in lines[:_PREVIEW_LINES])).split("\n")
    return "\n".join([flatten(line, 160) for line in shown] + ["…"] * (len(lines) > _PREVIEW_LINES))
