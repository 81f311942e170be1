"""What the proxy saw: each exchange with the provider, what it cost, and how it ended."""

from __future__ import annotations

import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module

from umpire.agent.messages import Json
from umpire.agent.providers import prices
from umpire.agent.providers.wire import BaseReader, string, table
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.failures.prices import Tokens
from umpire.failures.provider_errors import classify
from umpire.sandbox.transcript import Transcript
from umpire.sandbox.upstream import Call, Upstream
from umpire.system.text import flatten

_BYTES_A_TOKEN = 4
_STALLED_S = 300


@dataclass(frozen=True)
class Budget:
    """Checked before each request, so those that are under way may pass it."""

    cost_usd: float | None = None
    tokens: int | None = None


class Exchange:
    """One request and its reply. Only the thread that serves it writes to it."""

    def __init__(self, upstream: Upstream, call: Call) -> None:
        home = "umpire.sandbox.gemini_wire" if upstream.wire == "gemini" else f"umpire.agent.providers.{upstream.wire}"
        self.reader: BaseReader = import_module(home).Reader(upstream.endpoint.name, lambda event: None)
        self.is_turn = call.offers_tools
        self._needs_stop = not call.is_compaction
        self._size = len(call.content)
        self.failure: Failure | None = None
        self.model = ""
        self.is_answered = self.is_over = False
        self.heard = time.monotonic()

    def read(self, event: Json, headers: Mapping[str, str]) -> None:
        self.is_answered = True
        self.reader.read(event)
        for holder in (event, table(event.get("message")), table(event.get("response"))):
            self.model = flatten(string(holder.get("model") or holder.get("modelVersion")), 200) or self.model
        self.failure = self.failure or classify(200, headers, event, now=time.time())

    def ending(self) -> Failure | None:
        """The failure, if any, of a reply that came to its end."""
        if self.failure:
            return self.failure
        if self.reader.refusal:
            return Failure(Kind.POLICY_REJECTION, flatten(f"The model refused: {self.reader.refusal}", 500))
        if self._needs_stop and not self.reader.stop:
            return Failure(Kind.PROTOCOL_ERROR, "The reply ended without a stop reason.")
        return None

    @property
    def is_unmetered(self) -> bool:
        return self.is_answered and self.is_over and not self.failure and not self.reader.tokens

    def charged(self) -> Tokens | None:
        """The tokens that count against the budget. They are estimated if the provider gave no counts."""
        if not self.is_unmetered:
            return self.reader.tokens
        written = self.reader.text + "".join(call.written for call in self.reader.message().calls)
        return Tokens(self._size // _BYTES_A_TOKEN, len(written) // _BYTES_A_TOKEN)


class Witness:
    """Any thread may use it."""

    def __init__(self, upstream: Upstream, budget: Budget) -> None:
        self._upstream, self._budget = upstream, budget
        self._exchanges: list[Exchange] = []
        self._costs: dict[Tokens, Usage] = {}
        self._changed = threading.Condition()
        self._turn: Failure | None = None
        self._aside: Failure | None = None
        self.transcript = Transcript()
        self.overspent: Failure | None = None  # set when a request is refused for it
        self.refusal = ""  # the last reason for which the proxy turned a request down

    @property
    def requests(self) -> int:
        return len(self._exchanges)

    @property
    def model(self) -> str | None:
        """The id that the provider served most."""
        served = Counter(exchange.model for exchange in list(self._exchanges) if exchange.model)
        return served.most_common(1)[0][0] if served else None

    @property
    def usage(self) -> Usage:
        """Unknown if a whole reply came without its counts. A request that was refused cost nothing."""
        exchanges = list(self._exchanges)
        if any(exchange.is_unmetered for exchange in exchanges):
            return Usage()
        return self._total([exchange.reader.tokens for exchange in exchanges])

    def trouble(self, *, asides: bool) -> Failure | None:
        """The failure that the agent's last turn met. With `asides`, also that of a later title or summary."""
        with self._changed:
            return (self._aside if asides else None) or self._turn

    def stall(self) -> Failure | None:
        """A request that is still open, if the provider has been silent for minutes or has never answered."""
        exchanges = list(self._exchanges)
        silence = max(
            (time.monotonic() - exchange.heard for exchange in exchanges if not exchange.is_over), default=None
        )
        if silence is None or (silence < _STALLED_S and any(exchange.is_answered for exchange in exchanges)):
            return None
        return Failure(Kind.NETWORK, f"The provider had sent nothing for {silence:.0f} s when the time ran out.")

    def has_budget(self) -> bool:
        limit = self._budget
        spent = self._total([exchange.charged() for exchange in list(self._exchanges)])
        tokens = sum(count or 0 for count in (spent.input_tokens, spent.output_tokens, spent.cache_read_tokens))
        if limit.cost_usd is not None and (spent.cost_usd or 0) >= limit.cost_usd:
            self.overspent = Failure(Kind.TIMEOUT, f"it spent its budget of ${limit.cost_usd:g}")
        elif limit.tokens is not None and tokens >= limit.tokens:
            self.overspent = Failure(Kind.TIMEOUT, f"it spent its budget of {limit.tokens:,} tokens")
        return not self.overspent

    def begin(self, call: Call) -> Exchange:
        exchange = Exchange(self._upstream, call)
        with self._changed:
            self._exchanges.append(exchange)
        self.transcript.results(call.body)
        return exchange

    def end(self, exchange: Exchange, failure: Failure | None) -> None:
        """The first ending of an exchange counts."""
        failure = failure and replace(failure, message=self._upstream.scrub(failure.message))
        with self._changed:
            if exchange.is_over:
                return
            exchange.failure, exchange.is_over = failure, True
            if exchange.is_turn:
                self._turn, self._aside = failure, None
                self.transcript.reply(exchange.reader.message())
            else:
                self._aside = failure
            if failure:
                self.transcript.add("provider", f"{failure.kind}: {failure.message}")
            self._changed.notify_all()

    def settle(self, seconds: float) -> None:
        """Waits for open replies. A harness may exit on the last event that it needs, just before the stream ends."""
        with self._changed:
            self._changed.wait_for(lambda: all(exchange.is_over for exchange in self._exchanges), seconds)

    def _total(self, counts: list[Tokens | None]) -> Usage:
        known = [tokens for tokens in counts if tokens]
        for tokens in known:
            if tokens not in self._costs:
                self._costs[tokens] = prices.usage(self._upstream.endpoint, tokens)
        return sum((self._costs[tokens] for tokens in known), Usage())
