import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umpire.failures.envelope import Envelope, Usage
from umpire.failures.kinds import Failure, Kind

LIMITED = Envelope("codex:m", None, Failure(Kind.RATE_LIMITED, "slow", 429, 20), 4, Usage(0, 0, 0))


def test_the_fields_are_those_of_the_design():
    failure = {"kind": "rate_limited", "message": "slow", "http_status": 429, "retry_after_s": 20, "attempts": 4}
    assert LIMITED.fields() == {
        "schema_version": 1,
        "result": None,
        "arm": "codex:m",
        "outcome": {"status": "unavailable", "failure": failure},
        "usage": {
            "input_tokens": 0,
            "output_tokens": 0,
            "cache_read_tokens": 0,
            "cost_usd": None,
            "cost_is_estimate": False,
        },
    }


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("envelope", [LIMITED, Envelope("a", "done"), Envelope("a", missed=True)])
def test_the_last_envelope_is_found_among_other_output(envelope, indent):
    earlier = json.dumps(Envelope("earlier").fields())
    assert Envelope.read(f'{earlier}\n{{ no\n{json.dumps(envelope.fields(), indent=indent)}\n{{"a": 1}}\n') == envelope


def test_an_unknown_kind_falls_back_on_the_status():
    text = '{"schema_version": 2, "outcome": {"status": "unavailable", "failure": {"kind": "new"}}}'
    assert Envelope.read(text).failure == Failure(Kind.UNAVAILABLE)


JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=3)


@given(st.dictionaries(st.sampled_from(list(LIMITED.fields()["outcome"]["failure"])), JSON), JSON)
def test_fields_of_any_type_give_an_envelope_that_is_valid_json(failure, figure):
    outcome, usage = {"status": "failed", "failure": failure}, {"cost_usd": figure, "input_tokens": figure}
    read = Envelope.read(json.dumps({"schema_version": 1, "outcome": outcome, "usage": usage}))
    assert Envelope.read(json.dumps(read.fields(), allow_nan=False)).exit_code == read.exit_code != 0


def test_tokens_at_an_unknown_price_make_the_total_cost_unknown():
    priced = Usage(1, 2, 3, 0.5)
    assert priced + priced == Usage(2, 4, 6, 1.0)
    assert priced + Usage() == priced + Usage(0, 0, 0) == priced
    assert priced + Usage(1, 1) == Usage(2, 3, 3, None)


def test_a_known_total_is_an_estimate_if_any_part_is():
    estimated = Usage(1, 2, 3, 0.5, cost_is_estimate=True)
    assert estimated + Usage(cost_usd=1) == Usage(cost_usd=1) + estimated == Usage(1, 2, 3, 1.5, cost_is_estimate=True)
    assert not (estimated + Usage(1, 1)).cost_is_estimate
    assert Envelope.read(json.dumps(Envelope("a", usage=estimated).fields())).usage == estimated
