"""The credential proxy: a territory's only way out. It swaps a one-trial token for the real key."""

from __future__ import annotations

import json
import secrets
import select
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Self
from urllib.parse import urlsplit

import httpx2

from umpire.agent.providers.stream import NotTheProtocol, documents
from umpire.failures.kinds import Failure, Kind
from umpire.failures.provider_errors import classify
from umpire.sandbox.upstream import Call, Refused, Upstream
from umpire.sandbox.witness import Budget, Exchange, Witness
from umpire.system.text import flatten

_CONNECT_S = 15
_LONGEST_REQUEST, _LONGEST_ERROR = 64 * 1024 * 1024, 1024 * 1024
_MOST_CONNECTIONS = 64
_TOKEN_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")


class Proxy:
    """Serves a listening socket inside `with`. After that, its token opens nothing."""

    def __init__(self, upstream: Upstream, listener: socket.socket, budget: Budget | None = None) -> None:
        self.upstream = upstream
        self.token = f"umpire-trial-{secrets.token_hex(20)}"
        self.witness = Witness(upstream, budget or Budget())
        self.witness.transcript.conceal(self.token, upstream.key)
        stall_s = upstream.endpoint.stall_s
        self.client = httpx2.Client(timeout=httpx2.Timeout(stall_s, connect=min(_CONNECT_S, stall_s)))
        self.is_closed = False
        self._listener = listener
        self._connections: set[socket.socket] = set()
        self._accepting = threading.Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Self:
        self._accepting.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_closed = True
        self._accepting.join()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.client.close()

    def _accept(self) -> None:
        poller = select.poll()
        poller.register(self._listener, select.POLLIN)
        while not self.is_closed and self._listener.fileno() >= 0:
            if len(self._connections) >= _MOST_CONNECTIONS:
                time.sleep(0.05)
            elif poller.poll(50):
                with suppress(OSError):
                    connection, _ = self._listener.accept()
                    self._connections.add(connection)
                    threading.Thread(target=self._serve, args=(connection,), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with suppress(OSError), connection:
                _Handler(connection, ("territory", 0), self)  # type: ignore[arg-type]
        finally:
            self._connections.discard(connection)


class _Handler(BaseHTTPRequestHandler):
    """It serves one request on each connection, so a harness never reuses an idle one just as it is closed."""

    protocol_version = "HTTP/1.1"
    timeout = 120
    server: Proxy  # type: ignore[assignment]

    def do_POST(self) -> None:
        proxy = self.server
        self.close_connection = True
        try:
            content = self._content()
            if proxy.is_closed or not self._has_the_token():
                raise Refused(401, "This is not the trial's token.")
            if self.command != "POST":
                raise Refused(404, "This path is not one that the arm needs.")
            call = proxy.upstream.admit(self.path, content)
            if not proxy.witness.has_budget():
                raise Refused(402, "The trial's budget is spent.")
        except Refused as refusal:
            if self.command == "POST":
                proxy.witness.refusal = flatten(f"{self.path.partition('?')[0]}: {refusal}", 300)
            self._complain(refusal.status, str(refusal))
        else:
            self._forward(call)

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_CONNECT = do_OPTIONS = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _has_the_token(self) -> bool:
        given = (self.headers.get(name, "").removeprefix("Bearer ").strip() for name in _TOKEN_HEADERS)
        return any(secrets.compare_digest(token.encode(), self.server.token.encode()) for token in given)

    def _content(self) -> bytes:
        try:
            if "chunked" in self.headers.get("transfer-encoding", "").lower():
                return self._chunked_content()
            return self._read(int(self.headers.get("content-length", "0")), room=_LONGEST_REQUEST)
        except ValueError:
            raise Refused(400, "The request's length cannot be read.") from None

    def _chunked_content(self) -> bytes:
        content = bytearray()
        while size := int(self.rfile.readline(100).partition(b";")[0], 16):
            content += self._read(size, room=_LONGEST_REQUEST - len(content))
            self.rfile.readline(100)
        self.rfile.readline(100)
        return bytes(content)

    def _read(self, size: int, *, room: int) -> bytes:
        if not 0 <= size <= room:
            raise Refused(413, f"The request is over {_LONGEST_REQUEST >> 20} MiB.")
        return self.rfile.read(size)

    def _forward(self, call: Call) -> None:
        proxy, upstream = self.server, self.server.upstream
        exchange = None if call.is_free else proxy.witness.begin(call)
        headers = upstream.request_headers(self.headers.items())
        self._has_begun = False
        try:
            with proxy.client.stream("POST", call.url, content=call.content, headers=headers) as response:
                chunks = upstream.scrubbed(response.iter_bytes())
                returned = upstream.reply_headers(response.headers.items())
                if exchange and response.status_code < 300:
                    self._stream(exchange, response.status_code, returned, chunks)
                    return
                body = _start_of(chunks)
                if exchange:
                    proxy.witness.end(exchange, _refusal(response.status_code, response.headers, body))
                self._send(502 if 300 <= response.status_code < 400 else response.status_code, returned, body)
        except (httpx2.HTTPError, RuntimeError) as error:  # the second is a closed client's
            cause = upstream.scrub(str(error) or type(error).__name__)
            failure = Failure(
                Kind.NETWORK, flatten(f"The connection to {urlsplit(call.url).netloc} failed: {cause}", 300)
            )
            if exchange and not proxy.is_closed:
                proxy.witness.end(exchange, exchange.ending() if exchange.failure or exchange.reader.stop else failure)
            if not self._has_begun:
                self._complain(502, failure.message)

    def _stream(self, exchange: Exchange, status: int, headers: dict[str, str], chunks: Iterator[bytes]) -> None:
        """Each piece is metered before it is passed on. If the harness hangs up, the rest is still metered."""
        witness = self.server.witness

        def passed_on() -> Iterator[bytes]:
            for chunk in chunks:
                exchange.heard = time.monotonic()
                yield chunk
                self._write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                if self.server.is_closed:
                    return

        self._begin(status, headers | {"transfer-encoding": "chunked"})
        pieces = passed_on()
        try:
            for event in documents(pieces):
                exchange.read(event, headers)
                if exchange.reader.is_over:
                    break
            witness.end(exchange, exchange.ending())
        except NotTheProtocol as error:
            said = flatten(witness.transcript.clean(str(error)), 200)
            witness.end(exchange, Failure(Kind.PROTOCOL_ERROR, f"The reply is not in this protocol: {said}", status))
        for _ in pieces:
            pass
        self._write(b"0\r\n\r\n")

    def _complain(self, status: int, message: str) -> None:
        error = {"type": "proxy_error", "code": status, "message": f"Umpire's proxy: {message}"}
        self._send(status, {"content-type": "application/json"}, json.dumps({"type": "error", "error": error}).encode())

    def _send(self, status: int, headers: dict[str, str], body: bytes) -> None:
        self._begin(status, headers | {"content-length": str(len(body))})
        if self.command != "HEAD":
            self._write(body)

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self._has_begun = True
        with suppress(OSError):
            self.send_response_only(status)
            for name, value in (headers | {"connection": "close"}).items():
                self.send_header(name, value)
            self.end_headers()

    def _write(self, data: bytes) -> None:
        with suppress(OSError):
            self.wfile.write(data)


def _start_of(chunks: Iterator[bytes]) -> bytes:
    """Of a reply that is not streamed. It stops reading once it has `_LONGEST_ERROR` bytes."""
    body = b""
    for chunk in chunks:
        body += chunk
        if len(body) >= _LONGEST_ERROR:
            break
    return body


def _refusal(status: int, headers: Mapping[str, str], body: bytes) -> Failure:
    failure = classify(status, headers, body, now=time.time())
    assert failure
    return failure if failure.message else Failure(failure.kind, f"HTTP {status}", status, failure.retry_after_s)
