from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words


class CSharp(Grammar):
    package = "tree_sitter_c_sharp"
    containers = words(
        "namespace_declaration class_declaration struct_declaration interface_declaration record_declaration"
    )
    definitions = words(
        "method_declaration constructor_declaration property_declaration enum_declaration delegate_declaration"
    )
    imports = words("using_directive")
    import_order_matters = False
    blocks = words("block declaration_list switch_body")
    strings = words("string_literal character_literal interpolated_string_expression")
    interpolations = words("interpolation")
    calls = words("invocation_expression")
    prints = words("Console.Error.WriteLine Debugger.Break")

    def expand(self, node: Node) -> list[Node] | None:
        return node.named_children if node.type == "file_scoped_namespace_declaration" else None

    def name(self, node: Node) -> str:
        if node.type == "field_declaration":
            variables = [child for child in node.named_children if child.type == "variable_declaration"]
            declarators = [child for child in variables[0].named_children if child.type == "variable_declarator"]
            return ", ".join(text_of(declarator.child_by_field_name("name")) for declarator in declarators)
        return super().name(node)
