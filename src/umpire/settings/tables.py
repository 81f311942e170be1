"""Settings that are tables with names of the user's choice, such as `[arms.codex]`."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from umpire.settings.schema import Option
from umpire.system.errors import UmpireError


class Keys(Option):
    """One table with a fixed set of keys. In a project's file, it is ignored until it is trusted."""

    def __init__(self, keys: Mapping[str, Option], about: str, *, required: tuple[str, ...] = ()) -> None:
        super().__init__({}, "a table", lambda value: isinstance(value, dict), None, about)
        self.keys, self._required = keys, required

    def check(self, name: str, value: Any) -> None:
        super().check(name, value)
        self._check_keys(name, value)

    def _check_keys(self, place: str, table: Mapping[str, Any]) -> None:
        for key, value in table.items():
            if key not in self.keys:
                raise UmpireError(f"`{place}.{key}` is not a setting. {self._hint(key, value)}")
            self.keys[key].check(f"{place}.{key}", value)
        if missing := [key for key in self._required if key not in table]:
            raise UmpireError(f"[{place}] needs `{missing[0]}`: {self.keys[missing[0]].expected}.")

    def _hint(self, key: str, value: object) -> str:
        if close := get_close_matches(key, self.keys, 1):
            return f"Did you mean `{close[0]}`?"
        quote = " If a name contains a dot, put the name in quotes." if isinstance(value, dict) else ""
        return f"The keys are {', '.join(self.keys)}.{quote}"


class Tables(Keys):
    """Named tables. A project's are ignored until they are trusted, and then replace the user's of the same name."""

    def __init__(self, keys: Mapping[str, Option], about: str, *, required: tuple[str, ...] = ()) -> None:
        super().__init__(keys, about, required=required)
        self.expected = "tables with names"

    def check(self, name: str, value: Any) -> None:
        Option.check(self, name, value)
        for title, table in value.items():
            place = f"{name}.{title}" if title.replace("-", "_").isidentifier() else f'{name}."{title}"'
            if not isinstance(table, dict):
                raise UmpireError(f"`{place}` must be a table. Write [{name}.NAME], and its keys below that.")
            self._check_keys(place, table)


def text(about: str, default: str = "") -> Option:
    return Option(default, "text in quotes", lambda value: isinstance(value, str), None, about)


def switch(default: bool, about: str) -> Option:
    return Option(default, "true or false", lambda value: type(value) is bool, None, about)


def words(about: str) -> Option:
    """A program's arguments, where an empty one is valid."""

    def valid(value: object) -> bool:
        return isinstance(value, list) and all(isinstance(word, str) and "\0" not in word for word in value)

    return Option([], 'a list of words, such as ["./agent", "--fast"]', valid, None, about)


def variables(about: str) -> Option:
    def valid(value: object) -> bool:
        return isinstance(value, dict) and all(
            name and "=" not in name and isinstance(content, str) and "\0" not in name + content
            for name, content in value.items()
        )

    return Option({}, 'a table of strings, such as { LEVEL = "2" }', valid, None, about, private=True)
