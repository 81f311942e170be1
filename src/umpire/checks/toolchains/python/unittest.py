"""unittest, and Django's runner on top of it."""

from __future__ import annotations

import posixpath
import re

from umpire.checks.reading.output import first, last, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.python import tracebacks

_RESULT = r"^(?:OK|FAILED|NO TESTS RAN)(?: \([a-z =\d,]+\))?$"
_HEADER = r"^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.]+)\)(.*)$"
_FAILED_TO_LOAD = (
    r'(?m)unittest[/\\]loader\.py", line|\A(?=(?:.*\n)*?(?:Syntax|Indentation|Import|ModuleNotFound)Error: )'
    r'(?:Traceback .*\n)?  File "(?:[^"\n]*[/\\])?test\w*\.py", line'
)
_SKIPPED = r"^(\w+) \([\w.]+\)(?:\n.*)? \.\.\. (?:skipped|expected failure)"


class Unittest(Toolchain):
    filters = "-k="
    narrowing = "--tag= --exclude-tag="
    variants = "-p= --pattern="
    stops = "-f --failfast"
    others = "-t= --top-level-directory= --durations= --settings= --parallel= --verbosity="
    subcommands = "discover"
    last_line = r"^Ran \d+ tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN).*$"
    summary_is_final = True
    misuse_codes = (2, 5)

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select([word for word in arguments if word not in ("-s", "--start-directory")])
        names = [target for target in selection.targets if not target.isdigit()]
        if len(names) > 1 and names[0].endswith(".py") and names[1][:1].isupper():  # python test_a.py Case.test_b
            selection.targets = ["::".join([names[0], *name.split(".")]) for name in names[1:]]
        else:
            selection.targets = [_as_path(name) for name in names]
        return selection

    def read(self, text: str, report: Report) -> None:
        ran, result = last(r"^Ran (\d{1,9}) tests? in [\d.]+s$", text), last(_RESULT, text)
        if (ran and result) or result.startswith(("FAILED (failures=", "FAILED (errors=")):
            excused = total_after("expected failures", result)
            failed = total_after("failures|errors|unexpected successes", result) - excused
            idle = total_after("skipped", result) + excused
            report.tally(int(ran) - failed - idle if ran else None, failed)
        for header, body in sections(_HEADER, text, r"^(?:={70}|-{70}\nRan \d+ .*)$"):
            _read_failure(header[1], header[2], header[3], body, report)
        if " ... " in text:
            for name in re.findall(_SKIPPED, text, re.MULTILINE):
                report.skip("", [name])
        if not ran and not report.failures and re.search(_FAILED_TO_LOAD, text):
            _read_load_error(text, report)


def _as_path(name: str) -> str:
    """`tests.test_a.Case.test_b` is `tests/test_a.py::Case::test_b`."""
    if "/" in name or name.endswith(".py") or name.startswith("."):
        return name
    parts = name.split(".")
    at = next((at for at, part in enumerate(parts) if at and part[:1].isupper()), None)
    return "/".join(parts) if at is None else "::".join(["/".join(parts[:at]) + ".py", *parts[at:]])


def _read_failure(method: str, owner: str, subtest: str, body: str, report: Report) -> None:
    if "unittest.loader._FailedTest" in owner:
        _read_load_error(body, report)
        return
    owner = owner.removesuffix("." + method)  # Python 3.11 repeats the method
    module, _, case = (owner, "", "") if method.endswith("Module") else owner.rpartition(".")
    frames = tracebacks.frames(body)
    file = _file_of(module, [path for path, _ in frames], report)
    places = [place for path, line in frames for place in report.paths.place(path, line)]
    names = [case, method + subtest] if case else [method + subtest]
    key = key_of(report.paths.name(file), names)
    message = tracebacks.exception(body) if frames else first(r"^-{70}\n(.*)", body) or "unexpected success"
    report.test(f"{owner}.{method}{subtest}", key, message, places, report.paths.resolve(file))


def _file_of(module: str, paths: list[str], report: Report) -> str:
    if module == "__main__":
        script = "".join(report.scope.targets[:1]).partition("::")[0]
        return posixpath.relpath("/" + script, "/" + report.paths.folder) if script else "".join(paths[:1])
    tail = module.replace(".", "/") + ".py"
    fits = (path for path in paths if f"/{path}".replace("\\", "/").endswith(f"/{tail}") and report.paths.resolve(path))
    return next(fits, tail)


def _read_load_error(text: str, report: Report) -> None:
    frames = [frame for frame in tracebacks.frames(text) if "unittest" not in frame[0].split("/")[-2:-1]]
    frames = [(path, line) for path, line in frames if not path.startswith("<") and not path.endswith("manage.py")]
    if not any("/lib/python" not in path for path, _ in frames):
        report.give_up("it names a test that does not exist")
        return
    places = [place for path, line in frames for place in report.paths.place(path, line)]
    report.load_error(next(path for path, _ in frames if "/lib/python" not in path), tracebacks.exception(text), places)
