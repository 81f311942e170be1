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

_LIST = "hashes.json"  # of every other file


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder, self.code = folder, folder / "code"

    def scenario(self, name: str) -> Scenario:
        return Scenario(self.folder / "scenarios" / name)

    def freeze(self, scenarios: Sequence[Scenario]) -> str:
        """Copies the scenarios and the code in, and returns the snapshot's hash."""
        for scenario in scenarios:
            trees.copy(scenario.folder, self.folder / "scenarios" / scenario.name, is_part)
        unshipped = {str(SHIPPED.parent): [SHIPPED.name]}
        shutil.copytree(PACKAGE, self.code / PACKAGE.name, ignore=lambda folder, _: unshipped.get(folder, []))
        (self.folder / _LIST).write_text(json.dumps(trees.hashes(self.folder), indent=1))
        return trees.tree_hash(self.folder)

    def compile(self) -> None:
        """A territory cannot write bytecode, and would compile the code at each start of a hook."""
        compileall.compile_dir(self.code, quiet=2)

    def insist_on(self, expected: str, scenario: str | None = None) -> None:
        """Raises UmpireError if it has changed. With a `scenario`, it does not read the others, which may be many."""

        def is_read(name: str) -> bool:
            return scenario is None or not name.startswith("scenarios/") or name.split("/")[1] == scenario

        then: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            then = dict(json.loads((self.folder / _LIST).read_bytes()))
        now = {name: digest for name, digest in then.items() if not is_read(name)}
        if self.folder.is_dir():
            now |= trees.hashes(self.folder, is_read)
        if trees.hash_of_all(now) == expected:
            return
        changed = sorted(name for name in {*then, *now} - {_LIST} if then and then.get(name) != now.get(name))
        where = f" ({flatten(', '.join(changed), 300)})" if changed else ""
        raise UmpireError(
            f"The snapshot in {self.folder} has changed{where}, so new trials would not compare with the old. "
            "Put it back, or start a new matrix."
        )
