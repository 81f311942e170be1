"""A file as named definitions made of statements. Nothing is read until it is compared."""

from __future__ import annotations

from functools import cached_property

from tree_sitter import Node, Tree

from umpire.changes.languages import grammar_for, suffix_of
from umpire.changes.source import Excerpt, Opaque, Summarised
from umpire.changes.syntax.grammar import Grammar, members, text_of
from umpire.changes.syntax.statement import MARK, Statement
from umpire.changes.syntax.tokens import names_in_code, token_statements
from umpire.changes.syntax.walker import IGNORED, PUNCTUATION, Walker
from umpire.system.digest import digest

# Places that are not named in the code. A named one is the path of names that leads to it.
TOP_LEVEL, IMPORTS, ORDER, EXISTENCE, TOKENS = "(top level)", "(imports)", "(order)", "(file)", "(tokens)"
SEPARATOR = " > "
_MAX_DEPTH = 4
_MAX_KEPT = 100  # outlines
_TEST_MARKS = ("(test)]", "[test]", "::test]")
_BUILD_DIRECTIVES = ("//go:", "#!/", "frozen_string_literal", "-environment ", "@jsx", "-*- coding")
_LINT_DIRECTIVES = ("noqa", "type: ignore", "pyright:", "mypy:", "pylint:", "@ts-", "eslint-", "nolint", "rubocop:")


class Definition:
    def __init__(self, place: str) -> None:
        self.place = place
        self.name = place.rpartition(SEPARATOR)[2]
        self.pieces: list[tuple[Node, Node | None]] = []  # each node, and the body to leave out of it
        self.container = False
        self.inline_test = False  # test code kept in a source file
        self.read: list[Statement] | None = None

    @cached_property
    def text(self) -> bytes:
        texts = []
        for node, body in self.pieces:
            text, start = node.text or b"", node.start_byte
            texts.append(text[: body.start_byte - start] + text[body.end_byte - start :] if body else text)
        return b"\n".join(texts)


