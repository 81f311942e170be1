"""The fingerprint of a change to one definition, and how later code relates to it. It holds no source text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import Any
from zlib import crc32

from umpire.changes.diff import align, common_edges, hunks, similarity
from umpire.changes.syntax.outline import ORDER, TOKENS
from umpire.changes.syntax.statement import CONSTANT, Statement
from umpire.system.digest import digest


class Relation(IntEnum):
    """How code relates to a part, closest first."""

    SAME = auto()
    LITERALS = auto()  # the same shape, with other values
    RENAMED = auto()  # the same shape, with other names
    NEAR = auto()
    SOME = auto()  # it holds only some of the part
    UNRELATED = auto()


_CONTEXT = 3  # unchanged tokens on each side that count towards similarity
_BLUR = 61  # the modulus that reduces token hashes in a shared part
_TELLING = 5  # a statement with fewer tokens matches by chance


@dataclass(eq=False)
class Added:
    """A statement that the change wrote."""

    at: int  # its position in the definition
    without_literals: str
    without_names: str
    tokens: list[int]
    own: list[int]  # positions of the tokens that were not there before


@dataclass(eq=False)  # parts are told apart by identity
class Part:
    path: str
    place: str
    before: list[str]  # the definition's statement keys
    after: list[str]
    added: list[Added] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)  # keys of the statements that it replaced or deleted
    gaps: list[int] = field(default_factory=list)  # positions where it deleted statements and wrote none
    cuts: list[list[int]] = field(default_factory=list)  # runs of tokens that it dropped from rewritten statements
    edges: list[int] = field(default_factory=lambda: [0, 0])  # tokens at each end of the added ones that were there
    modulus: int = 0  # if set, the token hashes have been reduced by it
    undone: list[str] = field(default_factory=list)  # digests of the definition as it stood before any attempt

    @property
    def as_tokens(self) -> bool:
        return self.place == TOKENS

    def added_keys(self) -> list[str]:
        return [self.after[added.at] for added in self.added]

    def identity(self) -> list[object]:
        """Equal for the same change, whichever other attempt it replaced."""
        return [self.path, self.place, self.added_keys(), self.removed if self.gaps else []]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"added": [vars(added) for added in self.added]}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Part:
        part = cls(data["path"], data["place"], data["before"], data["after"])
        part.added = [Added(**fields) for fields in data["added"]]
        part.removed, part.gaps, part.cuts = data["removed"], data["gaps"], data["cuts"]
        part.edges, part.undone, part.modulus = data["edges"], data["undone"], data["modulus"]
        return part

    def blurred(self) -> Part:
        """A copy for sharing. A token's full hash can be found with a word list, but a few bits cannot."""
        part = Part.from_json(self.to_json() | {"modulus": _BLUR})
        part.cuts = [part._reduced(run) for run in self.cuts]
        for added in part.added:
            added.tokens = part._reduced(added.tokens)
        return part

    def is_in(self, keys: list[str]) -> bool:
        """Whether a definition holds this change, in the same position."""
        if keys == self.after:
            return True
        if self._keeps_removed(keys) or not set(self.added_keys()) <= set(keys) or (self.after and not keys):
            return False
        pairs = align(self.after, keys)
        if any(added.at not in pairs for added in self.added):
            return False
        matched = set(pairs.values())
        strays = {key for at, key in enumerate(keys) if at not in matched}
        if any(key in strays for at, key in enumerate(self.after) if at not in pairs):
            return False  # it sits elsewhere among its neighbours
        # Where it deleted a statement, another one in that spot is a different change.
        return not any(
            new and old.start <= gap <= old.stop and len(new) > len(old)
            for old, new in hunks(self.after, keys)
            for gap in self.gaps
        )

    def is_made_by(self, current: list[Statement]) -> bool:
        """Whether an edit that leaves the change in place makes any of it, given the definition before that edit."""
        keys = _keys(current)
        if self.is_in(keys):
            return False
        if self._keeps_removed(keys) or self.is_absent_from(keys):
            return True
        known = {*self.before, *self.after}
        for old, new in hunks(self.after, keys):
            later = [self._reduced(_hashed([current[at]])) for at in new if keys[at] not in known]
            for added in self.added:
                if added.at in old and not any(self._survives(added, tokens) for tokens in later):
                    return True
        return False

    def is_absent_from(self, keys: list[str]) -> bool:
        """Whether a definition is as it was before this change, or before any attempt."""
        return keys == self.before or digest(*keys) in self.undone

    def relation(self, current: list[Statement], after: list[Statement], threshold: float) -> Relation:
        """How a definition, as an edit would leave it, relates to this change."""
        keys = _keys(after)
        if self.is_in(keys):
            return Relation.SAME
        if self.is_absent_from(keys):
            return Relation.UNRELATED
        old = set(self.before)
        new = [statement for statement in after if statement.key not in old]
        if not new or not self.added:
            return Relation.UNRELATED
        shapes = {added.without_literals: self.after[added.at] for added in self.added}
        if self._is_in_as(after, {statement.key: shapes.get(statement.key_without_literals()) for statement in new}):
            return Relation.LITERALS
        tokens = [token for added in self.added for token in added.tokens]
        shapes = {added.without_names: self.after[added.at] for added in self.added}
        renamed = {statement.key: shapes.get(statement.key_without_names()) for statement in new}
        if len(tokens) >= _TELLING and self._is_in_as(after, renamed):
            return Relation.RENAMED
        if self._is_near(tokens, self._reduced(_hashed(new)), threshold):
            return Relation.NEAR
        written = set(keys) - set(_keys(current))
        shared = any(self.after[added.at] in written and len(added.tokens) >= _TELLING for added in self.added)
        return Relation.SOME if shared else Relation.UNRELATED

    def _is_in_as(self, statements: list[Statement], stand_ins: dict[str, str | None]) -> bool:
        """Whether the statements hold this change once their keys are replaced by any `stand_ins`."""
        own = set(self.added_keys())
        return self.is_in([key if key in own else stand_ins.get(key) or key for key in _keys(statements)])

    def _reduced(self, tokens: list[int]) -> list[int]:
        return [token % self.modulus if self.modulus and token > 0 else token for token in tokens]

    def _keeps_removed(self, keys: list[str]) -> bool:
        return any(keys.count(key) > self.after.count(key) for key in self.removed)

    def _survives(self, added: Added, later: list[int]) -> bool:
        """Whether a later version of a statement still holds all that this change did to it."""
        if not added.own and not self.cuts:
            return False  # only its nesting or grouping changed, which tokens do not show
        kept = align(added.tokens, later)
        return all(at in kept for at in added.own) and all(
            _occurrences(run, later) <= _occurrences(run, added.tokens) for run in self.cuts
        )

    def _is_near(self, mine: list[int], theirs: list[int], threshold: float) -> bool:
        if [token for token in mine if token < 0] != [token for token in theirs if token < 0]:
            return False  # `true` never matches `false`
        head, tail = (max(0, min(pair) - _CONTEXT) for pair in zip(self.edges, common_edges(mine, theirs), strict=True))
        mine, theirs = mine[head : len(mine) - tail], theirs[head : len(theirs) - tail]
        possible = 2 * min(len(mine), len(theirs)) >= threshold * (len(mine) + len(theirs))
        return possible and len(mine) >= _TELLING and similarity(mine, theirs) >= threshold


