from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words

_STDIO = "FILE EOF fopen fgets fputs fprintf sprintf snprintf sscanf scanf getchar putchar perror"


class C(Grammar):
    package = "tree_sitter_c"
    definitions = words(
        "function_definition declaration type_definition struct_specifier enum_specifier union_specifier "
        "preproc_def preproc_function_def"
    )
    imports = words("preproc_include")
    blocks = words("compound_statement field_declaration_list declaration_list")
    strings = words("string_literal char_literal system_lib_string")
    debug_imports = {"<stdio.h>": _STDIO, "<cstdio>": _STDIO, "<iostream>": "cin cout ostream istream"}  # noqa: RUF012

    def expand(self, node: Node) -> list[Node] | None:
        """An include guard wraps a whole header, and says nothing about it."""
        if (
            node.type != "preproc_ifdef"
            or node.children[0].type != "#ifndef"
            or node.child_by_field_name("alternative")
        ):
            return None
        name, *members = (child for child in node.named_children if child.type != "comment")
        defines = members and members[0].type == "preproc_def" and not members[0].child_by_field_name("value")
        return members if defines and self.name(members[0]) == text_of(name) else None

    def name(self, node: Node) -> str:
        if len(node.children_by_field_name("declarator")) > 1:
            return ""
        name = "".join(super().name(node).split())
        if name.startswith("TEST") and node.type == "function_definition":
            return "test " + text_of(node.child_by_field_name("declarator")).rpartition(",")[2].strip(" \n)")
        return name


class Cpp(C):
    package = "tree_sitter_cpp"
    wrappers = words("template_declaration")
    containers = words("class_specifier struct_specifier namespace_definition")
    definitions = C.definitions | words("field_declaration alias_declaration")

    def is_debug(self, statement: Node, head: str) -> bool:
        streams = head.removeprefix("std::").startswith(("cout", "cerr", "clog")) and head.partition("<<")[1]
        return (statement.type == "expression_statement" and bool(streams)) or super().is_debug(statement, head)
