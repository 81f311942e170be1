"""Statements for a file that has no grammar or does not parse."""

from __future__ import annotations

import re

from umpire.changes.statement import CONSTANT, CONSTANTS, LITERAL, MARK, NAME, OTHER, Statement, is_debug_call

_SLASHES = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
_FREE_LAYOUT = {
    "c h cc cpp cxx hh hpp hxx m mm java cs go rs js jsx mjs cjs ts tsx mts cts php kt kts scala swift dart groovy "
    "gradle zig proto sol scss less json jsonc json5": _SLASHES,
    "css": r"/\*[\s\S]*?(?:\*/|\Z)",
    "sql lua": r"--[^\n]*",
    "xml html htm svg csproj props targets": r"<!--[\s\S]*?(?:-->|\Z)",
}
_HASH_COMMENTS = "py pyi ipynb rb rake sh bash zsh yaml yml toml pl pm t r ex exs tf cmake mk makefile dockerfile jl"
_TOKENS = (
    r"""(?P<string>"{3}[\s\S]*?"{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)"""
    r"|(?P<number>\d[\w.]*)|(?P<name>\w+)|(?P<line>\n[ \t]*)"
    r"|(?P<other>\+\+|--|&&|\|\||\*\*|//|<<|>>|->|=>|::|[<>=!+*/-]=|\S)"
)


def token_statements(suffix: str, text: str) -> list[Statement]:
    """Where layout is free a statement ends at `;`, `{` or `}`; elsewhere at a line's end, and indentation counts."""
    free = next((comment for suffixes, comment in _FREE_LAYOUT.items() if suffix in suffixes.split()), "")
    comment = free or (r"(?<!\S)#[^\n]*" if suffix in _HASH_COMMENTS.split() else "(?!)")
    enders = (">",) if free.startswith("<") else (";", "{", "}") if free else ()
    continues = suffix in ("py", "pyi", "ipynb") and sum(map(text.count, "([{")) == sum(map(text.count, ")]}"))
    statements: list[Statement] = []
    tokens: list[str] = []
    indents, indent, brackets = [""], "", 0
    line = first_line = at = 0

    def flush() -> None:
        nonlocal tokens
        if tokens:
            while not indent.startswith(indents[-1]):
                indents.pop()
            indents.extend([indent] if indent != indents[-1] else [])
            nesting = "" if free else f"{len(indents)}{'t' * indent.startswith(chr(9))}"
            head = "".join(token[1:] for token in tokens[:12])
            debug = bool(
                comment != "(?!)" and "(" in head and "=" not in head.partition("(")[0] and is_debug_call(head)
            )
            statements.append(Statement([MARK + nesting, *tokens], first_line, line, debug))
        tokens = []

    text = "\n" + text
    for match in re.finditer(f"(?P<comment>{comment})|{_TOKENS}", text):
        kind, found = match.lastgroup, match[0]
        line, at = line + text.count("\n", at, match.start()), match.start()
        if kind == "line":
            if not brackets and (not free or tokens[:1] == [OTHER + "#"]):
                flush()
                indent = found[1:]
        elif kind != "comment":
            first_line = first_line if tokens else line
            if found in ("]", "}") and (free or continues) and tokens[-1:] == [OTHER + ","]:
                tokens.pop()
            if continues and kind == "other":
                brackets = max(0, brackets + (found in "([{") - (found in ")]}"))
            tokens.append(_token(kind, found))
            if found in enders:
                flush()
    flush()
    return statements


def _token(kind: str | None, text: str) -> str:
    if text in CONSTANTS:
        return CONSTANT + text
    return {"string": LITERAL, "number": LITERAL, "name": NAME}.get(kind or "", OTHER) + text
