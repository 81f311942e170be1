"""Splits shell text into words and operators, with quoting, here-documents and substitutions.

tree-sitter-bash is not used here. It refuses some valid commands (`cat <<A; b`) and splits some words where bash does
not, and the agent's permission rules depend on seeing the words that bash sees.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field

_OPERATOR = re.compile(r"(\d(?=[<>]))?(&>>|<<<|<<-|&&|\|\||;;|\|&|&>|>>|>&|>\||<<|<&|<>|[;&|()<>\n])")
_BREAKS = frozenset(" \t\r\n;&|()<>")
_UNQUOTED_TEXT = re.compile(r"""[^ \t\r\n;&|()<>'"\\$`]+""")
_PLAIN_WORD = re.compile(_UNQUOTED_TEXT.pattern + r"+(?=[ \t\r\n;&|()]|\Z)")
_QUOTED_TEXT = re.compile(r"""[^"\\$`]+""")
_SUBSCRIPT = re.compile(r"\w+\[[^\]\n$`'\"]*\]\+?=")  # as in `bits[1<<2]=x`
_BEFORE_A_COMMAND = frozenset(("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "for"))
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


class ShellSyntaxError(ValueError):
    """The text is not shell that this reader can follow."""


@dataclass(slots=True)
class Piece:
    """Part of a word. `kind` is text, variable, commands (a substitution) or unknown."""

    kind: str
    text: str
    quoted: bool
    tokens: list[Token] = field(default_factory=list)


@dataclass(slots=True)
class Token:
    """An operator, or a word (`operator` is empty). A here-document's operator holds its body as `pieces`."""

    operator: str
    pieces: list[Piece]
    descriptor: str = ""

    @property
    def bare(self) -> str:
        """The word, if it is written with no quotes or expansions."""
        is_bare = not self.operator and len(self.pieces) == 1 and not self.pieces[0].quoted
        return self.pieces[0].text if is_bare else ""


def _literal(text: str) -> Token:
    return Token("", [Piece("text", text, True)])


class Lexer:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self._not_arithmetic: set[int] = set()  # places already tried, or nesting would take exponential time

    def tokens(self, nested: bool = False) -> list[Token]:
        """Reads to the end of the text, or of the `$(...)` that has just been opened."""
        text, depth, starts_command = self.text, 0, True
        found: list[Token] = []
        awaited: list[tuple[Token, list[Piece]]] = []
        while self.at < len(text):
            char = text[self.at]
            expression = self._expression() if starts_command and char in "([" else []
            subscript = _SUBSCRIPT.match(text, self.at) if starts_command and not expression else None
            if expression:
                found += expression
            elif char in " \t\r":
                self.at += 1
            elif char == "\\" and text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.at = self._line_end()
            elif char == ")" and nested and not depth:
                self.at += 1
                return found
            elif plain := _PLAIN_WORD.match(text, self.at):  # most words, read in one step
                found.append(Token("", [Piece("text", plain[0], False)]))
                self.at = plain.end()
                starts_command = starts_command and plain[0] in _BEFORE_A_COMMAND
            elif subscript:
                self.at = subscript.end()
                found.append(Token("", [Piece("text", subscript[0], False), *self._word()]))
            elif token := self._operator():
                found.append(token)
                depth += (token.operator == "(") - (token.operator == ")")
                starts_command = "<" not in token.operator and ">" not in token.operator
                if token.operator in ("<<", "<<-"):
                    while text[self.at : self.at + 1] in (" ", "\t"):
                        self.at += 1
                    awaited.append((token, self._word()))
                elif token.operator == "\n":
                    while awaited:
                        self._here_document(*awaited.pop(0))
            else:
                found.append(Token("", self._word()))
                starts_command = False
        if nested:
            raise ShellSyntaxError("unclosed $(")
        return found

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _operator(self) -> Token | None:
        match = _OPERATOR.match(self.text, self.at)
        if not match or self.text.startswith(("<(", ">("), self.at):
            return None
        self.at = match.end()
        return Token(match[2], [], match[1] or "")

    def _expression(self) -> list[Token]:
        """The words of `(( ... ))` or `[[ ... ]]`, if one starts here. In these, `<` and `&&` are not the shell's."""
        if self.text.startswith(("[[ ", "[[\t", "[[\n"), self.at):
            return self._condition()
        if arithmetic := self._arithmetic(self.at, "((", "))"):
            return [_literal("(("), Token("", [arithmetic])]
        return []

    def _condition(self) -> list[Token]:
        text, words = self.text, []
        while self.at < len(text):
            if text[self.at].isspace():
                self.at += 1
            elif token := self._operator():
                words.append(_literal(token.descriptor + token.operator))
            elif pieces := self._word():
                words.append(Token("", pieces))
                if words[-1].bare == "]]":
                    return words
        raise ShellSyntaxError("unclosed [[")

    def _arithmetic(self, start: int, opener: str, closer: str) -> Piece | None:
        """With the commands that it substitutes. None if it is not there, as in `((a; b) | c)`: two subshells."""
        text, inner, depth = self.text, Lexer(self.text), 0
        if not text.startswith(opener, start) or start in self._not_arithmetic:
            return None
        inner.at, inner._not_arithmetic = start + len(opener), self._not_arithmetic
        substituted: list[Token] = []
        with suppress(ShellSyntaxError):
            while inner.at < len(text) and (depth or text[inner.at] != closer[0]):
                if text[inner.at] in "$`":
                    substituted += [*inner._expansion(quoted=True).tokens, Token(";", [])]
                elif text[inner.at] in "'\"\\":
                    substituted += [token for piece in inner._word() for token in (*piece.tokens, Token(";", []))]
                else:
                    depth += (text[inner.at] == opener[-1]) - (text[inner.at] == closer[0])
                    inner.at += 1
            if text.startswith(closer, inner.at):
                self.at = inner.at + len(closer)
                return Piece("unknown", text[start : self.at], True, substituted)
        self._not_arithmetic.add(start)
        return None

    def _word(self) -> list[Piece]:
        text = self.text
        pieces: list[Piece] = []
        while self.at < len(text):
            start, char = self.at, text[self.at]
            if not pieces and text.startswith(("<(", ">("), start):
                self.at += 2
                tokens = self.tokens(nested=True)
                pieces.append(Piece("unknown", text[start : self.at], True, tokens))
            elif char in _BREAKS:
                break
            elif char == "'":
                self.at += 1
                pieces.append(Piece("text", self._until("'"), True))
            elif char == '"':
                self.at += 1
                pieces += self._expanding('"')
            elif char == "\\":
                self.at += 2
                if text[start + 1 : self.at] != "\n":
                    pieces.append(Piece("text", text[start + 1 : self.at], True))
            elif text.startswith("$'", start):
                pieces.append(self._ansi_quoted())
            elif text.startswith('$"', start):
                self.at += 1
            elif char in "$`":
                pieces.append(self._expansion(quoted=False))
            elif run := _UNQUOTED_TEXT.match(text, start):
                self.at = run.end()
                pieces.append(Piece("text", run[0], False))
        return pieces

    def _until(self, closer: str) -> str:
        end = self.text.find(closer, self.at)
        if end < 0:
            raise ShellSyntaxError(f"unclosed {closer}")
        inside, self.at = self.text[self.at : end], end + len(closer)
        return inside

    def _ansi_quoted(self) -> Piece:
        text, kind, chars = self.text, "text", []
        self.at += 2
        while not text.startswith("'", self.at):
            char = text[self.at : self.at + 1]
            if not char:
                raise ShellSyntaxError("unclosed $'")
            if char == "\\":
                self.at += 1
                escaped = text[self.at : self.at + 1]
                char = _ESCAPES.get(escaped, "\\" + escaped)
                if escaped not in _ESCAPES:
                    kind = "unknown"
            chars.append(char)
            self.at += 1
        self.at += 1
        return Piece(kind, "".join(chars), True)

    def _expanding(self, closer: str) -> list[Piece]:
        """The inside of double quotes or, with no closer, of a here-document."""
        text = self.text
        pieces: list[Piece] = []
        chars: list[str] = []
        while True:
            char = text[self.at : self.at + 1]
            if char == closer:
                break
            if not char:
                raise ShellSyntaxError('unclosed "')
            if char in "$`":
                pieces += [Piece("text", "".join(chars), True), self._expansion(quoted=True)]
                chars = []
                continue
            if run := _QUOTED_TEXT.match(text, self.at):
                chars.append(run[0])
                self.at = run.end()
                continue
            following = text[self.at + 1 : self.at + 2]
            if char == "\\" and following and following in "$`\\\n" + closer:
                char = following.strip("\n")
                self.at += 1
            chars.append(char)
            self.at += 1
        self.at += 1
        return [*pieces, Piece("text", "".join(chars), True)]

    def _expansion(self, quoted: bool) -> Piece:
        text, start = self.text, self.at
        if arithmetic := self._arithmetic(start, "$((", "))") or self._arithmetic(start, "$[", "]"):
            return arithmetic
        kind = "unknown"
        tokens: list[Token] = []
        self.at += 1
        if text[start] == "`":
            kind, tokens = "commands", Lexer(self._until("`")).tokens()
        elif text.startswith("(", self.at):
            self.at += 1
            kind, tokens = "commands", self.tokens(nested=True)
        elif text.startswith("{", self.at):
            kind = "variable" if self._until("}")[1:].isidentifier() else "unknown"
        elif text[self.at : self.at + 1] in tuple("?!#$@*-0123456789"):
            self.at += 1
        else:
            while text[self.at : self.at + 1].isalnum() or text.startswith("_", self.at):
                self.at += 1
            kind = "variable" if self.at > start + 1 else "text"
        return Piece(kind, text[start : self.at], quoted, tokens)

    def _here_document(self, token: Token, marker: list[Piece]) -> None:
        last, lines = "".join(piece.text for piece in marker), []
        while self.at < len(self.text):
            end = self._line_end()
            line, self.at = self.text[self.at : end], end + 1
            line = line.lstrip("\t") if token.operator == "<<-" else line
            if line.removesuffix("\r") == last:
                break
            lines.append(line + "\n")
        body = "".join(lines)
        literal = any(piece.quoted for piece in marker)
        token.pieces = [Piece("text", body, True)] if literal else Lexer(body)._expanding("")
