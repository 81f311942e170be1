"""What Maven and Gradle share: stack traces, and the errors of javac and kotlinc."""

from __future__ import annotations

import re

from umpire.checks.reading.output import before
from umpire.checks.reading.paths import Place
from umpire.checks.reading.report import Report, key_of

_FRAME = r"^[ \t]+at (?:\S*/)?([\w.$<>]+)\((\w+\.\w+):(\d{1,9})\)"
_LIBRARIES = tuple(
    "java. javax. jdk. sun. kotlin. junit. org.junit. org.opentest4j. org.testng. org.assertj. org.hamcrest. "
    "org.mockito. org.springframework. org.apache.maven. org.gradle.".split()
)
_COMPILE_ERRORS = (
    r"^(\S+\.java):\[(\d{1,9}),\d+\] (?:error: )?(.*)((?:\n +symbol: .*)?)",
    r"^ *(\S+\.java):(\d{1,9}): error: (.*)(?:\n.*\n *\^(\n +symbol: .*))?",
    r"^(?:e: )?(\S+\.kts?):(?: \()?(\d{1,9})(?::\d+|, \d+\):?) (.*)()",
)


def read_compile_errors(text: str, report: Report) -> None:
    for pattern in _COMPILE_ERRORS:
        for path, line, message, symbol in re.findall(pattern, text, re.MULTILINE):
            report.diagnostic(path, line, message + symbol)
            report.built = False


def add_test(name: str, case: str, method: str, trace: str, report: Report) -> None:
    """The key leaves out the package, which summaries do not print."""
    case = case.rpartition(".")[2]
    causes = re.findall(r"(?m)^[ \t]*Caused by: .*", trace)
    message = " ".join([before(r"^[ \t]+at \S+\(|^[ \t]*Caused by: ", trace), *causes[-1:]])
    places: list[Place] = [
        (file, int(line))
        for owner, file, line in re.findall(_FRAME, trace, re.MULTILINE)
        if not owner.startswith(_LIBRARIES)
    ]
    places += [(file, int(line)) for file, line in re.findall(r" at (\w+\.\w+):(\d{1,9})$", trace, re.MULTILINE)]
    outer = case.partition("$")[0]
    own = next((file for file, _ in places if file.startswith(f"{outer}.")), f"{outer}.java")
    key = key_of(report.paths.folder, [case, method.removesuffix("()")])
    report.test(name, key, re.sub(r" at \w+\.\w+:\d+", "", message), places, own)
