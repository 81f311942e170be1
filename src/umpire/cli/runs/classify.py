"""`classify`."""

from __future__ import annotations

import json
import sys
import time
from difflib import get_close_matches
from typing import Any

from umpire.cli.output import Json, say, show_json
from umpire.system.errors import UmpireError
from umpire.system.text import decode

_MAX_BYTES = 16 << 20
_KEYS = {"status", "headers", "body"}
_EXAMPLE = 'Pipe in one object, such as {"status": 429, "headers": {"retry-after": "20"}, "body": "..."}.'


def classify(as_json: Json = False) -> None:
    """Say what kind of failure a provider's reply is. Give it on stdin as {"status", "headers", "body"}."""
    from umpire.failures.provider_errors import classify as classify_reply

    given = _read_input()
    status, headers = _status(given.get("status")), _headers(given.get("headers"))
    failure = classify_reply(status, headers, given.get("body"), now=time.time())
    fields: dict[str, Any] = dict.fromkeys(
        ("kind", "retry_after_s", "retry", "counts_as", "exit_code", "http_status", "message")
    )
    if failure:
        fields |= {name: value for name, value in vars(failure).items() if name in fields}
        fields |= {"retry": failure.retry, "counts_as": failure.kind.counts_as, "exit_code": failure.kind.exit_code}
    if as_json:
        show_json(fields)
        return
    for name, value in fields.items():
        if value or name in ("kind", "retry_after_s"):
            say((f"{name}: ", "dim"), _plain(value))


def _plain(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.12g}"
    return "none" if value is None else str(value)


def _read_input() -> dict[str, Any]:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(_MAX_BYTES + 1)
    if not data.strip():
        raise UmpireError(f"There is nothing on stdin. {_EXAMPLE}")
    if len(data) > _MAX_BYTES:
        raise UmpireError(f"The input is larger than {_MAX_BYTES >> 20} MiB. Give only the end of a long stream.")
    try:
        given = json.loads(decode(data))
    except (ValueError, RecursionError) as error:
        raise UmpireError(f"The input is not JSON: {error}. {_EXAMPLE}") from None
    if not isinstance(given, dict) or not given.keys() & {"status", "body"}:
        raise UmpireError(f"The input has neither `status` nor `body`. {_EXAMPLE}")
    for key in sorted(_KEYS - given.keys()):
        if close := get_close_matches(key, given.keys() - _KEYS, 1, 0.65):
            raise UmpireError(f"The input has `{close[0]}` and no `{key}`. {_EXAMPLE}")
    return given


def _status(given: object) -> int | None:
    """Clients report 0 when no reply came."""
    if given is None or str(given) in ("0", "000"):
        return None
    if str(given) not in map(str, range(100, 600)):
        raise UmpireError("`status` must be an HTTP status from 100 to 599, or null if no reply came.")
    return int(str(given))


def _headers(given: object) -> dict[str, object]:
    if given is not None and not isinstance(given, dict):
        raise UmpireError('`headers` must be an object, such as {"retry-after": "20"}.')
    return given or {}
