"""Makes other people's text safe and short enough to show to a model or a terminal."""

from __future__ import annotations

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

UTF16_MARKS = (BOM_UTF16_LE, BOM_UTF16_BE)
_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])"


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8 with or without a BOM, or UTF-16 with one. Line ends become LF."""
    if data.startswith(UTF16_MARKS):
        text = data.decode("utf-16", "replace")
    else:
        text = data.decode("utf-8", "surrogateescape").removeprefix("\ufeff")
    return text.replace("\r\n", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """The reverse of `decode`: the text with the encoding, BOM and line ends that the original had."""
    marks = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be", BOM_UTF8: "utf-8"}
    mark = next((mark for mark in marks if original.startswith(mark)), b"")
    encoding = marks.get(mark, "utf-8")
    if "\r\n".encode(encoding) in original:
        errors = "surrogateescape" if encoding == "utf-8" else "replace"
        text = _with_line_ends(original[len(mark) :].decode(encoding, errors), text)
    return mark + text.encode(encoding, "surrogateescape")


def _with_line_ends(original: str, text: str) -> str:
    """In a file that mixes them, a line that stays keeps its own, and a new one takes that of the line before."""
    *old, _ = original.split("\n")
    ends: dict[str, list[str]] = {}
    for line in reversed(old):
        ends.setdefault(line.removesuffix("\r"), []).append("\r\n" if line.endswith("\r") else "\n")
    *lines, last = text.split("\n")
    end = "\r\n" if old and old[0].endswith("\r") else "\n"
    parts = []
    for line in lines:
        if ends.get(line):
            end = ends[line].pop()
        parts += [line, end]
    return "".join(parts) + last


def strip_colours(text: str) -> str:
    if "\x1b" not in text:
        return text
    return re.sub(_ESCAPE_SEQUENCE, "", text)


def printable(text: str) -> str:
    """Without escape sequences, control characters or direction overrides. Line breaks stay."""
    text = strip_colours(text)
    if text.isprintable():
        return text
    return text.translate({ord(char): " " for char in set(text) if not char.isprintable() and char != "\n"})


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. Unlike with `str.splitlines`, a form feed or U+2028 ends none."""
    return text.removesuffix("\n").split("\n") if text else []


def flatten(text: str, limit: int) -> str:
    """One printable line of at most `limit` characters."""
    line = " ".join(printable(" ".join(text.split())[: limit * 8]).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    if number == 1:
        return f"{number} {noun}"
    ending = "es" if noun.endswith(("x", "ch")) else "s"
    return f"{number:,} {noun}{ending}"


def ago(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return count(int(seconds // length), unit) + " ago"
    return "moments ago"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s".replace(".0", "") if seconds < 10 else f"{seconds:.0f} s"
    if seconds < 600:
        return f"{seconds / 60:.1f} min".replace(".0", "")
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def dollars(amount: float | None, *, is_estimate: bool = False) -> str:
    if amount is None:
        return "-"
    if amount >= 1 or not amount:
        places = 2
    elif amount >= 0.01:
        places = 3
    else:
        places = 4
    return f"{'~' if is_estimate else ''}${amount:.{places}f}"


def parse_duration(text: str) -> float | None:
    """Seconds, from `90`, `90s`, `15m` or `2h`. None for anything else."""
    found = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]*)?|\.[0-9]+)([smh]?)", text)
    return float(found[1]) * {"m": 60, "h": 3600}.get(found[2], 1) if found else None


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that nothing in the text can close."""
    fence = "```"
    while fence in text:
        fence += fence
    return f"{fence}{language}\n{text}\n{fence}"


def code_span(text: str) -> str:
    """A Markdown code span that nothing inside it can end."""
    text = flatten(text, 1000) or "-"
    fence = "`"
    while fence in text:
        fence += "`"
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
