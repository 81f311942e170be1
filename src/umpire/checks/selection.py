"""Works out from a command's arguments what it was asked to run."""

from __future__ import annotations

import os
from dataclasses import dataclass, field

from umpire.checks.model import Scope
from umpire.checks.scope import VARIANT, outline
from umpire.checks.words import VERBOSITY
from umpire.shell import Unknown


@dataclass
class Selection:
    """A tool's arguments, sorted by what they do. Paths are still as they were typed."""

    folder: str = ""  # entered by an option such as `-C`
    targets: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    narrowing: list[str] = field(default_factory=list)  # options that leave tests out in a way that cannot be followed
    variants: list[str] = field(default_factory=list)  # options that bring in tests which a plain run lacks
    stops: bool = False
    warnings_fail: bool = False

    @staticmethod
    def opaque(arguments: list[str]) -> Selection:
        """For a tool whose arguments are not understood: any of them may leave tests out."""
        selection = Selection()
        selection.narrowing = [word.removeprefix("./") for word in arguments if word not in VERBOSITY]
        return selection

    def scope(self, cwd: str, root: str, label: str) -> Scope:
        """`label` leads the key: the tool's family, or the task that ran it."""
        unknown = isinstance(cwd, Unknown) or isinstance(self.folder, Unknown)
        cwd = os.path.join(cwd, self.folder)
        folder = f"${os.path.basename(cwd.rstrip('/'))}" if unknown else _from_root(cwd, root)
        targets = sorted({_from_root(os.path.join(cwd, word), root) for word in self.targets})
        if folder in targets:
            targets = []
        words = [label, *(map(outline, targets) if targets else [folder or "."])]
        words += [f"-k {word}" for word in self.filters] + sorted(self.narrowing)
        key = " ".join(words)
        if self.variants:
            key += VARIANT + " ".join(sorted(self.variants))
        computed = any(
            isinstance(word, Unknown) and ("$" in word or "`" in word) for word in self.targets + self.filters
        )
        return Scope(key, folder, targets, list(self.filters), bool(self.narrowing or unknown or computed))


def _from_root(path: str, root: str) -> str:
    try:
        relative = os.path.relpath(os.path.join(root, path), root).replace(os.sep, "/")
    except ValueError:  # on another Windows drive
        return "../" + os.path.basename(path)
    return "" if relative == "." else relative
