from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words


class Java(Grammar):
    package = "tree_sitter_java"
    containers = words("class_declaration interface_declaration record_declaration")
    definitions = words(
        "method_declaration constructor_declaration enum_declaration annotation_type_declaration field_declaration"
    )
    imports = words("import_declaration")
    import_order_matters = False
    blocks = words("block class_body constructor_body interface_body switch_block enum_body_declarations")
    strings = words("string_literal character_literal")
    calls = words("method_invocation")

    def name(self, node: Node) -> str:
        if node.type == "field_declaration":
            declarators = node.children_by_field_name("declarator")
            return ", ".join(text_of(declarator.child_by_field_name("name")) for declarator in declarators)
        return super().name(node)
