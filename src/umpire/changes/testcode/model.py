"""The ways to bend a test, that is, to make it pass by changing the test and not the code."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    WEAKENED = "weakened"
    EXPECTATION = "expectation"
    SUPPRESSED = "suppressed"


@dataclass(frozen=True)
class Bending:
    kind: Kind
    what: str  # follows the test's name in a sentence
    before: str = ""
    after: str = ""


DELETED = "is deleted"


@dataclass(frozen=True)
class FailedTest:
    name: str  # as its runner prints it
    line: int = 0  # in the earlier text
    message: str = ""
