"""Who may go next in a run, on plain data."""

import pytest

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.run.decisions import may_go_again
from umpire.run.records import Attempt


@pytest.mark.parametrize(
    ("kind", "should_retry", "expected"),
    [
        (Kind.UNAVAILABLE, None, True),
        (Kind.UNAVAILABLE, False, False),
        (Kind.INVALID_REQUEST, None, False),
        (Kind.INVALID_REQUEST, True, True),
        (Kind.CONTEXT_EXCEEDED, True, False),
    ],
)
def test_the_provider_has_the_last_word_on_another_turn(kind, should_retry, expected):
    envelope = Envelope("any", failure=Failure(kind, should_retry=should_retry))
    assert may_go_again(Attempt(envelope, {"calc.py": None}, 1.0)) == expected
