"""How a harness is pointed at a sandbox's proxy, with its own sandbox and its calls home switched off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Wire = Literal["messages", "responses", "chat", "gemini"]

TOKEN_VARIABLE = "UMPIRE_TRIAL_TOKEN"


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What a harness is given in a sandbox."""

    model: str
    wire: Wire
    reasoning: str | None
    retries: int  # nothing outside retries a request, so the harness must
    url: str  # the proxy's
    token: str
    home: str
    images: Sequence[str]

    @property
    def base_url(self) -> str:
        return self.url if self.wire == "messages" else f"{self.url}/v1"

    def effort(self, flag: str) -> list[str]:
        return [flag, self.reasoning] if self.reasoning else []


@dataclass(frozen=True)
class Wiring:
    model: str  # as the harness spells it
    env: dict[str, str]
    args: Sequence[str] = ()
    files: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)  # added to the `settings.json` that its launcher writes


@dataclass(frozen=True, kw_only=True)
class Sandboxing:
    speaks: tuple[Wire, ...]  # the preferred protocol first
    takes_effort: bool
    wire: Callable[[Trial], Wiring]
