"""Puts values into a shell command as data.

Each value is assigned to a variable ahead of the command, which only refers to it. A shell never reads what a variable
holds as syntax, so a mistake here about quoting can split a word, but cannot run one.
"""

from __future__ import annotations

import re
import shlex
from collections import deque
from collections.abc import Sequence

from umpire.flow.secrets import Secrets
from umpire.system.errors import UmpireError

HOLE = "\0"  # stands for the next value

_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$((": "))"}
_REFERENCES = {"'": "'\"${%s}\"'", '"': "${%s}"}
_HERE_DOCUMENT = r"(?<!<)<<(?P<tabs>-?)[ \t]*(?P<quote>['\"\\]?)(?P<end>[\w.-]+)['\"]?"
_TOKEN = re.compile(rf"(?s){_HERE_DOCUMENT}|\\[^\0]|\$\(\(|\$\(|.")
_BEFORE_A_COMMAND = re.compile(r"(?:\A|[\n;&|(]|(?<!\S)(?:if|then|else|do|!))[ \t]*\Z")


class Command(str):
    """A command line from trusted settings. Where a command may start it is run; anywhere else it is a word."""


def fill(command: str, values: Sequence[str], secrets: Secrets) -> str:
    if any("\0" in value for value in values):
        raise UmpireError("a value holds a NUL character, which no command can be given")
    if not values:
        return command
    filler = _Filler(values)
    script = filler.script(command)
    return "".join(f"_value{number}={_word(values[number], secrets)}\n" for number in filler.referred_to) + script


def readable(command: str, values: Sequence[str]) -> str:
    """As a person would write it."""
    shown, *rest = command.split(HOLE)
    for value, text in zip(values, rest, strict=True):
        shown += (value if _is_run(value, shown) else shlex.quote(value)) + text
    return shown


def _is_run(value: str, before: str) -> bool:
    return isinstance(value, Command) and _BEFORE_A_COMMAND.search(before) is not None


def _word(value: str, secrets: Secrets) -> str:
    """A secret variable is named, so that its value is in no script, no ledger and no prompt that quotes a check."""
    return "".join(f'"${{{name}}}"' if name else shlex.quote(piece) for piece, name in secrets.split(value)) or "''"


def _end_of_line(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


class _Filler:
    def __init__(self, values: Sequence[str]) -> None:
        self._values = deque(enumerate(values))
        self.referred_to: list[int] = []

    def script(self, text: str) -> str:
        parts, inside, documents, at = [], [""], [], 0
        while token := _TOKEN.match(text, at):
            word, at, context = token[0], token.end(), inside[-1]
            is_code = context in ("", "(", "`")
            if len(word) > 1 and (context == "'" or (token["end"] and not is_code)):
                word, at = word[0], token.start() + 1
            if word == HOLE and is_code and _is_run(self._values[0][1], text[: token.start()]):
                word = self._values.popleft()[1].strip()
            elif word == HOLE:
                word = self._reference(context if "$((" not in inside else "$((")
            elif word == "\\" and context != "'":
                word = "\\\\"  # it stands before a value, and must not escape that value's quote
            elif context and text.startswith(_CLOSERS[context], token.start()):
                word, at = _CLOSERS[context], token.start() + len(_CLOSERS[inside.pop()])
            elif word in ("$((", "$(", "`") and context != "'":
                inside.append("(" if word == "$(" else word)
            elif (word in ("'", '"', "(") and is_code) or (word, context) == ("(", "$(("):
                inside.append(word)
            elif is_code and token["end"]:
                documents.append(token)
                word = f"<<{token['tabs']} {token['end']}"
            elif is_code and word == "#" and text[token.start() - 1 : token.start()] in ("", *" \t\n;&|("):
                at = _end_of_line(text, at)
                word = re.sub(HOLE, lambda _: self._reference('"'), text[token.start() : at])
            elif is_code and word == "\n":
                while documents:
                    body, at = self._document(documents.pop(0), text, at)
                    word += body
            parts.append(word)
        return "".join(parts)

    def _reference(self, context: str) -> str:
        number, value = self._values.popleft()
        if context != "$((":
            self.referred_to.append(number)
            return _REFERENCES.get(context, '"${%s}"') % f"_value{number}"
        if not re.fullmatch(r"-?[0-9]+", value):  # some shells would evaluate it
            raise UmpireError("a value inside $(( )) must be a whole number")
        return value

    def _document(self, opener: re.Match[str], text: str, start: int) -> tuple[str, int]:
        """A quoted here-document expands nothing. So that it can hold a value, its quotes give way to escapes."""
        indent = "\t*" if opener["tabs"] else ""
        closer = re.compile(rf"(?m)^{indent}{re.escape(opener['end'])}$").search(text, start)
        stop = closer.start() if closer else len(text)
        body = re.sub(r"[\\$`]", r"\\\g<0>", text[start:stop]) if opener["quote"] else text[start:stop]
        return re.sub(HOLE, lambda _: self._reference('"'), body), stop
