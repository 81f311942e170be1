"""The events of the history, and the validation of what callers put into them."""

from __future__ import annotations

import sys
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

from umpire.failures.kinds import Failure, Kind, kind_named
from umpire.system.errors import BadValue
from umpire.system.redact import redact
from umpire.system.text import flatten, printable

OVERALL = ""  # the category of every task
_MAX_NAME = 200
_MAX_MESSAGE = 300
_MAX_COST = 1e6
_GRADE = "A grade must be a number from 0 to 1"


class Observation(NamedTuple):
    at: float
    arm: str
    grade: float
    failure: Kind | None = None
    category: str = OVERALL
    cost: float | None = None
    retry_after_s: float | None = None
    message: str = ""
    cost_is_estimate: bool = False


class Reset(NamedTuple):
    at: float
    arm: str
    forget: bool  # also take the arm off the list of those recorded


class Prior(NamedTuple):
    """What trials suggest about an arm. It replaces the arm's previous prior."""

    at: float
    arm: str
    grade: float
    weight: float  # the number of grades that it is worth


Event = Observation | Reset | Prior


def observe(
    at: float,
    arm: str,
    grade: float,
    failure: str | Failure | None,
    category: str | None,
    cost: float | None,
    cost_is_estimate: bool = False,
) -> Observation:
    given = failure if isinstance(failure, Failure) else None
    kind = given.kind if given else failure
    wait = given.retry_after_s if given else None
    return Observation(
        at,
        arm_name(arm),
        _number(grade, 1, _GRADE),
        None if kind is None else kind_named(kind),
        category_name(category),
        None if cost is None else _number(cost, _MAX_COST, "A cost must be a number of dollars from 0 to a million"),
        None if wait is None else _number(wait, sys.float_info.max, "A wait must be a number of seconds from 0"),
        _clean(given.message, _MAX_MESSAGE) if given else "",
        cost is not None and bool(cost_is_estimate),
    )


def presume(at: float, arm: str, grade: float, weight: float) -> Prior:
    return Prior(at, arm_name(arm), _number(grade, 1, _GRADE), _number(weight, 100, "A weight must be from 0 to 100"))


def arm_name(name: object) -> str:
    return _name(name, "An arm's name", "codex:some-model")


def category_name(name: object) -> str:
    return OVERALL if name in (None, OVERALL) else _name(name, "A category", "tests")


def _name(name: object, what: str, example: str) -> str:
    """Names are stored and printed as they are, so one that could not be is refused."""
    if not (isinstance(name, str) and 0 < len(name) <= _MAX_NAME and name.isprintable() and name == name.strip()):
        raise BadValue(
            f"{what} must be 1 to {_MAX_NAME} printable characters with no space at either end, such as {example}, "
            f"not {_clean(repr(name), 60)}."
        )
    if _holds_secret(name):
        raise BadValue(f"{what} seems to hold a secret: {redact(name)}. Give the secret in an environment variable.")
    return name


@lru_cache(maxsize=1024)
def _holds_secret(name: str) -> bool:
    return redact(name) != name


def _number(value: object, most: float, rule: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < 0 or not value <= most:
        raise BadValue(f"{rule}, not {_clean(repr(value), 40)}.")
    return float(value)


def _clean(text: str, limit: int) -> str:
    return flatten(redact(printable(text)), limit)
