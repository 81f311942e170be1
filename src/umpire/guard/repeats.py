"""Rules on an edit: finds the dead ends that it resembles, gathers the facts, and applies the rules."""

from __future__ import annotations

from umpire.changes.outline import EXISTENCE, ORDER, TOKENS
from umpire.changes.part import SAME, SOME, UNRELATED
from umpire.core.digest import digest
from umpire.guard import messages
from umpire.guard.ledger import mark, parts_mark
from umpire.guard.presence import holds, statements_at
from umpire.guard.records import FAILED, NOTE, Objection
from umpire.guard.rules import STUBBORN, Facts, rule_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.part import Part
    from umpire.changes.tree import Tree
    from umpire.guard.context import Context
    from umpire.guard.records import Attempt

    Versions = dict[str, tuple[str | None, str | None]]  # each edited file, before and after

_PER_PLACE, _PER_STATEMENT, _STATEMENTS, _SURROUNDINGS_TRIED = 8, 8, 60, 5


def review(context: Context, versions: Versions, *, moved: bool = False) -> tuple[Objection | None, list[str]]:
    """A denial, or else at most one note. With `moved`, the files are given by the names that they used to have."""
    return _Review(context, versions, moved).rule()


def note_id(attempt: Attempt, whole: bool) -> str:
    """One note for each time that a change failed. A mere resemblance does not use up the note for a repeat."""
    return digest("note", attempt.id, whole)


