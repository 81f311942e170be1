"""Splits shell text into words and operators, with quoting, here-documents and substitutions."""

from __future__ import annotations

_OPERATORS = ("&>>", "<<<", "<<-", "&&", "||", ";;", "|&", "&>", ">>", ">&", ">|", "<<", "<&", "<>", *";&|()<>\n")
_BREAKS = frozenset(" \t\r\n;&|()<>")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


class ShellSyntaxError(ValueError):
    """The text is not shell that this reader can follow."""


class Piece:
    """Part of a word. `kind` is text, variable, commands (a substitution) or unknown."""

    __slots__ = ("kind", "quoted", "text", "tokens")

    def __init__(self, kind: str, text: str, quoted: bool, tokens: list[Token] | None = None) -> None:
        self.kind, self.text, self.quoted, self.tokens = kind, text, quoted, tokens or []


class Token:
    """An operator, or a word (`operator` is empty). A here-document's operator holds its body as `pieces`."""

    __slots__ = ("descriptor", "operator", "pieces")

    def __init__(self, operator: str, pieces: list[Piece], descriptor: str = "") -> None:
        self.operator, self.pieces, self.descriptor = operator, pieces, descriptor


class Lexer:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0

    def tokens(self, nested: bool = False) -> list[Token]:
        """Reads to the end of the text, or of the `$(...)` that has just been opened."""
        text, depth = self.text, 0
        found: list[Token] = []
        awaited: list[tuple[Token, list[Piece]]] = []
        while self.at < len(text):
            char = text[self.at]
            if char in " \t\r":
                self.at += 1
            elif text.startswith("\\\n", self.at):
                self.at += 2
            elif char == "#":
                self.at = self._line_end()
            elif char == ")" and nested and not depth:
                self.at += 1
                return found
            elif token := self._operator():
                found.append(token)
                depth += (token.operator == "(") - (token.operator == ")")
                if token.operator in ("<<", "<<-"):
                    while text[self.at : self.at + 1] in (" ", "\t"):
                        self.at += 1
                    awaited.append((token, self._word()))
                elif token.operator == "\n":
                    while awaited:
                        self._here_document(*awaited.pop(0))
            else:
                found.append(Token("", self._word()))
        if nested:
            raise ShellSyntaxError("unclosed $(")
        return found

    def _line_end(self) -> int:
        end = self.text.find("\n", self.at)
        return len(self.text) if end < 0 else end

    def _operator(self) -> Token | None:
        text, at = self.text, self.at
        descriptor = text[at] if text[at].isdigit() and text[at + 1 : at + 2] in ("<", ">") else ""
        at += len(descriptor)
        if text[at] not in _BREAKS or (not descriptor and text.startswith(("<(", ">("), at)):
            return None
        operator = next(each for each in _OPERATORS if text.startswith(each, at))
        self.at = at + len(operator)
        return Token(operator, [], descriptor)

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
            else:
                while self.at < len(text) and text[self.at] not in _BREAKS and text[self.at] not in "'\"\\$`":
                    self.at += 1
                pieces.append(Piece("text", text[start : self.at], False))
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
        while (char := text[self.at : self.at + 1]) != "'":
            if not char:
                raise ShellSyntaxError("unclosed $'")
            if char == "\\":
                self.at += 1
                escaped = text[self.at : self.at + 1]
                char = _ESCAPES.get(escaped, "\\" + escaped)
                kind = kind if escaped in _ESCAPES else "unknown"
            chars.append(char)
            self.at += 1
        self.at += 1
        return Piece(kind, "".join(chars), True)

    def _expanding(self, closer: str) -> list[Piece]:
        """The inside of double quotes or, with no closer, of a here-document."""
        text = self.text
        pieces: list[Piece] = []
        chars: list[str] = []
        while (char := text[self.at : self.at + 1]) != closer:
            if not char:
                raise ShellSyntaxError('unclosed "')
            if char in "$`":
                pieces += [Piece("text", "".join(chars), True), self._expansion(quoted=True)]
                chars = []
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
        kind, tokens = "unknown", None
        self.at += 1
        if text[start] == "`":
            kind, tokens = "commands", Lexer(self._until("`")).tokens()
        elif text.startswith("(", self.at):
            self.at += 1
            tokens = self.tokens(nested=True)
            kind, tokens = ("unknown", None) if text.startswith("$((", start) else ("commands", tokens)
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
