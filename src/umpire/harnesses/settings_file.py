"""Adds Umpire's entries to a harness's JSON settings, and takes them out again without a trace."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from umpire.core import home, jsonc
from umpire.core.digest import digest
from umpire.core.errors import UmpireError
from umpire.core.files import read_bytes, write_atomically
from umpire.core.text import decode, encode_like
from umpire.harnesses.launcher import is_ours

Hooks = dict[str, list[dict[str, Any]]]  # each event's groups of handlers
MAX_BYTES = 2 * 1024 * 1024
_NEW_FILE = "{}\n"


class SettingsFile:
    """A file of the shape `{"hooks": {EVENT: [{"matcher": ..., "hooks": [HANDLER]}]}}`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._original = read_bytes(str(path), MAX_BYTES)
        self._text = decode(self._original or b"")
        self._blank = not self._text.strip()
        self._text = _NEW_FILE if self._blank else self._text
        try:
            document = self.document
        except ValueError as error:
            raise self._refusal(f"is not valid JSON ({error})") from None
        hooks = document.get("hooks", {}) if isinstance(document, dict) else None
        if not isinstance(hooks, dict):
            raise self._refusal('must be an object, and its "hooks" too')

    @property
    def document(self) -> Any:
        return jsonc.loads(self._text)

    def ours(self) -> Hooks:
        """Umpire's entries, with other people's handlers left out."""
        found: Hooks = {}
        for event, _, group, own in self._groups():
            found.setdefault(event, []).append(group | {"hooks": [group["hooks"][at] for at in own]})
        return found

    def install(self, hooks: Hooks) -> bool:
        """Returns whether the file changed."""
        if self.ours() == hooks:
            return False
        present = self.document.get("hooks", {})
        if wrong := [event for event in hooks if not isinstance(present.get(event, []), list)]:
            raise self._refusal(f'must have a list at "hooks.{wrong[0]}"')
        if not self.ours():
            self._note_what_was_there()
        self._remove_ours(lambda name: True)
        if "hooks" not in self.document:
            self._text = jsonc.append(self._text, [], {}, "hooks")
        for event, groups in hooks.items():
            if event not in self.document["hooks"]:
                self._text = jsonc.append(self._text, ["hooks"], groups, event)
                continue
            for group in groups:
                self._text = jsonc.append(self._text, ["hooks", event], group)
        self._save()
        return True

    def uninstall(self) -> bool:
        if not self.ours():
            return False
        was_there = self._what_was_there()
        self._remove_ours(lambda name: name in was_there)
        if not self.document["hooks"] and "hooks" not in was_there:
            self._text = jsonc.remove(self._text, ["hooks"])
        if self._text.strip() == "{}" and "content" not in was_there:
            self._text = was_there.get("blank", "")
        if self._text or "blank" in was_there:
            self._save()
        else:
            self.path.unlink()
            if "folder" not in was_there:
                with suppress(OSError):  # it holds other things by now
                    self.path.parent.rmdir()
        self._receipt().unlink(missing_ok=True)
        return True

    def _groups(self) -> Iterator[tuple[str, int, dict[str, Any], list[int]]]:
        """Each group that holds a handler of ours: its event, its position, and the positions of those handlers."""
        for event, groups in self.document.get("hooks", {}).items():
            for position, group in enumerate(groups if isinstance(groups, list) else ()):
                handlers = group.get("hooks") if isinstance(group, dict) else None
                handlers = handlers if isinstance(handlers, list) else []
                if own := [
                    at for at, each in enumerate(handlers) if isinstance(each, dict) and is_ours(each.get("command"))
                ]:
                    yield event, position, group, own

    def _remove_ours(self, keep_empty: Callable[[str], bool]) -> None:
        for event, position, group, own in reversed(list(self._groups())):
            place: list[str | int] = ["hooks", event, position]
            for path in [place] if len(own) == len(group["hooks"]) else [[*place, "hooks", at] for at in own[::-1]]:
                self._text = jsonc.remove(self._text, path)
            if not self.document["hooks"][event] and not keep_empty(f"hooks.{event}"):
                self._text = jsonc.remove(self._text, ["hooks", event])

    def _note_what_was_there(self) -> None:
        """An empty file, object or list that was there before must still be there after `uninstall`."""
        names = [f"hooks.{event}" for event in self.document.get("hooks", {})] + ["hooks"] * ("hooks" in self.document)
        was_there = dict.fromkeys(names + ["folder"] * self.path.parent.exists() + ["content"] * (not self._blank), "")
        if self._blank and self._original is not None:
            was_there["blank"] = decode(self._original)
        write_atomically(str(self._receipt()), json.dumps({"version": 1, "was_there": was_there}).encode())

    def _what_was_there(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._receipt().read_text())["was_there"])
        except (OSError, ValueError, LookupError, TypeError):
            return {}

    def _receipt(self) -> Path:
        return Path(home.state_folder(), "installs", digest(self.path.resolve()) + ".json")

    def _save(self) -> None:
        write_atomically(str(self.path), encode_like(self._original or b"", self._text), 0o644)

    def _refusal(self, fault: str) -> UmpireError:
        return UmpireError(f"{self.path} {fault}, so it was left alone. Correct it and run this again.")
