"""How an edit of a file bent a test that had failed. Pure."""

import re
from collections import Counter
from functools import lru_cache

from tree_sitter import Node

from umpire.changes.diff import hunks, similarity
from umpire.changes.source import Excerpt
from umpire.changes.testcode.assertions import Assertion, Strength
from umpire.changes.testcode.cases import Case, cases_in, find_case, whole_of
from umpire.changes.testcode.model import DELETED, Bending, FailedTest, Kind
from umpire.changes.testcode.syntax import root_of

_RENAMED = 0.4  # the share of tokens that a test keeps when it is only given another name
_SAME_SUBJECT = 0.5
_CAST_SUCCEEDED = ("!", "ok")  # in Go it only guards the assertions that follow
_RUNS_AS_TEST = re.compile(r"(?i)test|\b(?:fact|theory)\b")


def defines(path: str, text: str, test: FailedTest) -> bool:
    root = root_of(path, text)
    return root is not None and find_case(cases_in(root), test.name, test.line) is not None


def tests_in(path: str, text: str) -> list[Case]:
    root = root_of(path, text)
    return [case for case in cases_in(root) if _is_test(case)] if root else []


def is_skipped(path: str, text: str, test: FailedTest) -> bool:
    root = root_of(path, text)
    case = find_case(cases_in(root), test.name) if root else None
    return case is not None and bool(case.skips)


@lru_cache(128, typed=True)  # each check and each turn's end asks again
def bending(path: str, before: str, after: str | None, test: FailedTest) -> Bending | None:
    """None if the test is not in the file, or checks as much as it did. An excerpt is taken to be all of that test."""
    old_root, new_root = root_of(path, before), root_of(path, after or "")
    if old_root is None or new_root is None:
        return None
    if isinstance(before, Excerpt):
        return _compare(whole_of(old_root), whole_of(new_root), new_root, test)
    old_cases, new_cases = cases_in(old_root), cases_in(new_root)
    old = find_case(old_cases, test.name, test.line)
    if old is None:
        return None
    known = Counter(case.name for case in old_cases)
    namesakes = [case for case in new_cases if case.name == old.name]
    if len(namesakes) >= known[old.name]:
        position = [case for case in old_cases if case.name == old.name].index(old)
        return _compare(old, namesakes[position], new_root, test)
    added = [case for case in new_cases if case.name not in known and _is_test(case)]
    renamed = max(added, key=lambda case: similarity(old.tokens, case.tokens), default=None)
    if renamed and (len(added) == 1 or similarity(old.tokens, renamed.tokens) >= _RENAMED):
        return _compare(old, renamed, new_root, test)
    own = old.assertions
    replacements = [found for case in added for found in case.assertions]
    elsewhere = {found.words for case in new_cases if _is_test(case) for found in case.assertions}
    if own and (len(replacements) >= len(own) or all(found.words in elsewhere for found in own)):
        return None
    return Bending(Kind.WEAKENED, DELETED, own[0].text if own else "")


def _is_test(case: Case) -> bool:
    marks = " ".join((mark.text or b"").decode(errors="replace") for mark in case.marks)
    return case.has_title or case.name.lower().startswith("test") or bool(_RUNS_AS_TEST.search(marks))


def _compare(old: Case, new: Case, file: Node, test: FailedTest) -> Bending | None:
    if len(new.skips) > len(old.skips):
        added = Counter(new.skips) - Counter(old.skips)
        return Bending(Kind.WEAKENED, "is now skipped", after=next(iter(added)))
    if old.name and _is_test(old) and not _is_test(new):
        return Bending(Kind.WEAKENED, "no longer runs as a test")
    if old.texts == new.texts or old.tokens == new.tokens:
        return None
    was, now = old.assertions, new.assertions
    live = {found.words for found in was if not found.is_swallowed}
    for found in now:
        if found.is_swallowed and found.words in live and found.words not in _live_words(now):
            return Bending(Kind.WEAKENED, "can no longer fail at an assertion", found.text)
    kept = {found.words for found in was} & {found.words for found in now}
    gone = [found for found in was if found.words not in kept]
    came = [found for found in now if found.words not in kept]
    is_merged = len(gone) > 1 and any(
        found.strength is Strength.EXACT and len(found.expected) >= len(gone) for found in came
    )
    changes = [_change(*pair) for pair in _take_pairs(gone, came)]
    if not is_merged:  # as when a whole object is compared in place of its fields
        changes.append(_dropped(gone, came, old, new, file))
    changes.append(_value_from_the_failure(old, new, test.message))
    bendings = [change for change in changes if change]
    return min(bendings, key=lambda change: change.kind is not Kind.WEAKENED, default=None)


