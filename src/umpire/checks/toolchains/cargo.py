"""cargo build, check, clippy, test and nextest."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, short_lines, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_ERROR = r"^(error(?:\[E\d+\])?: .*)\n *--> ([^\s:]+):(\d{1,9}):\d+$"
_SHORT_ERROR = r"^([^\s:]+\.rs):(\d{1,9}):\d+: (error(?:\[E\d+\])?: .*)"
_RESULT = r"^test result: (?:ok|FAILED)\. .*"
_NEXTEST_SUMMARY = r"^ *Summary \[ *[\d.]+s\] [\d/]+ tests? run: .*"
_NEXTEST_RESULT = r"^ *(?:TRY \d+ )?([A-Z]{4,})(?: \d+/\d+)? \[[ >\d.s]*\] (?:\([ \d/─-]+\) )?(\S+) (\S+)$"
_PANIC = r"^ *thread '[^\n]*' (?:\(\d+\) )?panicked at (?:(\S+):\d+:\d+:\n)?"
_PANIC_END = r"^ *(?:note: run with|stack backtrace:|test \S+ \.\.\. |thread '|failures:$|FAILED$|\S+ --- FAILED)"


class CargoBuild(Toolchain):
    narrowing = "-p= --package= --lib --bins --bin= --test= --example= --doc --exclude= -A="
    variants = "-F= --features= --all-features --no-default-features --target= --manifest-path="
    folders = "-C="
    others = "-j= --jobs= --color= --profile= --message-format= --target-dir= -D= -W= -Z= --config="
    summary_is_final = True
    failure_sign = "error: could not compile"
    silent = True  # with `--quiet`, or behind a `grep`

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        if any(word in ("-D", "--deny") or word.startswith(("-D", "-W")) for word in arguments):
            selection.variants.append("--deny")  # a lint that fails with this is only a warning without it
        return selection

    def read(self, text: str, report: Report) -> None:
        rendered: list[str] = []
        report.read_json('"compiler-message"', lambda item, _: rendered.append(item["message"]["rendered"] + "\n"))
        text += short_lines("".join(rendered))
        for header, body in sections(_ERROR, text, r"\n\n|^(?:help|note):"):
            label = first(r"^ *\|[ |_-]*\^+[ -]*? (\S.*)", body)
            report.diagnostic(header[2], header[3], f"{header[1]}: {label}" if label else header[1])
        for path, line, message in re.findall(_SHORT_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line, message)
        if re.search(r"^error: could not compile ", text, re.MULTILINE):
            report.seen, report.built = True, False
            message = "" if report.failures else first(r"^error(?:\[E\d+\])?: (?!could not compile).*", text)
            if message:
                report.diagnostic("", 0, message)
        elif re.search(r"^ *Finished .* target\(s\) in ", text, re.MULTILINE):
            self._built(report)
        if re.search(r"^error: (?:could not find `Cargo|no (?:\w+ )?targets? |package ID spec)", text, re.MULTILINE):
            report.give_up(obstacles.MISUSED)

    def _built(self, report: Report) -> None:
        report.tally(None, None)


class CargoTest(CargoBuild):
    narrowing = CargoBuild.narrowing + " --skip= --tests --no-run -E="
    variants = CargoBuild.variants + " --ignored --include-ignored"
    others = CargoBuild.others + " --test-threads= --format="
    subcommands = "run"
    summary_is_final = False
    sums_up_parts = True
    failure_sign = "test result: FAILED. 0 passed; 1 failed"
    silent = False

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.filters = [f"^{name}$" if "--exact" in arguments else name for name in selection.targets]
        selection.targets = []
        return selection

    def read(self, text: str, report: Report) -> None:
        binaries = [body for _, body in sections(r"^ *running \d+ tests?$", text)]
        report.seen |= bool(binaries)
        for part in [before(r"^ *running \d+ tests?$", text), *binaries]:
            _read_binary(part, report)
        if not binaries and not report.seen:
            super().read(text, report)
            report.seen = False

    def _built(self, report: Report) -> None:
        """A finished build says nothing about the tests."""


class Nextest(CargoTest):
    """cargo-nextest runs each test in a process of its own, and by default stops at the first failure."""

    narrowing = CargoTest.narrowing + " --filterset= --filter-expr= --partition="
    variants = CargoTest.variants + " --run-ignored= -P="
    others = CargoTest.others + " --retries= --status-level= --failure-output= --success-output= --max-fail="
    last_line = _NEXTEST_SUMMARY + r"(?:\n +[A-Z][A-Z\d ]+ \[.*)*(?:\nwarning: \d+/.*)?"
    summary_is_final = True
    sums_up_parts = False

    def select(self, arguments: list[str]) -> Selection:
        return super().select(arguments[1:] if arguments[:1] == ["r"] else arguments)

    def read(self, text: str, report: Report) -> None:
        if summary := last(_NEXTEST_SUMMARY, text):
            report.tally(total("passed", summary), total("failed|timed out|exec failed", summary))
        report.stopped |= "not run due to" in text or bool(re.search(r"\] \d+/\d+ tests? run", summary))
        if "error: test run failed" in text:
            report.seen = report.failing = True
        for header, body in sections(_NEXTEST_RESULT, text, r"^(?:─{12}|-{12})$|^ +Cancell?ing "):
            status, binary, name = header.groups()
            key = key_of(binary.replace("::", " "), name.split("::"))
            if status in ("PASS", "LEAK", "FLAKY"):
                report.failures.pop(key, None)  # it passed on a retry
            elif status == "SKIP":
                report.skip("", name.split("::")[-1:])
            elif status not in ("SLOW", "START", "RETRY", "TERMINATING"):
                places = report.paths.find(before(r"^ *stack backtrace:", body))
                message = _message(body) or ("" if status == "FAIL" else status)
                report.test(name, key, message, places)
        if not report.seen:
            CargoBuild.read(self, text, report)


def _read_binary(text: str, report: Report) -> None:
    if summary := last(_RESULT, text):
        report.tally(total("passed", summary), total("failed", summary))
    for name in re.findall(r"(?m)^test (\S+) \.\.\. ignored", text):
        report.skip("", name.split("::")[-1:])
    rerun = first(r"^error: (?:doc)?test failed, to rerun pass `(.*)`", text)
    if summary.startswith("test result: ok") and not rerun:
        return
    home = f"{report.paths.folder} {rerun}".strip()
    printed = {header[1]: body for header, body in sections(r"^---- (.+) stdout ----$", text, r"^failures:$")}
    names = [*printed, *re.findall(r"(?m)^test (.+?)(?: - should panic)? \.\.\. FAILED$", text)]
    names += re.findall(r"(?m)^    (\S.*)$", _closing_list(text))
    uncaptured = {header[1]: header[0] + body for header, body in sections(r"thread '([^'\n]+)' ", text)}
    for name in dict.fromkeys(names):
        body = printed.get(name) or uncaptured.get(name, "")
        key = key_of(home, re.sub(r" \(line \d+\)", "", name).split("::"))
        report.test(name, key, _message(body), report.paths.find(before(r"^stack backtrace:", body)))
    if rerun and not summary:
        report.seen = report.failing = True
        if signal := first(r"\(signal: \d+, (SIG.*)\)", text):
            crashed = first(r"^thread '(.+)' .*has overflowed its stack", text)
            message = "stack overflow" if crashed else signal
            report.test(crashed or rerun, key_of(home, (crashed or rerun).split("::")), message, [])


def _closing_list(text: str) -> str:
    """The names of the failing tests, which stand just above the result."""
    return text.rpartition("\n\ntest result: FAILED")[0].rpartition("\n\n")[2]


def _message(body: str) -> str:
    """The panic or the returned error, without what the test printed before it."""
    panics = [message for _, message in sections(_PANIC, body, _PANIC_END)]
    found = panics[-1] if panics else first(r"^(?:Error: |note: test did not panic|error(?:\[E\d+\])?: ).*", body)
    return re.sub(r" at \S+\.rs:\d+:\d+", "", found)
