"""What Umpire must know about a language. Each module of `languages` fills this in for one."""

from __future__ import annotations

from importlib import import_module

from tree_sitter import Language, Node, Parser, Tree

from umpire.changes.diff import common_edges
from umpire.changes.syntax.statement import is_debug_call


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "surrogateescape") if node else ""


def members(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def first(node: Node) -> Node | None:
    return next(iter(members(node)), None)


def literal_backslashes(text: str) -> str:
    """Single-quoted text of Ruby or PHP, as it would be written between double quotes."""
    return "\\\\".join(part.replace("\\'", "'").replace("\\", "\\\\") for part in text.split("\\\\"))


class Grammar:
    """The sets hold tree-sitter node types."""

    package = ""
    entry = "language"

    # Splitting a file into definitions.
    wrappers = words("")  # the definition is their last named child
    prefixes = words("")  # they belong to the definition that follows
    containers = words("")  # definitions whose body holds more definitions
    definitions = words("")
    imports = words("")
    import_order_matters = True

    # Reading statements.
    blocks = words("block")  # their children are statements
    statement_lists = words("")  # they hold statements among their keywords, with no block of their own
    strings = words("string")
    interpolations = words("")
    transparent = words("parenthesized_expression")  # with one named child, they are that child
    optional_parentheses = words("")
    lone_comma = words("")  # a trailing comma counts when it is the only one
    kept_semicolon = words("")
    rewritten = words("")  # they go through `rewrite`
    aliases: dict[str, str] = {}  # noqa: RUF012

    # Telling investigation from a fix.
    calls = words("call_expression")
    prints = words("")
    debug_imports: dict[str, str] = {}  # noqa: RUF012 - a module, and the names that show it is really used

    _parser: Parser | None = None

    def parse(self, source: bytes, earlier: tuple[bytes, Tree] | None = None) -> Tree:
        """With an earlier version of the same file, only the stretch that differs is parsed."""
        if self._parser is None:
            self._parser = Parser(Language(getattr(import_module(self.package), self.entry)()))
        if earlier is None:
            return self._parser.parse(source)
        old, tree = earlier[0], earlier[1].copy()
        old_lines, new_lines = old.splitlines(keepends=True), source.splitlines(keepends=True)
        head, tail = common_edges(old_lines, new_lines)
        start = sum(map(len, old_lines[:head]))
        kept = sum(map(len, old_lines[len(old_lines) - tail :]))
        old_end, new_end = len(old) - kept, len(source) - kept
        tree.edit(start, old_end, new_end, _point(old, start), _point(old, old_end), _point(source, new_end))
        return self._parser.parse(source, tree)

    def prepare(self, text: str) -> str:
        """The text to parse. Lines stay where they are."""
        return text

    def expand(self, node: Node) -> list[Node] | None:
        """The members of a node that only groups them; None for any other node."""
        return None

    def is_import(self, node: Node) -> bool:
        """It only brings names in or hands them out."""
        return node.type in self.imports

    def name(self, node: Node) -> str:
        """The name of a definition; empty for any other statement."""
        if node.type not in self.definitions and node.type not in self.containers:
            return ""
        while inner := node.child_by_field_name("declarator"):
            node = inner
        return text_of(node.child_by_field_name("name") or (None if node.child_count else node))

    def body(self, node: Node) -> Node | None:
        """The node whose children are a container's members."""
        return node.child_by_field_name("body") if node.type in self.containers else None

    def statement(self, node: Node) -> Node:
        """The node that stands for a statement."""
        return node

    def rewrite(self, node: Node, children: list[Node]) -> list[Node]:
        """The children in a canonical form, so that spellings with the same meaning compare equal."""
        return children

    def needs_parentheses(self, node: Node) -> bool:
        """For a transparent node whose parentheses mean something that the tree does not show."""
        return False

    def string_kind(self, prefix: str) -> str:
        """What a string's prefix adds to its meaning."""
        return prefix

    def quoted(self, opening: str, text: str) -> str:
        """A stretch of a string, the same for each style of quotes."""
        if "\\" not in text:
            return text
        return "\\\\".join(map(_plain_escapes, text.split("\\\\")))

    def number(self, text: str) -> str:
        text = text.lower()
        if "." not in text or text.startswith("0x"):
            return text
        whole, _, rest = text.partition(".")
        tail = rest.lstrip("0123456789")
        return f"{whole or 0}.{rest[: len(rest) - len(tail)].rstrip('0')}{tail.replace('e+', 'e')}"

    def is_prose(self, statement: Node) -> bool:
        """A statement that does nothing, such as a docstring."""
        return statement.type == "empty_statement" or (statement.child_count == 1 and statement.children[0].type == ";")

    def is_debug(self, statement: Node, head: str) -> bool:
        """`head` is the start of the statement's text."""
        call = first(statement) if statement.type == "expression_statement" else statement
        return call is not None and call.type in self.calls and is_debug_call(head, self.prints)


def _point(text: bytes, at: int) -> tuple[int, int]:
    """The row and column of a byte."""
    return text.count(b"\n", 0, at), at - text.rfind(b"\n", 0, at) - 1


def _plain_escapes(text: str) -> str:
    """No escaped quotes, and hexadecimal digits in lower case."""
    start, *escapes = text.split("\\")
    for escape in escapes:
        end = {"x": 3, "u": 5, "U": 9}.get(escape[:1], 1)
        start += escape if escape[:1] in ("'", '"') else "\\" + escape[:1] + escape[1:end].lower() + escape[end:]
    return start
