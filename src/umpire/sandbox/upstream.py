"""Where the proxy sends an arm's requests, which ones it lets through, and what it passes in each direction."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from umpire.agent.messages import Json
from umpire.agent.providers.endpoint import Endpoint
from umpire.agent.providers.wire import table
from umpire.harnesses.running.wiring import Wire
from umpire.system.redact import REDACTED

# As a harness asks for them. A path that matches `free` generates nothing, so it is neither metered nor witnessed.
_PATHS: dict[Wire, str] = {
    "messages": r"/v1/messages(?P<free>/count_tokens)?",
    "responses": r"/v1/responses(?P<compact>/compact)?",
    "chat": r"/v1/chat/completions",
    "gemini": r"/v1(?:beta)?/models/(?P<model>[\w.-]+):(?:generateContent|streamGenerateContent|(?P<free>countTokens))",
}
_QUERY_KEYS = ("alt", "beta")
_SENT = re.compile(
    r"accept|user-agent|anthropic-(?:version|beta)|openai-beta|originator|session[-_]id|http-referer"
    r"|x-(?:app|title|goog-api-client|stainless-[\w-]+)"
)
_RETURNED = re.compile(
    r"content-type|retry-after(?:-ms)?|(?:x-)?request-id|x-should-retry|(?:x|anthropic)-ratelimit-.+"
)
_SHORTEST_SECRET = 8  # local servers take any word for a key


class Refused(Exception):
    """The proxy refuses a request, and does not send it to the provider."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Call:
    url: str
    body: Json
    is_free: bool = False
    is_compaction: bool = False

    @property
    def content(self) -> bytes:
        """Written anew, so that the provider reads exactly what was checked."""
        return json.dumps(self.body, separators=(",", ":")).encode()

    @property
    def offers_tools(self) -> bool:
        """Whether it is the agent's own request, rather than one for a title or a summary."""
        if self.body.get("tools"):
            return True
        items = self.body.get("input")
        return isinstance(items, list) and any(table(item).get("type") == "additional_tools" for item in items)


@dataclass(frozen=True)
class Upstream:
    wire: Wire
    endpoint: Endpoint  # the address, the model and its prices
    key: str = field(default="", repr=False)

    def admit(self, target: str, content: bytes) -> Call:
        path, _, query = target.partition("?")
        if not self.endpoint.base_url:
            raise Refused(403, "This arm names no model. Add `,model=PROVIDER:MODEL` to it.")
        found = re.fullmatch(_PATHS[self.wire], path)
        if not found:
            raise Refused(404, "This path is not one that the arm needs.")
        try:
            body = json.loads(content)
        except (ValueError, RecursionError):
            body = None
        if not isinstance(body, dict):
            raise Refused(400, "The request is not a JSON object.")
        parts = found.groupdict()
        model = self.endpoint.name
        asked = parts.get("model") or body.get("model")
        if asked not in (model, model.partition("[")[0]):
            raise Refused(403, f"This trial's model is {model}, not {str(asked)[:80]}.")
        if self.wire == "chat" and body.get("stream"):
            body["stream_options"] = table(body.get("stream_options")) | {"include_usage": True}
        kept = urlencode([(key, value) for key, value in parse_qsl(query) if key in _QUERY_KEYS])
        url = f"{self._address(path)}?{kept}" if kept else self._address(path)
        return Call(url, body, is_free=bool(parts.get("free")), is_compaction=bool(parts.get("compact")))

    def request_headers(self, given: Iterable[tuple[str, str]]) -> dict[str, str]:
        """The headers for the provider: the harness's harmless ones, and the real key in place of its token."""
        headers = {name.lower(): value for name, value in given}
        sent = {name: value for name, value in headers.items() if _SENT.fullmatch(name) and _is_plain(value)}
        sent |= {"content-type": "application/json", "accept-encoding": "identity"}
        if not self.key:
            return sent
        if self.wire == "gemini":
            return sent | {"x-goog-api-key": self.key}
        if self.wire == "messages":
            sent["x-api-key"] = self.key
            if self.endpoint.provider == "anthropic" and "authorization" not in headers:
                return sent
        return sent | {"authorization": f"Bearer {self.key}"}

    def reply_headers(self, given: Iterable[tuple[str, str]]) -> dict[str, str]:
        kept = ((name.lower(), value) for name, value in given if _is_plain(value))
        return {
            name: self.scrub(value) for name, value in kept if _RETURNED.fullmatch(name) and name == self.scrub(name)
        }

    def scrub(self, text: str) -> str:
        return b"".join(self.scrubbed([text.encode(errors="replace")])).decode()

    def scrubbed(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Redacts the key from a stream. The end of a chunk is held back only while it could begin the key."""
        spellings = {self.key, json.dumps(self.key)[1:-1], self.key.replace("/", "\\/")}
        secrets = [spelling.encode() for spelling in spellings if len(self.key) >= _SHORTEST_SECRET]
        held = b""
        for chunk in chunks:
            data = held + chunk
            for secret in secrets:
                data = data.replace(secret, REDACTED.encode())
            starts = (size for secret in secrets for size in range(1, len(secret)) if data.endswith(secret[:size]))
            cut = len(data) - max(starts, default=0)
            if cut:
                yield data[:cut]
            held = data[cut:]
        if held:
            yield held if len(held) < _SHORTEST_SECRET else REDACTED.encode()

    def _address(self, path: str) -> str:
        """Anthropic's and Google's base URLs leave the version out, and OpenAI's has it."""
        base = self.endpoint.base_url.rstrip("/")
        if self.wire in ("messages", "gemini"):
            return re.sub(r"/v1(?:beta)?$", "", base) + path
        return base + path.removeprefix("/v1")


def _is_plain(value: str) -> bool:
    return value.isascii() and value.isprintable() and value == value.strip()
