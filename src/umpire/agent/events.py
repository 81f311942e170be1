"""What happens in a conversation. The terminal, the progress lines and the transcript all follow these."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from umpire.agent.messages import Assistant, Image, ToolCall, ToolResult
from umpire.failures.envelope import DeniedCall, Usage
from umpire.failures.kinds import Failure


@dataclass(frozen=True)
class Asked:
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Steered:
    """The user has said something during the turn, and the model is about to hear it."""

    text: str


@dataclass(frozen=True)
class Requested:
    """A request goes out. If it is a retry, whatever was streamed before it is void."""

    model: str
    doing: str = "Thinking"


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class Calling:
    """The model has begun to write a tool call."""

    tool: str


@dataclass(frozen=True)
class Replied:
    message: Assistant
    thinking: str
    usage: Usage
    model: str


@dataclass(frozen=True)
class Waiting:
    failure: Failure
    seconds: float
    attempts: int


@dataclass(frozen=True)
class Started:
    call: ToolCall
    title: str


@dataclass(frozen=True)
class Finished:
    call: ToolCall
    title: str
    result: ToolResult
    diff: str = ""
    denied: DeniedCall | None = None
    is_malformed: bool = False


@dataclass(frozen=True)
class Compacted:
    summary: str
    tokens_before: int
    tokens_after: int


@dataclass(frozen=True)
class Corrected:
    """The harness has told the model what was wrong with its last reply."""

    failure: Failure
    advice: str


@dataclass(frozen=True)
class Warned:
    text: str


@dataclass(frozen=True)
class Judged:
    """The guard's word on the end of a turn: a receipt, or why it sent the model back to work."""

    text: str


@dataclass(frozen=True)
class Nested:
    """An event of the sub-agent that is running."""

    event: Event


Event = (
    Asked
    | Steered
    | Requested
    | Said
    | Calling
    | Replied
    | Waiting
    | Started
    | Finished
    | Compacted
    | Corrected
    | Warned
    | Judged
    | Nested
)
Emit = Callable[[Event], None]
