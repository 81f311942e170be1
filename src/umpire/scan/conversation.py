"""What the guard made of one conversation."""

from collections import Counter
from dataclasses import dataclass, field

from umpire.guard.steps import Checked, Edited, Ruled, Step, Turn
from umpire.harnesses.transcripts import Skip


@dataclass(kw_only=True)
class Conversation:
    path: str
    harness: str
    id: str
    folder: str
    started: float = 0
    ended: float = 0
    steps: list[Step] = field(default_factory=list)
    skipped: Counter[Skip] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)  # Umpire's own, on events that it could not judge

    @property
    def edits(self) -> list[Edited]:
        return [step for step in self.steps if isinstance(step, Edited)]

    @property
    def checks(self) -> list[Checked]:
        return [step for step in self.steps if isinstance(step, Checked)]

    @property
    def turns(self) -> list[Turn]:
        return [step for step in self.steps if isinstance(step, Turn)]

    @property
    def findings(self) -> list[Ruled]:
        return [step for step in self.steps if isinstance(step, Ruled)]
