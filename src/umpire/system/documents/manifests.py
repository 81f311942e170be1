"""Reads a TOML file that a person wrote into a model. Each problem names the file, the line, the key and the fix."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from umpire.system.documents.toml_files import read_toml
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import flatten

MAX_BYTES = 1024 * 1024
_MAX_PROBLEMS = 20
_TYPES = {"dictionary": "a table", "integer": "a whole number", "string": "text in quotes", "boolean": "true or false"}
_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.\"' :-]+?)\s*\]\]?\s*(?:#.*)?")
_KEY = re.compile(r"\s*[\"']?([\w-]+)[\"']?\s*=")

Place = tuple[str | int, ...]
Problem = tuple[Place, str]
M = TypeVar("M", bound=BaseModel)


class Table(BaseModel):
    """Values are not converted, and an unknown key is refused."""

    model_config = ConfigDict(strict=True, frozen=True, populate_by_name=True)

    @classmethod
    def lacking(cls) -> Mapping[str, str]:
        """Keys that another tool's files have, each with what to do instead."""
        return {}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key in cls.lacking():
                raise refusal(f"`{key}` is not supported. {cls.lacking()[key]}", key)
            if key not in keys and key not in cls.model_fields:
                raise refusal(f"there is no such key. {suggestion(key, keys)}", key)
        return given


def refusal(message: str, key: str = "") -> PydanticCustomError:
    """For a validator to raise. `key` is inside the table that it checks."""
    return PydanticCustomError("refused", "{message}", {"message": message, "key": key})


def suggestion(given: str, names: Iterable[str]) -> str:
    names = list(names)
    close = get_close_matches(given, names, 1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(names) or '(there is none)'}."


class Manifest:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.fspath(path)
        found = read_toml(self.path, MAX_BYTES)
        if found is None:
            raise UmpireError(f"{self.path} does not exist. Check its name.")
        self.text, self.document = found

    def parse(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.document)
        except ValidationError as error:
            raise self.error([problem_of(details) for details in error.errors()]) from None

    def error(self, problems: Sequence[Problem]) -> UmpireError:
        lines = [f"{self._locate(place)}: {flatten(redact(message), 400)}" for place, message in problems]
        return UmpireError("\n".join(list(dict.fromkeys(lines))[:_MAX_PROBLEMS]))

    def _locate(self, place: Place) -> str:
        """As `file:12: steps[fix].source`. An entry of a list goes by its name, if it has one."""
        lines, value, words = _lines_of_keys(self.text), self.document, ""
        for part in place:
            if isinstance(part, int) and isinstance(value, list):
                value = value[part]
                name = (value.get("name") or value.get("id")) if isinstance(value, dict) else None
                words += f"[{name or part + 1}]"
            else:
                value = value.get(str(part), {}) if isinstance(value, dict) else {}
                words += f".{part}"
        line = next((lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in lines), None)
        location = f"{self.path}:{line}" if line else self.path
        return f"{location}: {flatten(words[1:], 120)}" if words else location


def problem_of(error: ErrorDetails) -> Problem:
    context, place = error.get("ctx", {}), error["loc"]
    if error["type"] == "refused":
        key = context["key"]
        return ((*place, key) if key else place), error["msg"]
    if error["type"] == "missing":
        return place, "it is missing. Add it."
    wanted = re.sub(r"a valid (\w+).*", lambda kind: _TYPES.get(kind[1], f"a {kind[1]}"), error["msg"])
    wanted = re.sub(r"^[A-Z][a-z]+ should", "it should", wanted)
    return place, f"{wanted}, not {flatten(repr(error['input']), 60)}."


def _lines_outside_strings(text: str) -> Iterator[tuple[int, str]]:
    """Each line that does not start inside a multi-line string, with its number."""
    in_string = False
    for number, line in enumerate(text.split("\n"), 1):
        if not in_string:
            yield number, line
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1


def _lines_of_keys(text: str) -> dict[Place, int]:
    """`tomllib` keeps no positions, so this finds the tables and keys that start a line."""
    found: dict[Place, int] = {}
    counts: dict[Place, int] = {}
    table: Place = ()
    for number, line in _lines_outside_strings(text):
        if header := _HEADER.fullmatch(line):
            table = tuple(part.strip("\"' ") for part in header[2].split("."))
            if header[1] == "[[":
                counts[table] = counts.get(table, -1) + 1
            if table[:1] in counts:
                table = (table[0], counts[table[:1]], *table[1:])
            for end in range(len(table)):
                found.setdefault(table[: end + 1], number)
        elif key := _KEY.match(line):
            found.setdefault((*table, key[1]), number)
    return found
