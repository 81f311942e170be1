"""Syntax trees as this package needs them: parsed whatever their errors, and read as plain tokens."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tree_sitter import Node

from umpire.changes.languages import grammar_for
from umpire.changes.syntax.grammar import text_of
from umpire.changes.syntax.statement import CONSTANTS

CALLS = frozenset(
    "call call_expression method_invocation invocation_expression macro_invocation function_call_expression "
    "member_call_expression scoped_call_expression".split()
)
_LAYOUT = frozenset((";", "await", ""))


class Token(NamedTuple):
    text: str  # a string has double quotes, however it was written
    is_literal: bool


@lru_cache(16)
def root_of(path: str, text: str) -> Node | None:
    """None for a language that has no grammar."""
    grammar = grammar_for(path)
    if grammar is None:
        return None
    return grammar.parse(grammar.prepare(text + "\n").encode("utf-8", "surrogateescape")).root_node


def descendants(node: Node) -> Iterator[Node]:
    """The named nodes at and under one, in the order of the text."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def tokens_of(node: Node) -> list[Token]:
    """Without comments, semicolons or trailing commas."""
    tokens: list[Token] = []
    stack = [node]
    while stack:
        node = stack.pop()
        if "comment" in node.type:
            continue
        if is_string(node):
            tokens.append(Token('"' + text_of(node).strip("\"'`") + '"', True))
        elif node.child_count:
            stack += reversed(node.children)
        else:
            text = text_of(node)
            if text in _LAYOUT:
                continue
            if text in ")]}" and tokens and tokens[-1].text == ",":
                tokens.pop()
            tokens.append(Token(text, text in CONSTANTS or text[0].isdigit() or node.type == "simple_symbol"))
    return tokens


def is_string(node: Node) -> bool:
    kind = node.type
    return node.is_named and (kind.endswith(("string", "string_literal")) or kind in ("regex", "char_literal"))


def callee(call: Node) -> str:
    """A call's text up to its first arguments, such as `test.skip` or `$this->assertSame`."""
    head = (call.text or b"")[:120].decode(errors="replace")
    return head.replace("(", " ").replace("`", " ").replace("\n", " ").partition(" ")[0]
