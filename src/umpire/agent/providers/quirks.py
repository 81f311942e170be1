"""Where servers depart from a protocol. Each is learnt from the words in which a server refuses a request."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto


class Quirk(Enum):
    """Something that a server wants done differently."""

    OTHER_TOKEN_FIELD = auto()  # `max_completion_tokens` for `max_tokens`, or the reverse
    SHORT_REPLIES = auto()  # less than the length that is asked for by default
    SHORTER_REPLIES = auto()  # less still
    REASONING_ON_EVERY_REPLY = auto()
    SIGNATURE_ON_EVERY_CALL = auto()
    THINKING_ON_EVERY_TURN = auto()
    NOTHING_ECHOED = auto()  # neither reasoning nor signatures
    ALWAYS_THINKS = auto()
    ADAPTIVE_THINKING = auto()
    NO_EFFORT = auto()
    STRICT_TURNS = auto()
    SHORT_CALL_IDS = auto()
    NO_SYSTEM_ROLE = auto()
    NO_NULL_CONTENT = auto()
    NO_STREAM_OPTIONS = auto()
    NO_CACHING = auto()
    NO_TOOLS = auto()


_MISSING = r"missing|must be (?:passed|provided|included|sent|present)|required|must (?:have|include|contain)"
_UNWANTED = (
    r"unsupported|not support|unrecogni[sz]ed|unknown|unexpected|extra.forbidden|not (?:permitted|allowed)|invalid"
)


def _all_of(*patterns: str) -> re.Pattern[str]:
    """Matches a text that holds all of the patterns, in any order."""
    return re.compile("".join(f"(?=.*?(?:{pattern}))" for pattern in patterns), re.DOTALL)


_TOO_LONG = _all_of(r"max_tokens", r"maximum allowed|too large|valid range|less than or equal|at most")
_SMALL_WINDOW = 100_000  # tokens. In a larger one, it is the conversation that is too long

# The narrower signs come first. They are matched in lower case.
_SIGNS = {
    Quirk.SHORT_REPLIES: _TOO_LONG,
    Quirk.SHORTER_REPLIES: _TOO_LONG,
    Quirk.OTHER_TOKEN_FIELD: _all_of(r"max_(?:completion_)?tokens", rf"{_UNWANTED}|instead|deprecated"),
    Quirk.SIGNATURE_ON_EVERY_CALL: _all_of(r"thought.?signature", _MISSING),
    Quirk.REASONING_ON_EVERY_REPLY: _all_of(r"reasoning_content", _MISSING),
    Quirk.THINKING_ON_EVERY_TURN: _all_of(r"must start with a thinking block|expected `?thinking`? or"),
    Quirk.ALWAYS_THINKS: _all_of(r"thinking", r"\bdisabled?\b"),
    Quirk.ADAPTIVE_THINKING: _all_of(r"thinking\.type\.enabled", r"adaptive"),
    Quirk.NOTHING_ECHOED: _all_of(
        r"reasoning_(?:content|details)|messages.*\breasoning\b|signature|encrypted.content|extra_content|\brs_\w",
        rf"{_UNWANTED}|not valid|corrupt|not found|could not be",
    ),
    Quirk.NO_EFFORT: _all_of(
        r"reasoning.?effort|\b(?:reasoning|thinking|effort|output_config)\b",
        rf"{_UNWANTED}|mandatory|must be one of|input should be",
    ),
    Quirk.STRICT_TURNS: _all_of(r"must alternate|unexpected role|expected last role"),
    Quirk.SHORT_CALL_IDS: _all_of(r"call[ _]ids?\b|tool_calls\S*\.id\b", r"length|too long|alphanumeric"),
    Quirk.NO_SYSTEM_ROLE: _all_of(r"\bsystem\b.{0,20}role|role.{0,40}\bsystem\b|developer instruction", r"\bnot\b"),
    Quirk.NO_NULL_CONTENT: _all_of(r"\bcontent\b", r"\bnull\b|nonetype|<nil>|valid string|must be a string"),
    Quirk.NO_STREAM_OPTIONS: _all_of(r"stream_options|include_usage"),
    Quirk.NO_CACHING: _all_of(r"prompt_cache_key|cache_control"),
    Quirk.NO_TOOLS: _all_of(
        r"not support (?:tool|function)|support tool use|tools param requires|tool choice requires"
        r"|(?:tools?|function)(?: use| calling)? (?:is|are) not (?:supported|enabled)"
    ),
}


def suggested_by(complaint: str) -> Iterator[Quirk]:
    """The likeliest first. The words prove nothing, so a quirk is kept only once a request with it is accepted."""
    words = complaint.lower()
    return (quirk for quirk, sign in _SIGNS.items() if sign.match(words))


def suggested_by_overflow(message: str) -> tuple[Quirk, ...]:
    """The room reserved for the reply can fill a small window by itself, which compaction cannot fix."""
    words = message.lower().replace(",", "")
    counts = [int(digits) for digits in re.findall(r"\b\d{4,9}\b", words)]
    blames_the_reply = re.search(r"max_(?:new_)?tokens|completion|output", words)
    if blames_the_reply and counts and max(counts) < _SMALL_WINDOW:
        return Quirk.SHORT_REPLIES, Quirk.SHORTER_REPLIES
    return ()
