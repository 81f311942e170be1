"""gcc and clang, and the linkers behind them."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_SOURCE = r"[^\s:]+\.(?:[ch](?:pp|xx|\+\+)?|cc|hh|mm?|cu|inc|inl|tpp)"
_ERROR = rf"^({_SOURCE}):(\d{{1,9}}):(?:\d+:)? (?:fatal )?error: (.*)"
_LINKER_ERRORS = (
    r"\b(undefined reference to .*|multiple definition of [^;\n]*)",
    r"^\S*ld\S*: (?:error: )?((?:undefined symbol|duplicate symbol|cannot find|library not found).*)",
    r'^ +("\S+"), referenced from:',
)


class Compiler(Toolchain):
    narrowing = "-c -S -fsyntax-only"
    variants = "-Werror -D="
    others = "-o= -I= -L= -l= -x= -U= -include= -isystem= -MF= -MT= -framework= -arch= -target="
    failure_sign = "error: "
    silent = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.variants += [word for word in arguments if word.startswith("-std=")]
        return selection

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line, message.replace("‘", "'").replace("’", "'"))
        for pattern in _LINKER_ERRORS:
            for message in re.findall(pattern, text, re.MULTILINE):
                report.diagnostic("", 0, message)
        report.stopped |= "compilation terminated" in text or "too many errors emitted" in text
        if re.search(r"^[\w+.-]+: (?:fatal )?error: (?:no input files|.*o such file or directory)", text, re.MULTILINE):
            report.give_up(obstacles.MISUSED)
