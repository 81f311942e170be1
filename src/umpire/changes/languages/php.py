from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, first, literal_backslashes, text_of, words


class Php(Grammar):
    package = "tree_sitter_php"
    entry = "language_php"
    containers = words("class_declaration interface_declaration trait_declaration namespace_definition")
    definitions = words("function_definition method_declaration enum_declaration")
    imports = words("namespace_use_declaration")
    import_order_matters = False
    blocks = words("compound_statement declaration_list switch_block colon_block")
    strings = words("string encapsed_string heredoc nowdoc")
    interpolations = words(
        "variable_name dynamic_variable_name member_access_expression member_call_expression subscript_expression"
    )
    calls = words("function_call_expression member_call_expression scoped_call_expression")
    prints = words("dump dd")

    def name(self, node: Node) -> str:
        if node.type in ("const_declaration", "property_declaration"):
            elements = [child for child in node.named_children if child.type.endswith("_element")]
            return ", ".join(text_of(first(element)).lstrip("$") for element in elements)
        return super().name(node)

    def quoted(self, opening: str, text: str) -> str:
        return super().quoted(opening, literal_backslashes(text) if opening == "'" else text)
