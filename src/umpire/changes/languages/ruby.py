from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, first, literal_backslashes, text_of, words

_SUITES = words("describe context")
_CASES = words("it specify example test")


class Ruby(Grammar):
    package = "tree_sitter_ruby"
    containers = words("class module")
    definitions = words("method singleton_method")
    blocks = words("body_statement block_body then else do")
    strings = words("string heredoc_body")
    interpolations = words("interpolation")
    transparent = words("parenthesized_statements")
    optional_parentheses = words("argument_list method_parameters")
    lone_comma = words("block_parameters left_assignment_list destructured_parameter")
    calls = words("call")
    prints = words("p ap warn")

    def is_import(self, node: Node) -> bool:
        return _method(node) in ("require", "require_relative")

    def name(self, node: Node) -> str:
        if node.type == "assignment":
            target = node.child_by_field_name("left")
            return text_of(target) if target and target.type == "constant" else ""
        arguments = node.child_by_field_name("arguments")
        if _method(node) in _SUITES | _CASES and arguments and arguments.named_child_count:
            return ("test " if _method(node) in _CASES else "suite ") + text_of(first(arguments)).strip("\"'")
        return super().name(node)

    def body(self, node: Node) -> Node | None:
        block = node.child_by_field_name("block") if _method(node) in _SUITES else None
        return block.child_by_field_name("body") if block else super().body(node)

    def quoted(self, opening: str, text: str) -> str:
        return super().quoted(opening, literal_backslashes(text) if opening == "'" else text)


def _method(node: Node) -> str:
    return text_of(node.child_by_field_name("method")) if node.type == "call" else ""
