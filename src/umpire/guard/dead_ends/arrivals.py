"""Changes that nobody made as a fix: commits that git brought, and files that only moved."""

from umpire.changes.languages import suffix_of
from umpire.changes.tree import Tree
from umpire.changes.workspace import Workspace

_SAME_FILE = 0.5  # the share of lines that a moved file keeps


def brought(workspace: Workspace, base: Tree, tree: Tree, paths: list[str]) -> dict[str, str | None]:
    """Those of the files that a checkout, merge, pull, rebase or reset changed, as it left them."""
    contents: dict[str, str | None] = {}
    for jump in workspace.jumps(base.head) if base.head and base.head != tree.head else ():
        end = Tree(jump.end)
        for path in set(paths).intersection(workspace.changed(Tree(jump.start), end)):
            contents[path] = workspace.content(end, path)
    return contents


def moves(workspace: Workspace, base: Tree, tree: Tree, paths: list[str]) -> dict[str, str]:
    """Each file that is gone, with the new one that holds most of its lines."""

    def lines(having: Tree, lacking: Tree) -> dict[str, set[str]]:
        texts = {path: workspace.content(having, path) for path in paths if workspace.content(lacking, path) is None}
        return {path: set(text.splitlines()) for path, text in texts.items() if text}

    found = {}
    new = lines(tree, base)
    for path, old in lines(base, tree).items():
        likeness = {
            other: len(old & held) / max(len(old), len(held))
            for other, held in new.items()
            if suffix_of(other) == suffix_of(path)
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        if best and likeness[best] >= _SAME_FILE:
            found[path] = best
            del new[best]
    return found


def with_moves(workspace: Workspace, tree: Tree, moved: dict[str, str]) -> Tree:
    """An earlier tree, with its files where they are now."""
    contents: dict[str, str | None] = {}
    for old, new in moved.items():
        content = workspace.content(tree, old)
        if content is not None:
            contents |= {old: None, new: content}
    return workspace.overlay(tree, contents) if contents else tree
