"""Asks a model: one request, its retries, and its bill."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import count
from random import Random

from umpire.agent.events import Emit, Requested, Waiting
from umpire.agent.keys import Keys
from umpire.agent.limits import Meter
from umpire.agent.providers import prices
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.transport import Transport
from umpire.agent.providers.wire import Reply, Request
from umpire.failures.envelope import Usage
from umpire.failures.retry import RetryPolicy
from umpire.system.processes.interrupts import pause


class Model:
    def __init__(self, endpoint: Endpoint, keys: Keys, retries: RetryPolicy, meter: Meter, session: str) -> None:
        self.endpoint, self.meter = endpoint, meter
        self._keys, self._retries, self._session, self._random = keys, retries, session, Random()
        self._key = ""
        self._transport: Transport | None = None

    @cached_property
    def context_window(self) -> int:
        """0 if it is unknown; then only an overflow starts compaction."""
        return self.endpoint.context_window or prices.context_window(self.endpoint)

    @property
    def chunks_read(self) -> int:
        transport = self._transport  # read once, as another thread may close it
        return transport.chunks_read if transport else 0

    def find_key(self) -> str:
        """Raises Stop if there is none."""
        self._key = self._key or self._keys.key_for(self.endpoint)
        return self._key

    def ask(self, request: Request, emit: Emit) -> Reply:
        """Retries a transient failure, unless the model had begun to call a tool: that request is never sent again.

        It gives up on a wait that would outlast the time limit, so that an outage is not reported as a timeout.
        """
        for attempts in count(1):
            emit(Requested(self.endpoint.label))
            reply = replace(self._ask_once(request, emit), attempts=attempts)
            if not reply.failure or reply.message.calls:
                break
            seconds = self._retries.delay(reply.failure, attempts, self._random)
            if seconds is None or seconds >= self.meter.seconds_left:
                break
            emit(Waiting(reply.failure, seconds, attempts))
            pause(seconds)
        return reply

    def close(self) -> None:
        """A later request finds the key again, and connects again."""
        if self._transport:
            self._transport.close()
        self._key, self._transport = "", None

    def _ask_once(self, request: Request, emit: Emit) -> Reply:
        transport = self._transport = self._transport or Transport(self.endpoint, self.find_key())
        reader = transport.wire.Reader(self.endpoint.label, emit)
        try:
            failure = transport.send(replace(request, cache_key=self._session), reader)
        finally:  # a reply that was cut short is paid for too, as far as it was counted
            usage = prices.usage(self.endpoint, reader.tokens) if reader.tokens else Usage()
            if reader.tokens or reader.stop:
                self.meter.charge(self.endpoint.label, usage)
        failure = failure and replace(failure, message=self._keys.scrub(failure.message))
        return Reply(reader.message(), reader.thinking, usage, failure)
