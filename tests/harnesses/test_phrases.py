import pytest

from umpire.failures.kinds import Kind
from umpire.harnesses.running.result import typed


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Codex ran out of room in the model's context window.", Kind.CONTEXT_EXCEEDED),
        ("No authentication information found.", Kind.AUTHENTICATION),
        ("Loop detected, stopping", Kind.TIMEOUT),
        ("peer closed connection without sending complete message body", Kind.NETWORK),
    ],
)
def test_every_harnesss_words_are_known_whichever_arm_prints_them(message, kind):
    assert typed(message).kind is kind
