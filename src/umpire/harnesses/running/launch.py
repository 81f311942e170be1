"""What to start for one attempt by an arm. Nothing here starts a program, and only `Plan.lay_out` writes a file."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from umpire.failures.prices import Model
from umpire.harnesses import REGISTRY, load, user_folder
from umpire.harnesses.installing.setup import setup_for
from umpire.harnesses.running.arms import BUILT_IN, COMMAND, HARNESSES, Arm
from umpire.harnesses.running.credentials import visible
from umpire.harnesses.running.result import Reader, Scene
from umpire.settings.loading import Settings
from umpire.system.secret_names import is_secret_variable

_OWN_MODULES = {COMMAND: "command", BUILT_IN: "built_in"}


@dataclass(frozen=True)
class Job:
    prompt: str
    cwd: Path
    timeout_s: float | None
    idle_s: float | None
    max_cost: float | None = None
    read_only: bool = False


@dataclass(frozen=True)
class Plan:
    argv: list[str]
    env: dict[str, str] = field(repr=False)
    stdin: bytes = b""
    files: dict[Path, str] = field(default_factory=dict)  # in the scratch folder
    links: dict[Path, Path] = field(default_factory=dict)  # from the scratch folder to the user's files

    def lay_out(self) -> None:
        for path in (*self.files, *self.links):
            path.parent.mkdir(parents=True, exist_ok=True)
        for path, text in self.files.items():
            path.write_bytes(encode(text))
        for path, target in self.links.items():
            path.symlink_to(target)


class Launch(ABC):
    """`scratch` is a private folder that lasts as long as the attempt, and `environ` is the user's environment."""

    reads_with: type[Reader]

    def __init__(self, arm: Arm, job: Job, settings: Settings, scratch: Path, environ: Mapping[str, str]) -> None:
        self.arm, self.job, self.settings, self.scratch = arm, job, settings, scratch
        self.cwd = Path(job.cwd).absolute()
        self._environ = environ
        self.env = {**environ, **arm.env}  # for look-ups: the plan's own is narrower
        self.user_folder = Path(user_folder(arm.harness, self.env)) if arm.harness in REGISTRY else scratch

    @abstractmethod
    def plan(self) -> Plan: ...

    @abstractmethod
    def credentials(self) -> set[str]:
        """The variables that this harness needs to reach this model."""

    @classmethod
    def claimed(cls, environ: Mapping[str, str], settings: Settings) -> set[str]:
        """The variables that the user has set this harness up to take a credential from, for any model."""
        return set()

    def reader(self, on_progress: Callable[[str], None] = lambda line: None) -> Reader:
        granted = {*self.credentials(), *self.arm.pass_env}
        secrets = [value for name, value in self.env.items() if _is_secret(name, value, name in granted)]
        scene = Scene(self.arm.name, self.user_folder, self.scratch, self.job.read_only, secrets, self._asked_for())
        return self.reads_with(scene, on_progress)

    def _asked_for(self) -> Model:
        return Model.from_path(self.arm.model or "")

    def _program(self) -> list[str]:
        return list(self.arm.command or [setup_for(self.arm.harness, None).program])

    def _model(self, flag: str = "--model") -> list[str]:
        return [flag, self.arm.model] if self.arm.model else []

    def _environment(self, defaults: Mapping[str, str] = {}, needed: Mapping[str, str] = {}) -> dict[str, str]:
        """The arm's `env` wins over `defaults`, and `needed` over that."""
        others = {name for table in self.settings["arms"].values() for name in table.get("pass_env", ())}
        for harness in HARNESSES:
            others |= _launch_class(harness).claimed(self._environ, self.settings)
        env = visible(self._environ, {*self.credentials(), *self.arm.pass_env}, others)
        if env.get("UMPIRE_HOME"):
            env["UMPIRE_HOME"] = os.path.abspath(env["UMPIRE_HOME"])
        return {**env, "PWD": str(self.cwd), **defaults, **self.arm.env, **needed}

    def _prompt(self) -> str:
        """The prompt, with a heading if a harness would take its first word, such as `/clear`, for a command."""
        return f"Task:\n{self.job.prompt}" if self.job.prompt.lstrip().startswith(("/", "!")) else self.job.prompt


def launch_for(
    arm: Arm, job: Job, settings: Settings, scratch: Path, environ: Mapping[str, str] = os.environ
) -> Launch:
    return _launch_class(arm.harness)(arm, job, settings, scratch, dict(environ))


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


class Taken(NamedTuple):
    values: list[str]  # given to the option
    rest: list[str]  # the other arguments


def take_option(args: Sequence[str], *names: str, flags: Sequence[str] = ()) -> Taken:
    """Takes the option that has these names out of the arguments, and drops `flags` too."""
    values, rest, words = [], [], iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if name in names:
            values.append(value if equals else next(words, ""))
        elif name not in flags:
            rest.append(word)
    return Taken(values, rest)


def _launch_class(harness: str) -> type[Launch]:
    module = load(harness, "launch") if harness in REGISTRY else import_module(f"{__package__}.{_OWN_MODULES[harness]}")
    launch: type[Launch] = module.LAUNCH
    return launch


def _is_secret(name: str, value: str, is_granted: bool) -> bool:
    """`pass_env` may also name a setting, such as a folder or a URL."""
    if len(value) < 8 or value.startswith("/"):
        return False
    return is_secret_variable(name, value) or (is_granted and "://" not in value)
