"""What the JavaScript test runners share: stack traces, code frames and errors that end the process."""

from __future__ import annotations

import re

from umpire.checks.reading.output import before, first
from umpire.checks.reading.paths import mentions
from umpire.checks.reading.report import Report

_STACK_OR_CODE = r"^ *(?:at .*(?::\d+:\d+|<anonymous>|\(index \d+\)|\(native\))|❯ .*:\d+:\d+|>? *\d+ *\|(?: |$))"
_TEST_FILE = r"(?:^|/)(?:tests?|__tests__|spec)/|[._-](?:test|spec)\.|(?:^|/)test[.-]"


def message_of(body: str) -> str:
    """An error without its stack trace and code frame."""
    text = before(_STACK_OR_CODE, body).strip()
    text = re.sub(r"^(\w*Error) \[\w+\]", r"\1", before(r"^ *Require stack:", text))
    return text + "".join(re.findall(r"(?m)^ *(?:\[cause\]: |Cause: ).*", body)[:3])


def without_difference(message: str, heading: str) -> str:
    """Reporters differ in whether they print a diff, so it is kept only where the message abridges its values."""
    head = before(heading, message)
    return message if any(sign in head for sign in ("…", " Array(", "Object (", "Snapshot")) else head


def test_file(body: str) -> str:
    """The outermost frame that lies in a test file."""
    paths = [path for path, _ in mentions(body) if "node_modules" not in path and re.search(_TEST_FILE, path)]
    return paths[-1] if paths else ""


def read_crash(text: str, path: str, report: Report) -> None:
    """An error that Node.js printed while it loaded a file."""
    error = first(r"^ *(?:Exception during run: )?((?:[A-Z]\w*)?Error\b.*)", text)
    report.load_error(path, message_of(error) or "the file failed outside any test", report.paths.find(text))
