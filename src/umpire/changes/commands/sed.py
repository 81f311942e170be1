"""Runs simple sed scripts: `s` and `d`, on a line, a range or the lines that match. Others raise ValueError."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from umpire.changes.commands.sed_regex import Regex
from umpire.shell.options import Options

_DIGITS = "0123456789"
_MAX_GROWTH = 1_000_000  # characters that one line may gain
_UNDERSTOOD = "-i -I --in-place -e --expression -E -r --regexp-extended -s --separate"


class Sed:
    """One call's arguments, in the form of GNU (`-i`, `-i.bak`) or of BSD (`-i ''`, `-i .bak`)."""

    def __init__(self, words: list[str]) -> None:
        self.gnu = not _has_bsd_suffix(words)
        valued = "-e --expression -f --file -l --line-length"
        self._options = Options(words, valued, "-i -I") if self.gnu else Options(words, valued + " -i -I")
        self._scripts = self._options.values("-e --expression")
        self.files = self._options.operands
        if not self._options.has("-e --expression -f --file"):
            self._scripts, self.files = self.files[:1], self.files[1:]
        suffixes = self._options.values("-i -I --in-place")
        self.in_place = bool(suffixes)
        self.backup_suffix = suffixes[-1] if suffixes else ""

    def only_prints(self) -> bool:
        try:
            self._steps()
        except ValueError:
            return False
        return not self.in_place and self._options.only(_UNDERSTOOD + " -n --quiet --silent")

    def run(self, text: str) -> str:
        """What the script makes of one file."""
        if not self._options.only(_UNDERSTOOD) or self._options.has("-I"):
            raise ValueError("an option changes what the script does")
        extended = self._options.has("-E -r --regexp-extended")
        lines = text.removesuffix("\n").split("\n") if text else []
        edits = [step.compile(len(lines), extended, self.gnu) for step in self._steps()]
        result = []
        for number, original in enumerate(lines, 1):
            line: str | None = original
            for edit in edits:
                line = None if line is None else edit(number, line)
            if line is not None:
                result.append(line if number == len(lines) and not text.endswith("\n") else line + "\n")
        return "".join(result)

    def _steps(self) -> list[_Step]:
        if not self._scripts:
            raise ValueError("no script")
        steps = []
        for script in self._scripts:
            while script := script.lstrip("; \t\n"):
                step = _Step()
                steps.append(step)
                script = step.read(script)
        return steps


class _Step:
    """One command. An address is a number, `$`, or a regular expression after a slash."""

    def __init__(self) -> None:
        self.addresses: list[str] = []
        self.name = self.delimiter = self.pattern = self.replacement = self.flags = ""

    def read(self, script: str) -> str:
        """Reads itself from the start of the script, and returns the rest."""
        script = self._read_address(script)
        if self.addresses and script.startswith(","):
            script = self._read_address(script[1:], required=True)
        script = script.lstrip(" ")
        self.name, script = script[:1], script[1:]
        if self.name == "s":
            self.delimiter = script[:1]
            self.pattern, script = _delimited(script[1:], self.delimiter)
            self.replacement, script = _delimited(script, self.delimiter)
            self.flags, script = _leading(script, "gpI" + _DIGITS)
        script = script.lstrip(" \t")
        if self.name not in ("s", "d", "p", "q", "=") or script[:1] not in ";\n":
            raise ValueError("not a plain command")
        return script

    def _read_address(self, script: str, required: bool = False) -> str:
        if script.startswith("/"):
            pattern, script = _delimited(script[1:], "/")
            address = "/" + pattern
        else:
            address, script = ("$", script[1:]) if script.startswith("$") else _leading(script, _DIGITS)
        if address:
            self.addresses.append(address)
        elif required:
            raise ValueError("a range has no end")
        return script

    def compile(self, last_line: int, extended: bool, gnu: bool) -> Callable[[int, str], str | None]:
        """A function from a line and its number to the new line, or to None if it is deleted."""
        selects = self._selector(last_line, extended, gnu)
        if self.name == "d":
            return lambda number, line: None if selects(number, line) else line
        if self.name != "s":
            raise ValueError("not an edit")
        substitute = self._substitution(extended, gnu)
        return lambda number, line: substitute(line) if selects(number, line) else line

    def _selector(self, last_line: int, extended: bool, gnu: bool) -> Callable[[int, str], bool]:
        if len(self.addresses) == 1 and self.addresses[0].startswith("/"):
            regex = Regex(self.addresses[0][1:], extended=extended, gnu=gnu)
            return lambda number, line: bool(regex.matches(line))
        bounds = [last_line if address == "$" else int(address) for address in self.addresses or ("1", "$")]
        if last_line and (bounds[0] == 0 or bounds[-1] < bounds[0]):
            raise ValueError("not a plain range")
        return lambda number, line: bounds[0] <= number <= bounds[-1]

    def _substitution(self, extended: bool, gnu: bool) -> Callable[[str], str]:
        if self.delimiter not in "/|#@,:;!%~=_" or (self.delimiter == "|" and "\\|" in self.pattern):
            raise ValueError("the delimiter has another meaning")
        regex = Regex(self.pattern, extended=extended, gnu=gnu)
        template = _template(self.replacement, regex.groups, gnu)
        nth = int(self.flags or 1) if self.flags != "g" else 1
        if nth == 0:
            raise ValueError("there is no match number 0")
        chosen = slice(None) if self.flags == "g" else slice(nth - 1, nth)

        def substitute(line: str) -> str:
            pieces, cursor, growth = [], 0, 0
            for match in regex.matches(line)[chosen]:
                new = "".join(match[part] if isinstance(part, int) else part for part in template)
                pieces += [line[cursor : match.start()], new]
                cursor, growth = match.end(), growth + len(new)
                if growth > _MAX_GROWTH:
                    raise ValueError("the result is too large")
            return "".join(pieces) + line[cursor:]

        return substitute


def _has_bsd_suffix(words: list[str]) -> bool:
    for option, suffix in itertools.pairwise(words[:-1]):  # the last word is a file
        if option[:1] == "-" and option[1:].lstrip("Enr") in ("i", "I"):
            return suffix[:1] in ("", ".") and "/" not in suffix
    return False


def _leading(text: str, alphabet: str) -> tuple[str, str]:
    rest = text.lstrip(alphabet)
    return text[: len(text) - len(rest)], rest


def _delimited(text: str, delimiter: str) -> tuple[str, str]:
    """The text up to an unescaped delimiter, and the text after it."""
    at = 0
    while at < len(text) and text[at] != "\n":
        if text[at] == delimiter:
            return text[:at], text[at + 1 :]
        at += 2 if text[at] == "\\" else 1
    raise ValueError("unterminated command")


def _template(replacement: str, groups: int, gnu: bool) -> list[str | int]:
    """The replacement as characters and the numbers of groups."""
    parts: list[str | int] = []
    stream = iter(replacement)
    for char in stream:
        if char != "\\":
            parts.append(0 if char == "&" else char)
            continue
        escaped = next(stream)
        if escaped in _DIGITS[1 : groups + 1]:
            parts.append(int(escaped))
        elif gnu and escaped in "nt":
            parts.append("\n" if escaped == "n" else "\t")
        elif escaped.isalnum():
            raise ValueError("an escape that differs between seds")
        else:
            parts.append(escaped)
    return parts
