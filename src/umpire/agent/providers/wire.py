"""What the protocols have in common. Each is a module that fits `Wire`."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from umpire.agent.events import Emit, Said
from umpire.agent.messages import Assistant, Json, Message
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.quirks import Quirk
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure
from umpire.failures.prices import Tokens


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    cache_key: str = ""
    quirks: frozenset[Quirk] = frozenset()
    needs_tools: bool = True  # if not, a model that takes none is asked without them


@dataclass(frozen=True)
class Reply:
    """With a `failure`, the message is as much as had arrived."""

    message: Assistant
    thinking: str
    usage: Usage
    failure: Failure | None
    attempts: int = 1

    @property
    def context_tokens(self) -> int:
        counts = (self.usage.input_tokens, self.usage.cache_read_tokens, self.usage.output_tokens)
        return sum(count or 0 for count in counts)


class BaseReader(ABC):
    """Builds a reply from the events of a stream, or from the one document that came in its place."""

    def __init__(self, model: str, emit: Emit) -> None:
        self.model, self.emit = model, emit
        self.text = self.thinking = self.stop = self.refusal = ""
        self.tokens: Tokens | None = None
        self.is_over = False

    @abstractmethod
    def read(self, event: Json) -> None:
        """Ignores an event that it does not know."""

    @abstractmethod
    def message(self) -> Assistant:
        """The reply so far, with every tool call that has begun."""

    def say(self, text: str) -> None:
        if text:
            self.text += text
            self.emit(Said(text))


class Wire(Protocol):
    PATH: str

    @property
    def Reader(self) -> type[BaseReader]: ...

    def body(self, request: Request, endpoint: Endpoint) -> Json: ...


# Gateways send null, or nothing, for any field. These read one whatever it holds.


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def whole(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 <= value < 1e12 else 0


def as_written(arguments: object) -> str:
    """Some servers send arguments as an object, where the protocol has text."""
    if arguments is None:
        return ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def inclusive_tokens(usage: Json, prompt: str, completion: str) -> Tokens | None:
    """OpenAI counts cached tokens among the input, and reasoning among the output. Others count either beside them.

    All zeros is how some servers say that they do not count.
    """
    given, output = whole(usage.get(prompt)), whole(usage.get(completion))
    if not given and not output:
        return None
    details = usage | table(usage.get(f"{prompt}_details"))
    read = _first_count(details, "cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens")
    written = _first_count(details, "cache_write_tokens", "cache_creation_input_tokens")
    reasoning = _first_count(usage | table(usage.get(f"{completion}_details")), "reasoning_tokens")
    surplus = max(0, whole(usage.get("total_tokens")) - given - output)
    if read + written > given or (surplus == read + written and surplus != reasoning):
        surplus = max(0, surplus - read - written)
    else:
        given -= read + written
    if not surplus and reasoning > output and not usage.get("total_tokens"):
        surplus = reasoning
    return Tokens(given, output + surplus, read, written, _stated_cost(usage))


def _first_count(counts: Json, *names: str) -> int:
    for name in names:
        if count := whole(counts.get(name)):
            return count
    return 0


def _stated_cost(usage: Json) -> float | None:
    """With the user's own key, a gateway's figure is only its fee."""
    cost = usage.get("cost")
    return float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e6 and not usage.get("is_byok") else None
