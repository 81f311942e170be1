"""The workflow format, which is llm-mux's with two more kinds of step."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from umpire.flow.schemas import Schema
from umpire.settings.schema import validate
from umpire.system.documents.manifests import Table, refusal
from umpire.system.errors import UmpireError
from umpire.system.text import parse_duration

_ANY_STEP = {"name", "type", "description", "depends_on", "condition", "for_each", "continue_on_error", "timeout"}


class _Keys(NamedTuple):
    """The keys of one type of step, besides those that any step may have."""

    needed: str
    optional: tuple[str, ...] = ()


_KEYS = {
    "shell": _Keys("run", ("retries", "retry_delay", "output_schema")),
    "query": _Keys("prompt", ("role", "parallel", "min_success", "retries", "retry_delay", "output_schema")),
    "apply": _Keys(
        "source", ("verify", "verify_retries", "verify_retry_prompt", "rollback_on_failure", "allow_failing")
    ),
    "input": _Keys("prompt", ("options",)),
    "store": _Keys("prompt", ("output_schema",)),
    "run": _Keys("prompt", ("role", "verify", "worktree", "max_attempts", "max_cost", "allow_failing")),
    "cite": _Keys("source"),
}
# llm-mux lets any step have any key. These are ignored where they mean nothing; any other would be missed.
_HARMLESS = {"role", "parallel", "min_success", "retries", "retry_delay", "options"}
_MOST_RETRIES = 100


def _seconds(value: object) -> float:
    """A bare number is in milliseconds, as in llm-mux."""
    if type(value) is int and 0 <= value < 1e12:
        return value / 1000
    seconds = parse_duration(value) if isinstance(value, str) and not value.isdigit() else None
    if seconds:
        return seconds
    raise refusal('it should be a whole number of milliseconds, or a time such as "90s" or "15m".')


Seconds = Annotated[float, BeforeValidator(_seconds)]


def _whole_number_as_text(value: object) -> object:
    """Booleans too, which become `true` and `false`."""
    return str(value).lower() if isinstance(value, int) else value


class Argument(Table):
    required: bool = False
    default: Annotated[str | None, BeforeValidator(_whole_number_as_text)] = None
    description: str = ""


class Role(Table):
    arms: list[str] = []
    backends: list[str] = []  # llm-mux's word for them
    execution: Literal["first", "fallback", "parallel", "routed"] = "first"
    min_success: int = Field(1, ge=1)
    description: str = ""


class Step(Table):
    name: str = Field(min_length=1)
    type: Literal["shell", "query", "apply", "input", "store", "run", "cite"]
    description: str = ""
    depends_on: list[str] = []
    condition: str | None = Field(None, alias="if")
    for_each: str | None = None
    continue_on_error: bool | None = None
    timeout: Seconds | None = None
    retries: int | None = Field(None, ge=0, le=_MOST_RETRIES)
    retry_delay: Seconds | None = None
    run: str = ""
    prompt: str = ""
    role: str = "default"
    parallel: bool = False
    min_success: int | None = Field(None, ge=1)
    output_schema: dict[str, Any] | None = None
    options: list[str] = []
    source: str = ""
    verify: str | None = None  # None leaves it to the team
    allow_failing: bool = False
    verify_retries: int = Field(0, ge=0, le=_MOST_RETRIES)
    verify_retry_prompt: str = ""
    rollback_on_failure: bool = True
    worktree: bool = False
    max_attempts: int | None = Field(None, ge=1)
    max_cost: float | None = Field(None, gt=0, allow_inf_nan=False)

    @cached_property
    def answer_schema(self) -> Schema | None:
        return None if self.output_schema is None else Schema(self.output_schema)

    @property
    def templates(self) -> dict[str, str]:
        """By the keys that the file has for them."""
        texts = {"run": self.run, "prompt": self.prompt, "verify": self.verify, "if": self.condition}
        texts |= {"verify_retry_prompt": self.verify_retry_prompt, "for_each": self.for_each}
        return {key: text for key, text in texts.items() if text and text.strip()}

    @property
    def meaningless_keys(self) -> list[str]:
        """The keys that are set, but that this type of step has no use for."""
        own = _KEYS[self.type]
        keys = self.model_fields_set - _ANY_STEP - {own.needed, *own.optional}
        if self.source and self.for_each:
            keys.add("for_each")
        return sorted(key for key in keys if getattr(self, key))

    @model_validator(mode="before")
    @classmethod
    def _short_timeouts_of_queries_are_seconds(cls, given: Any) -> Any:
        """llm-mux never applies a query's timeout, so its users write both 180 and 180000 for three minutes."""
        is_a_query = isinstance(given, dict) and given.get("type") == "query"
        if is_a_query and type(given.get("timeout")) is int and 0 < given["timeout"] < 1000:
            return given | {"timeout": given["timeout"] * 1000}
        return given

    @field_validator("output_schema")
    @classmethod
    def _is_a_schema(cls, value: dict[str, Any]) -> dict[str, Any]:
        try:
            Schema(value)
        except UmpireError as error:
            raise refusal(str(error)) from None
        return value

    @field_validator("source")
    @classmethod
    def _bare_name(cls, value: str) -> str:
        return value.removeprefix("steps.").removesuffix(".output").removesuffix(".edits")

    @model_validator(mode="after")
    def _has_its_own_keys(self) -> Self:
        needed = _KEYS[self.type].needed
        if not getattr(self, needed).strip():
            raise refusal(f"a step of type `{self.type}` needs `{needed}`. Add it.")
        for key in self.meaningless_keys:
            if key not in _HARMLESS:
                raise refusal(f"it has no meaning in a step of type `{self.type}`. Remove it.", key)
        return self


class Workflow(Table):
    name: str = ""
    description: str = ""
    version: int | None = None  # the author's own
    args: dict[str, Argument] = {}
    roles: dict[str, Role] = {}
    backends: dict[str, Any] = {}
    teams: dict[str, Any] = {}
    ecosystems: dict[str, Any] = {}
    timeout: Seconds | None = None
    continue_on_error: bool = False
    sequential: bool | None = None  # None: it is, in one of llm-mux's folders
    steps: list[Step] = Field(min_length=1, max_length=500)

    @classmethod
    def lacking(cls) -> Mapping[str, str]:
        return {
            "output_from": "The output is that of the steps that nothing depends on.",
            "groups": "Write its steps under [[steps]]; those that need nothing of each other run together.",
            "env": "Templates read the variables that Umpire is started with. Set them there, or use an argument.",
        }

    @field_validator("backends", "teams", "ecosystems")
    @classmethod
    def _are_as_in_the_settings(cls, tables: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        try:
            validate(str(info.field_name), tables)
        except UmpireError as error:
            raise refusal(str(error)) from None
        return tables
