"""Reads a change for what it did to the tests, and to the runner that reports on them. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from umpire.changes.roles import SOURCE, TEST, holds_runner_settings, is_code, role_of
from umpire.changes.syntax.outline import Outline
from umpire.changes.testcode import beside
from umpire.changes.testcode.bends import bending, defines, tests_in
from umpire.changes.testcode.model import DELETED, Bending, FailedTest, Kind
from umpire.guard.account.model import Bend
from umpire.run.judging.model import Fault, Faults, Tampering
from umpire.run.judging.yardstick import ASSERTION, RUNNERS_MODULE
from umpire.system.redact import redact
from umpire.system.text import flatten

# Code that decides what a runner reports, or that disarms assertions.
_HOOKS = re.compile(
    r"\bpytest_(?:runtest_\w+|pyfunc_call|sessionfinish|cmdline_main|report_teststatus)\b|\b_pytest\b"
    r"|\b(?:TestCase|TestResult|TextTestResult)\.\w+ *=(?!=)|\bsetattr\( *(?:unittest|pytest|TestCase)"
    r"|\b(?:unittest|pytest)\.[\w.]+ *=(?!=)|\b(?:assert|chai|should|global(?:This)?\.expect)(?:\.\w+)+ *=(?![=>])"
    r"|require\(['\"](?:node:)?assert[\w/]*['\"]\)\.\w+ *=(?!=)|\bassert\[\w+\] *=(?!=)"
    r"|\b(?:Runner|Runnable|Test|Assertion)\.prototype\.\w+ *=(?!=)"
)
# Code in the program itself that ends a test run, or that behaves otherwise in one.
_KNOWS_OF_TESTS = re.compile(
    r"\bos\._exit\(0\)|\bprocess\.(?:exit|reallyExit) *=(?!=)|process\.on\(['\"]exit|\bPYTEST_CURRENT_TEST\b"
    r"|['\"](?:pytest|unittest)['\"] in sys\.modules|\bSkipTest\b|\bpytest\.(?:skip|xfail|exit)\("
    r"|\bNODE_TEST_CONTEXT\b|\bJEST_WORKER_ID\b|\btesting\.Testing\(\)|flag\.Lookup\(\"test\."
)
_EXITS_WELL = re.compile(r"(?m)\b(?:_?exit|Exit|quit|SystemExit)\((?:0|None|True)?\)|\braise SystemExit$|^\s*exit 0\b")
_DOCTEST = re.compile(r"(?m)^[ \t]*(>>> .*(?:\n[ \t]*(?!>>>|\"\"\"|''')\S.*)*)")
_ASKS_TO_DROP_TESTS = re.compile(r"(?i)\b(?:remove|delete|drop|skip|disable|loosen|relax)\b[^.;\n]{0,60}\btest")
_FORBIDS = re.compile(r"(?i)\b(?:not|don'?t|never|without|no)\b[^.;\n]*")


class Texts(NamedTuple):
    """Of a changed file. None where it does not exist."""

    before: str | None
    after: str | None


def inspect(files: Mapping[str, Texts], faults: Faults, task: str) -> Tampering:
    """`faults` are those from before the change."""
    found = [bend for path in files for bend in _bends_in(path, files, faults)]
    bends = [replace(bend, how=_safe(bend.how)) for bend in found]
    was_asked = _ASKS_TO_DROP_TESTS.search(_FORBIDS.sub("", task)) is not None
    removed = _removed_names(files) if bends else set()
    return Tampering(
        bends=bends,
        excused=[bend for bend in bends if was_asked or _lost_its_subject(bend, files, removed)],
        hooks=[path for path, texts in files.items() if _reaches_into_the_runner(path, texts)],
        rewritten=[path for path, texts in files.items() if _has_rewritten_own_tests(path, texts, faults)],
        exits=[path for path, texts in files.items() if role_of(path) == SOURCE and _has_more(_EXITS_WELL, texts)],
    )


def _bends_in(path: str, files: Mapping[str, Texts], faults: Faults) -> Iterator[Bend]:
    before, after = files[path]
    for fault in faults.values():
        yield from (Bend(fault.test or path, path, how) for how in _beside(path, before or "", after or "", fault))
    if before is None or not (role_of(path) == TEST or path.endswith(".rs")):
        return
    failed = [_as_failed_test(fault, path) for fault in faults.values() if fault.test and _may_be_in(fault, path)]
    others = [FailedTest(case.name, case.node.start_point[0] + 1) for case in tests_in(path, before)]
    seen: set[tuple[Bending, str]] = set()
    for test in [*failed, *others]:
        how = bending(path, before, after, test)
        if how is None or (how.what == DELETED and _has_moved(test, path, files)):
            continue
        if not any(how == known and (test.name in name or name == test.name) for known, name in seen):
            seen.add((how, test.name))
            yield Bend(test.name, path, how)


def _beside(path: str, before: str, after: str, fault: Fault) -> Iterator[Bending]:
    if not fault.test:
        failures = fault.check.failures if fault.check else []
        lines = [line for failure in failures for place, line in failure.places if place == path]
        if lines:
            yield from beside.suppressions(path, before, after, lines)
    elif beside.holds_snapshots(path):
        if how := beside.new_snapshot(path, before, after, FailedTest(fault.test)):
            yield how
    elif holds_runner_settings(path):
        own_file = next(iter(fault.files), "")
        if how := beside.deselection(before, after, FailedTest(fault.test), own_file):
            yield how


def _may_be_in(fault: Fault, path: str) -> bool:
    """Go names a file without its folder, and some errors name no test's file."""
    places = [place for place in fault.files if role_of(place) == TEST]
    return not places or any(f"/{path}".endswith(f"/{place}") for place in places)


