"""Sends one request to the provider, and says what kind of failure it met, if any."""

from __future__ import annotations

import json
import ssl
import time
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import httpx2

from umpire import __version__
from umpire.agent.providers import chat, messages, responses
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.stream import NotTheProtocol, documents
from umpire.agent.providers.wire import BaseReader, Request, Wire
from umpire.agent.text import well_formed
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_errors import classify
from umpire.failures.provider_reply import read_reply, squash
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import flatten

_CONNECT_S = 15
_EXPECTS_CALLS = {"tooluse", "toolcalls", "toolcall", "functioncall"}
_FINISHED = {"endturn", "stop", "stopsequence", "completed", "complete", "done", "end", "eos", "eostoken"}
_MEANINGS = {
    Kind.OUTPUT_LIMIT: "The reply was cut off at the output limit",
    Kind.CONTEXT_EXCEEDED: "The reply ran out of context",
    Kind.POLICY_REJECTION: "The provider refused to answer",
}
WIRES: dict[str, Wire] = {"messages": messages, "responses": responses, "chat": chat}


class Transport:
    """httpx2 takes proxies and certificates from the environment. It follows no redirect, as the key would go too."""

    def __init__(self, endpoint: Endpoint, key: str) -> None:
        self.wire = WIRES[endpoint.preset.wire]
        self.events_read = 0
        self._endpoint = endpoint
        self._host = urlsplit(endpoint.url).netloc.rpartition("@")[2]
        timeout = httpx2.Timeout(endpoint.stall_s, connect=min(_CONNECT_S, endpoint.stall_s))
        is_plain = urlsplit(endpoint.url).scheme == "http"  # it needs no certificates, which are slow to load
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if is_plain else True
        try:
            headers = self._headers(key)
            self._client = httpx2.Client(base_url=endpoint.url, headers=headers, timeout=timeout, verify=verify)
        except OSError as error:
            raise UmpireError(f"The certificates cannot be loaded: {error}. Check SSL_CERT_FILE.") from None
        except (ValueError, ImportError, httpx2.InvalidURL) as error:
            cause = flatten(redact(str(error)), 200).rstrip(".")
            raise UmpireError(f"No request can be made: {cause}. Check the proxy and header variables.") from None

    def send(self, request: Request, reader: BaseReader) -> Failure | None:
        """Feeds the reply to `reader` as it comes."""
        content = well_formed(json.dumps(self.wire.body(request, self._endpoint), ensure_ascii=False)).encode()
        try:
            with self._client.stream("POST", self.wire.PATH, content=content) as response:
                if not response.is_success:
                    return self._refused(response)
                return self._read(response, reader) or _by_stop_reason(reader, self._endpoint.max_output_tokens)
        except httpx2.RequestError as error:
            return self._disconnected(error)

    def close(self) -> None:
        self._client.close()

    def _headers(self, key: str) -> httpx2.Headers:
        headers = httpx2.Headers(
            {
                "Accept": "application/json",
                "Content-Type": "application/json",
                "User-Agent": f"umpire/{__version__}",
                "Authorization": f"Bearer {key}",
            }
        )
        if self.wire is messages:  # many gateways read only X-Api-Key
            headers.update({"X-Api-Key": key, "Anthropic-Version": messages.API_VERSION})
        headers.update(self._endpoint.extra_headers)
        return headers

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
        except httpx2.RequestError as error:
            if not reader.stop and not reader.message().calls:
                return self._disconnected(error)
        return None

    def _refused(self, response: httpx2.Response) -> Failure:
        status, url = response.status_code, self._endpoint.url
        body = b""
        with suppress(httpx2.RequestError):  # the status and the headers still say what happened
            body = response.read()
        failure = classify(status, response.headers, body, now=time.time())
        assert failure
        message = failure.message or f"{self._host} answered HTTP {status}."
        if status == 404 and url.endswith("/v1") and self.wire is messages:
            message += " (For anthropic, the base URL leaves out /v1.)"
        elif status == 404 and not urlsplit(url).path and self.wire is not messages:
            message += f" (For {self._endpoint.provider}, the base URL usually ends in /v1.)"
        return replace(failure, message=message)

    def _disconnected(self, error: httpx2.RequestError) -> Failure:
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
