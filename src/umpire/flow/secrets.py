"""Which variables are secret, and how their values are kept from models, memory and records."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from umpire.settings.loading import Settings
from umpire.system.redact import REDACTED, holds_a_secret, redact

_SHORTEST = 6  # a shorter value is too likely to stand in a text by chance
_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(\w+)")
# Where a value beside a name is a setting and not code: a line of a .env file, a header, or an address.
_SETTING_LINE = re.compile(r"(?m)^(?:[+-]?(?:export )?[A-Z][A-Z0-9_]*=|.*(?:://|(?i:authorization|cookie):)).*")


class Secrets:
    def __init__(self, variables: Mapping[str, str] = {}, others: Iterable[str] = ()) -> None:
        """`variables` are those of the environment that are secret, and `others` are keys in the settings."""
        self.variables = dict(variables)
        values = {value for value in (*variables.values(), *others) if len(value) >= _SHORTEST}
        self._values = sorted(values, key=len, reverse=True)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """A variable is secret by its name, by its value, or because a setting takes a key from it."""
        tables = [table for name in ("arms", "profiles", "mcp", "backends") for table in settings[name].values()]
        named, written = {settings["agent.api_key_env"]}, []
        for table in tables:
            key = table.get("api_key", "")
            named |= {table.get("api_key_env"), variable_in(key)}
            written += [value for name, value in dict(table.get("env", {})).items() if holds_a_secret(name, value)]
            if len(key) >= 2 * _SHORTEST and not variable_in(key):  # a local server's is a word, such as "ollama"
                written.append(key)
        return cls(
            {name: value for name, value in os.environ.items() if name in named or holds_a_secret(name, value)}, written
        )

    def including(self, values: Iterable[str]) -> Secrets:
        return Secrets(self.variables, [*self._values, *values])

    def conceal(self, text: str) -> str:
        """Removes secrets from a text for a model. Code that only looks like one stays, since a patch must match it."""
        text = redact(self.without_values(text), guess=False)
        return _SETTING_LINE.sub(lambda line: redact(line[0]), text)

    def conceal_within(self, value: Any) -> Any:
        return _within(value, self.conceal)

    def redact_within(self, value: Any) -> Any:
        return _within(value, self.redact)

    def redact(self, text: str) -> str:
        """For the screen and for records, where a wrong guess does no harm."""
        return redact(self.without_values(text))

    def split(self, text: str) -> list[tuple[str, str | None]]:
        """The text in pieces, each with the name of the secret variable whose value it is, if any."""
        names = {value: name for name, value in self.variables.items() if name.isidentifier() and name.isascii()}
        values = [re.escape(value) for value in self._values if value in names]
        pieces = re.split(f"({'|'.join(values)})", text) if values and text not in names else [text]
        return [(piece, names.get(piece)) for piece in pieces if piece]

    def without_values(self, text: str) -> str:
        for value in self._values:
            text = text.replace(value, REDACTED)
        return text


def variable_in(text: str) -> str | None:
    """The name in `${NAME}` or `$NAME`."""
    found = _REFERENCE.fullmatch(text)
    return (found[1] or found[2]) if found else None


def _within(value: Any, change: Callable[[str], str]) -> Any:
    """Changes each text in a list or a table. One that stays the same keeps its type."""
    if isinstance(value, str):
        changed = change(value)
        return value if changed == value else changed
    if type(value) is dict:
        return {change(key) if isinstance(key, str) else key: _within(inner, change) for key, inner in value.items()}
    return [_within(inner, change) for inner in value] if isinstance(value, list | tuple) else value
