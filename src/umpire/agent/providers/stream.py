"""Reads a response as JSON documents: server-sent events, bare lines of JSON, or one plain body."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Iterable, Iterator

from umpire.agent.messages import Json

MAX_BYTES = 256 * 1024 * 1024
_LINE_END = re.compile(r"\r\n?|\n")
_FIELD = re.compile(r"(data|event|error|id|retry|): ?")


class NotTheProtocol(ValueError):
    """The response is not in the protocol. The message is what came instead."""


def documents(chunks: Iterable[bytes]) -> Iterator[Json]:
    """Trusts neither the content type, nor `event:` lines, nor blank lines between events.

    An unfinished last event is dropped, like the rest of a stream that was cut.
    """
    name, data, is_stream = "", "", False
    other: list[str] = []  # lines that belong to no event
    for line in _lines(chunks):
        field = _FIELD.match(line)
        is_stream |= bool(field)
        if not field and line.strip():
            document = None if other else _parsed(line)
            if document is None:
                other.append(line)
            else:
                yield document
        elif not field:
            if data.strip() and name == "error":
                yield {"error": data}
            elif data.lstrip().startswith("{"):
                raise NotTheProtocol(data)
            name = data = ""
        elif field[1] == "event":
            name = line[field.end() :].strip()
        elif field[1] in ("data", "error"):
            if field[1] == "error":
                name = "error"
            data += line[field.end() :] + "\n"
            if data.strip() == "[DONE]":
                return
            document = _parsed(data)
            if document is not None:
                yield _named(name, document)
                name = data = ""
    if other and not is_stream:
        yield _whole_body("\n".join(other))


def _named(event_name: str, document: Json) -> Json:
    if event_name == "error":
        return {"error": document}
    return {"type": event_name} | document if event_name else document


def _whole_body(body: str) -> Json:
    document = _parsed(body)
    if document is None:
        raise NotTheProtocol(body)
    return document


def _parsed(text: str) -> Json | None:
    try:
        value = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    if isinstance(value, list) and len(value) == 1:  # Google wraps its errors in a list
        value = value[0]
    return value if isinstance(value, dict) else None


def _lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """Only CR and LF end a line: U+2028 and its kin may stand unescaped in JSON."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
    pending, size, after_return = "", 0, False
    for chunk in chunks:
        if not chunk:
            continue
        size += len(chunk)
        if size > MAX_BYTES:
            raise NotTheProtocol(f"more than {MAX_BYTES >> 20} MiB")
        text = decoder.decode(chunk)
        *ends, rest = _LINE_END.split(text.removeprefix("\n") if after_return else text)
        after_return = text.endswith("\r")
        for end in ends:
            yield pending + end
            pending = ""
        pending += rest
    if pending:
        yield pending
