"""A file's outline as hashes alone, so that it can be compared on a machine that is not shown its source."""

from __future__ import annotations

import json
from typing import Any

from umpire.changes.source import Summarised
from umpire.changes.syntax.outline import EXISTENCE, Definition, Outline
from umpire.system.digest import digest


def summarise(outline: Outline) -> dict[str, Any]:
    """Each list of two holds a value without debugging statements, and then with them."""
    both = (False, True)
    return {
        "as_tokens": outline.as_tokens,
        "places": {
            place: [outline.fingerprint(place, prints=prints) for prints in both] for place in outline.definitions
        },
        "order": [outline.sequence(prints=prints) for prints in both],
        "spans": outline.spans(),
        "directives": [outline.directives(lint=lint) for lint in both],
    }


class Summary(Outline):
    """An outline that can tell which places differ, but holds no statements."""

    def __init__(self, path: str, content: Summarised) -> None:
        super().__init__(path, None)
        self.content, self._data = content, json.loads(content)
        self.as_tokens = self._data["as_tokens"]
        self.definitions = {place: Definition(place) for place in self._data["places"]}
        for definition in self.definitions.values():
            definition.read = []

    def fingerprint(self, place: str, *, prints: bool = False) -> str:
        if place == EXISTENCE:
            return super().fingerprint(place)
        return str(self._data["places"][place][prints]) if place in self.definitions else digest()

    def sequence(self, *, prints: bool) -> list[str]:
        return list(self._data["order"][prints])

    def spans(self) -> list[tuple[str, int, int]]:
        return [(place, first, last) for place, first, last in self._data["spans"]]

    def directives(self, *, lint: bool) -> str:
        return str(self._data["directives"][lint])
