"""What a person means by a word: a file, a file's name, an id or a test."""

import json
import posixpath
import re
from dataclasses import dataclass

from umpire.guard.store import history
from umpire.guard.store.ledger import Ledger
from umpire.guard.store.records import Attempt
from umpire.system.errors import UmpireError

_SEARCHED = 2000  # the latest attempts


@dataclass(frozen=True)
class Found:
    """Exactly one of `file`, `id` and `test` is set."""

    attempts: list[Attempt]  # the latest first
    file: str = ""
    id: str = ""
    test: str = ""


def look_up(ledger: Ledger, word: str, path: str | None, exists: bool) -> Found | None:
    """`path` is the word as a path from the project's root, if it can be one."""
    attempts = history.attempts(ledger, path, -1) if path else []
    if path and (attempts or exists):
        return Found(attempts, file=path)
    return _by_id(ledger, word) or _by_file_name(ledger, word) or _by_test(ledger, word)


def _by_id(ledger: Ledger, word: str) -> Found | None:
    if not re.fullmatch(r"[0-9a-f]{4,64}", word):
        return None
    attempts = ledger.attempts("change GLOB ? OR id GLOB ?", word + "*", word + "*", limit=_SEARCHED)
    ids = {attempt.change or attempt.id for attempt in attempts}
    if len(ids) > 1:
        raise UmpireError(f"{len(ids)} attempts have an id that starts with `{word}`. Give more of it.")
    return Found(attempts, id=ids.pop()) if ids else None


def _by_file_name(ledger: Ledger, word: str) -> Found | None:
    tail = "/" + posixpath.normpath(word)
    attempts = ledger.attempts("instr(previews, ?)", json.dumps(tail)[1:], limit=_SEARCHED)
    paths = sorted({path for attempt in attempts for path in attempt.previews if path.endswith(tail)})
    if len(paths) > 1:
        raise UmpireError(f"`{word}` could be {' or '.join(paths[:5])}. Give more of its path.")
    return Found(history.attempts(ledger, paths[0], -1), file=paths[0]) if paths else None


def _by_test(ledger: Ledger, word: str) -> Found | None:
    def names_it(attempt: Attempt) -> bool:
        tests = [failure.test for failure in attempt.check.failures]
        return any(names_test(word, test) for test in tests or [attempt.error.partition(": ")[0]])

    attempts = list(filter(names_it, ledger.attempts("error != ''", limit=_SEARCHED)))
    return Found(attempts, test=word) if attempts else None


def names_test(word: str, test: str) -> bool:
    return bool(word) and re.search(rf"(?<!\w){re.escape(word)}(?!\w)", test) is not None
