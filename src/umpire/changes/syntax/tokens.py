"""Statements for a file that has no grammar or does not parse."""

from __future__ import annotations

import re
from functools import lru_cache

from umpire.changes.syntax.statement import CONSTANT, CONSTANTS, LITERAL, MARK, NAME, OTHER, Statement, is_debug_call

_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_FREE_LAYOUT = {
    "c h cc cpp cxx hh hpp hxx m mm java cs go rs js jsx mjs cjs ts tsx mts cts php kt kts scala swift dart groovy "
    "gradle zig proto sol scss less json jsonc json5": _SLASHES,
    "css": r"/\*[\s\S]*?(?:\*/|\Z)",
    "sql lua": r"--[^\n]*",
    "xml html htm svg csproj props targets": r"<!--[\s\S]*?(?:-->|\Z)",
}
_HASH_COMMENTS = "py pyi ipynb rb rake sh bash zsh yaml yml toml pl pm t r ex exs tf cmake mk makefile dockerfile jl"
_STRING = r"""\"\"\"[\s\S]*?"{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"""
_ANY_COMMENT = r"""'''[\s\S]*?'{3}|#[^\n]*|=begin[\s\S]*?=end|""" + "|".join(_FREE_LAYOUT.values())
_NOT_CODE = re.compile(f"{_ANY_COMMENT}|{_STRING}")  # each choice starts with a literal, which `re` finds quickly
_TOKENS = (
    f"(?P<string>{_STRING})"
    r"|(?P<number>\d[\w.]*)|(?P<name>\w+)|(?P<line>\n[ \t]*)"
    r"|(?P<other>\+\+|--|&&|\|\||\*\*|//|<<|->|=>|::|[<>=!+*/-]=|\S)"
)
_PREPROCESSED = ("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "m", "mm", "cs")
_PYTHON = ("py", "pyi", "ipynb")


def token_statements(suffix: str, text: str) -> list[Statement]:
    """Where layout is free a statement ends at `;`, `{` or `}`; elsewhere at a line's end, and indentation counts."""
    return _Reader(suffix, "\n" + text).read()


@lru_cache(32)  # the text at one turn's end is that at the next one's start
def names_in_code(text: str) -> frozenset[str]:
    """The words outside all that is a string or a comment in any language. It is far quicker than parsing."""
    return frozenset(re.findall(r"[A-Za-z_]\w+", " ".join(set(_NOT_CODE.sub(" ", text).split()))))


class _Reader:
    def __init__(self, suffix: str, text: str) -> None:
        self.suffix, self.text = suffix, text
        self.free = next((comment for suffixes, comment in _FREE_LAYOUT.items() if suffix in suffixes.split()), "")
        self.comment = self.free or (r"(?<!\S)#[^\n]*" if suffix in _HASH_COMMENTS.split() else "")
        self.enders = _statement_enders(self.free)
        self.brackets_continue = suffix in _PYTHON and sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
        self.statements: list[Statement] = []
        self.tokens: list[str] = []
        self.groups: list[int] = []  # for each open bracket, how many commas it has held; a call counts as one
        self.indents, self.indent = [""], ""
        self.line = self.first_line = 0

    def read(self) -> list[Statement]:
        ignored = rf"{self.comment}|\\\n" if self.comment else r"\\\n"
        at = 0
        for match in re.finditer(f"(?P<ignored>{ignored})|{_TOKENS}", self.text):
            self.line += self.text.count("\n", at, match.start())
            at = match.start()
            if match.lastgroup == "line":
                self._end_line(match[0][1:])
            elif match.lastgroup != "ignored":
                self._add(_token(match.lastgroup, match[0]))
        self._flush()
        return self.statements

    def _end_line(self, next_indent: str) -> None:
        directive = self.suffix in _PREPROCESSED and self.tokens[:1] == [OTHER + "#"]
        if directive or not (self.free or (self.brackets_continue and self.groups)):
            self._flush()
            self.indent = next_indent

    def _add(self, token: str) -> None:
        tokens, text = self.tokens, token[1:]
        previous = tokens[-1] if tokens else OTHER
        if not tokens:
            self.first_line = self.line
        if text in ("(", "[", "{"):
            self.groups.append(int(text != "(" or previous[0] == NAME or self.suffix not in (*_PYTHON, "rs")))
        elif text == "," and self.groups:
            self.groups[-1] += 1
        elif text in (")", "]", "}") and self.groups:
            if self.groups.pop() > 1 and previous == OTHER + "," and (self.free or self.brackets_continue):
                tokens.pop()
        elif self.suffix in _PREPROCESSED and token[:2] == previous[:2] == LITERAL + '"':
            token = tokens.pop()[:-1] + text[1:]
        tokens.append(token)
        if text in self.enders and not (self.suffix in _PREPROCESSED and tokens[0] == OTHER + "#"):
            self._flush()

    def _flush(self) -> None:
        if not self.tokens:
            return
        while not self.indent.startswith(self.indents[-1]):
            self.indents.pop()
        if self.indent != self.indents[-1]:
            self.indents.append(self.indent)
        tab = "t" if self.indent.startswith("\t") else ""  # in a Makefile a tab is not just an indent
        nesting = "" if self.free else str(len(self.indents)) + tab
        head = "".join(token[1:] for token in self.tokens[:12])
        debug = bool(self.comment) and "(" in head and is_debug_call(head)
        self.statements.append(Statement([MARK + nesting, *self.tokens], self.first_line, self.line, debug))
        self.tokens = []


def _statement_enders(free_layout_comment: str) -> tuple[str, ...]:
    """The tokens that end a statement. A language's kind of comment tells markup from code."""
    if not free_layout_comment:
        return ()
    return (">",) if free_layout_comment.startswith("<") else (";", "{", "}")


def _token(kind: str | None, text: str) -> str:
    if text in CONSTANTS:
        return CONSTANT + text
    return {"string": LITERAL, "number": LITERAL, "name": NAME}.get(kind or "", OTHER) + text
