"""What the guard made of one recorded conversation. All its text is redacted and on one line."""

from collections import Counter
from dataclasses import dataclass, field

from umpire.guard.account.model import Origin, State
from umpire.guard.rulings import Action, Rule
from umpire.harnesses.transcripts import Skip


@dataclass(frozen=True, kw_only=True)
class Step:
    call: str  # the harness's own id of the tool call; empty for a notification
    at: float
    agent: str  # a subagent's id
    transcript: str  # the file that holds it
    line: int
    inherited: bool  # copied from an earlier conversation, where it has been counted


@dataclass(frozen=True, kw_only=True)
class Said(Step):
    """A prompt of the person's."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Edited(Step):
    files: list[str]


@dataclass(frozen=True)
class Failed:
    test: str  # empty where a check names none
    key: str  # the test's identity, whichever runner names it
    origin: Origin


@dataclass(frozen=True, kw_only=True)
class Checked(Step):
    command: str
    verdict: str
    tool: str = ""
    detail: str = ""  # the error, or why it is inconclusive
    signature: str = ""  # empty if the output does not say what failed
    failures: list[Failed] = field(default_factory=list)
    is_attempt: bool = False  # the files had changed since the same tests last ran
    started_by: str = ""  # the call that sent it into the background


@dataclass(frozen=True, kw_only=True)
class Ruled(Step):
    rule: Rule
    action: Action
    file: str
    message: str


@dataclass(frozen=True, kw_only=True)
class Turn(Step):
    """The end of a turn that changed or committed source. `call` is its last tool call."""

    state: State
    receipt: str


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
