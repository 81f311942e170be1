from __future__ import annotations

import re

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, first, members, text_of, words

_DIVERGING = words("return_expression break_expression continue_expression")


class Rust(Grammar):
    package = "tree_sitter_rust"
    prefixes = words("attribute_item")
    containers = words("mod_item trait_item impl_item")
    definitions = words(
        "function_item function_signature_item struct_item enum_item union_item type_item const_item static_item "
        "macro_definition"
    )
    imports = words("use_declaration")
    import_order_matters = False
    blocks = words("block match_block declaration_list field_declaration_list enum_variant_list")
    strings = words("string_literal char_literal")
    transparent = words("parenthesized_expression use_list")
    lone_comma = words("tuple_pattern tuple_type")
    kept_semicolon = words("expression_statement")
    rewritten = words("match_arm closure_expression use_list")
    calls = words("macro_invocation")
    prints = words("debug info warn error trace")

    def prepare(self, text: str) -> str:
        """Inside an expression, `dbg!(x)` is `(x)`."""
        if "dbg!(" not in text:
            return text
        return re.sub(r"((?<=[;{}])\s*dbg!\([^\n;]*\);)|\bdbg!(?=\()", lambda match: match[1] or "", text)

    def name(self, node: Node) -> str:
        if node.type != "impl_item":
            return super().name(node)
        owner, trait = (text_of(node.child_by_field_name(field)).partition("<")[0] for field in ("type", "trait"))
        return f"{trait} for {owner}" if trait else owner

    def statement(self, node: Node) -> Node:
        """`return x;` is `return x`."""
        inner = first(node) if node.type == "expression_statement" else None
        return inner if inner and inner.type in _DIVERGING else node

    def rewrite(self, node: Node, children: list[Node]) -> list[Node]:
        if node.type == "use_list":
            return sorted((child for child in children if child.is_named), key=text_of)
        return [self._unbraced(child) if child.type == "block" else child for child in children]

    def _unbraced(self, block: Node) -> Node:
        """`=> { x }` is `=> x`."""
        if len(members(block)) != 1:
            return block
        only = self.statement(members(block)[0])
        if only.type == "expression_statement" and only.child_count == 1:
            return only.children[0]
        return block if only.type.endswith(("_statement", "_declaration", "_item", "comment")) else only
