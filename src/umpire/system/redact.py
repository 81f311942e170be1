"""Takes secrets out of text before it is stored or shown."""

import os
import re
from collections.abc import Callable
from functools import cache

from umpire.system.digest import digest

REDACTED = "[redacted]"
_MASK = "REDACTED_"
_WORDS = ("secret", "token", "password", "passwd", "api_key", "apikey", "api-key", "access_key", "private_key")
_NAMED = rf"(?i)(?:{'|'.join(_WORDS)})(?:_?(?:key|value|base))?[\"'\]]{{0,2}}[ \t]*"

# Each pattern's first group is the secret. It is tried only if the text holds one of the cues beside it.
_UNMISTAKABLE = (
    (("private key-----",), r"PRIVATE KEY-----(?:\s|\\n)*((?:[A-Za-z0-9+/=:,\s]|\\n|-(?!-)){20,})"),
    (("sk-", "sk_", "rk_"), r"\b((?:sk-|[sr]k_(?:live|test)_)[\w-]{16,})"),
    (("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"), r"(?<![A-Za-z0-9])((?:gh[posur]|github_pat)_\w{20,})"),
    (("glpat-", "xox", "pypi-", "xai-"), r"\b((?:glpat|xox[a-z]|pypi|xai)-(?=[\w-]*\d)[\w-]{16,})"),
    (("npm_", "hf_", "gsk_", "whsec_"), r"\b((?:npm|hf|gsk|whsec)_[A-Za-z0-9]{24,})"),
    (("akia", "asia"), r"\b(A[KS]IA[A-Z0-9]{16})\b"),
    (("aiza",), r"\b(AIza[\w-]{30,})"),
    (("eyj",), r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
)
_EVERYWHERE = (
    *_UNMISTAKABLE,
    (("bearer ", "basic "), r"(?i)\b(?:bearer|basic) ((?=[\w.~+/-]*[\d=])[\w.~+/=-]{12,})"),
    (("://",), r"://[^\s:/@\"']{0,100}:([^\s/@\"'{$]{1,200})@"),
    (_WORDS, _NAMED + r"(?::[ \t]*\w+[ \t]*=|=>|:=|==|[=:])[ \t]*[bru]?[\"']([^\s\"'\\{$]{6,})[\"']"),
)
# In source code an unquoted value is an expression, so these apply to other text only.
_UNQUOTED = (
    (_WORDS, _NAMED + r"(?:=[ \t]*|:[ \t]+(?=\S*\d))([^\s\"'=,;&(){}\[\]$]{6,})(?![^\s\"',;&)}\]])"),
    (("--",), rf"(?i)--[\w-]{{0,20}}(?:{'|'.join(_WORDS)}) ([^\s\"'$-][^\s\"']{{5,}})"),
)


def redact(text: str, *, guess: bool = True) -> str:
    """For text that will be shown. It also removes the values of this process's secret variables.

    Without `guess`, it leaves what only stands where a secret might, such as `token=next_token`. That is for an
    answer that may be applied as a patch.
    """
    if not text:
        return text
    for name in filter(names_a_secret, os.environ):
        if len(value := os.environ[name]) >= 8:
            text = text.replace(value, REDACTED)
    return _replace(text, _EVERYWHERE + _UNQUOTED if guess else _UNMISTAKABLE, lambda secret: REDACTED)


@cache
def names_a_secret(name: str) -> bool:
    """Of a variable, or a key in a table."""
    return name.lower().endswith((*_WORDS, "_key"))


def mask(text: str, *, code: bool) -> str:
    """For text that will be compared: each secret becomes a name made from its hash, and the syntax survives."""

    def stand_in(secret: str) -> str:
        return _MASK + digest(secret) + "\n" * secret.count("\n")

    return _replace(text, _EVERYWHERE if code else _EVERYWHERE + _UNQUOTED, stand_in)


def _replace(text: str, rules: tuple[tuple[tuple[str, ...], str], ...], substitute: Callable[[str], str]) -> str:
    def replace(match: re.Match[str]) -> str:
        if match[1].startswith((_MASK, REDACTED)):
            return match[0]
        whole = match.string
        return whole[match.start() : match.start(1)] + substitute(match[1]) + whole[match.end(1) : match.end()]

    lowered = text.lower()
    for cues, pattern in rules:
        for cue in cues:
            if cue in lowered and _suggests(lowered, cue):
                text = re.sub(pattern, replace, text)
                break
    return text


def _suggests(text: str, cue: str) -> bool:
    """Whether a cue stands where a secret could follow it, and is not just a word or the end of one."""
    at = text.find(cue)
    while at >= 0:
        line = text[at + len(cue) : at + 320].partition("\n")[0]
        if cue == "://":
            likely = "@" in line
        elif cue in _WORDS:
            likely = "=" in line[:24] or ":" in line[:24]
        else:
            likely = not (at and text[at - 1].isalnum())
        if likely:
            return True
        at = text.find(cue, at + 1)
    return False
