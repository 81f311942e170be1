"""Takes a provider's reply apart, however deeply gateways and SDKs have wrapped the error in it."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

_MAX_DEPTH = 16
_MAX_MESSAGE = 4000
_MAX_MESSAGES = 16

# Keys are spelt as `squash` leaves them.
_CODE_KEYS = {"code", "type", "status", "reason", "name", "errorcode", "errortype", "error"}
_STATUS_KEYS = {"code", "status", "statuscode", "httpstatus", "httpstatuscode", "originalstatuscode"}
_MESSAGE_KEYS = {"message", "msg", "error", "errors", "detail", "details", "raw", "title", "body", "responsebody"}
_MESSAGE_KEYS |= {"statusmsg", "errormessage", "errordescription", "originalmessage", ""}
_ECHO_KEYS = {"input", "flaggedinput", "failedgeneration", "request", "requestbodyvalues", "messages"}
_STOP_KEYS = {"finishreason", "stopreason", "donereason", "blockreason"}
_ENVELOPES = ("response", "choices", "candidates", "delta", "promptFeedback")


@dataclass
class Reply:
    """What a reply says about an error. Each list runs from the outside in."""

    headers: dict[str, str] = field(default_factory=dict)  # lower-case names, with those that ride in the body
    statuses: list[int] = field(default_factory=list)  # only 400 to 599
    codes: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    fields: list[tuple[str, str]] = field(default_factory=list)  # every plain value in the error, by its key
    stops: list[str] = field(default_factory=list)  # why the model stopped, in a reply that is no error
    has_error: bool = False
    is_json: bool = False

    @property
    def prose(self) -> str:
        return "\n".join(self.messages[:_MAX_MESSAGES]).lower().replace("_", " ")


def squash(name: str) -> str:
    """`rate_limit_exceeded`, `rateLimitExceeded` and `RATE-LIMIT-EXCEEDED` are one name."""
    return re.sub(r"[^a-z0-9]", "", name.lower())


def read_reply(status: int | None, headers: Mapping[str, object], body: object) -> Reply:
    """In a successful reply only the errors are read, so nothing that the model wrote is taken for one."""
    reply = Reply()
    _add_headers(reply, headers)
    if isinstance(body, bytes):
        body = body.decode("utf-8", "replace")
    documents = _documents(body)
    reply.is_json = bool(documents)
    if status is not None and status >= 400:
        reply.statuses.append(status)
        errors = documents or [body]
    else:
        errors = [error for document in documents for error in _errors_in(reply, document, 0)]
        if status is None and not documents:
            errors = [body]
    reply.has_error = bool(errors)
    for error in errors:
        _collect(reply, "", error, 0)
    if named := reply.headers.get("x-amzn-errortype"):
        reply.codes.append(squash(named.partition(":")[0]))
    return reply


def _documents(body: object) -> list[object]:
    """The body as JSON, or else each event of a stream."""
    if body is None:
        return []
    if not isinstance(body, str):
        return [body]
    text = body.lstrip("\ufeff")
    whole = _parse(text)
    if whole is not None:
        return [whole]
    documents: list[object] = []
    event = ""
    for line in text.split("\n"):
        if line.startswith("event:"):
            event = line.removeprefix("event:").strip()
        elif line.startswith(("data:", "error:", "{")):
            data = line.removeprefix("data:").removeprefix("error:").strip()
            document = _parse(data)
            if event == "error" or (document and line.startswith("error:")):
                documents.append({"error": document or data})
            elif document is not None:
                documents.append(document)
            event = ""
    return documents


def _parse(text: str) -> object:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) else None


def _errors_in(reply: Reply, node: object, depth: int) -> Iterator[object]:
    """Yields each error under the node, and adds any stop reasons to `reply`."""
    if depth > _MAX_DEPTH:
        return
    if isinstance(node, list):
        for item in node:
            yield from _errors_in(reply, item, depth + 1)
    elif isinstance(node, dict) and _is_error(node):
        yield {key: value for key, value in node.items() if key not in ("output", "delta", "choices")}
    elif isinstance(node, dict):
        reply.stops += [squash(str(value)) for key, value in node.items() if value and squash(key) in _STOP_KEYS]
        incomplete = node.get("incomplete_details")
        if isinstance(incomplete, dict):
            reply.stops.append(squash(str(incomplete.get("reason"))))
        for key in _ENVELOPES:
            yield from _errors_in(reply, node.get(key), depth + 1)


def _is_error(node: dict[str, object]) -> bool:
    verdict = node.get("base_resp")
    return bool(
        node.get("error")
        or node.get("errors")
        or node.get("success") is False
        or (isinstance(verdict, dict) and verdict.get("status_code"))
        or any(str(node.get(key)).lower().endswith("error") for key in ("type", "object"))
        or any(key.endswith("Exception") or (squash(key) in _STATUS_KEYS and _status(node[key])) for key in node)
        or (isinstance(node.get("message"), str) and node.keys() <= {"message", "code", "request_id"})
    )


def _collect(reply: Reply, key: str, node: object, depth: int) -> None:
    if depth > _MAX_DEPTH or node is None or key in _ECHO_KEYS:
        return
    if isinstance(node, list):
        for item in node:
            _collect(reply, key, item, depth + 1)
    elif isinstance(node, dict) and key.endswith("headers"):
        _add_headers(reply, node)
    elif isinstance(node, dict):
        if key.endswith("exception"):
            reply.codes.append(key)
        for name, value in sorted(node.items(), key=lambda item: isinstance(item[1], dict | list)):
            _collect(reply, squash(str(name)), value, depth + 1)
    else:
        _collect_value(reply, key, str(node), depth)


def _collect_value(reply: Reply, key: str, text: str, depth: int) -> None:
    reply.fields.append((key, text))
    status = _status(text) if key in _STATUS_KEYS else None
    if status:
        reply.statuses.append(status)
    elif key in _CODE_KEYS and len(text) < 80:
        reply.codes.append(squash(text.rpartition("#")[2]))
    if key in _MESSAGE_KEYS and text.strip():
        before, wrapped = _unwrap(text)
        if before.strip():
            reply.messages.append(_visible(before))
        _collect(reply, "", wrapped, depth + 1)


def _unwrap(text: str) -> tuple[str, object]:
    """A message without the JSON error that it quotes, and that error."""
    if found := re.search(r'\{\s*"(?:error|type|message|object|detail|code)"', text):
        try:
            wrapped, end = json.JSONDecoder(strict=False).raw_decode(text, found.start())
        except (ValueError, RecursionError):
            return text, None
        return text[: found.start()].rstrip("[ \n") + text[end:].lstrip("]"), wrapped
    if found := re.search(r"(?s)\{'(?:error|type|message|object|detail|code)'.*\}", text[:_MAX_MESSAGE]):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):  # as Python's SDKs print it
            return text[: found.start()].rstrip("[- \n"), ast.literal_eval(found[0])
    return text, None


def _visible(text: str) -> str:
    """Of a web page, only the title: the rest is full of words that mean nothing here."""
    text = text[:_MAX_MESSAGE]
    if not text.lstrip().startswith("<"):
        return text
    title = re.search(r"(?i)<title>([^<]*)", text)
    return title[1] if title else text


def _status(value: object) -> int | None:
    return int(str(value)) if isinstance(value, str | int) and re.fullmatch(r"[45][0-9][0-9]", str(value)) else None


def _add_headers(reply: Reply, headers: Mapping[str, object]) -> None:
    for name, value in headers.items():
        first = value[0] if isinstance(value, list) and value else value
        reply.headers.setdefault(str(name).strip().lower(), str(first).strip())
