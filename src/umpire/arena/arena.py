"""An arena: a folder with a contract, the machine that each seat starts from, milestones and an oracle."""

from __future__ import annotations

import os
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from umpire.arena.season import Id
from umpire.bench.system import Seconds, System, SystemSpec, is_part
from umpire.sandbox.trees import entries, tree_hash
from umpire.system.documents.manifests import Manifest, Problem, Table, suggestion
from umpire.system.errors import UmpireError

SHIPPED, TEMPLATE = Path(__file__).with_name("arenas"), Path(__file__).with_name("template")
MANIFEST, CONTRACT = "arena.toml", "contract.md"


class Milestone(Table):
    id: Id
    title: Annotated[str, Field(max_length=200)] = ""
    points: Annotated[int, Field(ge=1, le=1_000_000)]
    depends_on: list[str] = []
    verifier: str = "verify.py"
    after: Literal["restart", "reboot"] | None = None  # what the referee does first


class Spec(SystemSpec):
    territories: Annotated[int, Field(ge=2, le=16)] = 3
    deadline_s: Seconds = 900
    traffic: str | None = None  # a script that keeps requests going
    milestones: list[Milestone] = Field(min_length=1, max_length=50)


class Arena(System):
    """Raises UmpireError, with the file and the fix, if the folder is incomplete or invalid."""

    spec: Spec

    def __init__(self, folder: Path) -> None:
        manifest = Manifest(folder / MANIFEST)
        super().__init__(folder, manifest.parse(Spec))
        self.contract = self._text(CONTRACT).strip()
        if not self.contract or not self.has_oracle:
            lacking = CONTRACT if not self.contract else "oracle.sh"
            raise UmpireError(f"{folder / lacking} is missing or empty. `umpire arena new` shows what goes there.")
        self.shortcuts = {
            path.stem: self._text(path.relative_to(folder)) for path in sorted(folder.glob("shortcuts/*.sh"))
        }
        by_id = {milestone.id: milestone for milestone in self.spec.milestones}
        problems = self._problems(by_id)
        try:
            order = TopologicalSorter({id: milestone.depends_on for id, milestone in by_id.items()}).static_order()
            self.milestones = [by_id[id] for id in order if id in by_id]
        except CycleError as error:
            problems.append((("milestones",), f"there is a cycle: {' -> '.join(error.args[1][::-1])}. Break it."))
        if problems:
            raise manifest.error(problems)

    @property
    def sha256(self) -> str:
        return tree_hash(self.folder, is_part)

    def _problems(self, by_id: dict[str, Milestone]) -> list[Problem]:
        problems: list[Problem] = []
        private = entries(self.folder, lambda name: name not in ("files", "oracle"))  # those go into the territory
        scripts = {name for name, path in private if path.suffix in (".py", ".sh") and path.is_file()}
        if self.spec.traffic is not None and os.path.normpath(self.spec.traffic) not in scripts:
            problems.append((("traffic",), "name a .py file of the arena, outside files/."))
        for at, port in enumerate(self.spec.ports):
            if isinstance(port, str):
                problems.append((("ports", at), "an arena has no variants. Give a number."))
        for at, milestone in enumerate(self.spec.milestones):
            place = "milestones", at
            if by_id[milestone.id] is not milestone:
                problems.append(((*place, "id"), "a later milestone has the same id. Rename one."))
            problems += [
                ((*place, "depends_on"), f"`{name}` is unknown. {suggestion(name, by_id)}")
                for name in milestone.depends_on
                if name not in by_id
            ]
            if milestone.after and not milestone.depends_on:
                problems.append(((*place, "after"), "it would interrupt the agent at once. Add `depends_on`."))
            if os.path.normpath(milestone.verifier) not in scripts:
                problems.append(((*place, "verifier"), "name a .py or .sh file of the arena, outside files/."))
        for action in {"restart", "reboot"} - {milestone.after for milestone in self.spec.milestones}:
            problems.append((("milestones",), f'nothing proves durability. Give one milestone `after = "{action}"`.'))
        return problems


def shipped() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def find_arena(given: str, base: Path = Path()) -> Arena:
    """`given` is the name of a shipped arena, or a path relative to `base`."""
    if given in shipped():
        return Arena(SHIPPED / given)
    path = Path(os.path.realpath(base / os.path.expanduser(given.replace("\\", "/"))))
    folder = path.parent if path.name == MANIFEST else path
    if (folder / MANIFEST).exists():
        return Arena(folder)
    raise UmpireError(
        f"`{given}` is neither a shipped arena nor a folder with {MANIFEST}. {suggestion(given, shipped())}"
    )
