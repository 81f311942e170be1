"""What tokens cost, from the profile, the provider's own figure, or the table that genai-prices ships with."""

from __future__ import annotations

from typing import TYPE_CHECKING

from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.wire import Tokens
from umpire.failures.envelope import Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_MILLION = 1_000_000


def usage(endpoint: Endpoint, tokens: Tokens) -> Usage:
    return Usage(tokens.input + tokens.cache_write, tokens.output, tokens.cache_read, _cost(endpoint, tokens))


def context_window(endpoint: Endpoint) -> int:
    listed = _look_up(endpoint, Tokens())
    return (listed and listed.model.context_window) or 0


def _cost(endpoint: Endpoint, tokens: Tokens) -> float | None:
    if endpoint.input_price is not None and endpoint.output_price is not None:
        cached = endpoint.input_price if endpoint.cache_read_price is None else endpoint.cache_read_price
        fresh = (tokens.input + tokens.cache_write) * endpoint.input_price
        return (fresh + tokens.cache_read * cached + tokens.output * endpoint.output_price) / _MILLION
    if tokens.cost_usd is not None:
        return tokens.cost_usd
    listed = _look_up(endpoint, tokens)
    return float(listed.total_price) if listed and (listed.total_price or ":free" in endpoint.name) else None


def _look_up(endpoint: Endpoint, tokens: Tokens) -> PriceCalculation | None:
    """By the provider if it is known, else by the address, else by the name: a proxy changes no price."""
    if endpoint.provider == "ollama":
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=tokens.input + tokens.cache_read + tokens.cache_write,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        output_tokens=tokens.output,
    )
    places = (
        [{"provider_id": "openrouter"}]
        if endpoint.provider == "openrouter"
        else [{"provider_api_url": endpoint.url}, {}]
    )
    for place in places:
        try:
            return genai_prices.calc_price(counts, endpoint.name, **place)  # type: ignore[call-overload,no-any-return]
        except (LookupError, ValueError):
            continue
    return None
