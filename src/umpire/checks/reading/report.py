"""What a reader found in a tool's output. Readers only fill this in; the verdict is made elsewhere."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from umpire.checks.model import Failure, Scope
from umpire.checks.obstacles import is_outage
from umpire.checks.reading.messages import clean
from umpire.checks.reading.paths import Paths, Place, own_file_first

Json = Any

MAX_FAILURES = 200
MAX_SKIPS = 2_000
_VALUES = r"(?i)\b(?:got|expected|actual|received|want|assertionerror)\b"


def key_of(home: str, names: list[str]) -> str:
    """A test's key: its file, package or folder, then its names from the outside in."""
    return "::".join([home, *map(clean, names)])


def _numbered(key: str, occurrence: int) -> str:
    return f"{key} ({occurrence})" if occurrence > 1 else key


class Report:
    def __init__(self, scope: Scope, whole_lines: str, *, warnings_fail: bool = False) -> None:
        self.scope = scope
        self.warnings_fail = warnings_fail  # as the command asked
        self.paths = Paths(scope.folder)
        self.seen = False  # the output holds something that only this tool prints
        self.finished = False  # it printed a summary
        self.passed: int | None = None
        self.failed: int | None = None
        self.failures: dict[str, Failure] = {}
        self.unreachable: list[str] = []
        self.skipped: list[str] = []
        self.packages: list[str] = []  # that ran, when only the output can name them
        self.obstacle = ""  # why nothing can be concluded
        self.failing = False  # it says that it failed, but not how many tests did
        self.tested = False  # it ran tests, though it gives no count of them
        self.idle = False  # it says that there was nothing to test
        self.built = True
        self.stopped = False
        self.incomplete = False  # there are more failures than were printed or kept
        self.unread = False  # the failures are only lines that look like errors
        self.layout_only = True
        self._whole_lines = whole_lines
        self._lines_seen: dict[str, list[str]] = {}

    def tally(self, passed: int | None, failed: int | None) -> None:
        """Adds the counts of a summary. None is a count that the summary does not give."""
        self.seen = self.finished = True
        if passed is not None:
            self.passed = (self.passed or 0) + max(passed, 0)
        if failed is not None:
            self.failed = (self.failed or 0) + failed

    def is_clean(self) -> bool:
        """Whether its summary counts no failure."""
        return self.failed == 0 and self.built and not self.failing

    def has_failed(self) -> bool:
        return bool(self.failures or self.unreachable or self.failed or self.failing) or not self.built

    def give_up(self, reason: str) -> None:
        self.seen, self.obstacle = True, reason

    def test(self, name: str, key: str, message: str, places: list[Place], file: str | None = None) -> None:
        """A failing test. Of two reports on one key, the first with a message stands."""
        if key in self.unreachable or (key in self.failures and self.failures[key].message) or self._is_full():
            return
        self._add(Failure(key, name, clean(message), own_file_first(file, places)), message)

    def count_assertions(self, key: str, failed: int) -> None:
        if key in self.failures:
            self.failures[key].assertions += failed

    def load_error(self, path: str, message: str, places: list[Place]) -> None:
        """An error that kept tests from running: `path` could not be imported, compiled or collected."""
        self.built = False
        if not self._is_full():
            text = clean(message)
            places = own_file_first(self.paths.resolve(path), places)
            self._add(Failure(self._located(path, text), "", text, places), message)

    def diagnostic(self, path: str, line: str | int, message: str, *, layout: bool = False) -> None:
        """An error of a compiler, type checker or linter. Equal messages on other lines of a file are numbered."""
        self.seen = True
        self.layout_only &= layout
        if self._is_full():
            return
        text = clean(message)
        key = self._located(path, text)
        lines = self._lines_seen.setdefault(key, [])
        if str(line) not in lines:
            lines.append(str(line))
            key = _numbered(key, len(lines))
            self.failures[key] = Failure(key, "", text, self.paths.place(path, line))

    def error_line(self, line: str) -> None:
        """A line from an unknown tool. With other values in it, it is still the same failure: `got 1`, `got 2`."""
        self.layout_only = False
        message = clean(line)
        start = re.search(_VALUES, message)
        at = start.start() if start else len(message)
        key = message[:at] + re.sub(r"-?\d+(?:\.\d+)?", "#", message[at:])
        alike = self._lines_seen.setdefault(key, [])
        if message not in alike:
            alike.append(message)
            key = _numbered(key, len(alike))
            self.failures[key] = Failure(key, "", message, [])

    def skip(self, home: str, names: list[str]) -> None:
        """A test that did not run. With no home, it stands for any test whose last name is the same."""
        if len(self.skipped) < MAX_SKIPS:
            self.skipped.append(key_of(home, names))

    def read_json(self, hint: str, read: Callable[[Json, Report], None]) -> None:
        """Hands over each JSON object, or each item of a JSON list, that starts a line, if the output holds `hint`."""
        if hint not in self._whole_lines:
            return
        text, end, errors = self._whole_lines, 0, 0
        for start in re.finditer(r'^(?:\{\s*"|\[\s*\{)', text, re.MULTILINE):
            if start.start() < end or errors > 10:
                continue
            try:
                value, end = json.JSONDecoder().raw_decode(text, start.start())
            except (ValueError, RecursionError):
                errors += 1
                continue
            for item in value if isinstance(value, list) else [value]:
                with suppress(KeyError, TypeError, AttributeError, ValueError):  # another program's document
                    read(item, self)

    def _located(self, path: str, message: str) -> str:
        return f"{self.paths.name(path)}: {message}" if path else message

    def _is_full(self) -> bool:
        full = len(self.failures) + len(self.unreachable) >= MAX_FAILURES
        self.incomplete |= full
        return full

    def _add(self, failure: Failure, message: str) -> None:
        self.seen, self.layout_only = True, False
        if is_outage(" ".join(message[:4000].split())):
            self.failures.pop(failure.key, None)
            self.unreachable.append(failure.key)
        else:
            self.failures[failure.key] = failure