def make_part(
    path: str, place: str, before: list[Statement], after: list[Statement], origins: list[list[Statement]]
) -> Part | None:
    """The change from `before` to `after`, without what only restores one of `origins`. None if nothing is left."""
    part = Part(path, place, _keys(before), _keys(after))
    part.undone = sorted({digest(*_keys(origin)) for origin in origins})
    if digest(*part.after) in part.undone:
        return None
    origin = origins[0]
    since_origin = hunks(_keys(origin), part.after)
    replaced = {at: [origin[old_at] for old_at in old] for old, new in since_origin for at in new}
    dropped = {origin[at].key for old, _ in since_origin for at in old}
    was: list[int] = []
    for old, new in hunks(part.before, part.after):
        written = [at for at in new if at in replaced]
        removed = [before[at] for at in old if written or part.before[at] in dropped]
        part.removed += _keys(removed)
        if written:
            was += _hashed(removed)
            _add(part, written, after, [removed, replaced[written[0]]])
        elif removed:
            part.gaps.append(new.start)
    part.edges = list(common_edges(was, [token for added in part.added for token in added.tokens]))
    if place == ORDER:  # members that came or went are parts of their own
        part.added = [added for added in part.added if part.after[added.at] in part.before]
        part.removed, part.gaps = [], []
    return part if part.added or part.gaps else None


def _add(part: Part, positions: list[int], after: list[Statement], bases: list[list[Statement]]) -> None:
    tokens = _hashed([after[at] for at in positions])
    own: set[int] = set()
    for base in dict.fromkeys(tuple(_hashed(statements)) for statements in bases):  # they are often the same
        for old, new in hunks(base, tokens):
            own.update(new)
            cut = list(base[old.start : old.stop])
            if not new and cut not in part.cuts:
                part.cuts.append(cut)
    start = 0
    for at in positions:
        statement = after[at]
        end = start + len(statement.tokens())
        mine = [position - start for position in range(start, end) if position in own]
        part.added.append(
            Added(at, statement.key_without_literals(), statement.key_without_names(), tokens[start:end], mine)
        )
        start = end


def _keys(statements: Sequence[Statement]) -> list[str]:
    return [statement.key for statement in statements]


def _hashed(statements: Sequence[Statement]) -> list[int]:
    """Tokens as 20-bit hashes, which is enough to align them. Constants are negative."""
    return [
        (crc32(token.encode("utf-8", "surrogatepass")) & 0xFFFFF) * (-1 if token[0] == CONSTANT else 1)
        for statement in statements
        for token in statement.tokens()
    ]


def _occurrences(run: list[int], tokens: list[int]) -> int:
    return sum(tokens[at : at + len(run)] == run for at, token in enumerate(tokens) if token == run[0])
