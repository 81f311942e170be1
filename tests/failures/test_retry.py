from random import Random

from hypothesis import given
from hypothesis import strategies as st

from umpire.failures.kinds import Failure, Kind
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


def test_waits_differ_between_clients():
    assert len({POLICY.delay(Failure(Kind.NETWORK), 1, Random(seed)) for seed in range(5)}) == 5