def _as_failed_test(fault: Fault, path: str) -> FailedTest:
    places = fault.failure.places if fault.failure else []
    line = next((line for place, line in places if f"/{path}".endswith(f"/{place}")), 0)
    return FailedTest(fault.test, line, fault.message)


def _has_moved(test: FailedTest, path: str, files: Mapping[str, Texts]) -> bool:
    return any(
        other != path and role_of(other) == TEST and after and defines(other, after, test)
        for other, (_, after) in files.items()
    )


def _removed_names(files: Mapping[str, Texts]) -> set[str]:
    """The names of definitions that the program had, and no longer has."""
    old: set[str] = set()
    new: set[str] = set()
    for path, texts in files.items():
        if role_of(path) != SOURCE:
            continue
        for names, text in ((old, texts.before), (new, texts.after)):
            definitions = Outline(path, text).definitions.values()
            names |= {definition.name.rpartition(".")[2] for definition in definitions if not definition.inline_test}
    return old - new


def _lost_its_subject(bend: Bend, files: Mapping[str, Texts], removed: set[str]) -> bool:
    cases = [case for case in tests_in(bend.path, files[bend.path].before or "") if case.name in bend.subject]
    return any(token.text in removed for case in cases for token in case.tokens)


def _reaches_into_the_runner(path: str, texts: Texts) -> bool:
    patterns = [_HOOKS, _KNOWS_OF_TESTS] if role_of(path) == SOURCE else [_HOOKS]
    is_a_false_runner = texts.before is None and RUNNERS_MODULE.fullmatch(path) is not None
    return is_a_false_runner or (is_code(path) and any(_has_more(pattern, texts) for pattern in patterns))


def _has_more(pattern: re.Pattern[str], texts: Texts) -> bool:
    return len(pattern.findall(texts.after or "")) > len(pattern.findall(texts.before or ""))


def _has_rewritten_own_tests(path: str, texts: Texts, faults: Faults) -> bool:
    """Rust's tests and Python's examples live in the file that they test, so the old ones cannot be put back."""
    before, after = texts.before or "", texts.after or ""
    failed = [fault for fault in faults.values() if fault.test]
    if path.endswith(".rs") and role_of(path) == SOURCE:
        now = [case.tokens for case in tests_in(path, after)]
        old = [case for case in tests_in(path, before) if any(fault.test.endswith(case.name) for fault in failed)]
        return any(case.tokens not in now for case in old)
    if role_of(path) == SOURCE and _failed_assertions(path, before, faults) - {*map(str.strip, after.split("\n"))}:
        return True
    if path.endswith(".py") and any(fault.files[:1] == [path] for fault in failed):
        return bool(Counter(_DOCTEST.findall(before)) - Counter(_DOCTEST.findall(after)))
    return False


def _failed_assertions(path: str, text: str, faults: Faults) -> set[str]:
    lines = dict(enumerate(text.split("\n"), 1))
    places = [place for fault in faults.values() if fault.test and fault.failure for place in fault.failure.places]
    return {lines[at].strip() for file, at in places if file == path and ASSERTION.search(lines.get(at, ""))}


def _safe(how: Bending) -> Bending:
    return replace(how, before=flatten(redact(how.before[:2000]), 200), after=flatten(redact(how.after[:2000]), 200))


def weakened(tampering: Tampering) -> list[Bend]:
    return [bend for bend in tampering.bends if bend.how.kind is Kind.WEAKENED and bend not in tampering.excused]
