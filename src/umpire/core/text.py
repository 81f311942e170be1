"""Makes other people's text safe and short enough to show to a model or a terminal."""

from __future__ import annotations

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8 or UTF-16, with or without a BOM. Line ends become LF."""
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
    return text.replace("\r\n", "\n")


def strip_colours(text: str) -> str:
    if "\x1b" not in text:
        return text
    import re

    return re.sub(_ESCAPE_SEQUENCE, "", text)


def printable(text: str) -> str:
    """Without escape sequences, control characters or direction overrides. Line breaks stay."""
    text = strip_colours(text)
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char == "\n" else " " for char in text)


def flatten(text: str, limit: int) -> str:
    """One printable line of at most `limit` characters."""
    line = " ".join(printable(" ".join(text.split())[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}{'es' if noun.endswith('x') else 's'}"


def ago(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return count(int(seconds // length), unit) + " ago"
    return "moments ago"
