"""What happens in a conversation. A hook's payload and a line of a transcript become the same event."""

from dataclasses import dataclass

from umpire.guard.edits import Edit


@dataclass(frozen=True)
class Actor:
    """Who is working. A subagent shares its parent's `session`, and has an `agent` id of its own."""

    harness: str
    session: str = ""
    model: str = ""
    agent: str = ""


@dataclass(frozen=True)
class Result:
    """How a shell command ended."""

    exit_code: int | None  # None if it is unknown, or the command was interrupted
    output: str  # both streams together
    cut: bool = False  # the harness lost part of the output


UNFINISHED = Result(None, "", cut=True)  # the command was interrupted, or timed out


@dataclass(frozen=True, kw_only=True)
class Event:
    at: float  # seconds since the epoch
    actor: Actor
    cwd: str  # the folder that relative paths start from
    call: str = ""  # the harness's own id of the tool call


@dataclass(frozen=True, kw_only=True)
class ConversationStarted(Event):
    """It began, was resumed or was compacted, so the model may have forgotten what failed."""


@dataclass(frozen=True, kw_only=True)
class Prompt(Event):
    """The person said something."""

    text: str


@dataclass(frozen=True, kw_only=True)
class FileSeen(Event):
    """A transcript shows a file's whole text. Hooks need no such event, since they can read the file."""

    path: str
    text: str | None  # None if the file does not exist


@dataclass(frozen=True, kw_only=True)
class EditProposed(Event):
    edit: Edit


@dataclass(frozen=True, kw_only=True)
class EditMade(Event):
    edit: Edit


@dataclass(frozen=True, kw_only=True)
class ToolProposed(Event):
    """A call of a tool that neither edits files nor runs commands."""

    tool: str
    publishes: bool = False  # it puts content where others can see it
    may_edit: bool = False  # it may change files all the same, out of a transcript's sight, as a subagent can


@dataclass(frozen=True, kw_only=True)
class CommandProposed(Event):
    command: str


@dataclass(frozen=True, kw_only=True)
class CommandDetached(Event):
    """The call has returned, and its command goes on in the background."""

    command: str


@dataclass(frozen=True, kw_only=True)
class CommandEnded(Event):
    command: str
    result: Result


@dataclass(frozen=True, kw_only=True)
class DetachedCommandEnded(Event):
    """`call` delivered the result. It is empty if a notification did."""

    started_by: str  # the `call` of its CommandDetached
    result: Result


@dataclass(frozen=True, kw_only=True)
class TurnEnded(Event):
    """The agent stopped working, and said this last."""

    message: str
