"""A scenario: a folder that builds a system, breaks it, and can tell whether it has been repaired."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from umpire.agent.images import load_image
from umpire.bench import kit, variants
from umpire.bench.harbor import importing as harbor
from umpire.bench.system import NAME, PORTS, Seconds, System, SystemSpec, has_commands, is_part
from umpire.bench.variants import FAULT, FAULTS, Choices, Span, Variant
from umpire.sandbox.trees import file_hash, sha256, tree_hash
from umpire.system.documents.manifests import Manifest, Table, refusal, suggestion
from umpire.system.errors import UmpireError
from umpire.system.text import decode

SHIPPED = Path(__file__).with_name("scenarios")
MANIFEST, INSTRUCTION = "scenario.toml", "instruction.md"
TESTS = "verify-tests.json"


Stage = Literal["immediate", "restart", "reboot"]
STAGES: tuple[Stage, ...] = ("immediate", "restart", "reboot")


def _in_order(stages: list[Stage]) -> list[Stage]:
    if stages != [stage for stage in STAGES if stage in stages] or "immediate" not in stages:
        raise refusal(f"it must start with `immediate`, and keep the order {', '.join(STAGES)}.")
    return stages


class Check(Table):
    command: Annotated[str, Field(min_length=1, max_length=10_000)]
    protect: list[str] = []
    remove: list[str] = []  # tests that the scenario's files have, and that the check must not
    in_place: bool = False  # it runs in the arm's own territory, with `hidden/` laid over /
    by_name: bool = False  # it is judged by the tests in TESTS, and not by its exit code
    timeout_s: Seconds = 600


class Tests(Table):
    """The format of TESTS."""

    schema_version: Literal[1] = 1
    turn_green: Annotated[list[str], Field(min_length=1)]
    stay_green: list[str] = []


class Spec(SystemSpec):
    images: list[str] = []
    timeout_s: Seconds = 900
    stages: Annotated[list[Stage], AfterValidator(_in_order)] = list(STAGES)
    check: Check | None = None
    variants: Choices = {}
    shows_after_reboot: bool = False  # the fault does no harm until the power is cut


class Scenario(System):
    """Raises UmpireError, with the file and the fix, if the folder is incomplete or invalid."""

    spec: Spec

    def __init__(self, folder: Path) -> None:
        manifest = Manifest(folder / MANIFEST)
        super().__init__(folder, manifest.parse(Spec))
        self.instruction = self._text(INSTRUCTION).strip()
        if not self.instruction:
            raise UmpireError(f"{folder / INSTRUCTION} is missing or empty. Write the symptoms there.")
        self.fault = self._text("fault.sh")
        verifiers = [path for path in (folder / "verify.py", folder / "verify.sh") if path.is_file()]
        if len(verifiers) + bool(self.spec.check) != 1:
            raise UmpireError(f"{folder} needs exactly one verifier: verify.py, verify.sh, or [check] in {MANIFEST}.")
        self.verifier = next(iter(verifiers), None)
        self.images = [folder / name for name in self.spec.images]
        for at, image in enumerate(self.images):
            if not image.is_file() or not image.resolve().is_relative_to(folder.resolve()):
                raise manifest.error([(("images", at), "there is no such file in the scenario's folder.")])
            load_image(image)
        self.faults = sorted(path.name for path in folder.glob(f"{FAULTS}/*") if path.is_dir())
        if odd := [name for name in self.faults if not NAME.fullmatch(name)]:
            raise UmpireError(f"{folder / FAULTS / odd[0]}: use only letters, digits, `.`, `_` and `-`. Rename it.")
        for at, port in enumerate(self.spec.ports):
            problem = isinstance(port, str) and _port_problem(port.strip("{}"), self.spec.variants)
            if problem:
                raise manifest.error([(("ports", at), problem)])

    def variant(self, seed: str, attempt: int) -> Variant:
        """The names, ports and fault for that attempt. It is empty if the scenario does not vary."""
        return variants.draw(self.spec.variants | ({FAULT: self.faults} if self.faults else {}), seed, attempt)

    def drawn(self, variant: Variant, scratch: Path) -> Scenario:
        """That variant, as a scenario of its own in a folder under `scratch`."""
        if not variant:
            return self
        variants.write(self.folder, scratch / self.name, variant, is_part)
        return Scenario(scratch / self.name)

    @property
    def possible_ports(self) -> list[range]:
        spans = [self.spec.variants[port.strip("{}")] for port in self.spec.ports if isinstance(port, str)]
        return super().possible_ports + [range(span.min, span.max + 1) for span in spans if isinstance(span, Span)]

    @property
    def has_oracle(self) -> bool:
        return super().has_oracle or (bool(self.faults) and all(map(self._fault_has_oracle, self.faults)))

    def _fault_has_oracle(self, name: str) -> bool:
        return (
            has_commands(self._text(f"{FAULTS}/{name}/oracle.sh")) or (self.folder / FAULTS / name / "oracle").is_dir()
        )

    @cached_property
    def tests(self) -> Tests | None:
        if not (self.spec.check and self.spec.check.by_name):
            return None
        try:
            return Tests.model_validate_json(decode((self.folder / TESTS).read_bytes()))
        except (OSError, ValueError):
            raise UmpireError(
                f'{self.folder / TESTS} is missing or damaged. It holds {{"turn_green": [...], "stay_green": [...]}}.'
            ) from None

    @property
    def is_known_to_be_broken(self) -> bool:
        """Whether a trial skips the first check, which would prove that the scenario is broken.

        Named tests were seen to fail when they were listed. A check in place would show the arm its tests.
        """
        return bool(self.spec.check and (self.spec.check.by_name or self.spec.check.in_place))

    @property
    def has_fault(self) -> bool:
        return has_commands(self.fault)

    @property
    def version(self) -> str:
        kits = (tree_hash(kit.FOLDER / name) for name in self.spec.uses)
        return sha256(tree_hash(self.folder, lambda name: is_part(name) and not _verifies(name)), *kits)[:16]

    @property
    def verifier_version(self) -> str:
        runner = Path(__file__).with_name("probe.py" if self.verifier else "check.py")
        check = self.spec.check.model_dump_json() if self.spec.check else ""
        return sha256(tree_hash(self.folder, _verifies), file_hash(runner), check)[:16]


def _port_problem(name: str, choices: Choices) -> str | None:
    if name not in choices:
        return f"[variants] has no `{name}`. Add it there."
    span = choices[name]
    if not (isinstance(span, Span) and span.min in PORTS and span.max in PORTS):
        return f"`{name}` must be a range within {{ min = {PORTS[0]}, max = {PORTS[-1]} }}."
    return None


def shipped() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob(f"*/{MANIFEST}"))


def find_scenarios(given: Sequence[str]) -> list[Scenario]:
    """Shipped names, scenarios' folders, or folders of those. With none, all that are shipped."""
    folders = dict.fromkeys(folder for name in given for folder in _folders(name)) or map(SHIPPED.joinpath, shipped())
    found: dict[str, Scenario] = {}
    for scenario in map(Scenario, folders):
        other = found.setdefault(scenario.name, scenario)
        if other is not scenario:
            raise UmpireError(f"{other.folder} and {scenario.folder} have the same name. Rename one.")
    return list(found.values())


def _folders(given: str) -> list[Path]:
    path = Path(os.path.realpath(given))
    path = path.parent if path.name == MANIFEST else path
    if (path / MANIFEST).exists():
        return [path]
    if (path / harbor.TASK).exists():
        return [harbor.as_scenario(path)]
    if given in shipped():
        return [SHIPPED / given]
    if inside := sorted(file.parent for file in path.glob(f"*/{MANIFEST}")):
        return inside
    if tasks := sorted(path.glob(f"*/{harbor.TASK}")):
        return [harbor.as_scenario(task.parent) for task in tasks]
    if path.exists():
        raise UmpireError(f"{given} has no {MANIFEST}. Make a scenario with `umpire bench new`.")
    raise UmpireError(f"`{given}` is neither a folder nor a shipped scenario. {suggestion(given, shipped())}")


def _verifies(name: str) -> bool:
    return name.startswith("verify") or name.partition("/")[0] == "hidden"
