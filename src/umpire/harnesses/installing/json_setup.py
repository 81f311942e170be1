"""The setup of a harness whose hooks are commands in a JSON settings file."""

import json
import re
from abc import abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from umpire.harnesses import files_of
from umpire.harnesses.installing.documents import Record, open_document
from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.harnesses.installing.settings_file import Hooks, SettingsFile, handlers_of
from umpire.harnesses.installing.setup import TIMEOUT, Event, Setup
from umpire.harnesses.launcher import command_of, hook_command
from umpire.system.text import UTF16_MARKS


class JsonSetup(Setup):
    preamble: tuple[Record, ...] = ()  # what else the file must hold
    reads_bom = reads_comments = False

    @abstractmethod
    def hooks(self) -> Hooks: ...

    @abstractmethod
    def switch_files(self) -> list[Path]:
        """The files in which all hooks can be switched off."""

    def is_installed(self) -> bool:
        return "umpire" in ManagedFile(self.file).text and bool(SettingsFile(self.file).ours())

    def texts(self) -> dict[Path, str]:
        preamble = {record.place[0]: record.value for record in self.preamble}
        return {self.file: json.dumps(preamble | {"hooks": self.hooks()}, indent=2) + "\n"}

    def install(self) -> bool:
        settings = SettingsFile(self.file)
        if self._is_current(settings):
            return False
        settings.lend(record for record in self.preamble if not settings.holds(record))
        settings.set_ours(self.hooks())
        self._before_writing(settings)
        settings.save()
        return True

    def uninstall(self) -> bool:
        revoked = self._revoke_trust()
        if not self.is_installed():
            return revoked
        settings = SettingsFile(self.file)
        settings.set_ours({})
        settings.take_back()
        if not settings.receipt and len(settings.get()) == len(self.preamble):
            for record in self.preamble:
                settings.discard(record)
        self._before_writing(settings)
        settings.restore()
        return True

    def switched_off(self) -> list[str]:
        return [
            f"`{switch}` in {path} switches the hooks off. Remove it."
            for path in dict.fromkeys(self.switch_files())
            for switch in sorted(files_of(self.name).read_settings(open_document(path).get()).switches)
        ]

    def problems(self) -> list[str]:
        problems = super().problems()
        if not self.is_installed():
            return problems
        if fault := self._unreadable(SettingsFile(self.file).text):
            problems.append(f"it cannot read {self.file}, which has {fault}. Save the file as plain JSON in UTF-8.")
        return problems

    def differences(self) -> list[str]:
        if not self.is_installed():
            return []
        settings = SettingsFile(self.file)
        if self._is_current(settings):
            return []
        lacking = ", ".join(self._lacking(settings.ours()))
        detail = f": they lack {lacking}" if lacking else ""
        return [f"its hooks in {self.file} differ from those that Umpire installs{detail}. Run `{self.init_command}`."]

    def installed_text(self) -> str:
        return json.dumps(SettingsFile(self.file).ours(), sort_keys=True)

    def command_for(self, event: Event) -> str | None:
        for entry in self._active_hooks().get(event.name, []):
            if re.fullmatch(entry.get("matcher") or ".*", event.tool):
                return command_of((handlers_of(entry) or [entry])[0])
        return None

    def _active_hooks(self) -> Hooks:
        return SettingsFile(self.file).ours()

    def _is_current(self, settings: SettingsFile) -> bool:
        return settings.ours() == self.hooks() and all(map(settings.holds, self.preamble))

    def _lacking(self, installed: Hooks) -> Iterator[str]:
        """The events, and the tools within an event, that this version hooks and an older one did not."""
        for event, entries in self.hooks().items():
            if not installed.get(event):
                yield event
                continue
            matched = _tools(installed[event])
            missing = [tool for tool in _tools(entries) if tool not in matched]
            if matched and missing:
                yield f"{event} for {' and '.join(missing)}"

    def _unreadable(self, text: str) -> str:
        """What in the file keeps the harness from reading it, if anything. Umpire reads more forms of JSON."""
        marks = UTF16_MARKS if self.reads_bom else (*UTF16_MARKS, BOM_UTF8)
        if self.file.read_bytes().startswith(marks):
            return "a byte order mark"
        try:
            json.loads(text)
        except ValueError:
            return "" if self.reads_comments else "comments or trailing commas"
        return ""

    def _before_writing(self, settings: SettingsFile) -> None:
        """For a harness that keeps something else in step with this file."""

    def _group(self, matcher: str = "", timeout: int = TIMEOUT) -> list[dict[str, Any]]:
        handler = {"type": "command", "command": hook_command(self.name), "timeout": timeout}
        if matcher:
            return [{"matcher": matcher, "hooks": [handler]}]
        return [{"hooks": [handler]}]


def _tools(entries: list[Any]) -> list[str]:
    """The names in the entries' matchers. Empty if they match every tool."""
    return [tool for entry in entries for tool in re.findall(r"\w+", str(entry.get("matcher") or ""))]
