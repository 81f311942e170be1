"""pytest."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, total
from umpire.checks.reading.report import MAX_FAILURES, Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.python import tracebacks

_SUMMARY = r"^(?:=+ )?(?:\d+ [a-z][a-z ]*(?:, \d+ [a-z][a-z ]*)*|no tests ran) in \d[\d.]* ?s(?:econds)?\b.*$"
_BLOCK = r"^_+ (?!_ )(.+) _+$"
_BLOCK_END = r"^(?:-{3,} .* -{3,}|={3,} .*)$"
_TEST_ID = r"[^\s:]+::[^\s\[]+(?:\[.*?\](?= - | [A-Z]{5,}|$))?"
_LISTED = rf"^(?:\[gw\d+\] \[[ \d%]+\] )?(?:FAILED|ERROR|SUBFAILED(\(.*?\)|\[.*?\])) ({_TEST_ID})(?: - (.*))?$"
_VERBOSE = rf"^({_TEST_ID}) (FAILED|ERROR|SKIPPED|XFAIL)\b"
_EXPLANATION_END = r"^ *(?:Full diff|Use -v|\.\.\.Full output|\+ +(?:where|and) |Common items|pytest introspection)"


class Pytest(Toolchain):
    filters = "-k="
    narrowing = "-m= --lf --last-failed --sw --stepwise --deselect= --ignore= --ignore-glob= --testmon --pyargs"
    variants = "-c= --doctest-modules --runslow --run-slow"
    stops = "-x --exitfirst --maxfail="
    others = (
        "-n= -p= -o= -W= -r= --tb= --color= --capture= --timeout= --durations= --dist= --rootdir= --basetemp= "
        "--cov= --cov-report= --cov-config= --cov-fail-under= --junitxml= --junit-xml= --log-level= --log-cli-level= "
        "--import-mode= --numprocesses= --reruns= --override-ini= --show-capture= --ds="
    )
    last_line = _SUMMARY
    summary_is_final = True
    quiet_ending = r"(?:\S+\.py )?[sx]*\.[.sx]* +\[100%\]"  # with `-qq`
    misuse_codes = (2, 3, 4, 5)

    def read(self, text: str, report: Report) -> None:
        report.seen |= " test session starts ==" in text
        if summary := last(_SUMMARY, text):
            report.tally(total("passed|xpassed", summary), total("failed|errors?", summary))
        if "! KeyboardInterrupt" in text or "/KeyboardInterrupt" in text or ": KeyboardInterrupt\n" in text:
            report.give_up(obstacles.KILLED)
        report.stopped |= "! stopping after " in text or "Interrupted: stopping after" in text
        if "ImportError while loading conftest" in text:
            body = text[text.index("ImportError while loading conftest") :]
            report.load_error(first(r"conftest '(.+)'", body), _message(body), report.paths.find(body))
        listed = _listed_tests(text, report)
        by_title: dict[str, list[str]] = {}
        for test in listed:
            by_title.setdefault(_title(test), []).append(test)
        for header, body in sections(_BLOCK, before(r"^=+ (?:PASSES|XFAILURES|XPASSES) =+$", text), _BLOCK_END):
            _read_block(header[1], body, by_title, report)
        for test, message in list(listed.items())[: MAX_FAILURES + 1]:
            _add(test, _message_line(_in_full(message, text)), "", report)
        if "\nERROR " in "\n" + text and report.built:
            for path, message in re.findall(r"^ERROR ([^\s:]+\.py)(?: - (.*))?$", text, re.MULTILINE):
                report.load_error(path, message or "error during collection", [])
        if "Fatal Python error: " in text and not summary:
            report.load_error("", first(r"^.*(Fatal Python error: .*)", text), report.paths.find(text))


def _listed_tests(text: str, report: Report) -> dict[str, str]:
    """The failing tests that are named in full, each with the start of its message."""
    listed: dict[str, str] = {}
    if "::" not in text:
        return listed
    own_summary = text.rpartition(" short test summary info ")[2]  # a test may have printed another run's
    for subtest, test, message in re.findall(_LISTED, own_summary, re.MULTILINE):
        name = f"{test} {subtest}".strip()
        listed[name] = listed.get(name) or message
    for test, outcome in re.findall(_VERBOSE, text, re.MULTILINE):
        if outcome in ("SKIPPED", "XFAIL"):
            path, names = _split(test)
            report.skip(report.paths.name(path), names)
        elif own_summary is text:
            listed.setdefault(test, "")
    return listed


def _in_full(message: str, text: str) -> str:
    """The summary shortens messages to the terminal's width, and `--tb=line` prints them whole."""
    colon = text.find(": " + message[:-3]) if message.endswith("...") else -1
    if colon < 0:
        return message
    start = colon + len(": ")
    return text[start : text.find("\n", start)]


def _read_block(title: str, body: str, by_title: dict[str, list[str]], report: Report) -> None:
    if title.startswith("ERROR collecting "):
        path = title.removeprefix("ERROR collecting ").replace("test session", "")
        report.load_error(path, _message(body) or body, report.paths.find(body))
        return
    title = re.sub(r"^(?:ERROR at \w+ of |\[doctest\] )", "", title)
    if tests := by_title.get(title):
        _add(tests.pop(0) if len(tests) > 1 else tests[0], _message(body) or _plain(body), body, report)
    elif not by_title:
        path = first(r"^(\S+\.py):\d+: ?", body)
        if not path or not _message(body):
            return
        name, bracket, parameters = title.partition("[")
        _add(f"{path}::{name.replace('.', '::')}{bracket}{parameters}", _message(body), body, report)


def _add(test: str, message: str, body: str, report: Report) -> None:
    path, names = _split(test)
    key = key_of(report.paths.name(path), names)
    report.test(test, key, message, report.paths.find(body), report.paths.resolve(path))


def _split(test: str) -> tuple[str, list[str]]:
    name, bracket, parameters = test.partition("[")
    path, *names = name.split("::")
    return path, [*names[:-1], "".join(names[-1:]) + bracket + parameters]


def _title(test: str) -> str:
    return ".".join(_split(test)[1])


def _message(body: str) -> str:
    """The last exception. An assertion's explanation is kept only where it has values that the first line lacks."""
    runs = re.findall(r"(?:^E(?: .*)?\n)+", body, re.MULTILINE)
    if not runs:
        return _explained(tracebacks.exception(body)) if "Traceback (most" in body else ""
    text = re.sub(r"(?m)^E {0,3}", "", runs[-1])
    return _explained(tracebacks.exception("\n" + text) if text.startswith('  File "') else text.strip())


def _explained(text: str) -> str:
    head, _, rest = text.partition("\n")
    head = _message_line(head)
    if head.startswith("assert ") and "..." not in head:
        return head
    if plain := first(r"^ *(assert .*)", rest):
        return f"{head} {plain}"
    return head + " " + re.sub(r"(?m)^ *Omitting \d+ identical.*", "", before(_EXPLANATION_END, rest))


def _message_line(line: str) -> str:
    return line.removeprefix("AssertionError: ") if line.startswith("AssertionError: assert ") else line


def _plain(body: str) -> str:
    """A failure with no exception, such as a doctest's or a strict xfail's."""
    return re.sub(r"(?m)^(?:\d{3,} |\[gw\d+\] ).*", "", body)