class _Review:
    def __init__(self, context: Context, versions: Versions, moved: bool) -> None:
        self.context, self.versions, self.moved = context, versions, moved
        self._afterwards: Tree | None = None

    def rule(self) -> tuple[Objection | None, list[str]]:
        context, ledger, settings = self.context, self.context.ledger, self.context.settings
        related = sorted(
            ((relation, each) for each in self._candidates() if (relation := self._relation(each)) != UNRELATED),
            key=lambda pair: (pair[0], -pair[1].at),
        )
        notes: list[tuple[str, str, Attempt, bool]] = []
        seen = set()
        for relation, attempt in related:
            if attempt.change in seen:
                continue
            seen.add(attempt.change)
            if not (live := ledger.failures(attempt.change)):
                continue
            failures = [each for each in live if each.is_dead_end]
            facts, latest, changed = Facts(relation, len(failures)), (failures or live)[0], ""
            if failures and (relation == SAME or settings["guard.strict"]):
                facts.reverts = self._reverts(attempt)
            if relation == SAME and failures and not facts.reverts:
                facts.other_tests = self._is_for_other_tests(failures)
                latest, changed = self._weigh_surroundings(facts, failures)
            deny, rule = rule_for(facts, min_failures=settings["guard.min_failures"], strict=settings["guard.strict"])
            about = messages.Subject(latest, len(failures), context.actor, context.now, list(self.versions), changed)
            if deny:
                self._remember(related)
                return Objection(rule, messages.denial(rule, about), about.path, attempt.change), []
            if not any(ledger.has_decision(note_id(live[0], whole)) for whole in {True, relation == SAME}):
                notes.append((rule, messages.note(rule, about), live[0], relation == SAME))
        self._remember(related)
        for rule, message, attempt, whole in notes[:1]:
            path = next(part.path for part in attempt.parts if part.path in self.versions)
            return None, [
                context.decide(NOTE, rule, message, path=path, change=attempt.change, id=note_id(attempt, whole))
            ]
        return None, []

    def _remember(self, related: list[tuple[int, Attempt]]) -> None:
        for relation, attempt in related[:1]:
            if relation == SAME:
                self.context.ledger.remember("reapplied", attempt.id, attempt.family)

    def _candidates(self) -> list[Attempt]:
        ledger, outlines = self.context.ledger, self.context.outlines
        found: list[Attempt] = []
        for path, (before, after) in self.versions.items():
            for as_tokens in (False, True):
                if not ledger.has_mark(parts_mark(path, as_tokens)):
                    continue
                old, new = (outlines.of(path, each, as_tokens=as_tokens) for each in (before, after))
                if new.as_tokens != as_tokens:
                    continue
                for place in {**old.definitions, **new.definitions, EXISTENCE: None, ORDER: None}:
                    if (place == TOKENS) != as_tokens and place != EXISTENCE:
                        continue
                    if old.same_text(new, place) or not (
                        nearby := ledger.marked(mark("place", path, place), _PER_PLACE)
                    ):
                        continue
                    found += nearby
                    if len(nearby) == _PER_PLACE:
                        keys = set(old.keys(place, prints=True)) ^ set(new.keys(place, prints=True))
                        for key in sorted(keys)[:_STATEMENTS]:
                            found += ledger.marked(mark("code", path, place, key), _PER_STATEMENT)
        return list({each.id: each for each in found}.values())

    def _relation(self, attempt: Attempt) -> int:
        """How the files, as the edit would leave them, relate to the whole attempt, if the edit has a hand in it."""
        context, relations, takes_part = self.context, [], False
        for part in (part for part in attempt.parts if part.path in self.versions):
            before, after = (statements_at(context, attempt, part, each) for each in self.versions[part.path])
            if after is None:
                return UNRELATED
            relation = part.relation(before or [], after, context.settings["guard.similarity"])
            if relation == SAME:
                takes_part |= part.is_made_by(before) if before is not None else not self._mends_syntax(attempt, part)
            elif relation != UNRELATED:
                takes_part |= [each.key for each in before or []] != [each.key for each in after]
            relations.append(relation)
        if not takes_part:
            return UNRELATED
        others = (part for part in attempt.parts if part.path not in self.versions)
        if max(relations) < SOME and all(holds(context, attempt, p, context.workspace.read(p.path)) for p in others):
            return max(relations)
        return SOME if SAME in relations or SOME in relations else UNRELATED

    def _mends_syntax(self, attempt: Attempt, part: Part) -> bool:
        """In a file that does not parse: whether the change is there already, and the edit is to something else."""
        from umpire.changes.diff import common_edges

        before, after = (each or "" for each in self.versions[part.path])
        head, tail = common_edges(old := before.split("\n"), new := after.split("\n"))
        edited = range(head + 1, len(new) - tail + 1)
        statements = statements_at(self.context, attempt, part, after) or []
        own = [each for each in statements if each.key in part.added_keys()]
        return old == new or not any(each.first_line < edited.stop and each.last_line >= edited.start for each in own)

    def _reverts(self, attempt: Attempt) -> bool:
        """Whether the edit takes back an experiment, to reach committed code or the first draft of a larger piece."""
        context = self.context
        made, stayed, experimented = [], False, False
        for part in attempt.parts:
            if part.path not in self.versions:
                stayed = True
                continue
            current = statements_at(context, attempt, part, self.versions[part.path][0])
            keys = [each.key for each in current or []]
            stayed |= any(key in keys and key not in part.before for key in part.added_keys())
            if not part.is_in(keys):
                made.append(part)
                experimented |= not part.is_absent_from(keys) and not set(keys) <= {*part.before, *part.after}
        if not experimented:
            return False
        if attempt.proof["first"] and stayed:
            return True
        committed = self._tree().committed()
        return bool(committed.head) and all(
            holds(context, attempt, part, context.workspace.content(committed, part.path)) for part in made
        )

    def _is_for_other_tests(self, failures: list[Attempt]) -> bool:
        """Whether the change broke nothing, and has yet to meet the failures of this conversation's last test run."""
        from umpire.guard.focus import Focus
        from umpire.guard.verdicts import ran_same_tests

        context, session = self.context, digest(self.context.actor.session)
        own = (run.check for run in context.ledger.runs(context.now) if run.session == session)
        check = next((each for each in own if each.kind == "test"), None)
        if not check or not check.failures or any(each.verdict != FAILED for each in failures):
            return False
        tried = [each.check for each in failures]
        if any(each.family != check.family or ran_same_tests(each, check) for each in tried):
            return False
        focus = Focus(check, self._tree(), self._tree(), context.workspace, context.outlines)
        return any(map(focus.reaches, self.versions))

    def _weigh_surroundings(self, facts: Facts, failures: list[Attempt]) -> tuple[Attempt, str]:
        """Returns the failure to cite, and what has changed since."""
        from umpire.guard.surroundings import CODE, difference, latest_run

        if self.moved:
            facts.surroundings_changed = True
            return failures[0], "the file has moved"
        distinct = {each.proof["surroundings"]: each for each in failures[::-1]}
        differences = []
        for each in sorted(distinct.values(), key=lambda each: -each.at)[:_SURROUNDINGS_TRIED]:
            if (found := difference(self.context, each, self._tree())) is None:
                return each, ""
            differences.append(found)
        facts.surroundings_changed = True
        alike = [each for each in failures if each.signature == failures[0].signature]
        if differences[0].kind == CODE and len({each.proof["surroundings"] for each in alike}) >= STUBBORN:
            known = {alike[0].signature, *(each.proof["shown_before"] for each in alike)} - {None}
            facts.stubborn = (latest_run(self.context, alike[0]) or alike[0]).signature in known
        return failures[0], differences[0].where

    def _tree(self) -> Tree:
        if self._afterwards is None:
            workspace = self.context.workspace
            contents = {path: after for path, (_, after) in self.versions.items()}
            self._afterwards = workspace.overlay(workspace.snapshot(), contents)
        return self._afterwards
