"""What `head`, `tail`, `grep` and similar filters must have kept of a command's output."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from umpire.checks.words import glob, split_options
from umpire.shell import Command

SEARCHERS = ("grep", "egrep", "rg")
_LOSSLESS = ("cat", "tee", "less", "more", "nl", "tr", "ts", "strip-ansi")
_DEFAULT_LINES = 10
# A harness strips the blank lines around an output, so one that fills a limit may look this much shorter.
_BLANK_LINES, _BLANK_LINES_IN_A_SHORT_TAIL = 3, 1
_LINE_LIMIT = re.compile(r"(?:-n ?|--lines[= ]|-)(\d{1,9})(?: \S+)?")
_SED_HEAD = re.compile(r"-n 1,(\d{1,9})p(?: \S+)?")
_SED_SUBSTITUTION = re.compile(r"(?:-[Eer] )*s/[^/]*/[^/]*/g?")
_SEARCH_OPTIONS = "-e --regexp -A -B -C -m --max-count"
_NO_LINES = frozenset("colqm")  # options with which a search prints counts, parts or only some of its matches
_CHATTER = re.compile(
    r"(?i)\W*|.*(?:warn|deprecat|\bok\b|pass|no test|download|compiling|\bRUN\b|\binfo\b|debug|npm).*"
)


@dataclass(frozen=True)
class Search:
    """One `grep`. Its pattern is followed only as far as it is plain words, `|`, `^` and `.*`."""

    choices: tuple[str, ...]
    inverted: bool
    ignores_case: bool

    def keeps(self, line: str) -> bool:
        return any(self._matches(choice, line) for choice in self.choices) != self.inverted

    def drops_only_chatter(self) -> bool:
        return self.inverted and all(_CHATTER.fullmatch(choice.replace("\\s", " ")) for choice in self.choices)

    def _matches(self, choice: str, line: str) -> bool:
        if self.ignores_case:
            choice, line = choice.lower(), line.lower()
        words = choice.removeprefix("^").replace(".*", "*")
        start = "" if choice.startswith("^") else "*"
        return bool(words.strip("*")) and glob(f"{start}{words}*", line)


@dataclass
class View:
    """How much of a command's output reached the call's output."""

    hidden: bool = False  # none of it
    filtered: bool = False  # some lines may be missing
    loses_end: bool = False  # its last lines may be among them
    opaque: bool = False  # there is no telling which
    hides_stderr: bool = False
    searches: list[Search] = field(default_factory=list)

    def shows_closing(self, line: str) -> bool:
        """Whether this line would be seen if it were among the last that the command printed."""
        return not self.loses_end and self.shows_some(line)

    def shows_some(self, line: str) -> bool:
        """Whether anything would be seen if the command printed lines like this one."""
        return not self.opaque and all(search.keeps(line) for search in self.searches)

    def shows_errors(self, sign: str = "") -> bool:
        """Whether anything would be seen of a complaint. A search that picks lines must ask for `sign`."""
        return not self.opaque and all(
            search.drops_only_chatter() if search.inverted else search.keeps(sign) for search in self.searches
        )

    def is_full(self) -> bool:
        """Whether the command printed so much that `head` or `tail` dropped some of it."""
        return self.filtered and not self.searches


def view_through(filters: list[Command], lines_shown: int) -> View:
    """What is left after a pipeline's filters. Output that is shorter than the last limit is whole."""
    view = View()
    for command in reversed(filters):
        if command.program in _LOSSLESS or _only_rewrites(command):
            continue
        if command.program in SEARCHERS:
            _add_search(command, view)
            view.filtered = True
            continue
        limit = _line_limit(command)
        if limit is None:
            view.opaque = True
        elif not view.filtered and _is_below(lines_shown, limit, command):
            continue
        elif command.program != "tail":
            view.loses_end = True
        view.filtered = True
    return view


def _is_below(lines_shown: int, limit: int, command: Command) -> bool:
    is_short_tail = command.program == "tail" and limit < _DEFAULT_LINES
    margin = _BLANK_LINES_IN_A_SHORT_TAIL if is_short_tail else _BLANK_LINES
    return not lines_shown or lines_shown + margin < limit


def _only_rewrites(command: Command) -> bool:
    return command.program == "sed" and bool(_SED_SUBSTITUTION.fullmatch(" ".join(command.argv[1:])))


def _line_limit(command: Command) -> int | None:
    arguments = " ".join(command.argv[1:])
    if command.program == "sed":
        limit = _SED_HEAD.fullmatch(arguments)
    elif command.program not in ("head", "tail"):
        return None
    elif not arguments.startswith(("-", "+")):
        return _DEFAULT_LINES
    else:
        limit = _LINE_LIMIT.fullmatch(arguments)
    if limit is None:
        return None
    return int(limit[1]) or None


def _add_search(command: Command, view: View) -> None:
    options, operands = split_options(command.argv[1:], _SEARCH_OPTIONS)
    names = [name for name, _ in options]
    letters = "".join(name[1:] for name in names if not name.startswith("--"))
    patterns = [value for name, value in options if name in ("-e", "--regexp")] or operands[:1]
    if not patterns or _NO_LINES.intersection(letters) or {"--count", "--quiet", "--max-count"}.intersection(names):
        view.opaque = True
        return
    extended = command.program != "grep" or "E" in letters or "P" in letters
    choices: list[str] = []
    for pattern in patterns:
        choices += re.sub(r"[()]", "", pattern).split("|") if extended else pattern.split("\\|")
    inverted = "v" in letters or "--invert-match" in names
    view.searches.append(Search(tuple(choices), inverted, "i" in letters or "--ignore-case" in names))
