"""Keeps count of the calls that were denied while nobody was there to see it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from umpire.agent.events import Event, Finished, Nested
from umpire.failures.envelope import DeniedCall, Envelope


class Denials:
    def __init__(self, scrub: Callable[[str], str]) -> None:
        self._scrub = scrub
        self._denied: list[DeniedCall] = []
        self._allowed_any = False

    def note(self, event: Event) -> None:
        """A call that could not be read was neither allowed nor denied."""
        call = finished_call(event)
        if not call or call.is_malformed:
            return
        if denied := call.denied:
            self._denied.append(replace(denied, subject=self._scrub(denied.subject), reason=self._scrub(denied.reason)))
        else:
            self._allowed_any = True

    def added_to(self, envelope: Envelope) -> Envelope:
        were_all_denied = bool(self._denied) and not self._allowed_any
        return replace(envelope, denied_calls=tuple(self._denied), missed=were_all_denied and not envelope.failure)


def finished_call(event: Event) -> Finished | None:
    """The event, if it reports a finished call of the agent or of its sub-agent."""
    inner = event.event if isinstance(event, Nested) else event
    return inner if isinstance(inner, Finished) else None
