import json
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.failures.envelope import Envelope
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_errors import classify
from umpire.failures.retry import RetryPolicy
from umpire.settings.loading import Settings

POLICY = RetryPolicy.from_settings(Settings())


@given(st.sampled_from(Kind), st.integers(1, 6), st.none() | st.floats(0, 1e9), st.integers())
def test_only_transient_kinds_get_three_retries_with_backoff_and_a_capped_hint(kind, attempts, hint, seed):
    wait = POLICY.delay(Failure(kind, retry_after_s=hint), attempts, Random(seed))
    if attempts > 3 or kind not in ("rate_limited", "unavailable", "network"):
        assert wait is None
    else:
        least = min(60, 2 ** (attempts - 1) if hint is None else hint)
        assert least <= wait <= min(60, least + 1)


@pytest.mark.parametrize(
    ("status", "header", "retry"),
    [
        (500, "false", "no"),
        (429, "False", "no"),
        (409, "true", "yes"),
        (500, "perhaps", "yes"),
        (409, "", "no"),
        (413, "true", "after_recovery"),
        (413, "false", "after_recovery"),
        (200, "false", "yes"),
    ],
)
def test_the_providers_word_on_retrying_is_obeyed_and_outlasts_the_envelope(status, header, retry):
    met = classify(status, {"X-Should-Retry": header}, {"error": {"type": "api_error"}}, now=0)
    failure = Envelope.read(json.dumps(Envelope("arm", failure=met).fields())).failure
    assert failure.retry == retry
    assert (POLICY.delay(failure, 1, Random(0)) is not None) == (retry == "yes")


def test_waits_differ_between_clients():
    assert len({POLICY.delay(Failure(Kind.NETWORK), 1, Random(seed)) for seed in range(5)}) == 5
