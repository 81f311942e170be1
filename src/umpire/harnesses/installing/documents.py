"""Edits to a harness's JSON or TOML settings that keep their author's layout, and can be taken back."""

from __future__ import annotations

import tomllib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.system.digest import digest
from umpire.system.documents import jsonc
from umpire.system.errors import UmpireError

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Record:
    """A value at a place or, if `listed`, an item of the list there."""

    place: Place
    value: Any
    listed: bool = False


class Document(ManagedFile, ABC):
    """Changes are made in memory. `save` writes what was added; `restore` writes what is left after removals."""

    language: str
    empty: str

    def __init__(self, path: Path, owner: str = "") -> None:
        super().__init__(path, owner)
        self._loaded = self.text
        self.text = self.text if self.text.strip() else self.empty
        try:
            data = self._parse(self.text)
        except (ValueError, RecursionError) as error:
            raise self.refusal(f"is not valid {self.language} ({error})") from None
        if not isinstance(data, dict):
            raise self.refusal("must hold an object")
        if self.exists and not data:
            self.receipt["blank"] = self._loaded

    def get(self, *place: str | int) -> Any:
        """None if there is nothing there."""
        try:
            return _descend(self._parse(self.text), place)
        except (LookupError, TypeError):
            return None

    def holds(self, record: Record) -> bool:
        value = self.get(*record.place)
        if record.listed:
            return isinstance(value, list) and record.value in value
        return bool(value == record.value)

    def add(self, record: Record) -> None:
        """Missing tables and lists are made on the way."""
        place = record.place
        depth = next(depth for depth in range(len(place), -1, -1) if self.get(*place[:depth]) is not None)
        if depth == len(place) and not record.listed:
            self._replace(place, record.value)
            return
        existing = place[:depth]
        holder = self.get(*existing)
        is_list = depth == len(place)  # the record's list is there already
        if not isinstance(holder, list if is_list else dict):
            raise self._wrong_type_at(existing)
        if not is_list and place[depth] in holder:  # its value is null
            raise self._wrong_type_at(place[: depth + 1])
        if existing and not holder:
            self.receipt.setdefault("empty", []).append(list(existing))
        if is_list:
            self._append(existing, record.value, None)
            return
        value = [record.value] if record.listed else record.value
        for step in reversed(place[depth + 1 :]):
            value = {step: value}
        self._append(existing, value, str(place[depth]))

    def remove(self, *place: str | int) -> None:
        """The tables and lists that this leaves empty go too, unless they were empty to begin with."""
        while len(place) > 1 and len(self.get(*place[:-1])) == 1 and list(place[:-1]) not in self._were_empty:
            place = place[:-1]
        self._delete(place)

    def discard(self, record: Record) -> None:
        if not self.holds(record):
            return
        if record.listed:
            self.remove(*record.place, self.get(*record.place).index(record.value))
        else:
            self.remove(*record.place)

    def lend(self, records: Iterable[Record]) -> None:
        """Adds records, and lists them in the receipt. The user may make equal ones, so `take_back` needs that list."""
        for record in records:
            before = None if record.listed else self.get(*record.place)
            self.receipt.setdefault("lent", []).append([record.place, record.value, record.listed, before])
            self.add(record)

    def take_back(self, spare: Record | None = None) -> None:
        for place, value, listed, before in reversed(self.receipt.get("lent", [])):
            record = Record(tuple(place), value, listed)
            if record == spare or not self.holds(record):
                continue
            if before is None:
                self.discard(record)
            else:
                self._replace(record.place, before)

    @property
    def is_as_saved(self) -> bool:
        """Whether nobody has changed the file since `save`."""
        return self.receipt.get("saved") == digest(self._loaded)

    @property
    def changed(self) -> bool:
        return self.text != (self._loaded if self._loaded.strip() else self.empty)

    def save(self) -> None:
        """The receipt keeps the lines that were rewritten, as an editor may not lay them out the same way again."""
        old, new = self._first_text().splitlines(keepends=True), self.text.splitlines(keepends=True)
        changes = SequenceMatcher(None, new, old).get_opcodes()
        self.receipt["undo"] = [
            [start, end, old[old_start:old_end]] for tag, start, end, old_start, old_end in changes if tag != "equal"
        ]
        self.receipt["saved"] = digest(self.text)
        super().save()

    def restore(self) -> None:
        first = self._first_text()
        if first.strip() and self._parse(first) == self.get():
            self.text = first
        bare = self.text.strip() == self.empty.strip()
        if bare:
            self.text = self.receipt.get("blank", "")
        self.release(keep=not bare or "blank" in self.receipt)

    def _first_text(self) -> str:
        """The text before `init` first saved it, if nobody has changed it since; else the text as it was loaded."""
        lines = self._loaded.splitlines(keepends=True)
        if self.is_as_saved:
            for start, end, old in reversed(self.receipt["undo"]):
                lines[start:end] = old
        return "".join(lines)

    def _wrong_type_at(self, place: Place) -> UmpireError:
        return self.refusal(f'has a value of the wrong type at "{dotted(place)}"')

    @property
    def _were_empty(self) -> list[list[str | int]]:
        return list(self.receipt.get("empty", []))

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def _append(self, place: Place, value: object, key: str | None) -> None: ...

    @abstractmethod
    def _replace(self, place: Place, value: object) -> None: ...

    @abstractmethod
    def _delete(self, place: Place) -> None: ...


class JsonDocument(Document):
    language, empty = "JSON", "{}\n"

    def _parse(self, text: str) -> Any:
        return jsonc.loads(text)

    def _append(self, place: Place, value: object, key: str | None) -> None:
        self.text = jsonc.append(self.text, place, value, key)

    def _replace(self, place: Place, value: object) -> None:
        self.text = jsonc.replace(self.text, place, value)

    def _delete(self, place: Place) -> None:
        self.text = jsonc.remove(self.text, place)


class TomlDocument(Document):
    language, empty = "TOML", ""

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def _append(self, place: Place, value: object, key: str | None) -> None:
        if key is None:
            self._edit(place, lambda holder: holder.append(value))
            return
        try:
            self._edit(place, lambda holder: holder.update({key: value}))
        except UmpireError:  # among dotted keys, a table's heading would capture those that follow
            self._edit(place, lambda holder: holder.update({key: _inline(value)}))

    def _replace(self, place: Place, value: object) -> None:
        self._edit(place[:-1], lambda holder: holder.update({place[-1]: value}))

    def _delete(self, place: Place) -> None:
        self._edit(place[:-1], lambda holder: holder.pop(place[-1]))

    def _edit(self, place: Place, change: Callable[[Any], object]) -> None:
        """The change is made to the plain data too, and the new text must read back as that."""
        document, expected = tomlkit.parse(self.text), self.get()
        try:
            for root in (document, expected):
                change(_descend(root, place))
            text = tomlkit.dumps(document)
            faithful = self._parse(text) == expected
        except (ValueError, TOMLKitError):
            faithful = False
        if not faithful:
            raise self.refusal(f"has a layout at `{dotted(place)}` that cannot be edited safely")
        self.text = text


def open_document(path: Path, owner: str = "") -> Document:
    return TomlDocument(path, owner) if path.suffix == ".toml" else JsonDocument(path, owner)


def dotted(place: Place) -> str:
    return ".".join(map(str, place))


def _descend(value: Any, place: Place) -> Any:
    for step in place:
        value = value[step]
    return value


def _inline(value: object) -> object:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table
