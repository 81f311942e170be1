"""Node.js's own runner, with its TAP, spec and dot reporters."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import first, last, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_SPEC_FAILURE = r"^(?:test at (.+):\d+:\d+\n)? *✖ (.+) \([\d.]+ms\)$"
_FILE = r"\.[cm]?[jt]sx?$"


class NodeTest(Toolchain):
    filters = "--test-name-pattern="
    narrowing = "--test-only --test-skip-pattern= --test-shard="
    others = (
        "--test-reporter= --test-reporter-destination= --test-concurrency= --test-timeout= --import= --require= -r="
    )
    last_line = r"^[#ℹ] duration_ms [\d.]+\n(?:\n✖ failing tests:\n(?:(?: .*|test at .*|✖ .*)?\n)*)?"
    misuse_codes = (9,)
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        summary = last(r"(?:^[#ℹ] (?:pass|fail|cancelled|skipped|todo) \d+\n){2,}", text)
        if "fail" in summary:
            empty_files = len(re.findall(r"(?m)^(?:ok \d+ -|✔) \S+\.[cm]?[jt]s(?: \(.*\))?$", text))
            passed = total_after("pass", summary) - (empty_files if report.scope.filters else 0)
            report.tally(passed if "pass" in summary else None, total_after("fail|cancelled", summary))
        if re.search(r"^Could not find '", text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)
        for name in re.findall(r"(?m)^ *(?:ok \d+ -|﹣) (.+?)(?: \([\d.]+ms\))? # (?!TODO)", text):
            report.skip("", [name])
        _read_tap(text, report)
        _read_spec(text, report)
        if "Interrupted while running" in text:
            report.give_up(obstacles.KILLED)


def _read_tap(text: str, report: Report) -> None:
    start = 0
    for header, body in sections(r"^ *not ok \d+ - (.+)\n +---$", text, r"^ *\.\.\.$"):
        name, printed, start = header[1].replace("\\#", "#"), text[start : header.start()], header.end()
        if " # TODO" in name or re.search("failureType: '(?:subtestsFailed|cancelledByParent)", body):
            continue
        file = first(r"^ *location: '(.+):\d+:\d+'", body)
        if " exitCode: " in body:
            _read_file_failure(name, re.sub(r"(?m)^# ", "", printed), body, report)
        else:
            kind = first(r"^ *name: '(\w+)'", body) or "Error"
            _add(name, file, f"{kind}: {_yaml_error(body)}", body, report)


def _yaml_error(body: str) -> str:
    match = re.search(r"^( *)error: (.*)\n((?:\1 .*\n|\n)*)", body + "\n", re.MULTILINE)
    if not match:
        return ""
    return match[3] if match[2].startswith("|") else match[2][1:-1].replace("\\'", "'").replace("\\\\", "\\")


def _read_spec(text: str, report: Report) -> None:
    printed, _, recap = text.rpartition("✖ failing tests:\n")
    parts = re.split(r"(?m)^✖ (.+) \([\d.]+ms\)$", printed or text)
    printed_before = dict(zip(parts[1::2], parts[::2], strict=False))
    for header, body in sections(_SPEC_FAILURE, recap, r"^\S|^ *[✔▶﹣] "):
        name, message = header[2], traces.message_of(body)
        if not message or " # " in name or re.match(r"'(?:\d+ subtests? failed|test did not finish)", message):
            continue
        if message == "'test failed'" and re.search(_FILE, name):
            _read_file_failure(name, printed_before.get(name, ""), body, report)
        else:
            message = f"Error: {message[1:-1]}" if message.startswith("'") else message
            _add(name, header[1] or traces.test_file(body), message, body, report)


def _read_file_failure(path: str, printed: str, body: str, report: Report) -> None:
    if "SIGKILL" in body:
        report.give_up(obstacles.KILLED)
    else:
        traces.read_crash(printed, path, report)


def _add(name: str, file: str, message: str, body: str, report: Report) -> None:
    key = key_of(report.paths.name(file), [name])
    report.test(name, key, message, report.paths.find(body), report.paths.resolve(file))