class Outline:
    """`content` is None for a file that does not exist. `like` is another version of it, to save parsing."""

    def __init__(self, path: str, content: str | None, *, as_tokens: bool = False, like: Outline | None = None) -> None:
        self.path, self.content = path, content
        self.definitions: dict[str, Definition] = {}
        self.as_tokens = as_tokens or isinstance(content, Opaque | Excerpt)
        self._order: list[tuple[str, Node]] = []
        self._source = b""
        self._parsed: tuple[bytes, Tree] | None = None
        grammar = None if self.as_tokens else grammar_for(path)
        if grammar and content:
            self._grammar: Grammar = grammar
            self._source = grammar.prepare(content.removesuffix("\n") + "\n").encode("utf-8", "surrogateescape")
            tree = grammar.parse(self._source, like._parsed if like else None)
            root = tree.root_node
            if not root.has_error:
                self._parsed = self._source, tree
                self._split(root.children, [], inline_test=False)
            self.as_tokens = root.has_error
        elif not grammar:
            self.as_tokens = True
        if self.as_tokens:
            self.definitions[TOKENS] = Definition(TOKENS)

    def statements(self, place: str, *, prints: bool = False) -> list[Statement]:
        """A definition's statements; none if it is absent. Debugging counts only with `prints`."""
        if place == EXISTENCE:
            return [] if self.content is None else [Statement([EXISTENCE])]
        if place == ORDER:
            return [Statement([MARK + key]) for key in self.sequence(prints=prints)]
        definition = self.definitions.get(place)
        if definition is None:
            return []
        if definition.read is None:
            definition.read = self._read(definition)
        return definition.read if prints else [statement for statement in definition.read if not statement.debug]

    def keys(self, place: str, *, prints: bool = False) -> list[str]:
        return [statement.key for statement in self.statements(place, prints=prints)]

    def fingerprint(self, place: str, *, prints: bool = False) -> str:
        return digest(*self.keys(place, prints=prints))

    def directives(self, *, lint: bool) -> str:
        """A hash of the comments that tools obey; with `lint`, also those for linters and type checkers."""
        text = self.content or ""
        wanted = _BUILD_DIRECTIVES + _LINT_DIRECTIVES if lint else _BUILD_DIRECTIVES
        signs = [sign for sign in wanted if sign in text]
        lines = text.split("\n") if signs else []
        return digest(*("".join(line[line.find(sign) :].split()) for line in lines for sign in signs if sign in line))

    def same_text(self, other: Outline, place: str) -> bool:
        """A quick proof that a definition is equal in both."""
        if self.content == other.content:
            return True
        mine, theirs = self.definitions.get(place), other.definitions.get(place)
        return bool(mine and theirs and mine.pieces and mine.text == theirs.text)

    def differences(self, other: Outline, *, prints: bool = False) -> list[str]:
        """The places whose code differs. Both outlines must be syntax, or both tokens."""
        if self.content == other.content:
            return []
        places = [
            place
            for place in {**self.definitions, **other.definitions, EXISTENCE: None}
            if not self.same_text(other, place)
            and self.fingerprint(place, prints=prints) != other.fingerprint(place, prints=prints)
        ]
        return [*places, ORDER] if self._reordered(other, prints) else places

    def place_at(self, line: int) -> str:
        """The innermost definition that holds a line."""
        found = [place for place, first, last in self.spans() if first <= line <= last]
        if found:
            return found[-1]
        return TOKENS if self.as_tokens else TOP_LEVEL

    def spans(self) -> list[tuple[str, int, int]]:
        """Each member's place, with its first and last line."""
        return [(place, node.start_point[0] + 1, node.end_point[0] + 1) for place, node in self._order]

    def _reordered(self, other: Outline, prints: bool) -> bool:
        places = [place for place, _ in self._order]
        if places == [place for place, _ in other._order]:
            loose = {place for place in places if place in (TOP_LEVEL, IMPORTS) or self.definitions[place].container}
            if all(self.same_text(other, place) for place in loose):
                return False
        left, right = self.sequence(prints=prints), other.sequence(prints=prints)
        shared = set(left) & set(right)
        return [key for key in left if key in shared] != [key for key in right if key in shared]

    def sequence(self, *, prints: bool) -> list[str]:
        """Every member in file order: a definition by its place, a loose statement by its content."""
        seen: dict[str, int] = {}
        keys = []
        for place, node in self._order:
            key = place
            definition = self.definitions[place]
            if place == IMPORTS and not self._grammar.import_order_matters:
                continue
            if place in (TOP_LEVEL, IMPORTS) or (definition.container and (node, None) in definition.pieces):
                read = [statement for statement in self._walk([(node, None)]) if prints or not statement.debug]
                if not read:
                    continue
                key += read[0].key
            seen[key] = seen.get(key, 0) + 1
            keys.append(digest(key, seen[key], size=6))
        return keys

    def _split(self, nodes: list[Node], scope: list[str], inline_test: bool) -> None:
        grammar = self._grammar
        prefixes: list[Node] = []
        for node in nodes:
            kind = node.type
            if kind in IGNORED or (not node.is_named and kind in PUNCTUATION):
                continue
            if kind in grammar.prefixes:
                prefixes.append(node)
                continue
            grouped = grammar.expand(node)
            if grouped is not None:
                self._split(grouped, scope, inline_test)
                continue
            inner = self._unwrapped(node)
            is_import = not scope and (grammar.is_import(node) or (inner != node and grammar.is_import(inner)))
            name = "" if is_import else " ".join(grammar.name(inner).split())[:120]
            path = [*scope, name] if name else scope
            place = IMPORTS if is_import else SEPARATOR.join(path) or TOP_LEVEL
            body = grammar.body(inner) if name and len(path) < _MAX_DEPTH else None
            definition = self.definitions.get(place) or self.definitions.setdefault(place, Definition(place))
            definition.pieces += [*((prefix, None) for prefix in prefixes), (node, body)]
            marked = bool(prefixes) and any(text_of(prefix).endswith(_TEST_MARKS) for prefix in prefixes)
            definition.inline_test |= bool(name) and (inline_test or marked)
            self._order.append((place, node))
            prefixes = []
            if body:
                definition.container = True
                self._split(body.children, path, definition.inline_test)

    def _unwrapped(self, node: Node) -> Node:
        """The definition inside any decorators, `export` and the like."""
        while node.type in self._grammar.wrappers:
            wrapped = members(node)
            if not wrapped:
                break
            node = wrapped[-1]
        return node

    def _read(self, definition: Definition) -> list[Statement]:
        if isinstance(self.content, Opaque):
            return [Statement([MARK + self.content])]
        if definition.place == TOKENS:
            return self._tokens(self.content or "")
        definition.read = statements = self._walk(definition.pieces)
        for statement in statements:
            if definition.place == IMPORTS or self._is_import(statement):
                statement.debug = self._serves_only_debugging(statement)
        if definition.place == IMPORTS and not self._grammar.import_order_matters:
            statements.sort(key=lambda statement: statement.key)
        return statements

    def _walk(self, pieces: list[tuple[Node, Node | None]]) -> list[Statement]:
        walker = Walker(self._grammar, self._source)
        try:
            for node, body in pieces:
                walker.skip = body
                walker.statement(node)
        except RecursionError:
            return self._tokens("\n".join(text_of(node) for node, _ in pieces))
        return walker.statements

    def _tokens(self, text: str) -> list[Statement]:
        return token_statements(suffix_of(self.path), text)

    def _is_import(self, statement: Statement) -> bool:
        return statement.shape[1][1:] in self._grammar.imports

    def _serves_only_debugging(self, statement: Statement) -> bool:
        """Whether an import is of a debugging aid or is used in a print, and no other code uses it."""
        names, aids = statement.names, self._grammar.debug_imports
        signs = names | {sign for name in names for sign in aids.get(name, "").split()}
        printed = False
        cheapest_first = sorted(self.definitions.values(), key=lambda found: (found.read is None, len(found.text)))
        for definition in cheapest_first:
            place = definition.place
            text = definition.text if place != IMPORTS else b""
            if not any(sign.encode() in text for sign in signs):
                continue
            for user in self.statements(place, prints=True):
                if signs & user.names and not self._is_import(user):
                    if not user.debug:
                        return False
                    printed = True
        return printed or (bool(names) and names <= aids.keys())


