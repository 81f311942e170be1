"""Puts values into a shell command as data.

Each value is assigned to a variable ahead of the command, which only refers to it. A shell never reads what a variable
holds as syntax, so a mistake here about quoting can split a word, but cannot run one.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from umpire.system.errors import UmpireError

HOLE = "\0"  # stands for the next value

_CLOSERS = {"'": "'", '"': '"', "`": "`", "(": ")", "$((": "))"}
_REFERENCES = {"'": "'\"${%s}\"'", '"': "${%s}"}
_HERE_DOCUMENT = r"(?<!<)<<(?P<tabs>-?)[ \t]*(?P<quote>['\"\\]?)(?P<end>[\w.-]+)['\"]?"
_TOKEN = re.compile(rf"(?s){_HERE_DOCUMENT}|\\[^\0]|\$\(\(|\$\(|.")


def fill(command: str, values: Sequence[str]) -> str:
    if any("\0" in value for value in values):
        raise UmpireError("a value holds a NUL character, which no command can be given")
    if not values:
        return command
    assignments = "".join(f"_value{number}={shlex.quote(value)}\n" for number, value in enumerate(values))
    return assignments + _Filler(values).script(command)


class _Filler:
    def __init__(self, values: Sequence[str]) -> None:
        self._values = iter(enumerate(values))

    def script(self, text: str) -> str:
        parts, inside, documents, at = [], [""], [], 0
        while token := _TOKEN.match(text, at):
            word, at, context = token[0], token.end(), inside[-1]
            is_code = context in ("", "(", "`")
            if len(word) > 1 and (context == "'" or (token["end"] and not is_code)):
                word, at = word[0], token.start() + 1
            if word == HOLE:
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
                at = len(text) if (end := text.find("\n", at)) < 0 else end
                word = re.sub(HOLE, lambda _: self._reference('"'), text[token.start() : at])
            elif is_code and word == "\n":
                while documents:
                    body, at = self._document(documents.pop(0), text, at)
                    word += body
            parts.append(word)
        return "".join(parts)

    def _reference(self, context: str) -> str:
        number, value = next(self._values)
        if context != "$((":
            return _REFERENCES.get(context, '"${%s}"') % f"_value{number}"
        if not re.fullmatch(r"-?[0-9]+", value):  # some shells would evaluate it
            raise UmpireError("a value inside $(( )) must be a whole number")
        return value

    def _document(self, opener: re.Match[str], text: str, start: int) -> tuple[str, int]:
        """A quoted here-document expands nothing. So that it can hold a value, its quotes give way to escapes."""
        end = re.compile(rf"(?m)^{chr(9) + '*' if opener['tabs'] else ''}{re.escape(opener['end'])}$")
        stop = found.start() if (found := end.search(text, start)) else len(text)
        body = re.sub(r"[\\$`]", r"\\\g<0>", text[start:stop]) if opener["quote"] else text[start:stop]
        return re.sub(HOLE, lambda _: self._reference('"'), body), stop
