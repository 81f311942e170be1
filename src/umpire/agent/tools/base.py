"""What a tool is, and what all tools work in."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, model_validator

from umpire.agent.journal import Journal
from umpire.agent.messages import Image, Json
from umpire.agent.permissions.rules import Effect, Rules, Use
from umpire.agent.providers.wire import ToolSpec
from umpire.agent.text import join_nonempty
from umpire.agent.tools.processes import Processes
from umpire.guard import Guard, Ruling
from umpire.system.confine import confine

MAX_OUTPUT = 30_000  # characters of one result
_KEYWORDS = ("type", "description", "enum", "items", "properties", "required")


class ToolError(Exception):
    """The call failed. The message tells the model why, and what to do."""


@dataclass(frozen=True)
class Output:
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Action:
    """A call that is ready to run. Planning it has changed nothing."""

    use: Use
    run: Callable[[], Output]
    diff: str = ""
    vet: Callable[[], Ruling] = Ruling  # asks the guard


class JobGuard(Guard):
    command_detached = Guard._command_detached
    prompt = Guard._prompt


@dataclass
class Workspace:
    root: Path
    guard: JobGuard
    rules: Rules
    processes: Processes
    journal: Journal
    todos: str = ""

    def locate(self, tool: str, effect: Effect, given: str) -> tuple[Path, Use]:
        """The real place of a path that the model named. Raises Outside."""
        given = os.path.expanduser(given) if given.partition("/")[0] == "~" else given
        path = confine(self.root, given or ".", writing=effect is Effect.EDIT)
        return path, Use.of_path(tool, effect, self.root, given, path)

    def report_jobs(self) -> str:
        """Tells the guard of the jobs that have ended by themselves. Returns its notes."""
        rulings = []
        for job in self.processes.jobs.values():
            if job.call and not job.was_stopped and job.process.exit_code is not None:
                ended = job.process.wait()
                call, job.call = job.call, ""
                rulings.append(
                    self.guard.after_command(job.command, ended.exit_code, ended.stdout, call=call, cut=ended.cut)
                )
        return join_nonempty("\n", (ruling.message for ruling in rulings))

    def disturb_jobs(self) -> None:
        """Stops reporting running jobs to the guard: files are about to change under any check that they run."""
        for job in self.processes.running:
            job.call = ""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    plan: Callable[[Json, str], Action] = field(repr=False)  # from the arguments and the call's id


class Arguments(BaseModel):
    """A built-in tool. The class has its name, the docstring its description, and the fields its parameters."""

    def plan(self, workspace: Workspace, call: str) -> Action:
        raise NotImplementedError

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Mapping[str, object]) -> dict[str, object]:
        """Models send null for a parameter that they mean to leave out."""
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def tool(cls, plan: Callable[[Self, str], Action]) -> Tool:
        schema = cls.model_json_schema()
        parameters = _portable(schema, schema.get("$defs", {}))
        del parameters["description"]
        spec = ToolSpec(cls.__name__, " ".join(inspect.cleandoc(cls.__doc__ or "").split()), parameters)
        return Tool(spec, lambda arguments, call: plan(cls.model_validate(arguments), call))

    @classmethod
    def working_in(cls, workspace: Workspace) -> Tool:
        return cls.tool(lambda arguments, call: arguments.plan(workspace, call))


def _portable(schema: Any, definitions: Json) -> Json:
    """Only the keywords that every server takes: llama.cpp refuses most patterns, and Gemini references."""
    if reference := schema.get("$ref"):
        return _portable(definitions[reference.rpartition("/")[2]], definitions)
    kept = {key: value for key, value in schema.items() if key in _KEYWORDS}
    if "properties" in kept:
        kept["properties"] = {name: _portable(inner, definitions) for name, inner in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _portable(kept["items"], definitions)
    return kept
