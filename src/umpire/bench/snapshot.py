"""A frozen copy of the scenarios and of Umpire's own code. Every trial of a matrix runs from it."""

from __future__ import annotations

import compileall
import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from umpire.bench.scenario import SHIPPED, Scenario
from umpire.bench.system import is_part
from umpire.sandbox import trees
from umpire.sandbox.disk import PACKAGE
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_LIST = "hashes.json"  # only to name what has changed


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder, self.code = folder, folder / "code"

    def scenario(self, name: str) -> Scenario:
        return Scenario(self.folder / "scenarios" / name)

    def freeze(self, scenarios: Sequence[Scenario]) -> str:
        """Returns its hash."""
        for scenario in scenarios:
            trees.copy(scenario.folder, self.folder / "scenarios" / scenario.name, is_part)
        unshipped = {str(SHIPPED.parent): [SHIPPED.name]}
        shutil.copytree(PACKAGE, self.code / PACKAGE.name, ignore=lambda folder, _: unshipped.get(folder, []))
        (self.folder / _LIST).write_text(json.dumps(trees.hashes(self.folder), indent=1))
        return trees.tree_hash(self.folder)

    def compile(self) -> None:
        """A territory cannot write bytecode, and would compile the code at each start of a hook."""
        compileall.compile_dir(self.code, quiet=2)

    def insist_on(self, expected: str) -> None:
        if self.folder.is_dir() and trees.tree_hash(self.folder) == expected:
            return
        changed = []
        with suppress(OSError, ValueError, AttributeError):
            then, now = json.loads((self.folder / _LIST).read_bytes()), trees.hashes(self.folder, _LIST.__ne__)
            changed = sorted(name for name in then.keys() | now.keys() if then.get(name) != now.get(name))
        where = f" ({flatten(', '.join(changed), 300)})" if changed else ""
        raise UmpireError(
            f"The snapshot in {self.folder} has changed{where}, so new trials would not compare with the old. "
            "Put it back, or start a new matrix."
        )
