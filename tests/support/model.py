"""A scripted model on loopback, in the wire formats of Anthropic, OpenAI and Gemini.

A script is a list of steps, one for each of the agent's requests: a string is a reply in prose, a `Call` or a list
of them uses tools, and an `HttpError` fails. An `Answer` can stop or be cut short, and `Raw` is sent as it is. A
function is called with the request, and gives the step. A request that offers no tools (a title, a summary) takes no
step.
"""

import itertools
import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.wire import anthropic, chat, gemini, responses

FORMATS = (anthropic, responses, chat, gemini)
LAST_WORD = "Done."  # the reply once a script has run out


@dataclass
class Call:
    """Arguments given as a string make a free-form call, such as Codex's `apply_patch`.

    Given as bytes, they are sent as that text, which need not be JSON.
    """

    tool: str
    arguments: dict | str | bytes
    id: str | None = None


@dataclass
class HttpError:
    status: int
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Answer:
    """`stop` is "length", "refusal" or a word of the protocol's own, and is sent by all but Gemini.

    `cut` ends the stream before its stop reason: "close" properly, "reset" in mid-body, and "hang" never.
    `then` is an event to send at that point.
    """

    text: str = ""
    calls: list = field(default_factory=list)
    stop: str | None = None
    cut: str | None = None
    then: dict | None = None


@dataclass
class Raw:
    """A 200 whose body comes in these pieces. A dict is an event, and a function is called between two pieces."""

    pieces: list
    content_type: str = "text/event-stream"


@dataclass
class Request:
    path: str
    body: dict
    route: str | None = None
    headers: dict = field(default_factory=dict)

    @property
    def text(self):
        """Every string in the request, unescaped: all that the model was told."""
        return "\n".join(_strings(self.body))


class Model(ThreadingHTTPServer):
    """`routes` maps a marker to its own script, for requests with that marker in a user's prompt: a subagent's."""

    def __init__(self, steps, routes=None, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.is_closing = threading.Event()
        self._scripts = {marker: iter(script) for marker, script in {**(routes or {}), None: steps}.items()}
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.is_closing.set()
        self.shutdown()
        self.server_close()

    def next_step(self, wire, path, body, headers=()):
        """The step that answers a request, and a number that no other answer has."""
        prompts = "\n".join(wire.prompts(body))
        route = next(marker for marker in self._scripts if marker is None or marker in prompts)
        with self._lock:
            self.requests.append(request := Request(path, body, route, {k.lower(): v for k, v in headers}))
            takes_step = body.get("tools") or "additional_tools" in _strings(body.get("input")) or route
            step, number = next(self._scripts[route], LAST_WORD) if takes_step else LAST_WORD, next(self._numbers)
        return step(request) if callable(step) else step, number

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # an agent may hang up at any time
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send(404, "{}")

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            return self._send(200, json.dumps({"input_tokens": 100, "totalTokens": 100}))
        wire = next((wire for wire in FORMATS if path.endswith(wire.PATHS)), None)
        if wire is None:
            return self._send(404, "{}")
        body = json.loads(data)
        step, number = self.server.next_step(wire, path, body, self.headers.items())
        if isinstance(step, HttpError):
            return self._send(step.status, json.dumps(step.body), step.headers)
        if isinstance(step, Raw):
            return self._stream(step.pieces, "close", step.content_type)
        if isinstance(step, Answer):
            events = wire.reply(number, body.get("model"), step.text, step.calls, step.stop)[1]
            kept = events[: -wire.CLOSING_EVENTS] if step.cut else events
            return self._stream(kept + [step.then] * bool(step.then), step.cut or "close")
        text, calls = (step, []) if isinstance(step, str) else ("", step if isinstance(step, list) else [step])
        whole, events = wire.reply(number, body.get("model"), text, calls)
        if not (body.get("stream") or path.endswith(":streamGenerateContent")):
            return self._send(200, json.dumps(whole))
        return self._send(200, "".join(map(_frame, events)), {"Content-Type": "text/event-stream"})

    def _send(self, status, text, headers=()):
        data = text.encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def _stream(self, pieces, ending, content_type="text/event-stream"):
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for piece in pieces:
            if callable(piece):
                piece()
                continue
            piece = _frame(piece) if isinstance(piece, dict) or piece == "[DONE]" else piece
            data = piece if isinstance(piece, bytes) else piece.encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        if ending == "close":
            self.wfile.write(b"0\r\n\r\n")
        elif ending == "hang":
            self.server.is_closing.wait()
        self.close_connection = ending != "close"

    def log_message(self, *arguments):
        pass


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
