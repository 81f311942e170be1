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
            filled = {"async": False, "timeout": 600} | handler if isinstance(handler, dict) else handler
            identity = json.dumps(
                {"event_name": name, "hooks": [filled]} | matcher, sort_keys=True, separators=(",", ":")
            )
            digest = hashlib.sha256(identity.encode()).hexdigest()
            found.append(Handler(f"{file}:{name}:{position}:{at}", f"sha256:{digest}", is_ours(handler)))
    return found


def refile(config: Document, before: list[Handler], after: list[Handler]) -> None:
    """Umpire's handlers have been taken out or moved, so other people's records must follow theirs."""
    theirs = zip((each for each in before if not each.ours), (each for each in after if not each.ours), strict=True)
    moves = {old.key: new.key for old, new in theirs if old.key != new.key}
    moves |= {old.key: new.key for old in before for new in after if old.ours and old.hash == new.hash}
    state = config.get(*STATE) or {}
    leaving = [each.key for each in before if (each.ours or each.key in moves) and moves.get(each.key) != each.key]
    for key in (key for key in leaving if key in state):
        config.remove(*STATE, key)
    for key in (key for key in leaving if key in state and key in moves):
        config.add(Record((*STATE, moves[key]), state[key]))
