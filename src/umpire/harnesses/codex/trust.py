"""Codex's trust records: a hash of each handler, filed under the handler's position in its hooks file."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from umpire.harnesses.installing.documents import Document, Record
from umpire.harnesses.installing.settings_file import SettingsFile, handlers_of
from umpire.harnesses.launcher import is_ours

STATE = ("hooks", "state")


@dataclass(frozen=True)
class Handler:
    key: str
    hash: str
    ours: bool

    def records(self, config: Document) -> list[Record]:
        """What the config lacks for this handler to run."""
        wanted = [Record((*STATE, self.key, "trusted_hash"), self.hash)]
        if config.get(*STATE, self.key, "enabled") is False:
            wanted.append(Record((*STATE, self.key, "enabled"), True))
        return [record for record in wanted if not config.holds(record)]


def handlers(settings: SettingsFile) -> list[Handler]:
    return handlers_in(str(settings.path), settings.entries())


def handlers_in(file: str, entries: Iterable[tuple[str, int, Any]]) -> list[Handler]:
    found = []
    for event, position, group in entries:
        name = re.sub(r"(?<!^)(?=[A-Z])", "_", event).lower()
        matcher = {"matcher": group["matcher"]} if "matcher" in group else {}
        for at, handler in enumerate(handlers_of(group)):
            with_defaults = {"async": False, "timeout": 600} | handler if isinstance(handler, dict) else handler
            identity = {"event_name": name, "hooks": [with_defaults]} | matcher
            text = json.dumps(identity, sort_keys=True, separators=(",", ":"))
            digest = hashlib.sha256(text.encode()).hexdigest()
            found.append(Handler(f"{file}:{name}:{position}:{at}", f"sha256:{digest}", is_ours(handler)))
    return found


def refile(config: Document, before: list[Handler], after: list[Handler]) -> None:
    """Moves each trust record to its handler's new position, after Umpire's handlers were removed or moved."""
    theirs_before = [handler for handler in before if not handler.ours]
    theirs_after = [handler for handler in after if not handler.ours]
    moves = {old.key: new.key for old, new in zip(theirs_before, theirs_after, strict=True) if old.key != new.key}
    moves |= {old.key: new.key for old in before for new in after if old.ours and old.hash == new.hash}
    state = config.get(*STATE) or {}
    affected = [handler.key for handler in before if handler.ours or handler.key in moves]
    leaving = [key for key in affected if moves.get(key) != key and key in state]
    for key in leaving:
        config.remove(*STATE, key)
    for key in leaving:
        if key in moves:
            config.add(Record((*STATE, moves[key]), state[key]))
