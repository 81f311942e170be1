"""The interface of a toolchain: how to read its arguments, and how to read its output."""

from __future__ import annotations

from umpire.checks.filters import View
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.words import split_options


class Toolchain:
    """Options are listed with spaces between them. A trailing `=` marks one that takes a value."""

    filters = ""  # select tests by name
    narrowing = ""  # leave tests out in some other way
    variants = ""  # bring in tests that a plain run lacks
    folders = ""  # name the folder to run in
    stops = ""  # stop at the first failure
    others = ""  # take a value, and change nothing of the above
    subcommands = ""  # leading words that are no targets

    last_line = ""  # matches the summary, for a tool that prints exactly one in each run
    summary_is_final = False  # its summary is one line, and comes only when the whole run's result is known
    sums_up_parts = False  # it prints a summary for each package or binary, and no total
    failure_sign = "FAILED"  # the start of a line that every failing run prints, to try a `grep` on
    silent = False  # it may print nothing when all is well
    quiet_ending = ""  # matches the last line of a run that passed and printed no summary
    exits_zero = False  # even when it finds fault
    reports_failures = True  # so an exit code with nothing to explain it proves nothing
    misuse_codes: tuple[int, ...] = ()  # exit codes for bad usage or configuration

    def read(self, text: str, report: Report) -> None:
        """Adds to the report what the output says. The text may be any part of it, mixed with other tools' output."""
        raise NotImplementedError

    def is_silent_through(self, view: View) -> bool:
        """Whether a run that passes may leave nothing in the output."""
        return self.silent

    def select(self, arguments: list[str]) -> Selection:
        listed = " ".join((self.filters, self.narrowing, self.variants, self.folders, self.stops, self.others)).split()
        options, operands = split_options(arguments, " ".join(word[:-1] for word in listed if word.endswith("=")))
        selection = Selection()
        selection.targets = operands[1:] if operands[:1] and operands[0] in self.subcommands.split() else operands
        for name, value in options:
            if _is_in(name, self.filters):
                selection.filters.append(value)
            elif _is_in(name, self.narrowing):
                selection.narrowing.append(f"{name} {value}".strip())
            elif _is_in(name, self.variants):
                selection.variants.append(f"{name} {value}".strip())
            elif _is_in(name, self.folders):
                selection.folder = value
            elif _is_in(name, self.stops) or _is_bundled(name, self.stops):
                selection.stops = value not in ("0", "false")
        return selection


def _is_in(name: str, options: str) -> bool:
    return name in options.replace("=", "").split()


def _is_bundled(name: str, options: str) -> bool:
    """`-xvs` holds `-x`."""
    return name[1:].isalpha() and len(name) <= 5 and any(f"-{letter}" in options.split() for letter in name[1:])
