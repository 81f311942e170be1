from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words


class Bash(Grammar):
    package = "tree_sitter_bash"
    definitions = words("function_definition variable_assignment")
    blocks = words("do_group")
    strings = words("string raw_string heredoc_body")
    interpolations = words("simple_expansion expansion command_substitution arithmetic_expansion")
    transparent = words("")
    rewritten = words("subshell for_statement while_statement command_substitution function_definition")
    statement_lists = words("compound_statement if_statement elif_clause else_clause case_item")

    def rewrite(self, node: Node, children: list[Node]) -> list[Node]:
        optional = ("function", "(", ")") if node.type == "function_definition" else (";", "\n")
        return [child for child in children if child.type not in optional]

    def quoted(self, opening: str, text: str) -> str:
        return text.replace("\\", "\\\\") if opening == "'" else text

    def number(self, text: str) -> str:
        return text

    def is_debug(self, statement: Node, head: str) -> bool:
        """A script's standard output is its result, so only its error stream counts as debugging."""
        to_errors = statement.type == "redirected_statement" and text_of(statement).endswith(">&2")
        return head in ("set -x", "set +x") or (to_errors and head.startswith(("echo ", "printf ")))
