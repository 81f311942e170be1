"""cargo build, check, clippy and test."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.output import before, first, last, sections, short_lines, total
from umpire.checks.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_ERROR = r"^(error(?:\[E\d+\])?: .*)\n *--> ([^\s:]+):(\d{1,9}):\d+$"
_SHORT_ERROR = r"^([^\s:]+\.rs):(\d{1,9}):\d+: (error(?:\[E\d+\])?: .*)"
_RESULT = r"^test result: (?:ok|FAILED)\. .*"
_PANIC = r"^ *thread '[^\n]*' (?:\(\d+\) )?panicked at (?:(\S+):\d+:\d+:\n)?"
_PANIC_END = r"^ *(?:note: run with|stack backtrace:|test \S+ \.\.\. |thread '|failures:$|FAILED$|\S+ --- FAILED)"


class CargoBuild(Toolchain):
    narrowing = "-p= --package= --lib --bins --bin= --test= --example= --doc --exclude= -A="
    variants = "-F= --features= --all-features --no-default-features --target= --manifest-path="
    folders = "-C="
    others = "-j= --jobs= --color= --profile= --message-format= --target-dir= -D= -W= -Z= --config="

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
            if not report.failures and (message := first(r"^error(?:\[E\d+\])?: (?!could not compile).*", text)):
                report.diagnostic("", 0, message)
        elif re.search(r"^ +Finished .* target\(s\) in ", text, re.MULTILINE):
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
        if summary := last(r"^ +Summary \[.*\] \d.* run: (.*)", text):  # nextest
            report.passed, report.failed = 0, 0
            report.tally(total("passed", summary), total("failed", summary))

    def _built(self, report: Report) -> None:
        """A finished build says nothing about the tests."""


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
