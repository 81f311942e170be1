"""Umpire's entries among the hooks in a harness's JSON settings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from umpire.harnesses.installing.documents import JsonDocument, Record
from umpire.harnesses.launcher import is_ours

Hooks = dict[str, list[dict[str, Any]]]  # each event's entries


class SettingsFile(JsonDocument):
    """`{"hooks": {EVENT: [ENTRY]}}`, where an entry is a handler or a group: `{"matcher": ..., "hooks": [HANDLER]}`."""

    def ours(self) -> Hooks:
        """Umpire's entries, with other people's handlers left out."""
        found: Hooks = {}
        for event, _, entry, own in self._entries():
            ours = dict(entry)
            if own:
                ours["hooks"] = [entry["hooks"][at] for at in own]
            found.setdefault(event, []).append(ours)
        return found

    def set_ours(self, hooks: Hooks) -> None:
        for event, position, entry, own in reversed(list(self._entries())):
            if not own or len(own) == len(entry["hooks"]):
                self.remove("hooks", event, position)
                continue
            for at in reversed(own):
                self.remove("hooks", event, position, "hooks", at)
        for event, entries in hooks.items():
            for entry in entries:
                self.add(Record(("hooks", event), entry, listed=True))

    def entries(self) -> Iterator[tuple[str, int, dict[str, Any]]]:
        """Every entry, Umpire's or not, with its event and position."""
        hooks = self.get("hooks")
        if not isinstance(hooks, dict):
            return
        for event, entries in hooks.items():
            if not isinstance(entries, list):
                continue
            for position, entry in enumerate(entries):
                if isinstance(entry, dict):
                    yield event, position, entry

    def _entries(self) -> Iterator[tuple[str, int, dict[str, Any], list[int]]]:
        """The entries that are or hold one of Umpire's handlers. A group comes with the positions of those handlers."""
        for event, position, entry in self.entries():
            own = [at for at, handler in enumerate(handlers_of(entry)) if is_ours(handler)]
            if own or is_ours(entry):
                yield event, position, entry, own


def handlers_of(group: dict[str, Any]) -> list[Any]:
    return group["hooks"] if isinstance(group.get("hooks"), list) else []
