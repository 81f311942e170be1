"""What tokens cost, from the profile, the provider's own figure, or the table that genai-prices ships with."""

from __future__ import annotations

import re

from umpire.agent.providers.endpoint import Endpoint
from umpire.failures.envelope import Usage
from umpire.failures.prices import Model, Tokens, look_up, price_of_request

_MILLION = 1_000_000
# These refuse input that leaves no room for the longest reply.
_RESERVES_OUTPUT = re.compile(r"gpt-(?:[5-9]|\d\d)(?!\d)")
_RESERVED_TOKENS = 128_000


def usage(endpoint: Endpoint, tokens: Tokens) -> Usage:
    counts = tokens.input + tokens.cache_write, tokens.output, tokens.cache_read
    stated = _stated_cost(endpoint, tokens)
    if stated is not None:
        return Usage(*counts, stated)
    listed = price_of_request(_model(endpoint), tokens)
    return Usage(*counts, listed, cost_is_estimate=listed is not None)


def context_window(endpoint: Endpoint) -> int:
    """The part of the listed window that input may fill. 0 if it is unknown."""
    listed = look_up(_model(endpoint), Tokens())
    if not listed or not listed.model.context_window:
        return 0
    window = listed.model.context_window
    reserved = _RESERVED_TOKENS if _RESERVES_OUTPUT.search(listed.model.id) else endpoint.max_output_tokens
    return window - reserved if reserved < window / 2 else window


def _stated_cost(endpoint: Endpoint, tokens: Tokens) -> float | None:
    if endpoint.input_price is None or endpoint.output_price is None:
        return tokens.cost_usd
    cached = endpoint.input_price if endpoint.cache_read_price is None else endpoint.cache_read_price
    fresh = (tokens.input + tokens.cache_write) * endpoint.input_price
    return (fresh + tokens.cache_read * cached + tokens.output * endpoint.output_price) / _MILLION


def _model(endpoint: Endpoint) -> Model:
    return Model(endpoint.name, endpoint.provider, endpoint.url)
