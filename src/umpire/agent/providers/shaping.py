"""Reshapes a request for a server's quirks, in the ways that are the same in every protocol."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from umpire.agent.messages import Assistant, Message, User
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.quirks import Quirk
from umpire.agent.providers.wire import Request
from umpire.system.digest import digest

_BETWEEN_TURNS = "I have the results."
_ABOUT_IMAGES = "[These images come from the tools above.]"
_SHORT_ID_LENGTH = 9


def shaped_messages(request: Request) -> Sequence[Message]:
    messages = request.messages
    if Quirk.NOTHING_ECHOED in request.quirks:
        messages = list(map(_without_native, messages))
    if Quirk.SHORT_CALL_IDS in request.quirks:
        messages = list(map(_with_short_ids, messages))
    if Quirk.STRICT_TURNS in request.quirks:
        messages = in_strict_turns(messages)
    return messages


def shaped_endpoint(endpoint: Endpoint, quirks: frozenset[Quirk]) -> Endpoint:
    if Quirk.NO_EFFORT in quirks:
        endpoint = replace(endpoint, reasoning="")
    if Quirk.NO_CACHING in quirks:
        endpoint = replace(endpoint, prompt_caching=False)
    return endpoint


def in_strict_turns(messages: Sequence[Message]) -> list[Message]:
    """The user never speaks straight after a tool. A tool's images count as speech, since they go as the user's."""
    return [turn for message in messages for turn in _turns(message)]


def _turns(message: Message) -> Iterator[Message]:
    if isinstance(message, Assistant) or not message.results:
        yield message
        return
    yield User(results=tuple(replace(result, images=()) for result in message.results))
    images = (*(image for result in message.results for image in result.images), *message.images)
    if message.text or images:
        yield Assistant(_BETWEEN_TURNS)
        yield User(message.text or _ABOUT_IMAGES, images=images)


def _without_native(message: Message) -> Message:
    return replace(message, native=None) if isinstance(message, Assistant) else message


def _with_short_ids(message: Message) -> Message:
    """Mistral's models take nine letters and digits, and another model may have made the calls."""
    if isinstance(message, Assistant):
        return replace(message, calls=tuple(replace(call, id=_short_id(call.id)) for call in message.calls))
    results = tuple(replace(result, call_id=_short_id(result.call_id)) for result in message.results)
    return replace(message, results=results)


def _short_id(call_id: str) -> str:
    return digest(call_id)[:_SHORT_ID_LENGTH]
