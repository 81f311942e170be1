"""Takes secrets out of text before it is stored or shown."""

import os
import re
import string
from collections.abc import Callable
from functools import cache, partial

from umpire.system.digest import digest
from umpire.system.secret_forms import (
    FORMS,
    PRIVATE_KEYS,
    SHORTEST_TOKEN,
    SIGNS,
    TOKEN_SIGN,
    Form,
    Kind,
    is_words,
)
from umpire.system.secret_names import is_secret_variable

REDACTED = "[redacted]"
_MASK = "REDACTED_"
_SHORTEST_VARIABLE = 8

_TOKEN_BYTES = (string.ascii_letters + string.digits + "_.~+/=-").encode()
_OUTLINE = bytes(ord("x") if byte in _TOKEN_BYTES or byte > 127 else ord(" ") for byte in range(256))
_LONG_WORD = b"x" * SHORTEST_TOKEN

_IN_ANY_TEXT = FORMS
_IN_CODE = tuple(form for form in FORMS if form.kind is not Kind.UNQUOTED)
_UNMISTAKABLE = tuple(form for form in FORMS if form.kind is Kind.TOKEN)

Substitute = Callable[[str, Kind], str]


def redact(text: str, *, guess: bool = True) -> str:
    """For text that will be shown. It also removes the values of this process's secret variables.

    Without `guess`, it keeps text that is suspect only for its position, such as `token=next_token`. Use that for
    an answer that may be applied as a patch.
    """
    for value in _variables.secrets():
        text = text.replace(value, REDACTED)
    return _replace(text, _IN_ANY_TEXT if guess else _UNMISTAKABLE, _blank)


def mask(text: str, *, code: bool) -> str:
    """For text that will be compared: each secret becomes a name made from its hash, and the syntax survives."""
    return _replace(text, _IN_CODE if code else _IN_ANY_TEXT, _stand_in)


def holds_a_secret(name: str, value: str) -> bool:
    """Judges an environment variable by its name and by the look of its value."""
    return is_secret_variable(name, value) or redact(value) != value


class _Variables:
    """The environment's secrets, found again only when it has changed."""

    def __init__(self) -> None:
        self._known: tuple[object, list[str]] = (None, [])

    def secrets(self) -> list[str]:
        raw = getattr(os.environ, "_data", os.environ)  # comparing this is far quicker than decoding every name
        if raw != self._known[0]:
            seen = dict(raw)
            values = [value for name, value in os.environ.items() if is_secret_variable(name, value)]
            long_enough = [value for value in values if len(value) >= _SHORTEST_VARIABLE and not _is_a_path(value)]
            self._known = seen, sorted(long_enough, key=len, reverse=True)
        return self._known[1]


_variables = _Variables()


def _is_a_path(value: str) -> bool:
    """A variable may hold the path of a secret. Redacting that would damage other paths that start with it."""
    return os.path.isabs(value) and os.path.exists(value)


def _blank(secret: str, kind: Kind) -> str:
    is_a_name = kind is Kind.TOKEN and is_words(secret)  # as in `test_ghp_tokens_are_refused_by_the_server`
    return secret if is_a_name else REDACTED


def _stand_in(secret: str, kind: Kind) -> str:
    return _MASK + digest(secret) + "\n" * secret.count("\n")


def _replace(text: str, forms: tuple[Form, ...], substitute: Substitute) -> str:
    if "PRIVATE KEY" in text:
        for source in PRIVATE_KEYS:
            text = re.sub(source, partial(_replace_match, Form(Kind.PLACED, (), source), substitute), text)
    data = text.encode("utf-8", "surrogatepass")
    with_tokens, with_signs = _lines_with_tokens(data), _lines_with_signs(data)
    if not with_tokens and not with_signs:
        return text
    pieces, end = [], 0
    for start in sorted(with_tokens | with_signs):
        pieces.append(data[end:start])
        end = _line_end(data, start)
        line = data[start:end].decode("utf-8", "surrogatepass")
        line = _replace_in_line(line, forms, substitute, has_token=start in with_tokens)
        pieces.append(line.encode("utf-8", "surrogatepass"))
    return b"".join([*pieces, data[end:]]).decode("utf-8", "surrogatepass")


def _replace_in_line(line: str, forms: tuple[Form, ...], substitute: Substitute, *, has_token: bool) -> str:
    holds = line.lower().__contains__
    for form in forms:
        if (has_token or form.kind is not Kind.TOKEN) and any(map(holds, form.cues)):
            line = form.pattern.sub(partial(_replace_match, form, substitute), line)
    return line


def _replace_match(form: Form, substitute: Substitute, match: re.Match[str]) -> str:
    secret = match[1]
    if secret.startswith((_MASK, REDACTED)):
        return match[0]
    if form.confirms and (_MASK in secret or REDACTED in secret or not form.confirms(secret)):
        return match[0]
    whole = match.string
    return whole[match.start() : match.start(1)] + substitute(secret, form.kind) + whole[match.end(1) : match.end()]


def _lines_with_tokens(data: bytes) -> set[int]:
    """Where each line that may hold a token starts. Only words that are long enough are tried."""
    outline = data.translate(_OUTLINE) + b" "
    starts = set()
    at = outline.find(_LONG_WORD)
    while at >= 0:
        end = outline.find(b" ", at)
        if _compiled(TOKEN_SIGN).search(data[at:end].decode("latin-1")):
            starts.add(_line_start(data, at))
            end = _line_end(data, at)
        at = outline.find(_LONG_WORD, end)
    return starts


def _lines_with_signs(data: bytes) -> set[int]:
    """Likewise for the lines where a secret may follow a name, or stand in an address."""
    lowered = data.lower().decode("latin-1")  # one character for each byte
    starts = set()
    for cue, sequel in SIGNS.items():
        if cue in lowered:
            end = 0
            while match := _compiled(cue + sequel).search(lowered, end):
                starts.add(_line_start(data, match.start()))
                end = _line_end(data, match.start())
    return starts


def _line_start(data: bytes, at: int) -> int:
    return data.rfind(b"\n", 0, at) + 1


def _line_end(data: bytes, at: int) -> int:
    end = data.find(b"\n", at)
    return len(data) if end < 0 else end


@cache
def _compiled(source: str) -> re.Pattern[str]:
    """On first use, since most texts need few of the patterns."""
    return re.compile(source, re.ASCII)
