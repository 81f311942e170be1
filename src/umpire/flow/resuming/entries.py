"""A step's result as the record holds it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from umpire.failures.kinds import Failure
from umpire.flow.results import Answer, Item, Result, Status
from umpire.flow.resuming.reuse import Entry

VERSION = 1


class _Result(BaseModel):
    status: Status
    output: str
    error: str
    failure: Failure | None
    stderr: str
    command_exit: int | None
    answers: list[tuple[str, str, str]]  # the text, the arm, and the arm's name in templates
    seconds: float
    verified: bool | None
    reason: str
    items: list[tuple[Any, _Result]] | None


def encode(entry: Entry) -> bytes:
    fields = {"fingerprint": entry.fingerprint, "is_redacted": entry.is_redacted, "result": _fields(entry.result)}
    return json.dumps({"version": VERSION} | fields, default=vars).encode()


def read_entry(path: Path) -> Entry | None:
    """None if the file cannot be read, so that its step runs again."""
    try:
        fields = json.loads(path.read_bytes())
        result = _result(_Result.model_validate(fields["result"]))
        return Entry(fields["fingerprint"], result, fields["is_redacted"]) if fields["version"] == VERSION else None
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _fields(result: Result) -> dict[str, Any]:
    fields = {name: getattr(result, name) for name in _Result.model_fields}
    fields["answers"] = [(answer.text, answer.arm, answer.name) for answer in result.answers]
    if result.items is not None:
        fields["items"] = [(item.value, _fields(item.result)) for item in result.items]
    return fields


def _result(stored: _Result) -> Result:
    """A reused result costs nothing, so it has no usage."""
    fields: dict[str, Any] = dict(stored)
    fields["answers"] = [Answer(*answer) for answer in stored.answers]
    if stored.items is not None:
        fields["items"] = [Item(value, _result(result)) for value, result in stored.items]
    return Result(**fields, is_resumed=True)