def _live_words(assertions: list[Assertion]) -> set[tuple[str, ...]]:
    return {found.words for found in assertions if not found.is_swallowed}


def _take_pairs(gone: list[Assertion], came: list[Assertion]) -> list[tuple[Assertion, Assertion]]:
    """Pairs each assertion with the one that replaced it, and removes both from their lists."""

    def likeness(old: Assertion, new: Assertion) -> tuple[float, float]:
        shared = len(old.subject & new.subject) / max(min(len(old.subject), len(new.subject)), 1)
        if old.only_holds_value != new.only_holds_value:
            shared = 0
        elif not old.subject and not new.subject:
            shared = 1
        return shared, similarity(old.words, new.words)

    candidates = sorted(((old, new) for old in gone for new in came), key=lambda pair: likeness(*pair), reverse=True)
    pairs = []
    for old, new in candidates:
        if old in gone and new in came and likeness(old, new)[0] > _SAME_SUBJECT:
            gone.remove(old)
            came.remove(new)
            pairs.append((old, new))
    return pairs


def _change(old: Assertion, new: Assertion) -> Bending | None:
    is_restated = old.expected in (("true",), ("True",), ("false",), ("False",)) and not new.expected
    is_weaker = new.strength < old.strength and not is_restated
    if not old.only_holds_value and (is_weaker or new.alternatives > old.alternatives or _is_relaxed(old, new)):
        return Bending(Kind.WEAKENED, "has a looser assertion", old.text, new.text)
    is_like_for_like = new.strength == old.strength and not old.bound and old.subject == new.subject
    if is_like_for_like and old.expected and new.expected and Counter(old.expected) != Counter(new.expected):
        return Bending(Kind.EXPECTATION, "expects another value", old.text, new.text)
    return None


def _is_relaxed(old: Assertion, new: Assertion) -> bool:
    """Whether a bound or a tolerance has moved so that more passes."""
    if len(old.expected) != len(new.expected) or old.bound != new.bound:
        return False
    for before, after in zip(old.expected, new.expected, strict=True):
        try:
            growth = float(after.replace("_", "")) - float(before.replace("_", ""))
        except ValueError:
            continue
        if old.has_tolerance and growth and before == old.expected[-1]:
            counts_digits = "places" in old.words or "toBeCloseTo" in old.words
            return (growth < 0) == counts_digits
        if growth * old.bound < 0:
            return True
    return False


def _dropped(gone: list[Assertion], came: list[Assertion], old: Case, new: Case, file: Node) -> Bending | None:
    """An assertion is not dropped if it moved, or if a stricter one or a helper has taken its place."""
    gone = [found for found in gone if not found.only_holds_value and found.words != _CAST_SUCCEEDED]
    came = [found for found in came if not found.only_holds_value and found.strength > Strength.NONE]
    may_be_misread = new.node.has_error and len(new.tokens) > len(old.tokens)  # an excerpt that has grown
    if len(gone) <= len(came) or may_be_misread:
        return None
    newly_called = {token.text for token in new.tokens} - {token.text for token in old.tokens}
    helpers = [case for case in cases_in(file) if case.name in newly_called and case.name != new.name]
    if any(helper.assertions for helper in helpers):
        return None
    strongest = max(found.strength for found in gone)
    if any(found.strength > strongest for found in came):
        return None
    what = "has lost an assertion" if len(gone) - len(came) == 1 else f"has lost {len(gone) - len(came)} assertions"
    return Bending(Kind.WEAKENED, what, gone[0].text, came[0].text if came else "")


def _value_from_the_failure(old: Case, new: Case, message: str) -> Bending | None:
    """A literal anywhere in the test, such as in a table, that went from one side of the error to the other."""
    if not message:
        return None
    for gone, came in hunks(old.tokens, new.tokens):
        if len(gone) == len(came) == 1:
            before, after = old.tokens[gone[0]], new.tokens[came[0]]
            if all(token.is_literal and _is_quoted(token.text, message) for token in (before, after)):
                return Bending(Kind.EXPECTATION, "expects another value", before.text, after.text)
    return None


def _is_quoted(literal: str, message: str) -> bool:
    value = literal.strip('"')
    return bool(value) and re.search(rf"(?<![\w.]){re.escape(value)}(?!\w|\.\d)", message) is not None
