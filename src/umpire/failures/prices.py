"""What tokens cost by the table that genai-prices ships with. The table is slow to import, and is loaded when asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_ON_YOUR_MACHINE = {"ollama", "lmstudio", "llama.cpp", "llamacpp", "vllm", "local"}
_SHORT_REQUEST = 100_000  # input tokens; the higher rates for long requests start above it


@dataclass(frozen=True)
class Tokens:
    """No token is in two of the first four counts."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost_usd: float | None = None  # where the provider states it
    cache_write_1h: int = 0  # the part of `cache_write` that is kept for an hour, at a higher price

    @property
    def all_input(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Model:
    """What is not known of it is empty."""

    name: str = ""
    provider: str = ""
    url: str = ""

    @staticmethod
    def from_path(path: str) -> Model:
        """From `provider/name`."""
        provider, slash, name = path.partition("/")
        return Model(name, provider) if slash else Model(path)


def price_of_request(model: Model, tokens: Tokens) -> float | None:
    """None for a model that the table lacks, or lists without a price."""
    listed = look_up(model, tokens)
    return float(listed.total_price) if listed and (listed.total_price or ":free" in model.name) else None


def price_of_requests(model: Model, tokens: Tokens) -> float | None:
    """For the sum of many requests, which must not be charged as one very long request."""
    requests = 1 + tokens.all_input // _SHORT_REQUEST
    counts = {name: count for name, count in vars(tokens).items() if name != "cost_usd"}
    price = price_of_request(model, Tokens(**{name: round(count / requests) for name, count in counts.items()}))
    return None if price is None else round(price * requests, 8)


def look_up(model: Model, tokens: Tokens) -> PriceCalculation | None:
    """By the address or the provider, and else by the name: a proxy changes no price."""
    if not model.name or model.provider in _ON_YOUR_MACHINE:
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=tokens.all_input,
        cache_read_tokens=tokens.cache_read,
        cache_write_tokens=tokens.cache_write,
        cache_write_1h_tokens=tokens.cache_write_1h or None,
        output_tokens=tokens.output,
    )
    for place in _places(model):
        try:
            return genai_prices.calc_price(counts, model.name, **place)  # type: ignore[call-overload,no-any-return]
        except (LookupError, ValueError):
            continue
    return None


def _places(model: Model) -> list[dict[str, str]]:
    if model.provider == "openrouter":
        return [{"provider_id": "openrouter"}]
    if model.url:
        return [{"provider_api_url": model.url}, {}]
    return [{"provider_id": model.provider}, {}] if model.provider else [{}]
