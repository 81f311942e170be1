"""Takes out of an error message what changes from run to run, and keeps its values."""

from __future__ import annotations

import re

from umpire.checks.model import Failure
from umpire.checks.reading.output import ROOT
from umpire.system.digest import digest
from umpire.system.text import flatten

MAX_MESSAGE = 1_500
MAX_ERROR = 400
_TEMPORARY = r"(?<![\w.-])(?:/private)?(?:/tmp|/var/tmp|/var/folders|/dev/shm|[A-Z]:\\[\w\\]*\\Temp)[/\\][\w./\\@+~-]*"
# Text that must be present for a pattern to be worth compiling, the pattern, and its replacement.
_NOISE = (
    ("0x", r"\b0x[0-9a-fA-F]{9,16}\b|(?<= at )0x[0-9a-fA-F]+|(?<=pc=)0x\w+", "0x…"),
    ("@", r"(?<=[\w;])@[0-9a-f]{6,8}\b(?!\.)", "@…"),
    (" id=", r"\bid='\d{9,}'", "id=…"),
    ("#<", r"(?<=#<Object:)\d+", "…"),
    (":", r"(\.[A-Za-z]{1,6}):\d+(?::\d+)?\b", r"\1"),
    ("line ", r"(\.\w{1,4}\"?,?(?: on)?) line \d+", r"\1"),
    ("line ", r"\b(on|at|from|detected at) line \d+", r"\1 line …"),
    ("-", r"\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b", "<uuid>"),
    (":", r"\b\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d[.,]\d*[1-9]\d*Z?", "<time>"),
    (":", r"(localhost|127\.0\.0\.1|\[::1?\]):[3-6]\d{4}\b", r"\1:<port>"),
    ("s", r"\b(in|after|took|elapsed:?) \d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds)\b", r"\1 <time>"),
    ("s)", r" \(\d+(?:\.\d+)? ?m?s\)", ""),
    ("pid", r"\b(pid[ =:]+)\d+", r"\1…"),
)
# What differs between two runs with one result, but may be a value when it stands in a test's own message.
_RUN_NOISE = re.compile(
    r"""
      \b(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d+)?Z?(?:\ ?[AP]M)?  # a time of day
    | (?<![\w.,])(?:\d+m\ ?)?\d+(?:[.,]\d+)?\ ?(?:[mµnu]?s|secs?|seconds?|milliseconds)\b  # a duration
    | \b(?:[Ss]eed|SEED)[ =:]+\d+
    | \bcache\ (?:hit|miss|bypass)\b.* | ^Cached:.* | >>>\ FULL\ TURBO | \(cached\)
    | \(node:\d+\) | \b\d{4}-\d\d-\d\dT[\d_]+Z-debug
    | ^\ *+>?\ *+\d++\ *+[|│]  # the line number in a code frame
    """,
    re.VERBOSE | re.MULTILINE,
)


def clean(message: str) -> str:
    """One line, without line numbers, timings, addresses or temporary paths."""
    text = flatten(message, MAX_MESSAGE).replace(ROOT + "/", "").replace(ROOT, ".")
    if any(folder in text for folder in ("/tmp/", "/var/folders/", "/dev/shm/", "\\Temp\\")):
        text = re.sub(_TEMPORARY, _temporary, text)
    for hint, pattern, replacement in _NOISE:
        if hint in text and any(map(str.isdigit, text)):
            text = re.sub(pattern, replacement, text)
    return text


def _temporary(match: re.Match[str]) -> str:
    """A file with a chosen name, inside a temporary folder, keeps that name."""
    *folders, name = match[0].removeprefix("/private").split("/")
    chosen = len(folders) > 2 and re.fullmatch(r"(?!tmp)[A-Za-z_.-]+\.\w+", name)
    return f"<tmp>/{name}" if chosen else "<tmp>"


def signature(family: str, failures: list[Failure]) -> str:
    """Equal for equal failures in any order. Folders are left out, as they depend on where the project lies."""
    lines = {
        f"{failure.key.partition('::')[2]} {failure.message}" if failure.test else _located(failure)
        for failure in failures
    }
    toolchain = family.partition(" ")[0]  # a compile error is the same under `go build` and `go test`
    return digest(toolchain, *sorted(map(_without_folders, lines)))


def output_signature(family: str, text: str) -> str:
    """For output that no reader understands: equal only if all its lines are, apart from noise and order."""
    text = _RUN_NOISE.sub("", text)
    lines = [_without_folders(clean(line)) for line in text.splitlines()]
    return digest(family, *sorted(line for line in lines if line))


def _located(failure: Failure) -> str:
    """A diagnostic's key, which is its file and message. An unknown tool's key omits values, so use its message."""
    return failure.key if failure.message in failure.key else failure.message


def _without_folders(text: str) -> str:
    if "/" not in text:
        return text
    text = re.sub(r"(?<![\w./@+~<>:-])[\w./@+~<>-]*/(?=[\w.@+-]*\.[A-Za-z]\w{0,5}(?![\w/.]*/))", "", text)
    return re.sub(r"""((?:module|file --|directory:) ['"]?)[\w./@+~<>-]*/""", r"\1", text)


def describe(failures: list[Failure], count: int) -> str:
    """The first failures in a line or two, and how many more there are."""
    shown: list[str] = []
    for failure in failures:
        outcome = f": {failure.message}" if failure.message else " failed"
        line = failure.test + outcome if failure.test else _located(failure)
        if shown and len("; ".join([*shown, line])) > MAX_ERROR - 20:
            break
        shown.append(flatten(line, MAX_ERROR - 20))
    more = max(count, len(failures)) - len(shown)
    return "; ".join(shown) + (f" (and {more} more)" if more else "")
