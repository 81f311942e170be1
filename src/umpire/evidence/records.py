"""The records that are kept beside trials: their sources, and the corrections and aliases made since."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from umpire.evidence.trial import Name, Status

Text = Annotated[str, Field(max_length=5000)]
Aliased = Literal["model", "provider", "harness"]
OURS, REPLAYBOOK = "Umpire", "Replaybook"


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Source(Record):
    """A published release, or a matrix of our own, which has no version."""

    publisher: Name
    name: Name
    version: str = ""
    title: Text = ""
    description: Text = ""
    notes: list[Text] = []  # its publisher's, and what was found odd in it
    model_labels: dict[Name, Name] = {}
    corrections: list[Correction] = []  # already made in its trials


class Correction(Record):
    kind: Literal["correction"] = "correction"
    trial: Name  # its id
    reason: Text
    status: Status | None = None
    category: Name | None = None
    withhold: bool = False  # its message and transcript are not to be shown
    was: Text = ""  # its status and category before
    by: Text = ""  # the release that made it; empty for the user

    def describe(self) -> str:
        changes = [change for change in (self.status, self.category) if change]
        if self.withhold:
            changes.append("text withheld")
        return ", ".join(changes)


class Alias(Record):
    kind: Literal["alias"] = "alias"
    field: Aliased
    id: Name
    same_as: Name  # itself, to end an alias
    reason: Text = ""


class Entry(Record):
    at: float
    what: Correction | Alias = Field(discriminator="kind")


Source.model_rebuild()
