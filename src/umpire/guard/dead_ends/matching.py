"""Finds the dead ends that an edit repeats or resembles, and how things stand with each."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from umpire.changes import source
from umpire.changes.diff import common_edges
from umpire.changes.syntax.outline import EXISTENCE, ORDER, TOKENS, Outline
from umpire.changes.syntax.part import Part, Relation
from umpire.changes.tree import Tree
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.dead_ends.presence import holds, statements_at
from umpire.guard.dead_ends.surroundings import Aspect, difference, latest_run
from umpire.guard.dead_ends.verdicts import ran_same_tests
from umpire.guard.facts import Change, Match
from umpire.guard.store.ledger import Ledger, mark, parts_mark
from umpire.guard.store.records import Attempt, Verdict
from umpire.guard.timeline import Timeline
from umpire.settings.loading import Settings
from umpire.system.digest import digest

STUBBORN = 3  # surroundings in which one change has failed with one error
_PER_PLACE, _PER_STATEMENT, _STATEMENTS, _SURROUNDINGS_TRIED = 8, 8, 60, 5


def find(timeline: Timeline, changes: Mapping[str, Change], settings: Settings) -> list[Match]:
    """The closest first, and then the latest."""
    ledger = timeline.ledger
    moved = not _has_dead_ends(ledger, changes)
    if moved:
        changes = _under_previous_names(ledger, changes)
        if not _has_dead_ends(ledger, changes):
            return []
    contents = {path: Change(*(source.from_text(path, text) for text in change)) for path, change in changes.items()}
    contents = {path: change for path, change in contents.items() if change.before != change.after}
    return _Edit(timeline, contents, settings, moved).matches()


def note_id(attempt: Attempt, *, whole: bool) -> str:
    """Allows one note each time that a change fails. A note on a resemblance does not use up the note on a repeat."""
    return digest("note", attempt.id, whole)


def _has_dead_ends(ledger: Ledger, changes: Mapping[str, Change]) -> bool:
    return any(ledger.has_mark(parts_mark(path, as_tokens)) for path in changes for as_tokens in (False, True))


def _under_previous_names(ledger: Ledger, changes: Mapping[str, Change]) -> dict[str, Change]:
    previous = {path: ledger.recall("moved from", path) for path in changes}
    return {previous[path]: change for path, change in changes.items() if previous[path]}


@dataclass
class _Edit:
    timeline: Timeline
    changes: dict[str, Change]
    settings: Settings
    moved: bool  # the files are given by the names that they used to have

    def matches(self) -> list[Match]:
        relations = [(self._relation(attempt), attempt) for attempt in self._candidates()]
        relations.sort(key=lambda pair: (pair[0], -pair[1].at))
        closest: dict[str, tuple[Relation, Attempt]] = {}
        for relation, attempt in relations:
            if relation is not Relation.UNRELATED:
                closest.setdefault(attempt.change, (relation, attempt))
        if relations and relations[0][0] is Relation.SAME:
            self.timeline.workspace.look_ahead(hidden=True)  # a repeat's surroundings will be compared
            repeated = relations[0][1]
            self.timeline.ledger.remember("reapplied", repeated.id, repeated.family)
        found = (self._match(relation, attempt) for relation, attempt in closest.values())
        return [match for match in found if match]

    @cached_property
    def _afterwards(self) -> Tree:
        workspace = self.timeline.workspace
        return workspace.overlay(workspace.snapshot(), {path: change.after for path, change in self.changes.items()})

    def _match(self, relation: Relation, attempt: Attempt) -> Match | None:
        ledger = self.timeline.ledger
        live = ledger.failures(attempt.change)
        if not live or ledger.recall("stashed", attempt.change) == live[0].id:
            return None
        failures = [result for result in live if result.is_dead_end]
        is_same = relation is Relation.SAME
        match = Match(
            attempt=(failures or live)[0],
            path=next(part.path for part in attempt.parts if part.path in self.changes),
            relation=relation,
            failures=len(failures),
            note_id=note_id(live[0], whole=is_same),
            noted=any(ledger.has_decision(note_id(live[0], whole=whole)) for whole in {True, is_same}),
        )
        if not is_same:
            match = replace(match, amends=any(self._is_in_place(attempt, part) for part in attempt.parts))
        if failures and (is_same or self.settings["guard.strict"]) and self._reverts(attempt):
            return replace(match, reverts=True)
        if failures and is_same:
            return self._in_surroundings(replace(match, other_tests=self._is_for_other_tests(failures)), failures)
        return match

    def _candidates(self) -> list[Attempt]:
        found: dict[str, Attempt] = {}
        for path, change in self.changes.items():
            for as_tokens in (False, True):
                if not self.timeline.ledger.has_mark(parts_mark(path, as_tokens)):
                    continue
                old, new = (self.timeline.outlines.of(path, content, as_tokens=as_tokens) for content in change)
                if new.as_tokens == as_tokens:
                    found |= {attempt.id: attempt for attempt in self._candidates_in(old, new)}
        return list(found.values())

    def _candidates_in(self, old: Outline, new: Outline) -> list[Attempt]:
        """The latest attempts on each changed definition and, if it has many, those that share a statement."""
        ledger = self.timeline.ledger
        found = []
        for place in dict.fromkeys([*old.definitions, *new.definitions, EXISTENCE, ORDER]):
            if ((place == TOKENS) != new.as_tokens and place != EXISTENCE) or old.same_text(new, place):
                continue
            nearby = ledger.marked(mark("place", new.path, place), _PER_PLACE)
            found += nearby
            if len(nearby) == _PER_PLACE:
                keys = set(old.keys(place, prints=True)) ^ set(new.keys(place, prints=True))
                for key in sorted(keys)[:_STATEMENTS]:
                    found += ledger.marked(mark("code", new.path, place, key), _PER_STATEMENT)
        return found

    def _relation(self, attempt: Attempt) -> Relation:
        """How the files, as the edit would leave them, relate to the whole attempt, if the edit contributes to it."""
        timeline = self.timeline
        edited = [part for part in attempt.parts if part.path in self.changes]
        relations = []
        contributes = False
        for part in edited:
            before, after = (statements_at(timeline, attempt, part, content) for content in self.changes[part.path])
            if after is None:
                return Relation.UNRELATED
            relation = part.relation(before or [], after, self.settings["guard.similarity"])
            if relation is Relation.SAME and before is None:
                contributes |= not self._repairs_syntax(attempt, part)
            elif relation is Relation.SAME:
                contributes |= part.is_made_by(before or [])
            elif relation is not Relation.UNRELATED:
                contributes |= [line.key for line in before or []] != [line.key for line in after]
            relations.append(relation)
        if not contributes:
            return Relation.UNRELATED
        others = (part for part in attempt.parts if part.path not in self.changes)
        furthest = max(relations)
        if furthest < Relation.SOME and all(
            holds(timeline, attempt, part, timeline.workspace.read(part.path)) for part in others
        ):
            return furthest
        return Relation.SOME if Relation.SAME in relations or Relation.SOME in relations else Relation.UNRELATED

    def _is_in_place(self, attempt: Attempt, part: Part) -> bool:
        """Whether the part, or something like it, is in the files before the edit."""
        change = self.changes.get(part.path)
        content = change.before if change else self.timeline.workspace.read(part.path)
        current = statements_at(self.timeline, attempt, part, content) or []
        return part.relation([], current, self.settings["guard.similarity"]) is not Relation.UNRELATED

    def _repairs_syntax(self, attempt: Attempt, part: Part) -> bool:
        """In a file that does not parse: whether the change is there already, and the edit is to something else."""
        change = self.changes[part.path]
        old, new = (change.before or "").split("\n"), (change.after or "").split("\n")
        head, tail = common_edges(old, new)
        first_edited, last_edited = head + 1, len(new) - tail
        statements = statements_at(self.timeline, attempt, part, change.after or "") or []
        own = [statement for statement in statements if statement.key in part.added_keys()]
        return old == new or not any(line.first_line <= last_edited and line.last_line >= first_edited for line in own)

    def _reverts(self, attempt: Attempt) -> bool:
        """Whether the edit takes back an experiment, to reach committed code or the first draft of a larger piece."""
        timeline = self.timeline
        made = []
        stayed = experimented = False
        for part in attempt.parts:
            if part.path not in self.changes:
                stayed = True
                continue
            current = statements_at(timeline, attempt, part, self.changes[part.path].before)
            keys = [statement.key for statement in current or []]
            stayed |= any(key in keys and key not in part.before for key in part.added_keys())
            if not part.is_in(keys):
                made.append(part)
                experimented |= not part.is_absent_from(keys) and not set(keys) <= {*part.before, *part.after}
        if not experimented:
            return False
        if attempt.proof.first and stayed:
            return True
        committed = self._afterwards.committed()
        return bool(committed.head) and all(
            holds(timeline, attempt, part, timeline.workspace.content(committed, part.path)) for part in made
        )

    def _is_for_other_tests(self, failures: list[Attempt]) -> bool:
        """Whether the change broke nothing, and has yet to meet the failures of this conversation's last test run."""
        timeline = self.timeline
        if any(failure.verdict is not Verdict.FAILED for failure in failures):
            return False
        session = digest(timeline.actor.session)
        own = (run.check for run in timeline.ledger.runs(timeline.now) if run.session == session)
        latest = next((check for check in own if check.kind == "test"), None)
        if not latest or not latest.failures:
            return False
        if any(failure.family != latest.family or ran_same_tests(failure.check, latest) for failure in failures):
            return False
        focus = Focus(latest, self._afterwards, self._afterwards, timeline.workspace, timeline.outlines)
        return any(map(focus.reaches, self.changes))

    def _in_surroundings(self, match: Match, failures: list[Attempt]) -> Match:
        """Cites the failure that had the present surroundings. If there is none, says what has changed."""
        if self.moved:
            return replace(match, changed="the file has moved")
        distinct = {failure.proof.surroundings: failure for failure in reversed(failures)}
        differences = []
        for failure in sorted(distinct.values(), key=lambda failure: -failure.at)[:_SURROUNDINGS_TRIED]:
            found = difference(self.timeline, failure, self._afterwards)
            if found is None:
                return replace(match, attempt=failure)
            differences.append(found)
        stubborn = differences[0].aspect is Aspect.CODE and self._is_stubborn(failures)
        return replace(match, changed=differences[0].description, stubborn=stubborn)

    def _is_stubborn(self, failures: list[Attempt]) -> bool:
        latest = failures[0]
        alike = [failure for failure in failures if failure.signature == latest.signature]
        if len({failure.proof.surroundings for failure in alike}) < STUBBORN:
            return False
        known = {latest.signature, *(failure.proof.shown_before for failure in alike)} - {None}
        showing = latest_run(self.timeline, latest) or latest
        return showing.signature in known
