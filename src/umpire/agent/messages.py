"""A conversation's messages, in a form that belongs to no provider."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Image:
    name: str
    media_type: str
    base64: str

    @property
    def url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64}"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    written: str  # its arguments, as the model wrote them

    def arguments(self) -> Json:
        """Raises ValueError unless they are a JSON object. Accepts one that a gateway has encoded twice."""
        try:
            value = json.loads(self.written.strip() or "{}", strict=False, parse_constant=str)
            if isinstance(value, str):
                value = json.loads(value, strict=False, parse_constant=str)
        except RecursionError:
            raise ValueError("they are nested too deeply") from None
        if not isinstance(value, dict):
            raise ValueError("they are not an object")
        return value

    def sendable(self) -> Json:
        """Providers refuse a history that holds unreadable arguments, even their own."""
        try:
            return self.arguments()
        except ValueError:
            return {}


@dataclass(frozen=True)
class ToolResult:
    call_id: str
    text: str
    is_error: bool = False
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Native:
    """What a provider wants back as it sent it: signed thinking, encrypted reasoning. Only that model gets it."""

    model: str
    parts: list[Json]
    needs_same_past: bool = False  # it is refused once the messages before it have changed


@dataclass(frozen=True)
class User:
    """All that comes between two replies: the results of tools first, and then what was said."""

    text: str = ""
    results: tuple[ToolResult, ...] = ()
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class Assistant:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: Native | None = None

    def native_parts(self, model: str) -> list[Json]:
        return self.native.parts if self.native and self.native.model == model else []


Message = User | Assistant
