"""What a shell call's exit code and output can say about one of the commands in it."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from itertools import takewhile

from umpire.checks.filters import SEARCHERS, View, view_through
from umpire.shell import Command, Unknown

Pipeline = list[Command]

_VIEWERS = ("cat", "tail", "head", "grep", "egrep", "rg", "sed", "awk", "less", "more")
_WRITES = (">", ">>", "&>", "&>>", ">|")
# Programs that print their own name in an error when they fail.
_OUTSPOKEN = frozenset(
    "cd pushd popd echo printf true : set unset source . sleep pwd ls cat tee sed rm mkdir cp mv touch chmod ln "
    "head tail".split()
)
_PIPE_STATUS = r"\$\{?(?:PIPESTATUS(?:\[0\])?|pipestatus\[1\])\}?"


class Call:
    def __init__(self, commands: list[Command], exit_code: int | None, text: str) -> None:
        self.commands = [command for command in commands if not command.captured]
        self.exit_code, self.text = exit_code, text
        settings = [word for command in self.commands if command.program == "set" for word in command.argv[1:]]
        self._pipefail = "pipefail" in settings
        exits_on_error = any(word.startswith("-") and "e" in word for word in settings)
        self._chains = _chains_of(self.commands, exits_on_error)
        self._positions: dict[Command, tuple[int, int]] = {}  # the index of its chain, and of its pipeline in that
        for number, chain in enumerate(self._chains):
            for at, pipeline in enumerate(chain):
                self._positions |= dict.fromkeys(pipeline, (number, at))
        self._stretches = self._divide_at_headings()
        self._views: dict[Command, View] = {}

    def in_background(self, command: Command) -> bool:
        return not command.captured and self._chains[self._positions[command][0]][-1][-1].after == "&"

    def needs(self, command: Command) -> list[Command]:
        """The commands that had to succeed for this one to start."""
        if command.captured:
            return []
        number, at = self._positions[command]
        needed: list[Command] = []
        for pipeline in reversed(self._chains[number][:at]):
            if "||" in (pipeline[-1].after, pipeline[0].before):
                break
            needed += pipeline if self._pipefail else pipeline[-1:]
        return needed

    def ended_quietly(self, command: Command, started: set[Command], passed: set[Command]) -> bool:
        """Whether the command is known to have run within the call, and no exit code casts doubt on it."""
        if command.captured or command.conditional or self.exit_code is None:
            return False
        number, at = self._positions[command]
        chain = self._chains[number]
        if self._chain_code(number) and (command is chain[at][-1] or self._pipefail):
            return False  # the failing code may be its own
        if command in started:
            return True
        if any(pipeline[-1].after == "||" for pipeline in chain[:at]):
            return False
        if any(earlier.program == "exit" for earlier in self.commands) and self.exit_code:
            return False
        unbroken = all(pipeline[-1].after != "||" for pipeline in chain)
        if unbroken and (self._chain_code(number) == 0 or any(self._ran(later, started) for later in chain[at + 1 :])):
            return True
        needed = takewhile(lambda earlier: earlier not in passed, self.needs(command))
        return all(map(self._kept_quiet, needed))

    def code_of(self, command: Command, started: set[Command], cleared: set[Command]) -> int | None:
        """The command's own exit code, if it can be told.

        The output shows that the commands in `started` ran, and that those in `cleared` did not fail.
        """
        if command.captured or command.conditional:
            return None
        number, at = self._positions[command]
        chain = self._chains[number]
        if command is not chain[at][-1] and not self._pipefail:
            return self._echoed(number, _PIPE_STATUS) if command is chain[-1][0] else None
        if command not in started and any(pipeline[-1].after == "||" for pipeline in chain[:at]):
            return None
        end = next((i + 1 for i in range(at, len(chain)) if chain[i][-1].after == "||"), len(chain))
        if any(self._ran(pipeline, started) for pipeline in chain[at + 1 : end]):
            return 0
        code = self._chain_code(number) if end >= len(chain) else self._fallback_code(chain[end], started)
        if not code:
            return code
        first = at if command in started else 0
        others = [other for pipeline in chain[first:end] for other in pipeline]
        suspects = [other for other in others if other not in chain[at] or other.program in SEARCHERS]
        return code if all(suspect in cleared or self._kept_quiet(suspect) for suspect in suspects) else None

    def text_of(self, command: Command) -> str:
        """The stretch of the output that holds all that the command printed."""
        if command not in self._stretches or not _joins_its_streams(command):
            return self.text
        if any(member.outputs() or member.program == "tee" for member in self._pipeline(command)):
            return self.text  # a later command may print the file
        return self._stretches[command]

    def stretch_of(self, command: Command) -> str | None:
        """The stretch of the output between the headings on each side of the command, if there are any."""
        return self._stretches.get(command)

    def view_of(self, command: Command) -> View:
        if command not in self._views:
            self._views[command] = self._view(command)
        return self._views[command]

    def shows_a_log(self) -> bool:
        """Whether it prints a log, which may hold the output of an earlier run."""
        files = [word for command in self.commands if command.program in _VIEWERS for word in command.argv[1:]]
        return any(file.endswith((".log", ".txt", ".out")) for file in files)

    def _view(self, command: Command) -> View:
        if command.captured:
            return View(filtered=True, opaque=True)
        pipeline = self._pipeline(command)
        filters = pipeline[pipeline.index(command) + 1 :]
        sinks = [redirect for redirect in pipeline[-1].redirects if redirect.operator in _WRITES]
        if files := [sink.target for sink in sinks if sink.descriptor in ("", "1")]:
            viewer = self._viewer(pipeline[-1], files[-1])
            if viewer is None:
                return View(hidden=_redirects_errors(command), filtered=True, opaque=True)
            filters += self._pipeline(viewer)
        view = view_through(filters, self.text_of(command).count("\n"))
        if _redirects_errors(command) and not _joins_its_streams(command):
            return replace(view, hides_stderr=True)
        if command.written[:1] == ["rtk"]:  # it shortens the output, but keeps the errors and the end
            return replace(view, filtered=True)
        return view

    def _divide_at_headings(self) -> dict[Command, str]:
        """Agents separate the output of several commands with lines such as `echo "--- lint ---"`."""
        pipelines = [pipeline for chain in self._chains for pipeline in chain]
        headings = ["" if pipeline[0].conditional else _echo_text(pipeline) for pipeline in pipelines]
        if not any(headings) or any(command.after == "&" for command in self.commands):
            return {}
        lines = self.text.splitlines(keepends=True)
        echoed, printed = Counter(headings), Counter(lines)
        stretches: dict[Command, str] = {}
        waiting: Pipeline = []
        start = 0
        for pipeline, heading in zip(pipelines, headings, strict=True):
            line = heading + "\n"
            if not heading or printed[line] != echoed[heading] or line not in lines[start:]:
                waiting += pipeline
                continue
            end = lines.index(line, start)
            stretches |= dict.fromkeys(waiting, "".join(lines[start:end]))
            waiting, start = [], end + 1
        return stretches | dict.fromkeys(waiting, "".join(lines[start:]))

    def _pipeline(self, command: Command) -> Pipeline:
        number, at = self._positions[command]
        return self._chains[number][at]

    def _viewer(self, writer: Command, file: str) -> Command | None:
        path = writer.path(file) or file
        for later in self.commands[self.commands.index(writer) + 1 :]:
            if later.program in _VIEWERS and any((later.path(word) or word) == path for word in later.argv[1:]):
                return later
        return None

    def _chain_code(self, number: int) -> int | None:
        return self.exit_code if number == len(self._chains) - 1 else self._echoed(number, r"\$\?|\$\{\?\}")

    def _echoed(self, number: int, variable: str) -> int | None:
        """The code that an `echo "exit: $?"` after the chain printed."""
        following = self._chains[number + 1][0][0] if number + 1 < len(self._chains) else None
        if following is None or following.program != "echo":
            return None
        parts = re.split(variable, " ".join(following.argv[1:]).strip())
        if len(parts) != 2:
            return None
        alike = [command for command in self.commands if command.argv == following.argv]
        codes = re.findall(rf"^{re.escape(parts[0])}(\d{{1,3}}){re.escape(parts[1])}$", self.text, re.MULTILINE)
        return int(codes[alike.index(following)]) if len(codes) == len(alike) else None

    def _fallback_code(self, fallback: Pipeline, started: set[Command]) -> int | None:
        """The code before `|| fallback`, going by whether the fallback ran."""
        if self._ran(fallback, started):
            return 1
        return 0 if _echo_text(fallback) and self.exit_code == 0 else None

    def _ran(self, pipeline: Pipeline, started: set[Command]) -> bool:
        text = _echo_text(pipeline)
        return not started.isdisjoint(pipeline) or (bool(text) and f"\n{text}\n" in "\n" + self.text)

    def _kept_quiet(self, command: Command) -> bool:
        if command.argv and command.program not in _OUTSPOKEN:
            return False
        if f"{command.program}:" not in self.text and "No such file" not in self.text:
            return True
        name = re.escape(command.program)
        complaint = rf"^(?:\S*sh: (?:line \d+: |\d+: )?(?:{name}:|.*No such file)|\S*\b{name}:)"
        return not re.search(complaint, self.text, re.MULTILINE)


def _chains_of(commands: list[Command], exits_on_error: bool) -> list[list[Pipeline]]:
    """A chain is a list of pipelines joined by `&&` and `||`, or after `set -e` by `;` too."""
    chains: list[list[Pipeline]] = []
    joint = ";"
    for command in commands:
        if joint == "|":
            chains[-1][-1].append(command)
        elif chains and (joint in ("&&", "||") or (exits_on_error and joint == ";")):
            chains[-1].append([command])
        else:
            chains.append([[command]])
        joint = command.after
    return chains


def _echo_text(pipeline: Pipeline) -> str:
    words = pipeline[0].argv
    literal = words[:1] == ["echo"] and not any(isinstance(word, Unknown) or "\\" in word for word in words)
    return " ".join(words[1:]).strip() if literal and len(pipeline) == 1 and not pipeline[0].redirects else ""


def _redirects_errors(command: Command) -> bool:
    return any(redirect.descriptor == "2" or redirect.operator[0] == "&" for redirect in command.redirects)


def _joins_its_streams(command: Command) -> bool:
    """`2>&1` or `&>`. Without it, a harness may put the errors after all other output."""
    return any(
        redirect.operator[0] == "&" or (redirect.descriptor, redirect.operator, redirect.target) == ("2", ">&", "1")
        for redirect in command.redirects
    )
