"""prove, and Perl test files run on their own."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import first, last, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain

_FAILURE = r"^(?:\S+ \.\.+ (?:\d+/\S+ )?)?( *)# +Failed test(?: '(.*)'\n *# +| )at (\S+) line (\d{1,9})\.$"
_DEATH = r"^(?:\S+ \.\.+ (?:\d+/\S+ )?)?(?!#|Compilation failed|BEGIN failed)(\S.*?) at (\S+) line (\d{1,9})[.,].*"


class Prove(Toolchain):
    narrowing = "--state="
    others = "-I= -j= --jobs= -e= --exec= --ext= --formatter="
    last_line = r"^Result: (?:PASS|FAIL|NOTESTS)$"
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        if result := last(self.last_line, text):
            failed = total_after("Failed", " ".join(re.findall(r"(?m)^\S+ +\(Wstat: .*", text)))
            ran = total_after("Tests", last(r"^Files=\d+, Tests=\d+", text)) - text.lower().count(" # skip")
            counted = "Files=" in text or "NOTESTS" in result
            report.tally(ran - failed if counted else None, failed if counted else None)
            report.failing |= "FAIL" in result
        if re.search(r"\(Wstat: (?:9|15)\b", text):
            report.give_up(obstacles.KILLED)
        if re.search(r"^(?:Cannot (?:detect|determine) source|No tests named)", text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)
        inner = -1
        for header, body in sections(_FAILURE, text, r"^ *# +(?:Looks like |Subtest: )|^(?! *#)."):
            indent, name, path, line = header.groups("")
            is_subtest, inner = len(indent) < inner, len(indent)
            if not is_subtest:
                message = re.sub(r"(?m)^ *#", "", body)
                name = name or "unnamed test"
                key = key_of(report.paths.name(path), [name])
                report.test(name, key, message, report.paths.place(path, line) + report.paths.find(body))
        died = r"No subtests run|No plan found|Bad plan|Tests were run but no plan|Looks like your test exited"
        death = re.search(_DEATH, text, re.MULTILINE) if re.search(died, text) else None
        if death:
            message = re.sub(r" \(@INC .*", "", death[1])
            if "No subtests run" in text:
                report.load_error(death[2], message, report.paths.find(text))
            else:
                file = first(r"^(\S+) +\(Wstat: ", text) or death[2]
                report.test(file, key_of(report.paths.name(file), ["died"]), message, report.paths.find(text))
                report.stopped = True
