"""What a scenario and an arena have in common: a folder that builds a machine, and holds an oracle."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from umpire.bench import kit
from umpire.bench.variants import PLACEHOLDER
from umpire.sandbox import roots
from umpire.sandbox.backends import BUBBLEWRAP, Backend
from umpire.sandbox.territory import HOME, Machine
from umpire.sandbox.trees import entries
from umpire.system.documents.manifests import Table, refusal, suggestion
from umpire.system.errors import UmpireError
from umpire.system.text import decode

NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,79}", re.ASCII)
Seconds = Annotated[float, Field(gt=0, lt=1e6)]
PORTS = range(1024, 65536)
_LONGEST_SCRIPT = 100_000  # it is passed as one argument
_TREES = ("files/", "oracle/", "hidden/")  # a link in these is copied as a link
_NOT_KEPT = ("proc", "dev", "run", "tmp", "usr")


def _known_kit(name: str) -> str:
    if name not in kit.KITS:
        raise refusal(f"there is no such kit. {suggestion(name, kit.KITS)}")
    return name


def _on_the_disk(path: str, key: str = "") -> str:
    if not re.fullmatch(r"(/(?!\.\.?(?:/|$))[\w.-]+)+", path) or path.split("/")[1] in _NOT_KEPT:
        raise refusal("it must be a full path on the territory's disk, such as /srv/app.", key)
    return path


def _all_on_the_disk(volumes: dict[str, int]) -> dict[str, int]:
    return {_on_the_disk(place, key=place): megabytes for place, megabytes in volumes.items()}


class Dependencies(Table):
    command: Annotated[str, Field(min_length=1, max_length=10_000)]
    timeout_s: Seconds = 1800


class RootSpec(Table):
    archive: str | None = None
    image: str | None = None
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.archive is None) == (self.image is None):
            raise refusal("give either `archive` or `image`.")
        return self


class MachineSpec(Table):
    virtual: bool = False  # it runs only with `--territory qemu`
    memory_mb: Annotated[int, Field(ge=256, le=2**22)] = Machine.memory_mb
    disk_mb: Annotated[int, Field(ge=16, le=2**22)] = Machine.disk_mb
    processes: Annotated[int, Field(ge=32, le=2**20)] = Machine.processes
    cpus: Annotated[int, Field(ge=1, le=64)] = Machine.cpus
    volumes: Annotated[
        dict[str, Annotated[int, Field(ge=8, le=2**22)]], Field(max_length=8), AfterValidator(_all_on_the_disk)
    ] = {}

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.volumes and not self.virtual:
            raise refusal("only a virtual machine has volumes. Add `virtual = true`.", "volumes")
        return self

    @property
    def size(self) -> Machine:
        return Machine(**self.model_dump(exclude={"virtual"}))


def _port(given: object) -> int | str:
    if isinstance(given, str) and PLACEHOLDER.fullmatch(given):
        return given
    if not (str(given).isdecimal() and int(str(given)) in PORTS):
        raise refusal('it must be a number from 1024 to 65535, or a variable such as "{{port}}".')
    return int(str(given))


class Origin(Table):
    """The commit that a scenario was mined from."""

    repository: Annotated[str, Field(min_length=1, max_length=300)]
    first_commit: str  # which names the repository in every clone
    commit: str


class SystemSpec(Table):
    schema_version: Literal[1] = 1
    title: Annotated[str, Field(min_length=1, max_length=200)]
    uses: list[Annotated[str, AfterValidator(_known_kit)]] = []
    needs: dict[str, str] = {}
    tools: list[str] = []
    workdir: Annotated[str, AfterValidator(_on_the_disk)] = HOME
    ports: list[Annotated[int | str, BeforeValidator(_port)]] = []
    machine: MachineSpec = MachineSpec()
    setup_timeout_s: Seconds = 300
    patience_s: Seconds = 6
    dependencies: Dependencies | None = None
    root: RootSpec | None = None
    origin: Origin | None = None


class System:
    def __init__(self, folder: Path, spec: SystemSpec) -> None:
        self.folder = folder
        self.name = folder.name
        self.spec = spec
        if not NAME.fullmatch(self.name):
            raise UmpireError(f"{folder}: its name may hold only letters, digits, `.`, `_` and `-`. Rename it.")
        for name, path in entries(folder, is_part):
            if path.is_symlink() and not name.startswith(_TREES):
                raise UmpireError(f"{path} is a link, and what it points to could not be frozen. Put a copy there.")
        self.setup = self._text("setup.sh")
        self.oracle = self._text("oracle.sh")

    @property
    def has_oracle(self) -> bool:
        return has_commands(self.oracle) or (self.folder / "oracle").is_dir()

    @property
    def is_only_its_files(self) -> bool:
        """Whether it is a repository, with no service and no script to build it."""
        return self.spec.origin is not None and not (self.setup or self.spec.uses)

    @property
    def possible_ports(self) -> list[range]:
        """The numbers that each of its `ports` may have."""
        return [range(port, port + 1) for port in self.spec.ports if isinstance(port, int)]

    def root(self) -> roots.Root | None:
        """Its own root filesystem, if it has one. It is unpacked now if it is not in the cache."""
        spec = self.spec.root
        if spec is None:
            return None
        if spec.image:
            return roots.from_image(spec.image, spec.sha256)
        return roots.from_archive(self.folder / os.path.expanduser(spec.archive or ""), spec.sha256)

    def runs_on(self, backend: Backend) -> bool:
        return bool(backend.image) or not self.spec.machine.virtual

    def missing_packages(self, backend: Backend = BUBBLEWRAP) -> list[str]:
        """The packages that it needs and the host or the image lacks. A root of its own must bring them."""
        if self.spec.root:
            return []
        needs = {program: package for name in self.spec.uses for program, package in kit.KITS[name].items()}
        return backend.missing(needs | self.spec.needs)

    def _text(self, name: str | Path) -> str:
        path = self.folder / name
        text = decode(path.read_bytes()) if path.is_file() else ""
        if "\0" in text or re.search(r"[\ud800-\udfff]", text):
            raise UmpireError(f"{path} is not UTF-8 text. Save it as UTF-8.")
        if len(text.encode()) > _LONGEST_SCRIPT:
            raise UmpireError(f"{path} is over {_LONGEST_SCRIPT // 1000} kB. Move its bulk into files/.")
        return text


def is_part(name: str) -> bool:
    return name not in (".git", ".umpire", ".DS_Store")


def require_packages(systems: Sequence[System], backend: Backend) -> None:
    missing = {system.name: system.missing_packages(backend) for system in systems}
    if lacking := {name: packages for name, packages in missing.items() if packages}:
        packages = sorted({package for names in lacking.values() for package in names})
        lines = [f"{name} needs {', '.join(names)}." for name, names in lacking.items()]
        raise UmpireError("\n".join([*lines, backend.install_step(packages)]))


def has_commands(script: str) -> bool:
    return bool(re.search(r"(?m)^[ \t]*[^#\s]", script))
