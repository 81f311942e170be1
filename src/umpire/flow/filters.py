"""The filters and tests that llm-mux's templates have, where Jinja lacks them or differs."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from jinja2 import Undefined

from umpire.system.text import flatten, split_lines

_TIME_FIELD = re.compile(r"%(?:\.?[369]?f|:z|[-_0]?.)")


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | list | tuple) or type(value) is dict:
        return _json(value)
    return str(value)


def strftime(value: Any, layout: str) -> str:
    """In UTC. The value is "now", or a date or a time as ISO 8601 writes it."""
    text = as_text(value).strip()
    try:
        moment = datetime.now(UTC) if text == "now" else datetime.fromisoformat(text.upper())
    except ValueError:
        wanted = '"now" or a time such as 2026-01-31T12:00:00Z'
        raise ValueError(f"strftime needs {wanted}, not `{flatten(text, 60)}`") from None
    moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    return _TIME_FIELD.sub(lambda field: _time_field(moment, field[0]), layout)


def _time_field(moment: datetime, field: str) -> str:
    """C's `strftime` lacks some of these, and takes `%s` in the local zone."""
    if fraction := re.fullmatch(r"%(\.?)([369]?)f", field):
        return fraction[1] + f"{moment.microsecond:06}000"[: int(fraction[2] or 9)]
    special = {
        "%s": str(int(moment.timestamp())),
        "%:z": "+00:00",
        "%+": moment.isoformat(),
        "%P": moment.strftime("%p").lower(),
        "%v": moment.strftime("%e-%b-%Y"),
    }
    return special.get(field) or moment.strftime(field)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=as_text)


def _join(value: Any, between: str = ", ") -> str:
    if value is None or isinstance(value, Undefined):
        return ""
    return value if isinstance(value, str) else between.join(map(as_text, value))


def _default(value: Any, other: Any = "", _: bool = True) -> Any:
    return other if value is None or isinstance(value, Undefined) or value == "" else value


def _truncate_chars(value: Any, most: int) -> str:
    text = as_text(value)
    return f"{text[:most]}\n[cut]" if len(text) > most else text


FILTERS: dict[str, Callable[..., Any]] = {
    "bool": bool,
    "chain": lambda *lists: list(chain(*lists)),
    "default": _default,
    "join": _join,
    "json": _json,
    "lines": lambda value: split_lines(as_text(value).replace("\r\n", "\n")),
    "split": lambda value, at=None, most=-1: as_text(value).split(at, most),
    "strftime": strftime,
    "trim": lambda value, characters=None: as_text(value).strip(characters),
    "truncate_chars": _truncate_chars,
    "zip": lambda *lists: list(zip(*lists, strict=False)),
}
TESTS: dict[str, Callable[..., bool]] = {
    "startingwith": lambda value, start: as_text(value).startswith(start),
    "endingwith": lambda value, end: as_text(value).endswith(end),
}
