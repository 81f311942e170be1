"""What a shell call's exit code and output can say about one of the commands in it."""

from __future__ import annotations

import re

from umpire.core.shell import Command, Unknown

Pipeline = list[Command]

_VIEWERS = ("cat", "tail", "head", "grep", "egrep", "rg", "sed", "awk", "less", "more")
_LOSSLESS = ("cat", "tee", "less", "more", "nl", "tr", "ts")
# Programs that say so, by name, when they fail.
_OUTSPOKEN = frozenset(
    "cd pushd popd echo printf true : set unset source . sleep pwd ls cat tee sed rm mkdir cp mv touch chmod ln".split()
)


class View:
    """How much of a command's output reached the call's output."""

    def __init__(self) -> None:
        self.hidden = False  # none of it
        self.filtered = False  # some lines may be missing
        self.hides_failure = False  # even the sign that it failed may be missing


class Call:
    def __init__(self, commands: list[Command], exit_code: int | None, text: str) -> None:
        self.commands = [each for each in commands if not each.captured]
        self.exit_code, self.text = exit_code, text
        settings = [word for each in self.commands if each.program == "set" for word in each.argv[1:]]
        self._pipefail = "pipefail" in settings
        exits_on_error = any(word.startswith("-") and "e" in word for word in settings)
        self._chains: list[list[Pipeline]] = []  # pipelines joined by && and ||
        joint = ";"
        for command in self.commands:
            if joint == "|":
                self._chains[-1][-1].append(command)
            elif self._chains and (joint in ("&&", "||") or (exits_on_error and joint == ";")):
                self._chains[-1].append([command])
            else:
                self._chains.append([[command]])
            joint = command.after
        self._positions = {
            command: (number, at)
            for number, chain in enumerate(self._chains)
            for at, pipeline in enumerate(chain)
            for command in pipeline
        }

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

    def code_of(self, command: Command, started: set[Command], cleared: set[Command]) -> int | None:
        """The command's own exit code, if it can be told.

        The output shows that the commands in `started` ran, and that those in `cleared` did not fail.
        """
        if command.captured or command.conditional:
            return None
        number, at = self._positions[command]
        chain = self._chains[number]
        if command is not chain[at][-1] and not self._pipefail:
            first_of_last = command is chain[-1][0]
            return self._echoed(number, r"\$\{?(?:PIPESTATUS(?:\[0\])?|pipestatus\[1\])\}?") if first_of_last else None
        if command not in started and any(pipeline[-1].after == "||" for pipeline in chain[:at]):
            return None
        end = next((i + 1 for i in range(at, len(chain)) if chain[i][-1].after == "||"), len(chain))
        if any(self._ran(pipeline, started) for pipeline in chain[at + 1 : end]):
            return 0
        code = self._chain_code(number) if end >= len(chain) else self._fallback_code(chain[end], started)
        if not code:
            return code
        suspects = [each for pipeline in chain[at if command in started else 0 : end] for each in pipeline]
        suspects = [each for each in suspects if each not in chain[at] or _is_search(each)]
        return code if all(each in cleared or self._kept_quiet(each) for each in suspects) else None

    def view_of(self, command: Command) -> View:
        view = View()
        if command.captured:
            view.filtered = view.hides_failure = True
            return view
        pipeline = self._pipeline(command)
        filters = pipeline[pipeline.index(command) + 1 :]
        sinks = [each for each in pipeline[-1].redirects if each.operator in (">", ">>", "&>", "&>>", ">|")]
        if files := [each.target for each in sinks if each.descriptor in ("", "1")]:
            viewers = self._viewers(pipeline[-1], files[-1])
            filters += [each for viewer in viewers[:1] for each in self._pipeline(viewer)]
            if not viewers:
                view.filtered = view.hides_failure = True
                view.hidden = any(each.descriptor == "2" or each.operator[0] == "&" for each in command.redirects)
        for each in filters:
            if not self._is_lossless(each):
                view.filtered = True
                view.hides_failure |= not _shows_failure(each)
        return view

    def shows_a_log(self) -> bool:
        """Whether it prints a log, which may hold the output of an earlier run."""
        files = [word for each in self.commands if each.program in _VIEWERS for word in each.argv[1:]]
        return any(file.endswith((".log", ".txt", ".out")) for file in files)

    def _pipeline(self, command: Command) -> Pipeline:
        number, at = self._positions[command]
        return self._chains[number][at]

    def _viewers(self, writer: Command, file: str) -> list[Command]:
        later = self.commands[self.commands.index(writer) + 1 :]
        path = writer.path(file) or file
        return [
            each
            for each in later
            if each.program in _VIEWERS and any((each.path(word) or word) == path for word in each.argv[1:])
        ]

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
        alike = [each for each in self.commands if each.argv == following.argv]
        codes = re.findall(rf"^{re.escape(parts[0])}(\d{{1,3}}){re.escape(parts[1])}$", self.text, re.MULTILINE)
        return int(codes[alike.index(following)]) if len(codes) == len(alike) else None

    def _fallback_code(self, fallback: Pipeline, started: set[Command]) -> int | None:
        """The code before `|| fallback`, going by whether the fallback ran."""
        if self._ran(fallback, started):
            return 1
        return 0 if _echo_text(fallback) and self.exit_code == 0 else None

    def _ran(self, pipeline: Pipeline, started: set[Command]) -> bool:
        text = _echo_text(pipeline)
        return any(each in started for each in pipeline) or (bool(text) and f"\n{text}\n" in "\n" + self.text)

    def _kept_quiet(self, command: Command) -> bool:
        name = re.escape(command.program)
        outspoken = command.program in _OUTSPOKEN or not command.argv
        complaint = rf"^(?:\S*sh: (?:line \d+: |\d+: )?(?:{name}:|.*No such file)|\S*\b{name}:)"
        return outspoken and not re.search(complaint, self.text, re.MULTILINE)

    def _is_lossless(self, command: Command) -> bool:
        if command.program not in ("head", "tail"):
            return command.program in _LOSSLESS
        limit = re.fullmatch(r"(?:-n ?|--lines[= ]|-)(\d{1,9})(?: \S+)?", " ".join(command.argv[1:]))
        return limit is not None and self.text.count("\n") < int(limit[1])


def _echo_text(pipeline: Pipeline) -> str:
    words = pipeline[0].argv
    literal = words[:1] == ["echo"] and not any(isinstance(word, Unknown) or "\\" in word for word in words)
    return " ".join(words[1:]).strip() if literal and len(pipeline) == 1 and not pipeline[0].redirects else ""


def _is_search(command: Command) -> bool:
    return command.program in ("grep", "egrep", "rg")


def _shows_failure(command: Command) -> bool:
    """Whether a tool's closing word on a failed run would get through this filter."""
    if not _is_search(command):
        return command.program == "tail"
    asks_for_failures = any(word in " ".join(command.argv).lower() for word in ("fail", "test result"))
    return asks_for_failures != any(word.startswith("-") and "v" in word[:3] for word in command.argv)
