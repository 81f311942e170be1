"""Turns a syntax tree into statements, leaving out all that a formatter may change."""

from __future__ import annotations

import re

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar
from umpire.changes.syntax.statement import CONSTANT, CONSTANTS, LITERAL, MARK, NAME, OTHER, Statement
from umpire.changes.syntax.tokens import token_statements

IGNORED = frozenset(("comment", "line_comment", "block_comment", "html_comment", "line_continuation"))
PUNCTUATION = frozenset(("{", "}", "[", "]", "(", ")", ";", ",", "end", "then", "do", "\n", "\0", ""))
_CLOSERS = frozenset((")", "]", "}", ">", "|"))
_NAMES = frozenset(("name", "constant", "variable_name", "instance_variable", "string_fragment"))
_GUARDS = frozenset(("if_statement", "for_statement", "for_in_statement", "try_statement", "if"))
_NUMBER = re.compile("number|int_|integer|float|real_")
_EFFECTS = ("call", "invocation", "assign", "update", "await", "named_expression", "declaration", "new_", "creation")


class Walker:
    def __init__(self, grammar: Grammar, source: bytes) -> None:
        self.grammar, self.source = grammar, source
        self.statements: list[Statement] = []
        self.skip: Node | None = None  # a container's body, whose members are definitions of their own
        self._shape: list[str] = []
        self._nesting = MARK
        self._span: list[Node] = []

    def statement(self, node: Node) -> None:
        if node.type in IGNORED or self.grammar.is_prose(node):
            return
        start, nesting = len(self.statements), self._nesting
        self._visit(self.grammar.statement(node), "")
        self._flush()
        made = self.statements[start:]
        head = self._text(node.start_byte, min(node.end_byte, node.start_byte + 80))
        if self.grammar.is_debug(node, head) or (node.type in _GUARDS and _only_guards_debugging(made, nesting)):
            for statement in made:
                statement.debug = True

    def _visit(self, node: Node, parent: str) -> None:
        grammar, kind = self.grammar, node.type
        if kind in IGNORED:
            return
        if kind in grammar.strings and node.is_named:
            self._string(node)
        elif not node.child_count:
            self._leaf(node, kind)
        elif kind == "expression_statement" and parent in grammar.rewritten:
            self._aside(node)
        elif kind == "concatenated_string":
            self._concatenation(node)
        elif node == self.skip:
            return
        elif kind in grammar.blocks:
            self._block(node, parent)
        elif kind in grammar.statement_lists:
            self._block(node, kind, keywords=True)
        else:
            children = [child for child in node.children if child.type not in IGNORED]
            if kind in grammar.rewritten:
                children = grammar.rewrite(node, children)
            children = self._without_separators(kind, children)
            if kind in grammar.transparent:
                inner = [child for child in children if child.is_named or child.type == ","]
                if len(inner) == 1 and not grammar.needs_parentheses(node):
                    self._visit(inner[0], parent)
                    return
            self._shape.append(MARK + grammar.aliases.get(kind, kind))
            for child in children:
                self._visit(child, kind)
            self._shape.append(MARK)

    def _without_separators(self, kind: str, children: list[Node]) -> list[Node]:
        grammar = self.grammar
        if kind in grammar.optional_parentheses:
            children = [child for child in children if child.type not in ("(", ")")]
        if children and children[-1].type in (";", "\n") and kind not in grammar.kept_semicolon:
            children = children[:-1]
        last = len(children) - 1
        if last > 0 and children[last].type in _CLOSERS:
            last -= 1
        trailing = last > 0 and children[last].type == "," and children[last - 1].type not in (",", "[")
        if trailing and (kind not in grammar.lone_comma or any(child.type == "," for child in children[:last])):
            return children[:last] + children[last + 1 :]
        return children

    def _block(self, node: Node, parent: str, keywords: bool = False) -> None:
        if not self._span and node.children[0].type in ("{", "["):  # it is a statement of its own
            self._token(node.children[0], OTHER + node.children[0].type)
        self._shape.append(MARK + node.type)
        self._flush()
        outer = self._nesting
        self._nesting += "/" + parent
        for child in node.children:
            if child.is_named or child.type not in ((";", "\n") if keywords else PUNCTUATION):
                self.statement(child)
        self._nesting = outer

    def _leaf(self, node: Node, kind: str) -> None:
        text = self._text(node.start_byte, node.end_byte)
        if text in CONSTANTS:
            self._token(node, CONSTANT + text)
        elif not node.is_named:
            self._token(node, OTHER + text)
        elif _NUMBER.search(kind):
            self._token(node, LITERAL + self.grammar.number(text))
        elif kind == "jsx_text":
            for word in text.split():
                self._token(node, LITERAL + word)
        elif kind == "preproc_arg":
            for statement in token_statements("c", text.replace("\\\n", " ")):
                for token in statement.tokens():
                    self._token(node, token)
        elif "identifier" in kind or kind in _NAMES:
            self._token(node, NAME + text)
        elif kind not in self.grammar.blocks:
            self._token(node, (LITERAL if "literal" in kind or "symbol" in kind else OTHER) + text)

    def _string(self, node: Node) -> None:
        """The quotes are found in the text, since grammars differ in which parts of a string they expose."""
        start, end = node.start_byte, node.end_byte
        prefix, quote = _opening(self._text(start, min(end, start + 8)), node.type)
        start, end = start + len(prefix) + len(quote), end - len(quote)
        character = "char" in node.type or "rune" in node.type
        self._shape.append(f"{MARK}{'character' if character else 'string'}:{self.grammar.string_kind(prefix)}")
        for child in node.named_children:
            if child.type in self.grammar.interpolations:
                self._token(node, LITERAL + self.grammar.quoted(prefix + quote, self._text(start, child.start_byte)))
                self._visit(child, node.type)
                start = child.end_byte
        self._token(node, LITERAL + self.grammar.quoted(prefix + quote, self._text(start, end)))
        self._shape.append(MARK)

    def _aside(self, node: Node) -> None:
        """A statement that a rewrite has lifted out of its block. The statement around it goes on afterwards."""
        around, self._shape, self._span = (self._shape, self._span), [], []
        self.statement(node)
        self._shape, self._span = around

    def _concatenation(self, node: Node) -> None:
        """`"a" "b"` is `"ab"`."""
        shape, opening = self._shape, ""
        for child in node.named_children:
            start = len(shape)
            self._visit(child, node.type)
            if len(shape) > start:
                joins = shape[start] == opening
                opening = shape[start] if child.type in self.grammar.strings else ""
                if joins:
                    shape[start - 2 : start + 2] = [shape[start - 2] + shape[start + 1][1:]]

    def _text(self, start: int, end: int) -> str:
        return self.source[start:end].decode("utf-8", "surrogateescape")

    def _token(self, node: Node, token: str) -> None:
        self._shape.append(token)
        self._span.append(node)

    def _flush(self) -> None:
        if self._span:
            lines = self._span[0].start_point[0] + 1, self._span[-1].end_point[0] + 1
            self.statements.append(Statement([self._nesting, *self._shape], *lines))
        self._shape, self._span = [], []


def _opening(text: str, kind: str) -> tuple[str, str]:
    """A string's prefix (`rb`) and its opening quote; both empty if it has no plain quotes."""
    rest = text.lstrip("bBfFrRtTuUL8$@")
    if not rest.startswith(("'", '"', "`")) or kind.startswith(("heredoc", "block_", "string_scalar", "bare_")):
        return "", ""
    return text[: len(text) - len(rest)], rest[:3] if rest[:3] == rest[0] * 3 else rest[0]


def _only_guards_debugging(statements: list[Statement], nesting: str) -> bool:
    """`if verbose: print(x)`: all that it holds is debugging, and its own header has no effect."""
    inner = [statement for statement in statements if statement.shape[0] != nesting]
    headers = [statement for statement in statements if statement.shape[0] == nesting]
    marks = [mark for header in headers for mark in header.shape[1:] if mark[0] == MARK]
    return (
        bool(inner)
        and all(statement.debug for statement in inner)
        and not any(effect in mark for mark in marks for effect in _EFFECTS)
        and not any(mark.endswith("_statement") and mark[1:] not in _GUARDS for mark in marks)
    )
