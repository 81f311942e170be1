from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, text_of, words


class Python(Grammar):
    package = "tree_sitter_python"
    wrappers = words("decorated_definition expression_statement")
    containers = words("class_definition")
    definitions = words("function_definition")
    imports = words("import_statement import_from_statement future_import_statement")
    strings = words("string format_specifier")
    interpolations = words("interpolation format_expression")
    transparent = words("parenthesized_expression tuple_pattern case_pattern")
    optional_parentheses = words(
        "tuple tuple_pattern with_clause import_from_statement future_import_statement generator_expression"
    )
    lone_comma = words("tuple tuple_pattern expression_list pattern_list subscript expression_statement")
    rewritten = words("class_definition")
    aliases = {"expression_list": "tuple", "pattern_list": "tuple", "tuple_pattern": "tuple"}  # noqa: RUF012
    calls = words("call")
    debug_imports = dict.fromkeys(words("pdb ipdb pprint logging traceback sys icecream ic"), "")

    def prepare(self, text: str) -> str:
        """The grammar lacks Python 3.15's `lazy import`. A marker stands for the word, as laziness can be a fix."""
        if "lazy import " not in text and "lazy from " not in text:
            return text
        return "\n".join(
            line.replace("lazy ", "import __lazy__; ", 1)
            if line.lstrip().startswith(("lazy import ", "lazy from "))
            else line
            for line in text.split("\n")
        )

    def is_import(self, node: Node) -> bool:
        return node.type in self.imports or (node.type == "assignment" and self.name(node) == "__all__")

    def name(self, node: Node) -> str:
        if node.type == "assignment":
            target = node.child_by_field_name("left")
            return text_of(target) if target and target.type == "identifier" else ""
        if node.type == "if_statement" and text_of(node.child_by_field_name("condition")).startswith("__name__"):
            return "(main)"
        return super().name(node)

    def rewrite(self, node: Node, children: list[Node]) -> list[Node]:
        """`class A():` is `class A:`."""
        return [child for child in children if child.type != "argument_list" or child.named_child_count]

    def needs_parentheses(self, node: Node) -> bool:
        return node.type == "case_pattern" and node.child_count > 1  # the sign of `case -1`

    def quoted(self, opening: str, text: str) -> str:
        if ">>> " in text and len(opening) >= 3:
            text = "\n".join(line.strip() for line in text.strip().split("\n"))  # a doctest, which formatters indent
        if "f" in opening.lower():
            text = text.replace("{{", "{").replace("}}", "}")
        return text.replace("\\", "\\\\") if "r" in opening.lower() else super().quoted(opening, text)

    def string_kind(self, prefix: str) -> str:
        return prefix.lower().strip("fru")

    def is_prose(self, statement: Node) -> bool:
        if statement.type != "expression_statement" or statement.child_count != 1:
            return False
        string = statement.children[0]
        if string.type != "string" or any(child.type == "interpolation" for child in string.children):
            return False
        return ">>>" not in text_of(string)  # a doctest runs

    def is_debug(self, statement: Node, head: str) -> bool:
        if statement.type == "import_statement":
            return head in ("import pdb", "import ipdb")
        assigned = head.partition("=")[2].lstrip()
        if statement.type == "expression_statement" and assigned.startswith("logging.getLogger("):
            return True
        return super().is_debug(statement, head)
