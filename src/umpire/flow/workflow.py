"""The workflow format, which is llm-mux's with two more kinds of step."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from umpire.system.documents.manifests import Table, refusal
from umpire.system.text import parse_duration

_ANY_STEP = {"name", "type", "description", "depends_on", "condition", "for_each", "continue_on_error", "timeout"}
# For each type: the keys that it needs, and the others that it may have.
_KEYS = {
    "shell": ("run", "retries retry_delay"),
    "query": ("prompt", "role parallel min_success retries retry_delay"),
    "apply": ("source", "verify verify_retries verify_retry_prompt rollback_on_failure"),
    "run": ("prompt", "role verify worktree max_attempts max_cost"),
    "cite": ("source", ""),
}
_LACKING_TYPES = {"input": "Pass the answer as an argument.", "store": "Write the data from a shell step."}


def _seconds(value: object) -> float:
    """A bare number is in milliseconds, as in llm-mux."""
    if type(value) is int and 0 <= value < 1e12:
        return value / 1000
    if isinstance(value, str) and not value.isdigit() and (seconds := parse_duration(value)):
        return seconds
    raise refusal('it should be a whole number of milliseconds, or a time such as "90s" or "15m".')


Seconds = Annotated[float, BeforeValidator(_seconds)]


class Argument(Table):
    required: bool = False
    default: Annotated[str | None, BeforeValidator(lambda v: str(v).lower() if isinstance(v, int) else v)] = None
    description: str = ""


class Role(Table):
    arms: list[str] = []
    backends: list[str] = []  # llm-mux's word for them
    execution: Literal["first", "fallback", "parallel", "routed"] = "first"
    min_success: int = Field(1, ge=1)
    description: str = ""


class Step(Table):
    name: str = Field(min_length=1)
    type: Literal["shell", "query", "apply", "run", "cite"]
    description: str = ""
    depends_on: list[str] = []
    condition: str | None = Field(None, alias="if")
    for_each: str | None = None
    continue_on_error: bool | None = None
    timeout: Seconds | None = None
    retries: int | None = Field(None, ge=0, le=10)
    retry_delay: Seconds | None = None
    run: str = ""
    prompt: str = ""
    role: str = "default"
    parallel: bool = False
    min_success: int | None = Field(None, ge=1)
    source: str = ""
    verify: str = ""
    verify_retries: int = Field(0, ge=0, le=10)
    verify_retry_prompt: str = ""
    rollback_on_failure: bool = True
    worktree: bool = False
    max_attempts: int | None = Field(None, ge=1)
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)

    @classmethod
    def lacking(cls) -> Mapping[str, str]:
        return {
            "output_schema": "Describe the form in the prompt, and check it in a shell step.",
            "options": "It belongs to `input` steps. Pass the answer as an argument.",
        }

    @field_validator("type", mode="before")
    @classmethod
    def _is_supported(cls, value: Any) -> Any:
        if isinstance(value, str) and value in _LACKING_TYPES:
            raise refusal(f"`{value}` steps are not supported. {_LACKING_TYPES[value]}")
        return value

    @field_validator("source")
    @classmethod
    def _bare_name(cls, value: str) -> str:
        return value.removeprefix("steps.").removesuffix(".output")

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> Self:
        needed, allowed = _KEYS[self.type]
        if not getattr(self, needed).strip():
            raise refusal(f"a step of type `{self.type}` needs `{needed}`. Add it.")
        strange = self.model_fields_set - _ANY_STEP - {needed, *allowed.split()}
        for key in sorted(strange | ({"for_each"} if self.source and self.for_each else set())):
            raise refusal(f"it has no meaning in a step of type `{self.type}`. Remove it.", key)
        return self


class Workflow(Table):
    name: str = ""
    description: str = ""
    version: int | None = None  # the author's own
    args: dict[str, Argument] = {}
    roles: dict[str, Role] = {}
    timeout: Seconds | None = None
    continue_on_error: bool = False
    steps: list[Step] = Field(min_length=1, max_length=500)

    @classmethod
    def lacking(cls) -> Mapping[str, str]:
        return {
            "backends": "Name arms in a role, and describe a program under [arms] in your settings.",
            "teams": "Pass what differs between projects as arguments.",
            "ecosystems": "Pass what differs between projects as arguments.",
            "output_from": "The output is that of the steps that nothing depends on.",
        }
