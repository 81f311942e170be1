from __future__ import annotations

from tree_sitter import Node

from umpire.changes.syntax.grammar import Grammar, first, members, text_of, words

_SUITES = words("describe suite context")
_CASES = words("it test specify")
_FUNCTIONS = words("arrow_function function_expression")


class JavaScript(Grammar):
    package = "tree_sitter_javascript"
    wrappers = words("export_statement expression_statement ambient_declaration")
    prefixes = words("decorator")
    containers = words("class_declaration abstract_class_declaration internal_module")
    definitions = words(
        "function_declaration generator_function_declaration function_signature method_definition method_signature "
        "public_field_definition interface_declaration type_alias_declaration enum_declaration"
    )
    imports = words("import_statement export_clause")
    blocks = words("statement_block class_body interface_body object_type switch_body")
    strings = words("string template_string")
    interpolations = words("template_substitution")
    transparent = words("parenthesized_expression parenthesized_type union_type")
    rewritten = words("arrow_function new_expression pair binary_expression")
    calls = words("call_expression debugger_statement")

    def is_import(self, node: Node) -> bool:
        if node.type in ("lexical_declaration", "variable_declaration"):
            value = members(node)[0].child_by_field_name("value")
            return len(members(node)) == 1 and "".join(text_of(value)[:40].split()).lstrip("(").startswith("require(")
        if node.type == "assignment_expression" and text_of(node.child_by_field_name("left")) == "module.exports":
            exported = members(node)[-1]
            shorthand = all(member.type.startswith("shorthand") for member in members(exported))
            return exported.type == "object" and shorthand
        return super().is_import(node) or (node.type == "export_statement" and bool(node.child_by_field_name("source")))

    def name(self, node: Node) -> str:
        if node.parent and node.parent.type == "export_statement" and node.parent.children[1].type == "default":
            return ""  # importers call it what they like
        if node.type in ("lexical_declaration", "variable_declaration"):
            name = members(node)[0].child_by_field_name("name")
            return text_of(name) if len(members(node)) == 1 and name and name.type == "identifier" else ""
        if node.type == "field_definition":
            return text_of(node.child_by_field_name("property"))
        if node.type == "assignment_expression":
            owner, _, member = text_of(node.child_by_field_name("left")).rpartition(".")
            return member if owner in ("exports", "module.exports") or owner.endswith(".prototype") else ""
        callee = _test_callee(node)
        arguments = members(members(node)[-1]) if callee else []
        if arguments:
            return ("test " if callee in _CASES else "suite ") + text_of(arguments[0]).strip("\"'`")
        return super().name(node)

    def body(self, node: Node) -> Node | None:
        if _test_callee(node) in _SUITES and self.name(node):
            callback = members(members(node)[-1])[-1]
            body = callback.child_by_field_name("body") if callback.type in _FUNCTIONS else None
            return body if body and body.type == "statement_block" else None
        return super().body(node)

    def rewrite(self, node: Node, children: list[Node]) -> list[Node]:
        if node.type == "binary_expression":
            return _chain(node, children[1].type) if children[1].type in ("&&", "||", "??") else children
        if node.type == "new_expression":
            return [child for child in children if child.type != "arguments" or child.named_child_count]
        if node.type == "pair":
            key = children[0]
            plain = key.type == "string" and key.named_child_count == 1 and text_of(key)[1:-1].isidentifier()
            return [key.named_children[0], *children[1:]] if plain else children
        head = [_sole_parameter(child) if child.type == "formal_parameters" else child for child in children[:-1]]
        return head + self._arrow_body(children[-1])

    def _arrow_body(self, body: Node) -> list[Node]:
        """`=> { log(x); return y }` is `=> y` with a print beside it."""
        *prints, last = members(body) if body.type == "statement_block" and members(body) else [body]
        only_prints = all(
            statement.type == "expression_statement" and self.is_debug(statement, text_of(statement)[:80])
            for statement in prints
        )
        value = first(last) if last.type == "return_statement" and only_prints else None
        return [*prints, value] if value else [body]

    def needs_parentheses(self, node: Node) -> bool:
        """`(a?.b).c` throws where `a?.b.c` does not."""
        chained = ("member_expression", "subscript_expression", "call_expression")
        inner, outer = members(node)[0], node.parent
        return inner.type in chained and bool(outer and outer.type in chained) and "?." in text_of(inner)

    def number(self, text: str) -> str:
        return super().number(text).removesuffix(".")


class TypeScript(JavaScript):
    package = "tree_sitter_typescript"
    entry = "language_typescript"


class Tsx(TypeScript):
    entry = "language_tsx"


def _test_callee(node: Node) -> str:
    """`it` for `it.only(...)`, `describe` for `test.describe(...)`; empty for any other node."""
    if node.type != "call_expression":
        return ""
    names = text_of(node.child_by_field_name("function"))[:40].partition("(")[0].split(".")
    if any(name.startswith(("before", "after", "use")) for name in names):
        return ""
    if "describe" in names[:2]:
        return "describe"
    return names[0] if names[0] in _SUITES | _CASES else ""


def _sole_parameter(parameters: Node) -> Node:
    """`(x) =>` is `x =>`."""
    only = parameters
    while len(members(only)) == 1 and (only == parameters or only.child_count == 1):
        only = members(only)[0]
    return only if only.type == "identifier" else parameters


def _chain(node: Node, operator: str) -> list[Node]:
    """`a && (b && c)` is `a && b && c`."""
    inner = node
    while inner.type == "parenthesized_expression":
        inner = members(inner)[0]
    sign = inner.child_by_field_name("operator") if inner.type == "binary_expression" else None
    if not sign or sign.type != operator:
        return [node]
    left, right = members(inner)
    return [*_chain(left, operator), sign, *_chain(right, operator)]
