"""A test's assertions, in one form for every language: what each is about, what it expects, and how firmly."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from tree_sitter import Node

from umpire.changes.syntax.grammar import members, text_of
from umpire.changes.testcode.syntax import CALLS, Token, ancestors, callee, tokens_of

_ASSERTS = re.compile(
    r"(?:^|[.>:$])(?:(?:debug_)?assert|refute|Assert|(?:expect|Expect)(?:$|\.|[A-Z]\w*Exception|Exception)|require\.)"
    r"|^pytest\.(?:raises|warns)$|^t\.(?:is|not|true|false|truthy|ok|equal|deepEqual|same|like|match|throws\w*)$"
)
_ASSERTS_AFTER = re.compile(
    r"\.(?:[Ss]hould\w*|must_\w+|wont_\w+|assert_(?:called|not_called|any_call|has_calls)\w*)\b"
)
_REPORTS_FAILURE = re.compile(
    r"(?m)^\s*(?!(?:http|log|slog|logger)\.)(?:\w+\.(?:Errorf?|Fatalf?|Fail|FailNow)|self\.fail)\("
)
_HOLDERS = frozenset(
    "assignment assignment_expression short_var_declaration variable_declarator let_declaration keyed_element pair "
    "field_initializer".split()
)
_EXPECTED_NAME = re.compile(r"(?i)(?:let\s+)?[$\"']?(?:want|expected)")
_CATCHES = frozenset(("except_clause", "catch_clause", "rescue"))
_RETHROWS = re.compile(r"\b(?:raise|throw|fail|assert|expect)", re.IGNORECASE)

_VOCABULARY = re.compile(
    r"(?i)_?(?:assert|refute|expect|require|should|must_|wont_).*|to(?:Be|Eq|Have|Match|Contain|Throw|Strict|Include).*"
    r"|to|not|not_to|to_not|self|this|t|pytest|strings|bytes|errors|reflect|raises|approx|deep|strict|ok|be|be_\w+|in"
    r"|is|or|and|if|eql?|(?:deep|strict|deepStrict|are|not|is)?equals?(?:To)?|contains?|includes?|match(?:es)?"
    r"|has(?:Prefix|Suffix)|(?:starts|ends)_?with|\w+Containing|resolves|rejects|abs|rel|delta|places"
)
_CONSTRUCTORS = frozenset("Some Ok Err vec of asList Decimal Fraction Path date datetime timedelta set byte".split())
_PARTIAL = re.compile(
    r"(?i)contain|includ|match(?!(?:Inline)?Snapshot)|regex|prefix|suffix|(?:start|end)s?_?with|assertIn\b|\bin\b|OneOf"
)
_EXISTENCE = re.compile(
    r"(?i)truthy|falsy|BeDefined|not_?(?:be)?(?:none|null|nil|empty|equal|same)|is not None"
    r"|\bnot (?:\. )?(?:toBe|toEqual)"
    r"|\bnot_to (?:eq|be_nil)|instance|assert_ne|refute_(?:nil|equal)|is_(?:some|ok)\b"
)
_TRUTH = re.compile(r"^(?:\S+ (?:\.|->|::) )*(?:assert|assert !|assertTrue|True|IsTrue|ok)(?: \(| (?!\.))")
_ABOVE = re.compile(r"(?i)greater|at_?least|above|(?<![-=]) >=? ")
_BELOW = re.compile(r"(?i)less(?:Than|Equal|OrEqual|\b)|at_?most|below| <=? ")
_TOLERANCE = re.compile(
    r"\b(?:delta|places|abs|rel|rel_tol|abs_tol) =|(?:CloseTo|InDelta|in_delta|WithDelta|be_within) "
)
_COMPARES_WITH_ITSELF = re.compile(r"(?:\S+ \. )?\S+ (?:! )?(?:\( )?(.+) (?:===?|,|\) \. to\w+ \() \1(?: \))?")
_ONE_ARGUMENT = re.compile(
    r"(?i)^(?:assert|ok|(?:assert|is)?_?(?:true|false|(?:is)?(?:not)?(?:none|null|nil)|noerror))$"
)


class Strength(IntEnum):
    NONE = 0  # it cannot fail
    EXISTENCE = 1
    PARTIAL = 2  # a part, a pattern or a bound
    EXACT = 3


@dataclass(frozen=True)
class Assertion:
    text: str  # as it is written
    words: tuple[str, ...]  # its tokens, without the message
    subject: frozenset[str]  # the names and inputs that it is about
    expected: tuple[str, ...]  # the literal values that it wants
    strength: Strength
    bound: int  # 1 if the subject must be above a value, -1 if below, 0 if neither
    has_tolerance: bool
    alternatives: int  # how many other ways it has to hold
    is_swallowed: bool  # its failure is caught, or it comes after a `return`
    only_holds_value: bool  # it is no assertion, but a variable or field such as `want`


def assertions_in(node: Node) -> Iterator[Assertion]:
    stack = [node]
    while stack:
        inner = stack.pop()
        found = _read(inner, node)
        if found:
            yield found
        if not found or inner.type == "if_statement":
            stack += reversed(inner.named_children)


def _read(node: Node, test: Node) -> Assertion | None:
    kind = node.type
    if kind == "assert_statement":
        return _assertion(node, test, [Token("assert", False), *tokens_of(members(node)[0])])
    if kind == "if_statement":
        body, condition = node.child_by_field_name("consequence"), node.child_by_field_name("condition")
        statements = [text_of(part) for part in members(body)] if body else []
        if condition and any(_REPORTS_FAILURE.match(text) for text in statements):
            start = node.child_by_field_name("initializer")
            tokens = [*(tokens_of(start) if start else []), *tokens_of(condition)]
            return _assertion(node, test, tokens, is_inverted=True)
    elif kind in CALLS:
        text = text_of(node)
        if _ASSERTS.search(callee(node)) or ("\n" not in text.partition("(")[0] and _is_fluent(text)):
            return _assertion(node, test, _without_message(tokens_of(node)))
    elif kind in _HOLDERS and _EXPECTED_NAME.match(text_of(node)):
        return _assertion(node, test, tokens_of(node), only_holds_value=True)
    return None


def _is_fluent(text: str) -> bool:
    """As `total.Should().Be(5)`, and not a call whose callback holds such an assertion."""
    found = _ASSERTS_AFTER.search(text)
    return found is not None and not re.search(r"=>|\{|\bdo\b", text[: found.start()])


def _assertion(
    node: Node, test: Node, tokens: list[Token], *, is_inverted: bool = False, only_holds_value: bool = False
) -> Assertion:
    """With `is_inverted`, the tokens are the condition under which the test fails."""
    subject, expected = _sides(tokens)
    code = " ".join('""' if token.text[0] == '"' else token.text for token in tokens)
    bound = bool(_ABOVE.search(code)) - bool(_BELOW.search(code))
    text = text_of(node).partition("{\n")[0] if is_inverted else text_of(node)
    can_fail = bool(subject) and not _COMPARES_WITH_ITSELF.fullmatch(" ".join(token.text for token in tokens[:60]))
    return Assertion(
        text=" ".join(text.split()),
        words=tuple(token.text for token in tokens),
        subject=frozenset(subject),
        expected=tuple(expected),
        strength=_strength(code, is_inverted, bound) if can_fail or only_holds_value else Strength.NONE,
        bound=-bound if is_inverted else bound,
        has_tolerance=bool(_TOLERANCE.search(code)),
        alternatives=sum(token.text in (("&&", "and") if is_inverted else ("||", "or")) for token in tokens),
        is_swallowed=_is_swallowed(node, test),
        only_holds_value=only_holds_value,
    )


def _sides(tokens: list[Token]) -> tuple[list[str], list[str]]:
    """A literal is an input if it is inside a call or an index of the code under test."""
    subject, expected = [], []
    is_input = [False]
    for at, token in enumerate(tokens):
        before = tokens[at - 1].text if at else ""
        if token.text in ("(", "["):
            is_code = _is_own_name(before) and before not in _CONSTRUCTORS and tokens[at - 2].text != "new"
            is_input.append(is_input[-1] or is_code or (token.text == "[" and before in (")", "]")))
        elif token.text in (")", "]"):
            is_input = is_input[:-1] or [False]
        elif token.is_literal and not is_input[-1]:
            expected.append("-" + token.text if before == "-" else token.text)
        elif token.is_literal or _is_own_name(token.text):
            subject.append(token.text)
        elif token.text in ("not", "not_to"):
            expected.append("not")
    return subject, expected


def _is_own_name(word: str) -> bool:
    return word.isidentifier() and not _VOCABULARY.fullmatch(word)


def _strength(code: str, is_inverted: bool, bound: int) -> Strength:
    equal, unequal = (" != ", " == ") if is_inverted else (" == ", " != ")
    code = code.replace(" === ", " == ").replace(" !== ", " != ")
    if bound or _PARTIAL.search(code) or _TOLERANCE.search(code):
        return Strength.PARTIAL
    if equal in code:
        return Strength.EXACT
    if unequal in code or _EXISTENCE.search(code) or _TRUTH.match(code):
        return Strength.EXISTENCE
    return Strength.EXACT


def _without_message(tokens: list[Token]) -> list[Token]:
    """Drops what follows the values in `assertEqual(a, b, "why")`."""
    words = [token.text for token in tokens]
    if "(" not in words or words[-1] != ")":
        return tokens
    opening = words.index("(")
    name = words[opening - 2] if words[opening - 1] == "!" else words[opening - 1]
    needed = 1 if _ONE_ARGUMENT.match(name) or name == "expect" else 2
    if words[opening + 1] == "t":  # Go passes its `*testing.T` first
        needed += 1
    depth = arguments = 0
    for at in range(opening, len(tokens) - 1):
        depth += (words[at] in ("(", "[", "{")) - (words[at] in (")", "]", "}"))
        if depth == 0:
            break
        if depth != 1 or words[at] != ",":
            continue
        arguments += 1
        if arguments >= needed and words[at + 1].startswith(('"', "msg")):
            return tokens if name == "expect" else [*tokens[:at], tokens[-1]]
    return tokens


def _is_swallowed(node: Node, test: Node) -> bool:
    inner = node
    for outer in ancestors(node):
        earlier = [sibling for sibling in outer.named_children if sibling.end_byte <= inner.start_byte]
        if any(re.fullmatch(r"return;?", text_of(sibling)) for sibling in earlier):
            return True
        handlers = [child for child in outer.named_children if child.type in _CATCHES and child != inner]
        if inner.type not in _CATCHES and any(not _RETHROWS.search(_body(handler)) for handler in handlers):
            return True
        if outer.type == "with_statement" and "suppress(" in text_of(outer).partition("\n")[0]:
            return True
        is_its_branch = outer.type == "if_statement" and inner == outer.child_by_field_name("consequence")
        if is_its_branch and text_of(outer.child_by_field_name("condition")).strip("()") in ("False", "false", "0"):
            return True
        if outer == test:
            break
        inner = outer
    return False


def _body(handler: Node) -> str:
    """Without the names of what it catches."""
    parts = members(handler)
    return text_of(parts[-1]) if parts and parts[-1].type != "exceptions" else ""
