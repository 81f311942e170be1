"""Changes that nobody made as a fix: commits that git brought, and files that only moved."""

from __future__ import annotations

from umpire.changes.languages import suffix_of
from umpire.changes.tree import Tree
from umpire.core.git import GitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.workspace import Workspace


def after_last_jump(workspace: Workspace, base: Tree, tree: Tree) -> Tree:
    """`base`, carried to where the latest checkout, merge, pull, rebase or reset left HEAD."""
    if base.head == tree.head or not workspace.git:
        return base
    try:
        entries = workspace.git.run("reflog", "-n", "100", "--no-show-signature", "--format=%H %gs").splitlines()
    except GitError:
        return base
    for head, _, action in (each.partition(" ") for each in entries):
        if head == base.head:
            break
        if not action.startswith(("commit:", "commit (amend)", "commit (initial)")):
            brought = set(workspace.changed(base.committed(), Tree(head, {}, {})))
            return Tree(head, {path: id for path, id in base.files.items() if path not in brought}, base.setup)
    return base


def moves(workspace: Workspace, base: Tree, tree: Tree, paths: list[str]) -> dict[str, str]:
    """Each file that is gone, with the new one that holds most of its lines."""

    def lines(having: Tree, lacking: Tree) -> dict[str, set[str]]:
        texts = {path: workspace.content(having, path) for path in paths if workspace.content(lacking, path) is None}
        return {path: set(text.splitlines()) for path, text in texts.items() if text}

    found, new = {}, lines(tree, base)
    for path, old in lines(base, tree).items():
        likeness = {
            other: len(old & held) / max(len(old), len(held))
            for other, held in new.items()
            if suffix_of(other) == suffix_of(path)
        }
        if likeness and likeness[best := max(likeness, key=likeness.__getitem__)] >= 0.5:
            found[path] = best
            del new[best]
    return found


def with_moves(workspace: Workspace, tree: Tree, moved: dict[str, str]) -> Tree:
    """An earlier tree, with its files where they are now."""
    contents: dict[str, str | None] = {}
    for old, new in moved.items():
        if (content := workspace.content(tree, old)) is not None:
            contents |= {old: None, new: content}
    return Tree(tree.head, tree.files | workspace.keep_all(contents), tree.setup) if contents else tree
