from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words


class Go(Grammar):
    package = "tree_sitter_go"
    definitions = words("function_declaration method_declaration")
    imports = words("import_spec")
    import_order_matters = False
    blocks = words("block statement_list field_declaration_list")
    strings = words("interpreted_string_literal raw_string_literal rune_literal")
    debug_imports = dict.fromkeys(words("fmt log os"), "")

    def expand(self, node: Node) -> list[Node] | None:
        return node.named_children if node.type in ("import_declaration", "import_spec_list") else None

    def name(self, node: Node) -> str:
        if node.type in ("type_declaration", "const_declaration", "var_declaration"):
            specs = [child for child in node.named_children if child.type != "comment"]
            if specs and specs[0].type == "var_spec_list":
                specs = specs[0].named_children
            return ", ".join(text_of(name) for spec in specs for name in spec.children_by_field_name("name"))
        if node.type == "method_declaration":
            receiver = text_of(node.child_by_field_name("receiver")).partition("[")[0].strip("() ").split()
            return f"{''.join(receiver[-1:]).lstrip('*')}.{super().name(node)}"
        return super().name(node)

    def quoted(self, opening: str, text: str) -> str:
        return text.replace("\\", "\\\\") if opening == "`" else super().quoted(opening, text)
