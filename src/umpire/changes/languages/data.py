from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, first, text_of, words

_YAML_1_1_BOOLEANS = words("y n yes no on off")


class _Data(Grammar):
    """Each key is a definition, and a key that holds a mapping is a container."""

    transparent = words("")

    def number(self, text: str) -> str:
        return text


class Json(_Data):
    package = "tree_sitter_json"
    blocks = words("object array")

    def expand(self, node: Node) -> list[Node] | None:
        return node.children if node.type == "object" and node.named_child_count else None

    def name(self, node: Node) -> str:
        return text_of(node.child_by_field_name("key"))[1:-1]

    def body(self, node: Node) -> Node | None:
        value = node.child_by_field_name("value")
        return value if value and value.type == "object" else None


class Yaml(_Data):
    package = "tree_sitter_yaml"
    blocks = words("block_mapping block_sequence")
    strings = words("string_scalar single_quote_scalar double_quote_scalar block_scalar")
    transparent = words("flow_node block_node plain_scalar")

    def expand(self, node: Node) -> list[Node] | None:
        if node.type == "document" and node.parent:
            several = sum(child.type == "document" for child in node.parent.children) > 1
            return None if several else node.named_children
        return node.named_children if node.type in ("block_node", "block_mapping") else None

    def name(self, node: Node) -> str:
        return text_of(node.child_by_field_name("key")).strip("\"'")

    def body(self, node: Node) -> Node | None:
        value = node.child_by_field_name("value")
        return next((child for child in value.children if child.type == "block_mapping"), None) if value else None

    def quoted(self, opening: str, text: str) -> str:
        if opening:
            return text.replace("''", "'").replace("\\", "\\\\") if opening == "'" else super().quoted(opening, text)
        if text.startswith(("|", ">")):
            header, *lines = text.split("\n")
            margin = min((len(line) - len(line.lstrip(" ")) for line in lines if line.strip()), default=0)
            return "\n".join(["\0" + header.rstrip(), *(line[margin:] for line in lines)]).rstrip("\n")
        return "\0" + text if text.lower() in _YAML_1_1_BOOLEANS else " ".join(text.split()).replace("\\", "\\\\")


class Toml(_Data):
    package = "tree_sitter_toml"
    blocks = words("array inline_table")
    strings = words("string quoted_key bare_key")
    statement_lists = words("table table_array_element")

    def name(self, node: Node) -> str:
        return text_of(first(node)).replace('"', "").replace("'", "")

    def quoted(self, opening: str, text: str) -> str:
        return text.replace("\\", "\\\\") if opening.startswith("'") else super().quoted(opening, text)
