"""What the engine needs from an observer."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from umpire.changes.workspace import IsByproduct
from umpire.guard.calls import Call, Start
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.timeline import Timeline


@dataclass(frozen=True)
class Observation:
    """What an event means for one project, before its history is consulted."""

    facts: Facts
    call: Call | None = None
    start: Start = field(default_factory=Start)
    is_byproduct: IsByproduct | None = None


class Observer(Protocol):
    def observe(self, event: Event) -> Observation | None:
        """None if the event is of no concern, such as a command that only reads."""

    def timeline(self, event: Event, seen: Observation) -> AbstractContextManager[Timeline | None]:
        """The timeline of the project that was just observed; None if the event must not be recorded."""

    def report(self, error: Exception) -> None:
        """Takes an error of Umpire's own, which must not stop the agent's work."""
