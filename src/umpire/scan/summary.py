"""Adds conversations up, in memory that does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from umpire.checks.model import FAIL, INCONCLUSIVE
from umpire.guard.account.model import Origin, State
from umpire.guard.rulings import Action, Rule
from umpire.guard.steps import Checked, Edited, Ruled, Step, Turn
from umpire.harnesses.transcripts import Skip
from umpire.scan.conversation import Conversation

_MAX_TALLIED = 20_000  # past this, the rarer half is dropped
_MAX_FINDINGS = 50
# After blocks, the most telling first.
_WORTH = (Rule.BOUNCE, Rule.WEAKENED, Rule.WALL, Rule.COMMIT, Rule.REAPPEARED, Rule.ORIGIN, Rule.SURROUNDINGS)


class Example(NamedTuple):
    """A step, with what it takes to find it."""

    step: Step
    id: str
    path: str


@dataclass(slots=True)
class Tally:
    """How often a test failed, or an error ended an attempt."""

    name: str
    latest: str  # the id of the conversation that had it last
    latest_at: float
    conversations: int = 0
    times: int = 0


@dataclass
class Summary:
    harnesses: Counter[str] = field(default_factory=Counter)  # conversations
    started: float = 0
    ended: float = 0
    edits: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    actions: Counter[Action] = field(default_factory=Counter)
    rules: Counter[Rule] = field(default_factory=Counter)
    origins: Counter[Origin] = field(default_factory=Counter)  # a failure counts once in a conversation
    turns: Counter[State] = field(default_factory=Counter)
    skipped: Counter[Skip] = field(default_factory=Counter)
    copies: int = 0  # files that hold a conversation which another file holds too
    errors: list[str] = field(default_factory=list)
    _tests: dict[str, Tally] = field(default_factory=dict)
    _errors: dict[str, Tally] = field(default_factory=dict)
    _findings: list[Example] = field(default_factory=list)

    def add(self, conversation: Conversation) -> None:
        self.harnesses[conversation.harness] += 1
        self.skipped += conversation.skipped
        self.errors = [*self.errors, *(f"{conversation.path}: {error}" for error in conversation.errors)][:3]
        if conversation.started:
            self.started = min(self.started or conversation.started, conversation.started)
            self.ended = max(self.ended, conversation.ended)
        seen: set[str] = set()
        for step in conversation.steps:
            if not step.inherited:
                self._add_step(Example(step, conversation.id, conversation.path), seen)
        self.origins.update(_origins(conversation))
        self._findings = _most_telling(self._findings)
        for tallies in self._tests, self._errors:
            _prune(tallies)

    def failing_tests(self, limit: int) -> list[Tally]:
        return sorted(self._tests.values(), key=lambda tally: (-tally.conversations, -tally.times))[:limit]

    def costly_errors(self, limit: int) -> list[Tally]:
        repeated = [tally for tally in self._errors.values() if tally.times > 1]
        return sorted(repeated, key=lambda tally: (-tally.times, -tally.conversations))[:limit]

    def findings(self, limit: int) -> list[Example]:
        return self._findings[:limit]

    def _add_step(self, example: Example, seen: set[str]) -> None:
        step = example.step
        if isinstance(step, Edited):
            self.edits += 1
        elif isinstance(step, Ruled):
            self.actions[step.action] += 1
            self.rules[step.rule] += 1
            if step.rule is not Rule.BASELINE:  # that is only a tip
                self._findings.append(example)
        elif isinstance(step, Turn):
            self.turns[step.state] += 1
        elif isinstance(step, Checked):
            self.verdicts[step.verdict] += 1
            if step.started_by:  # it was counted as inconclusive when it went into the background
                self.verdicts[INCONCLUSIVE] = max(0, self.verdicts[INCONCLUSIVE] - 1)
            for failure in step.failures:
                if failure.test:
                    _count(self._tests, failure.key, failure.test, example, seen)
            if step.verdict == FAIL and step.is_attempt and step.signature:
                _count(self._errors, step.signature, step.detail, example, seen)


def _count(tallies: dict[str, Tally], key: str, name: str, example: Example, seen: set[str]) -> None:
    """`seen` holds the keys that this conversation has had."""
    tally = tallies.setdefault(key, Tally(name, example.id, example.step.at))
    tally.times += 1
    if key not in seen:
        seen.add(key)
        tally.conversations += 1
    if example.step.at >= tally.latest_at:
        tally.latest, tally.latest_at = example.id, example.step.at


def _prune(tallies: dict[str, Tally]) -> None:
    if len(tallies) > _MAX_TALLIED:
        for key in sorted(tallies, key=lambda key: tallies[key].times)[: len(tallies) // 2]:
            del tallies[key]


def _origins(conversation: Conversation) -> list[Origin]:
    """The first known origin of each failure."""
    origins: dict[str, Origin] = {}
    for failure in (failure for check in conversation.checks if not check.inherited for failure in check.failures):
        if origins.get(failure.key, Origin.UNKNOWN) is Origin.UNKNOWN:
            origins[failure.key] = failure.origin
    return list(origins.values())


def _most_telling(examples: list[Example]) -> list[Example]:
    """Ranks findings so that each rule's latest comes before any rule's second latest. Blocks come first."""
    earlier: Counter[Rule] = Counter()
    ranked = []
    for example in sorted(examples, key=lambda example: -example.step.at):
        step = example.step
        assert isinstance(step, Ruled)
        worth = _WORTH.index(step.rule) if step.rule in _WORTH else len(_WORTH)
        ranked.append(((step.action is not Action.DENY, earlier[step.rule], worth), example))
        earlier[step.rule] += 1
    return [example for _, example in sorted(ranked, key=lambda pair: pair[0])[:_MAX_FINDINGS]]
