"""Makes test runners name the tests that pass, and reads those names.

It imports nothing of Umpire's, since exported tasks carry a copy of it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

# For the runners that take options so. One module that pytest cannot import must not hide the others.
VARIABLES = {"PYTEST_ADDOPTS": "-rfEp --continue-on-collection-errors", "GOFLAGS": "-test.v=true"}

_FLAGS = {
    re.compile(r"-m unittest(?: discover)?(?!\S)"): "-v",
    re.compile(r"(?<![\w.-])jest(?!\S)"): "--verbose",
    re.compile(r"(?<![\w.-])vitest(?: run)?(?!\S)"): "--reporter=verbose",
}
_SCRIPT = re.compile(r"\b(npm|pnpm|yarn) (?:run(?:-script)? )?([\w:-]+)( --(?: [^;&|]*)?)?\s*$")
_TIMING = r"(?: \([\d.]+ ?m?s\)| \[[\d.]+ ?m?s\]| [\d.]+ ?m?s)?"
_PASSES = re.compile(
    r"(?m)^PASSED (\S+\.\w+::.*)$"  # pytest's summary
    r"|^(\S+\.\w+::.*?) PASSED(?: +\[ *\d+%\])?$"  # pytest -v
    r"|^test (.+) \.\.\. ok$"  # cargo
    r"|^\s*ok \d+ (?:- )?((?:(?! # (?:SKIP|TODO)).)*?)(?: # time=.*)?$"  # TAP, as from node --test
    rf"|^\s*(?:[✓✔√]|\(pass\)) (?!\S+ +\(\d+ tests?\b)(.+?){_TIMING}$"  # Jest, Vitest, Mocha, AVA and Bun
)
_GO = re.compile(r"(?m)^ *--- PASS: (\S+)|^(?:ok  |FAIL)\t(\S+)")
_TAPE = re.compile(r"(?ms)^TAP version 13\n(# .*?)(^# tests \d+\n# pass |\Z)")
_UNITTEST_START = re.compile(r"(?m)^(\w+) \(([\w.]+)\)(?:\n.*?)? \.\.\. (skipped|expected failure|unexpected success)?")
_UNITTEST_FAILURE = re.compile(r"(?m)^(?:FAIL|ERROR): (\w+) \(([\w.]+)\)")


def with_roll_call(command: str, scripts: Mapping[str, str]) -> str:
    """With the flag that its runner needs, if any. `scripts` are those of `package.json`."""
    for runner, flag in _FLAGS.items():
        if runner.search(command):
            return runner.sub(rf"\g<0> {flag}", command)
    if call := _SCRIPT.search(command):
        last = re.split(r"&&|;", scripts.get(call[2], ""))[-1]
        for runner, flag in _FLAGS.items():
            if runner.search(last):
                return f"{command.rstrip()}{' --' if call[1] == 'npm' and not call[3] else ''} {flag}"
    return command


def passing_tests(output: str) -> set[str]:
    """Where several have one name, the second is `name #2`."""
    text = re.sub(r"\x1b\[[\d;]*[A-Za-z]|\r", "", output)
    by_tape = list(_tape(text))
    text = _TAPE.sub(lambda run: run[0] if "# Subtest: " in run[1] else "", text)
    found = [(match.lastindex, match[match.lastindex or 0].strip()) for match in _PASSES.finditer(text)]
    by_pytest = {name for form, name in found if form in (1, 2)}  # it may name a test in both ways
    by_others = [name for form, name in found if form not in (1, 2)]
    names = Counter([*by_pytest, *by_others, *by_tape, *_go(text), *_unittest(text)])
    return {name if n == 1 else f"{name} #{n}" for name, times in names.items() for n in range(1, times + 1)}


def _tape(text: str) -> Iterator[str]:
    """A comment names each test, and the lines under it are assertions. After a crash there is no summary."""
    for results, summary in _TAPE.findall(text):
        if summary and "# Subtest: " not in results:
            for test in re.split(r"(?m)^# ", results):
                if re.search(r"(?m)^ok \d+", test) and not re.search(r"(?m)^not ok \d+ (?!.*# TODO)", test):
                    yield test.partition("\n")[0]


def _go(text: str) -> Iterator[str]:
    """A package is named after its tests."""
    tests: list[str] = []
    for test, package in _GO.findall(text):
        if test:
            tests.append(test)
        else:
            yield from (f"{package} {name}" for name in tests)
            tests = []


def _unittest(text: str) -> Iterator[str]:
    """A warning may come between a name and its `ok`, so a test has passed if the final report does not list it."""
    if not re.search(r"(?m)^Ran \d+ tests? in ", text):
        return
    failed = set(_UNITTEST_FAILURE.findall(text))
    for method, owner, excuse in _UNITTEST_START.findall(text):
        if not excuse and (method, owner) not in failed:
            yield f"{owner.removesuffix('.' + method)}.{method}"
