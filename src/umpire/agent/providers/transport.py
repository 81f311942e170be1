"""Sends one request through the provider's SDK, and says what kind of failure it met, if any.

The SDK signs and sends. The reply is read here, since the SDKs drop or raise on much that gateways send.
"""

from __future__ import annotations

import json
import time
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from typing import Any, cast
from urllib.parse import urlsplit

import httpx2

from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.stream import NotTheProtocol, documents
from umpire.agent.providers.wire import BaseReader, Request, Wire
from umpire.agent.text import well_formed
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_errors import classify
from umpire.failures.provider_reply import read_reply, squash
from umpire.system.text import flatten

_CONNECT_S = 15
_EXPECTS_CALLS = {"tooluse", "toolcalls", "toolcall", "functioncall"}
_FINISHED = {"endturn", "stop", "stopsequence", "completed", "complete", "done", "end", "eos", "eostoken"}
_MEANINGS = {
    Kind.OUTPUT_LIMIT: "The reply was cut off at the output limit",
    Kind.CONTEXT_EXCEEDED: "The reply ran out of context",
    Kind.POLICY_REJECTION: "The provider refused to answer",
}


def preload(endpoint: Endpoint) -> None:
    import_module(_wire(endpoint).SDK)


def _wire(endpoint: Endpoint) -> Wire:
    return cast(Wire, import_module(f"{__package__}.{endpoint.preset.wire}"))


class Transport:
    def __init__(self, endpoint: Endpoint, key: str) -> None:
        self.wire = _wire(endpoint)
        self._endpoint, self._sdk = endpoint, import_module(self.wire.SDK)
        self.events_read = 0
        self._host = urlsplit(endpoint.url).netloc.rpartition("@")[2]
        self._connection_errors = (self._sdk.APIConnectionError, httpx2.RequestError)
        options: dict[str, Any] = {
            "api_key": key,
            "base_url": endpoint.url,
            "max_retries": 0,
            "timeout": httpx2.Timeout(endpoint.stall_s, connect=min(_CONNECT_S, endpoint.stall_s)),
            "http_client": self._sdk.DefaultHttpxClient(follow_redirects=False),  # the key would follow too
        }
        if self.wire.SDK == "anthropic":  # the SDK sends a bearer token, and many gateways read only this header
            self._client = self._sdk.Anthropic(**options, default_headers={"X-Api-Key": key}, open_telemetry=False)
        else:
            self._client = self._sdk.OpenAI(**options)

    def send(self, request: Request, reader: BaseReader) -> Failure | None:
        """Feeds the reply to `reader` as it comes."""
        content = well_formed(json.dumps(self.wire.body(request, self._endpoint), ensure_ascii=False)).encode()
        try:
            stream = self._client.post(
                self.wire.PATH, content=content, cast_to=object, stream=True, stream_cls=self._sdk.Stream[object]
            )
        except self._sdk.APIStatusError as error:
            return self._refused(error.response)
        except self._connection_errors as error:
            return self._disconnected(error)
        with closing(stream.response) as response:
            return self._read(response, reader) or _by_stop_reason(reader, self._endpoint.max_output_tokens)

    def close(self) -> None:
        self._client.close()

    def _read(self, response: httpx2.Response, reader: BaseReader) -> Failure | None:
        try:
            for event in documents(response.iter_bytes()):
                self.events_read += 1
                reader.read(event)
                if read_reply(response.status_code, {}, event).has_error:
                    return classify(response.status_code, response.headers, event, now=time.time())
                if reader.is_over:
                    break
        except NotTheProtocol as error:
            message = f"{self._host} did not answer in this protocol. Check --base-url. It sent: {error}"
            return Failure(Kind.PROTOCOL_ERROR, flatten(message, 300), response.status_code)
        except self._connection_errors as error:
            if not reader.stop and not reader.message().calls:
                return self._disconnected(error)
        return None

    def _refused(self, response: httpx2.Response) -> Failure:
        status, url = response.status_code, self._endpoint.url
        failure = classify(status, response.headers, response.content, now=time.time())
        assert failure
        message = failure.message or f"{self._host} answered HTTP {status}."
        if status == 404 and url.endswith("/v1") and self.wire.SDK == "anthropic":
            message += " (For anthropic, the base URL leaves out /v1.)"
        elif status == 404 and not urlsplit(url).path and self.wire.SDK == "openai":
            message += f" (For {self._endpoint.provider}, the base URL usually ends in /v1.)"
        return replace(failure, message=message)

    def _disconnected(self, error: BaseException) -> Failure:
        error = error if isinstance(error, httpx2.RequestError) else error.__cause__ or error
        is_silent = isinstance(error, httpx2.ReadTimeout)
        cause = f"nothing came for {self._endpoint.stall_s:g} s" if is_silent else str(error) or type(error).__name__
        return Failure(Kind.NETWORK, flatten(f"The connection to {self._host} failed: {cause}", 300))


def _by_stop_reason(reader: BaseReader, most_tokens: int) -> Failure | None:
    """A reply is complete only if the provider says so."""
    stop, has_calls = flatten(reader.stop, 60), bool(reader.message().calls)
    if reader.refusal:
        return Failure(Kind.POLICY_REJECTION, flatten(f"The model refused: {reader.refusal}", 500))
    if not stop:
        unrun = " Its tool calls were not run." * has_calls
        return Failure(Kind.PROTOCOL_ERROR, f"The reply ended without a stop reason.{unrun}")
    if failure := classify(200, {}, {"stop_reason": stop}, now=time.time()):
        return Failure(failure.kind, f"{_MEANINGS.get(failure.kind, 'The reply failed')} (stop reason {stop}).")
    if stop == "completed" and reader.tokens and 0 < most_tokens <= reader.tokens.output:  # as llama.cpp has it
        return Failure(Kind.OUTPUT_LIMIT, f"{_MEANINGS[Kind.OUTPUT_LIMIT]} of {most_tokens} tokens.")
    if squash(stop) in _EXPECTS_CALLS and not has_calls:
        return Failure(Kind.MALFORMED_TOOL_ARGUMENTS, "The model stopped to call a tool, but no call arrived.")
    if squash(stop) not in _FINISHED | _EXPECTS_CALLS:
        return Failure(Kind.PROTOCOL_ERROR, f"The reply stopped short, with the stop reason `{stop}`.")
    return None
