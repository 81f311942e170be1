"""The facts, relationships and entities in the JSON that a `store` step is given."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from umpire.system.redact import REDACTED, redact
from umpire.system.secret_names import names_a_secret


@dataclass(frozen=True)
class Origin:
    source: str
    source_type: str | None
    confidence: float


@dataclass(frozen=True)
class Fact:
    text: str  # it starts with its project's name
    category: str | None
    origin: Origin


@dataclass(frozen=True)
class Relationship:
    start: str
    end: str
    type: str
    evidence: str | None


@dataclass(frozen=True)
class Entity:
    project: str
    type: str
    name: str
    properties: dict[str, str]
    origin: Origin


@dataclass
class Records:
    facts: list[Fact] = field(default_factory=list)
    relationships: list[Relationship] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each names an entry, and what is wrong with it

    def __len__(self) -> int:
        return len(self.facts) + len(self.relationships) + len(self.entities)


class _Unusable(Exception):
    pass


class _Entry:
    """One object of a list, whose texts come out without secrets."""

    def __init__(self, fields: object, clean: Callable[[str], str]) -> None:
        if not isinstance(fields, dict):
            raise _Unusable("is not an object")
        self._fields, self._clean = fields, clean

    def optional(self, *keys: str) -> str | None:
        texts = (self._text(self._fields[key]).strip() for key in keys if self._fields.get(key) is not None)
        return next((text for text in texts if text), None)

    def required(self, *keys: str) -> str:
        if text := self.optional(*keys):
            return text
        raise _Unusable(f"has no `{keys[0]}`")

    def origin(self) -> Origin:
        try:
            confidence = float(self.optional("confidence") or 1)
        except ValueError:
            confidence = -1
        if not 0 <= confidence <= 1:
            raise _Unusable("has a `confidence` that is not a number from 0 to 1")
        return Origin(self.optional("source") or "", self.optional("source_type"), confidence)

    def properties(self) -> dict[str, str]:
        given = self._fields.get("properties") or {}
        if not isinstance(given, dict):
            raise _Unusable("has `properties` that are not an object")
        texts = {self._text(name): self._text(value) for name, value in given.items()}
        return {name: REDACTED if _is_a_credential(name, text) else text for name, text in texts.items()}

    def _text(self, value: object) -> str:
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return self._clean(text.encode(errors="replace").decode().replace("\0", ""))


def read_records(documents: Iterable[Mapping[str, Any]], clean: Callable[[str], str]) -> Records:
    records = Records()
    for document in documents:
        for key, read in _READERS.items():
            entries = document.get(key) or []
            if not isinstance(entries, list):
                records.left_out.append(f"`{key}` is not a list")
                continue
            for index, fields in enumerate(entries):
                try:
                    getattr(records, key).append(read(_Entry(fields, clean)))
                except _Unusable as fault:
                    records.left_out.append(f"{key}[{index}] {fault}")
    return records


def _fact(entry: _Entry) -> Fact:
    text, project = entry.required("fact"), entry.optional("project")
    return Fact(f"{project}: {text}" if project else text, entry.optional("category"), entry.origin())


def _relationship(entry: _Entry) -> Relationship:
    return Relationship(
        entry.required("from", "from_entity"),
        entry.required("to", "to_entity"),
        entry.required("type", "relationship_type"),
        entry.optional("evidence", "context"),
    )


def _entity(entry: _Entry) -> Entity:
    kind, name = entry.required("entity_type"), entry.required("entity_name")
    return Entity(entry.optional("project") or "default", kind, name, entry.properties(), entry.origin())


def _is_a_credential(name: str, value: str) -> bool:
    pair = json.dumps({name: value})
    return names_a_secret(name) and redact(pair) != pair


_READERS: dict[str, Callable[[_Entry], object]] = {"facts": _fact, "relationships": _relationship, "entities": _entity}
KINDS = tuple(_READERS)
