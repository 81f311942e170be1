"""How long a provider asks its caller to wait, in seconds. A time that has passed is 0; nonsense is no hint."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from umpire.failures.provider_reply import Reply

_NUMBER = r"\d{1,16}(?:\.\d+)?"
_UNITS = {
    r"ms|millisec(?:ond)?s?": 0.001,
    r"s|sec(?:ond)?s?": 1,
    r"m|min(?:ute)?s?": 60,
    r"h|hrs?|hours?": 3600,
    r"d|days?": 86400,
}
_TERM = rf"({_NUMBER}) ?({'|'.join(_UNITS)})(?![a-z])"
_DURATION = rf"(?:{_TERM}(?:,? and |, | )?)+"
_IN_PROSE = (
    rf"\b(?:(?:again|retry|retrying|resets?|available) (?:in|after)|wait(?: for)?|retry-after:) "
    rf"(?:about |~)?(?P<wait>{_DURATION})"
)
_DATE_IN_PROSE = r"\b(?:access on|resets? at|again at) (\d{4}-\d\d-\d\d)(?: at |t| )(\d\d:\d\d(?::\d\d)?) ?(?:utc|z)\b"
_DELAY_KEYS = (
    "retrydelay",
    "quotaresetdelay",
    "retryafter",
    "retryafterseconds",
    "retryafters",
    "resetsinseconds",
    "estimatedtime",
)
_MOMENT_KEYS = ("resetsat", "resetat", "quotaresettimestamp")
_EPOCH_S, _EPOCH_MS = 1e9, 1e12  # a number this large is a moment, not a delay


def stated_wait(reply: Reply, now: float) -> float | None:
    """From Retry-After and its kin, or else a field of the body, or else its prose."""
    return next((wait for wait in _stated(reply, _server_time(reply.headers, now)) if wait is not None), None)


def bucket_wait(headers: Mapping[str, str], now: float) -> float | None:
    """From rate-limit headers: until the empty buckets have refilled, or else those of tokens, or else the first."""
    now = _server_time(headers, now)
    resets = {name: _seconds(value, now) for name, value in headers.items() if re.search(r"rate-?limit.*reset", name)}
    waits = {name: wait for name, wait in resets.items() if wait is not None}
    empty = [wait for name, wait in waits.items() if headers.get(name.replace("reset", "remaining")) == "0"]
    by_tokens = [wait for name, wait in waits.items() if "tokens" in name]  # these run short before they reach 0
    return max(empty or by_tokens) if empty or by_tokens else min(waits.values(), default=None)


def _stated(reply: Reply, now: float) -> Iterator[float | None]:
    for name in ("retry-after-ms", "x-ms-retry-after-ms"):
        yield _duration(reply.headers.get(name, "") + "ms")
    for name in ("retry-after", "x-retry-after"):
        yield _seconds(reply.headers.get(name, ""), now)
    yield from (_duration(value + "ms") for key, value in reply.fields if key == "retryafterms")
    for keys in (_DELAY_KEYS, _MOMENT_KEYS):
        yield from (_seconds(value, now) for key, value in reply.fields if key in keys)
    if found := re.search(_IN_PROSE, reply.prose):
        yield _duration(found["wait"])
    if found := re.search(_DATE_IN_PROSE, reply.prose):
        yield _seconds(f"{found[1]}T{found[2]}Z", now)


def _seconds(text: str, now: float) -> float | None:
    """Reads seconds, a duration such as `1m30s`, an epoch in seconds or milliseconds, or a date."""
    if re.fullmatch(_NUMBER, text):
        number = float(text)
        if number < _EPOCH_S:
            return number
        moment = number / 1000 if number >= _EPOCH_MS else number
    else:
        date = _date(text)
        if date is None:
            return _duration(text.lower())
        moment = date
    return round(max(0.0, moment - now), 3)


def _duration(text: str) -> float | None:
    if len(text) > 100 or not re.fullmatch(_DURATION, text):
        return None
    return round(sum(float(number) * _seconds_in(unit) for number, unit in re.findall(_TERM, text)), 3)


def _seconds_in(unit: str) -> float:
    return next(seconds for spellings, seconds in _UNITS.items() if re.fullmatch(spellings, unit))


def _date(text: str) -> float | None:
    readers: tuple[Callable[[str], datetime], ...] = datetime.fromisoformat, parsedate_to_datetime
    for read in readers:
        try:
            moment = read(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def _server_time(headers: Mapping[str, str], now: float) -> float:
    """Dates are measured from the reply's own Date, so that a wrong local clock does not matter."""
    return _date(headers.get("date", "")) or now