class Outlines:
    """Parses each version of a file once."""

    def __init__(self) -> None:
        self._made: dict[tuple[str, str | None, bool], Outline] = {}
        self._first: dict[str, Outline] = {}

    def of(self, path: str, content: str | None, *, as_tokens: bool = False) -> Outline:
        if isinstance(content, Summarised):
            from umpire.changes.syntax.summary import Summary

            return Summary(path, content)
        key = (path, content, as_tokens)
        if key not in self._made:
            if len(self._made) >= _MAX_KEPT:
                self._made.clear()
                self._first.clear()
            self._made[key] = Outline(path, content, as_tokens=as_tokens, like=self._first.get(path))
            self._first.setdefault(path, self._made[key])
        return self._made[key]

    def differ(self, path: str, old: str | None, new: str | None) -> bool:
        """Whether two versions differ in more than comments and layout."""
        if old == new or old is None or new is None:
            return old != new
        if names_in_code(old) != names_in_code(new):
            return True
        before, after = self.pair(path, old, new)
        return bool(before.differences(after, prints=True))

    def pair(self, path: str, old: str | None, new: str | None) -> tuple[Outline, Outline]:
        """Two versions in the same terms: as tokens if either one does not parse."""
        as_tokens = self.of(path, new).as_tokens or self.of(path, old).as_tokens
        return self.of(path, old, as_tokens=as_tokens), self.of(path, new, as_tokens=as_tokens)
