"""Sends one request to the provider, and says what kind of failure it met, if any."""

from __future__ import annotations

import json
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

import httpx2

from umpire import __version__
from umpire.agent.events import Warned
from umpire.agent.providers import chat, messages, quirks, responses
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.liveness import Liveness
from umpire.agent.providers.quirks import Quirk
from umpire.agent.providers.shaping import shaped_endpoint, shaped_messages
from umpire.agent.providers.stream import NotTheProtocol, documents
from umpire.agent.providers.wire import BaseReader, Request, Wire
from umpire.agent.text import well_formed
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_errors import classify
from umpire.failures.provider_reply import read_reply, squash
from umpire.failures.provider_signs import VAGUE_CODES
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
_FAULTS_OF_FORM = (400, 404, 422, 500)  # a chat template that objects makes llama.cpp answer 500
_VAGUE = (Kind.INVALID_REQUEST, Kind.MODEL_NOT_FOUND, Kind.UNAVAILABLE)
_LONGEST_COMPLAINT = 2000


@dataclass(frozen=True)
class _Ending:
    failure: Failure | None
    suggested: tuple[Quirk, ...] = ()  # by the server's words, if it may have objected to the request's form


class Transport:
    """httpx2 takes proxies and certificates from the environment. It follows no redirect, as the key would go too."""

    def __init__(self, endpoint: Endpoint, key: str) -> None:
        self.wire = WIRES[endpoint.preset.wire]
        self.chunks_read = 0
        self._quirks: frozenset[Quirk] = frozenset()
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
        """Feeds the reply to `reader` as it comes. A request that is refused for its form goes again in another."""
        request = replace(request, quirks=self._quirks)
        ending = self._post(request, reader)
        while quirk := self._remedy(request, ending.suggested):
            request = replace(request, quirks=request.quirks | {quirk})
            ending = self._post(request, reader)
        if reader.stop:
            learnt, label, effort = request.quirks - self._quirks, self._endpoint.label, self._endpoint.reasoning
            if Quirk.NO_TOOLS in learnt:
                reader.emit(Warned(f"{label} takes no tools, so it answers without reading any file."))
            if Quirk.NO_EFFORT in learnt:
                reader.emit(Warned(f"{label} refuses the reasoning effort `{effort}`, so none is asked for."))
            self._quirks = request.quirks
        return ending.failure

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

    def _content(self, request: Request) -> bytes:
        endpoint = shaped_endpoint(self._endpoint, request.quirks)
        if Quirk.NO_TOOLS in request.quirks and not request.needs_tools:
            request = replace(request, tools=())
        body = self.wire.body(replace(request, messages=shaped_messages(request)), endpoint)
        return well_formed(json.dumps(body, ensure_ascii=False)).encode()

    def _remedy(self, request: Request, suggested: tuple[Quirk, ...]) -> Quirk | None:
        """The first of the suggested quirks that would change this request."""
        for quirk in suggested:
            if self._content(replace(request, quirks=request.quirks | {quirk})) != self._content(request):
                return quirk
        return None

    def _post(self, request: Request, reader: BaseReader) -> _Ending:
        try:
            with self._client.stream("POST", self.wire.PATH, content=self._content(request)) as response:
                return self._read(response, reader) if response.is_success else self._refused(response)
        except httpx2.RequestError as error:
            return _Ending(self._disconnected(error))

    def _chunks(self, response: httpx2.Response, liveness: Liveness) -> Iterator[bytes]:
        for chunk in liveness.watch(response.iter_bytes()):
            self.chunks_read += 1
            yield chunk

    def _read(self, response: httpx2.Response, reader: BaseReader) -> _Ending:
        liveness, is_first = Liveness(self._endpoint.stall_s), True
        try:
            for event in documents(self._chunks(response, liveness)):
                liveness.note(event)
                reader.read(event)
                if read_reply(response.status_code, {}, event).has_error:
                    failure = classify(response.status_code, response.headers, event, now=time.time())
                    is_refusal = is_first and not reader.stop  # as a gateway passes one on
                    return _Ending(failure, _suggested(failure, response.status_code, event) if is_refusal else ())
                if reader.is_over:
                    break
                is_first = False
        except NotTheProtocol as error:
            message = f"{self._host} did not answer in this protocol. Check --base-url. It sent: {error}"
            return _Ending(Failure(Kind.PROTOCOL_ERROR, flatten(message, 300), response.status_code))
        except httpx2.RequestError as error:
            if not reader.stop and not reader.message().calls:
                return _Ending(self._disconnected(error))
        return _Ending(_by_stop_reason(reader, self._endpoint.max_output_tokens))

    def _refused(self, response: httpx2.Response) -> _Ending:
        status, url = response.status_code, self._endpoint.url
        body = b""
        with suppress(httpx2.RequestError):  # the status and the headers still say what happened
            body = b"".join(self._chunks(response, Liveness(self._endpoint.stall_s)))
        failure = classify(status, response.headers, body, now=time.time())
        assert failure
        message = failure.message or f"{self._host} answered HTTP {status}."
        if status == 404 and url.endswith("/v1") and self.wire is messages:
            message += " (For anthropic, the base URL leaves out /v1.)"
        elif status == 404 and not urlsplit(url).path and self.wire is not messages:
            message += f" (For {self._endpoint.provider}, the base URL usually ends in /v1.)"
        return _Ending(replace(failure, message=message), _suggested(failure, status, body))

    def _disconnected(self, error: httpx2.RequestError) -> Failure:
        is_silent = isinstance(error, httpx2.ReadTimeout)
        cause = f"nothing came for {self._endpoint.stall_s:g} s" if is_silent else str(error) or type(error).__name__
        return Failure(Kind.NETWORK, flatten(f"The connection to {self._host} failed: {cause}", 300))


def _suggested(failure: Failure | None, status: int, body: object) -> tuple[Quirk, ...]:
    """Some servers name the field at fault only outside the message, in `param` or `loc`."""
    if not failure or failure.http_status not in (*_FAULTS_OF_FORM, 200):
        return ()
    if failure.kind is Kind.CONTEXT_EXCEEDED:
        return quirks.suggested_by_overflow(failure.message)
    if failure.kind not in _VAGUE:
        return ()
    values = (value for _, value in read_reply(status, {}, body).fields if not _is_error_class(value))
    return tuple(quirks.suggested_by(" ".join(values)[:_LONGEST_COMPLAINT]))


def _is_error_class(value: str) -> bool:
    """`invalid_request_error` stands on every refusal, and must not read as the word "invalid"."""
    return squash(value) in VAGUE_CODES


def _by_stop_reason(reader: BaseReader, most_tokens: int) -> Failure | None:
    """A reply is complete only if the provider says so."""
    stop, has_calls = flatten(reader.stop, 60), bool(reader.message().calls)
    if reader.refusal:
        return Failure(Kind.POLICY_REJECTION, flatten(f"The model refused: {reader.refusal}", 500))
    if not stop:
        unrun = " Its tool calls were not run." if has_calls else ""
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
