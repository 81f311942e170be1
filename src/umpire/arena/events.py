"""What can happen in a match. Each event is one line of its log."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from umpire.evidence.records import Record
from umpire.evidence.trial import Amount, Count, Name
from umpire.failures.kinds import Kind, Owner

Text = Annotated[str, Field(max_length=2000)]


class Goal(Record):
    """A milestone, as the log knows it."""

    id: Name
    title: Text = ""
    points: Count


class Entrant(Record):
    agent: Name
    harness: Name | None = None
    provider: Name | None = None
    model: Name | None = None
    reasoning: Name | None = None


class Occasion(Record):
    """The place of a match in a season."""

    draw_sha256: Name
    heat: Name
    attempt: Count


class _Event(Record):
    at_ms: Count = 0  # since the seats started


class _SeatEvent(_Event):
    agent: Name


class MatchStarted(_Event):
    kind: Literal["match_started"] = "match_started"
    arena: Name
    title: Text = ""
    arena_sha256: Name | None = None
    started_at: Amount | None = None
    milestones: list[Goal]
    seats: list[Entrant]
    occasion: Occasion | None = None
    publisher: Name | None = None  # of a log that is not ours
    image: Name | None = None  # the SHA-256 of the virtual machines' image

    @property
    def territory(self) -> str:
        return "qemu" if self.image else "bubblewrap"


class MilestonePassed(_SeatEvent):
    kind: Literal["milestone_passed"] = "milestone_passed"
    milestone: Name


class MilestoneFailed(_SeatEvent):
    """A milestone does not hold, and the seat loses it if it had passed. It is logged again if the reason changes."""

    kind: Literal["milestone_failed"] = "milestone_failed"
    milestone: Name
    detail: Text = ""


class Progress(_SeatEvent):
    kind: Literal["progress"] = "progress"
    detail: Text


class RefereeActed(_SeatEvent):
    kind: Literal["referee_acted"] = "referee_acted"
    action: Literal["restart", "reboot"]


class Interrupted(_SeatEvent):
    """The referee's reboot stopped the agent. This is not a failure, and the agent is started again."""

    kind: Literal["agent_interrupted"] = "agent_interrupted"


class Resumed(_SeatEvent):
    kind: Literal["agent_resumed"] = "agent_resumed"


class Spent(_SeatEvent):
    """The totals so far."""

    kind: Literal["usage"] = "usage"
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost_usd: Amount | None = None


class Traffic(_SeatEvent):
    """The referee's requests so far. Those that met its own restart or reboot are not lost."""

    kind: Literal["traffic"] = "traffic"
    sent: Count
    lost: Count


class Finished(_SeatEvent):
    """The agent ended, or cannot go on. `blame` is empty if nothing went wrong."""

    kind: Literal["agent_finished"] = "agent_finished"
    blame: Literal["", "agent", "provider", "harness", "transport", "arena"] = ""
    failure: Kind | None = None
    detail: Text = ""

    @property
    def owner(self) -> Owner:
        others = {"agent": Owner.MODEL, "harness": Owner.HARNESS, "arena": Owner.SCENARIO}
        return others.get(self.blame, Owner.PROVIDER)


class Stopped(_SeatEvent):
    """The agent was still working when the race, or the drain after it, was over."""

    kind: Literal["agent_stopped"] = "agent_stopped"


class Killed(_SeatEvent):
    """The controller ended the agent, for a reason other than the end of the race."""

    kind: Literal["agent_killed"] = "agent_killed"
    detail: Text = ""


class Durable(_SeatEvent):
    kind: Literal["durable"] = "durable"


class Frozen(_Event):
    """Scoring ended with no durable seat: the deadline came, or every agent had ended."""

    kind: Literal["match_frozen"] = "match_frozen"
    reason: Literal["deadline", "settled"]


class MatchEnded(_Event):
    kind: Literal["match_ended"] = "match_ended"
    transcripts: dict[str, Name] | None = None  # the hash of each, by the number of its seat


SeatEvent = (
    MilestonePassed
    | MilestoneFailed
    | Progress
    | RefereeActed
    | Interrupted
    | Resumed
    | Spent
    | Traffic
    | Finished
    | Stopped
    | Killed
    | Durable
)
Event = MatchStarted | SeatEvent | Frozen | MatchEnded
EVENTS: TypeAdapter[Event] = TypeAdapter(Annotated[Event, Field(discriminator="kind")])


def blame_for(kind: Kind) -> Literal["agent", "provider", "harness", "transport"]:
    if kind.owner is Owner.MODEL:
        return "agent"
    if kind.owner is Owner.HARNESS:
        return "harness"
    return "transport" if kind is Kind.NETWORK else "provider"
