"""Finds the kind of a provider's error: by its structured fields first, then its status, then its prose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from re import Pattern

from umpire.failures import provider_signs as signs
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_reply import Reply, read_reply
from umpire.failures.wait_hints import bucket_wait, stated_wait
from umpire.system.redact import redact
from umpire.system.text import flatten, printable

_SOON_S = 3600
_MESSAGE_LENGTH, _MESSAGE_PARTS = 500, 50
_CATCH_ALLS = (Kind.INVALID_REQUEST, Kind.UNAVAILABLE)

# The kinds that prose may turn a broad code or a status into. A 429 is never an overflow, whatever it says of tokens.
_LEAVES_OPEN: dict[Kind | None, set[Kind]] = {
    None: set(Kind),
    Kind.INVALID_REQUEST: set(Kind) - {Kind.NETWORK},
    Kind.UNAVAILABLE: set(Kind) - {Kind.NETWORK, Kind.INVALID_REQUEST},
    Kind.RATE_LIMITED: {Kind.QUOTA_EXHAUSTED, Kind.RATE_LIMITED, Kind.UNAVAILABLE},
    Kind.CONTEXT_EXCEEDED: {Kind.RATE_LIMITED},
    Kind.MODEL_NOT_FOUND: {Kind.INVALID_REQUEST},
    Kind.AUTHENTICATION: {
        Kind.QUOTA_EXHAUSTED,
        Kind.RATE_LIMITED,
        Kind.POLICY_REJECTION,
        Kind.AUTHENTICATION,
        Kind.MODEL_NOT_FOUND,
    },
}


def classify(status: int | None, headers: Mapping[str, object], body: object, *, now: float) -> Failure | None:
    """None for a reply that is no failure. `status` is None if none came; `body` is text, bytes or parsed JSON."""
    reply = read_reply(status, headers, body)
    if reply.has_error:
        kind = _kind_of(reply, now) or (Kind.UNAVAILABLE if reply.is_json else Kind.NETWORK)
    elif not reply.is_json or (status or 0) >= 300:
        kind = Kind.PROTOCOL_ERROR
    elif stopped := _first(signs.STOP_REASONS, reply.stops):
        kind = stopped
    else:
        return None
    return _failure(kind, reply, status, now)


def classify_message(
    text: str,
    *,
    now: float,
    phrases: Mapping[Kind, Pattern[str]] | None = None,
    details: Mapping[str, object] | None = None,
    otherwise: Kind | None = None,
) -> Failure | None:
    """For an error that a harness or an SDK has turned into text. If it names no kind, `otherwise`, or None.

    `details` is what else is known of it, under a provider's keys: `status`, `code`, `headers`, `body` and so on.
    `phrases` are harnesses' own words. They are matched as providers' prose is, and ahead of it, if there is no status.
    """
    reply = read_reply(None, {}, {"error": {"message": text, **(details or {})}})
    if not phrases or _statuses(reply):
        phrases = {}
    own_words = (kind for kind, words in phrases.items() if words.search(reply.prose))
    kind = next(own_words, None) or _kind_of(reply, now) or otherwise
    return _failure(kind, reply, None, now) if kind else None


def _kind_of(reply: Reply, now: float) -> Kind | None:
    if exact := _first(signs.EXACT_CODES, reply.codes) or _by_quota_window(reply):
        return exact
    if reply.headers.get("cf-mitigated") == "challenge" or signs.BOT_CHALLENGE.search(reply.prose):
        return Kind.NETWORK
    broad = _first(signs.BROAD_CODES, reply.codes) or _by_status(reply) or _first(signs.VAGUE_CODES, reply.codes)
    if broad is Kind.UNAVAILABLE and signs.UNFIT_REQUEST.search(reply.prose):
        broad = Kind.INVALID_REQUEST
    return _by_prose(reply, _LEAVES_OPEN.get(broad, set()), now) or broad


def _first(table: Mapping[str, Kind], names: Iterable[str]) -> Kind | None:
    """The innermost name that the table knows: it is the closest to the cause."""
    return next((table[name] for name in reversed(list(names)) if name in table), None)


def _by_quota_window(reply: Reply) -> Kind | None:
    """Google uses one message for every limit, and a separate field says which limit was hit."""
    names = " ".join(value.lower() for key, value in reply.fields if key in ("quotaid", "quotalimit"))
    if signs.LONG_WINDOW.search(names) or ("quotavalue", "0") in reply.fields:
        return Kind.QUOTA_EXHAUSTED
    return Kind.RATE_LIMITED if signs.SHORT_WINDOW.search(names) else None


def _statuses(reply: Reply) -> list[int]:
    return reply.statuses or [int(status) for status in signs.STATUS_IN_PROSE.findall(reply.prose)]


def _by_status(reply: Reply) -> Kind | None:
    """The kind of the innermost status that is specific. If none is, the kind of the innermost."""
    kinds = [
        signs.STATUSES.get(status, Kind.INVALID_REQUEST if status < 500 else Kind.UNAVAILABLE)
        for status in reversed(_statuses(reply))
    ]
    return min(kinds, key=lambda kind: kind in _CATCH_ALLS, default=None)


def _by_prose(reply: Reply, possible: set[Kind], now: float) -> Kind | None:
    prose = reply.prose
    said = next((kind for kind, words in signs.PROSE.items() if kind in possible and words.search(prose)), None)
    if said is Kind.QUOTA_EXHAUSTED and signs.SHORT_WINDOW.search(prose):
        return Kind.RATE_LIMITED  # with an offer to sell more
    if said in (None, Kind.RATE_LIMITED) and Kind.QUOTA_EXHAUSTED in possible and _names_an_allowance(reply):
        wait = stated_wait(reply, now)
        is_back_soon = signs.SHORT_WINDOW.search(prose) if wait is None else wait < _SOON_S
        return Kind.RATE_LIMITED if is_back_soon else Kind.QUOTA_EXHAUSTED
    return said


def _names_an_allowance(reply: Reply) -> bool:
    return bool(signs.ALLOWANCE.search(reply.prose)) or any(map(signs.ALLOWANCE_IN_CODE.search, reply.codes))


def _failure(kind: Kind, reply: Reply, status: int | None, now: float) -> Failure:
    wait = stated_wait(reply, now)
    if wait is None and kind in (Kind.RATE_LIMITED, Kind.QUOTA_EXHAUSTED):
        wait = bucket_wait(reply.headers, now)
    parts: list[str] = []
    for text in reply.messages[:_MESSAGE_PARTS]:
        part = text.strip(": \n")
        if not any(part in earlier for earlier in parts):
            parts.append(part)
    message = redact(printable(": ".join(parts)))
    http_status = next(iter(_statuses(reply)), status)
    return Failure(kind, flatten(message, _MESSAGE_LENGTH), http_status, wait, _should_retry(reply, status))


def _should_retry(reply: Reply, status: int | None) -> bool | None:
    """The headers of a stream were sent before its error happened, and say nothing about it."""
    if status is not None and status < 400:
        return None
    return {"true": True, "false": False}.get(reply.headers.get("x-should-retry", "").lower())
