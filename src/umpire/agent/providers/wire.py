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
        return sum(filter(None, (self.usage.input_tokens, self.usage.cache_read_tokens, self.usage.output_tokens)))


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
        """So far. It holds every tool call that has begun."""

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
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def whole(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 <= value < 1e12 else 0


def as_written(arguments: object) -> str:
    """Some servers send arguments as an object, where the protocol has text."""
    return arguments if isinstance(arguments, str) else "" if arguments is None else json.dumps(arguments)


def inclusive_tokens(usage: Json, prompt: str, completion: str) -> Tokens | None:
    """OpenAI counts cached tokens among the input. All zeros is how some servers say that they do not count."""
    details, cost = table(usage.get(f"{prompt}_details")), usage.get("cost")
    read = whole(details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"))
    written, total, output = whole(details.get("cache_write_tokens")), whole(usage.get(prompt)), usage.get(completion)
    if not total and not whole(output):
        return None
    stated = float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e6 and not usage.get("is_byok") else None
    return Tokens(max(0, total - read - written), whole(output), read, written, stated)
