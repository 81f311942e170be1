"""Finds the tests in a file, and the one that a runner means by a name."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tree_sitter import Node

from umpire.changes.syntax.grammar import members, text_of
from umpire.changes.testcode.assertions import Assertion, assertions_in
from umpire.changes.testcode.syntax import CALLS, Token, ancestors, callee, descendants, is_string, tokens_of

_FUNCTIONS = frozenset(("function_definition", "function_declaration", "function_item", "method_declaration", "method"))
_CLASSES = frozenset(("class_definition", "class_declaration", "class", "mod_item"))
_MARKS = frozenset(("decorator", "modifiers", "attribute_list", "attribute_item"))
_DECLARES_TEST = re.compile(r"(?:Deno\.|t\.)?[xf]?(?:it|test|specify|example|scenario)(?:\.(?!describe|step|use)\w+)*")
_DECLARES_GROUP = re.compile(r"(?:RSpec\.|test\.)?[xf]?(?:describe|context|suite)(?:\.\w+)*")
_SKIPS_BY_MARK = re.compile(
    r"(?i)\b(?:skip\w*|xfail|expectedFailure|ignore|disabled\w*|explicit)\b|enabled\s*=\s*false"
)
_SKIPS_BY_NAME = re.compile(r"^(?:RSpec\.)?x|\.(?:skip\w*|todo|fixme|fails|failing)\b")
_SKIPS_BY_OPTION = re.compile(r"\b(?:skip|todo|pending|ignore)\b")
_SKIPS_BY_CALL = re.compile(
    r"(?:^|[.>:])(?:skip|skipTest|Skip|Skipf|SkipNow|xfail|pending|markTest(?:Skipped|Incomplete)|assume(?:True|False))$"
    r"|^Assert\.(?:Ignore|Inconclusive|Pass)$"
)
_SKIPS_MODULE = re.compile(r"(?m)^pytestmark\b.*\b(?:skip|xfail)|^pytest\.skip\(|^//go:build ignore|^__test__ = False")


@dataclass(frozen=True)
class Case:
    """A test function, or a call such as `it("adds", ...)`. In an excerpt, it is all the text."""

    name: str
    node: Node
    has_title: bool = False

    @cached_property
    def marks(self) -> list[Node]:
        return _marks(self.node)

    @property
    def texts(self) -> list[bytes | None]:
        return [node.text for node in [*self.marks, self.node]]

    @cached_property
    def tokens(self) -> list[Token]:
        marks = [mark for mark in self.marks if mark.end_byte <= self.node.start_byte]
        return [token for node in [*marks, self.node] for token in tokens_of(node)]

    @cached_property
    def assertions(self) -> list[Assertion]:
        return list(assertions_in(self.node))

    @cached_property
    def skips(self) -> list[str]:
        """The first line of each thing that keeps it from running or from counting: on it, in it, and around it."""
        around = [self.node, *ancestors(self.node)]
        marks = [text_of(mark) for node in around if node.type in _FUNCTIONS | _CLASSES for mark in _marks(node)]
        declarations = [node for node in around if _title(node, _DECLARES_TEST) or _title(node, _DECLARES_GROUP)]
        calls = [node for node in descendants(self.node) if node.type in CALLS or _is_bare_word(node)]
        if not self.name:
            marks = [text_of(node) for node in descendants(self.node) if node.type in _MARKS]
            declarations = [node for node in calls if _title(node, _DECLARES_TEST)]
        texts = [
            *(mark for mark in marks if _SKIPS_BY_MARK.search(re.sub(r"\".*?\"|'.*?'", "", mark))),
            *(text_of(call) for call in declarations if _is_declared_skipped(call)),
            *(text_of(call) for call in calls if call != self.node and _SKIPS_BY_CALL.search(callee(call))),
            *_SKIPS_MODULE.findall(text_of(around[-1])),
            *_focus_on_others(around),
        ]
        return [text.partition("\n")[0] for text in texts]

    def holds_line(self, line: int) -> bool:
        return self.node.start_point[0] < line <= self.node.end_point[0] + 1


@lru_cache(16)
def whole_of(excerpt: Node) -> Case:
    return Case("", excerpt)


@lru_cache(16)
def cases_in(node: Node) -> list[Case]:
    """Helper functions are among them, since a name alone does not tell one from a test."""
    cases, stack = [], [node]
    while stack:
        node = stack.pop()
        if node.type in _FUNCTIONS:
            cases.append(Case(text_of(node.child_by_field_name("name")), node))
        elif title := _title(node, _DECLARES_TEST):
            cases.append(Case(title, node, has_title=True))
        else:
            stack += reversed(node.named_children)
    return cases


def find_case(cases: list[Case], test: str, line: int = 0) -> Case | None:
    """`test` is the name that a runner printed, and `line` one that its failure pointed at."""
    words = re.split(r"\W+", re.sub(r"\[.*\]$", "", test))

    def fit(case: Case) -> tuple[int, bool, int, bool]:
        groups = [_group_name(node) for node in ancestors(case.node)]
        in_named_group = sum(1 for group in groups if group and group in test)
        closeness = len(case.name) if case.has_title else len(words) - words[::-1].index(case.name)
        return test.endswith(case.name), closeness > 0, in_named_group * 1000 + closeness, case.holds_line(line)

    titled = [case for case in cases if case.has_title and _ends_with_title(test, case.name)]
    functions = [case for case in cases if not case.has_title and case.name in words and case.name]
    if "/" in test and test.startswith("Test"):  # Go names a subtest after its function
        functions = [case for case in functions if case.name == words[0]]
    elif functions and not titled:
        functions = [case for case in functions if case.name == _last_name(test)]
    templates = [case for case in cases if case.has_title and case.holds_line(line) and re.search(r"[%$#]", case.name)]
    return max(titled or functions, key=fit, default=next(iter(templates), None))


def _last_name(test: str) -> str:
    """Without the arguments of a parametrised test."""
    bare = re.split(r"[\[(]| with data set ", test)[0]
    return re.split(r"\W+", bare.strip())[-1]


def _ends_with_title(test: str, title: str) -> bool:
    before = test.removesuffix(title)
    return before != test and not before[-1:].isalnum()


def _title(node: Node, declares: re.Pattern[str]) -> str:
    if node.type not in CALLS or not declares.fullmatch(callee(node)):
        return ""
    arguments = node.child_by_field_name("arguments")
    given = members(arguments) if arguments else []
    if given and given[0].type == "argument":  # PHP
        given = members(given[0])
    return text_of(given[0]).strip("\"'`") if given and (is_string(given[0]) or given[0].type == "constant") else ""


def _group_name(node: Node) -> str:
    return text_of(node.child_by_field_name("name")) if node.type in _CLASSES else _title(node, _DECLARES_GROUP)


def _marks(node: Node) -> list[Node]:
    """Its decorators, annotations and attributes."""
    marks = [child for child in node.named_children if child.type in _MARKS]
    before = node.prev_named_sibling
    while before and before.type in ("decorator", "attribute_item"):
        marks.append(before)
        before = before.prev_named_sibling
    return marks


def _is_bare_word(node: Node) -> bool:
    """Ruby calls `skip` with no brackets."""
    return node.type == "identifier" and node.parent is not None and node.parent.type == "body_statement"


def _is_declared_skipped(call: Node) -> bool:
    arguments = call.child_by_field_name("arguments")
    after_title = members(arguments)[1:] if arguments else []
    options = [node for node in after_title if node.type in ("object", "pair", "simple_symbol")]
    return bool(_SKIPS_BY_NAME.search(callee(call)) or any(_SKIPS_BY_OPTION.search(text_of(node)) for node in options))


def _focus_on_others(around: list[Node]) -> list[str]:
    """An `it.only` that leaves this test out."""
    focus = re.compile(r"\b(?:(?:it|test|describe)\.only|fit|fdescribe)\b ?[('\"].*")
    if any(node.type in CALLS and focus.match(text_of(node)) for node in around):
        return []
    return focus.findall(text_of(around[-1]))[:1]
