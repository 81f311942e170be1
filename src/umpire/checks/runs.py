"""Finds the tools that ran in a call, and reads each one's share of the output."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache

from umpire import shell
from umpire.checks.call import Call
from umpire.checks.commands import Direct, recognise
from umpire.checks.launchers.containers import Contained
from umpire.checks.launchers.tasks import Task
from umpire.checks.model import INCONCLUSIVE, Check, Scope
from umpire.checks.reading.output import Output
from umpire.checks.reading.report import Report
from umpire.checks.registry import TOOLS, Tool
from umpire.checks.scope import UNKNOWN_FAMILY
from umpire.checks.selection import Selection
from umpire.checks.toolchains.generic import Unknown
from umpire.checks.words import name_parts

MAX_PARTS = 50
_SEPARATE_SUITES = frozenset(("e2e", "integration", "acceptance", "smoke", "slow", "system", "browser"))
_ECHOED_COMMAND = re.compile(
    r"\n(?:[>$+] |\S+: commands\[\d+\]> |nox > )?((?:npx |go |cargo |tsc|eslint|oxlint|g?cc|[cg]\+\+|clang).*)"
)


class Run:
    """One tool, started by one command: directly, or by way of a task."""

    def __init__(self, command: shell.Command, request: Direct | Task, tool: Tool, root: str) -> None:
        self.command, self.request, self.tool = command, request, tool
        self.toolchain = tool.toolchain
        self.selection = self.toolchain.select(request.arguments)
        if isinstance(command, Contained):
            self.selection.variants.append(f"in {command.container}")
        self.name = request.name if isinstance(request, Direct) else tool.name
        self.family = tool.family or self.name
        if isinstance(request, Direct):
            self.scope = self.selection.scope(command.cwd, root, self.family)
        else:
            self.scope = self._task_scope(request, root)
        self.text = ""
        self.report = Report(self.scope, "")

    def read(self, text: str, output: Output) -> Run:
        if text == self.text:
            return self
        self.text = text
        self.report = Report(self.scope, output.whole_lines if text else "", warnings_fail=self.selection.warnings_fail)
        for part in self.parts(text) if isinstance(self.request, Task) else [text]:
            self.toolchain.read(part, self.report)
        return self

    def parts(self, text: str) -> list[str]:
        """The text, divided after each of the tool's summaries but the last."""
        if not self.toolchain.last_line:
            return [text]
        ends = [match.end() for match in re.finditer(self.toolchain.last_line, text, re.MULTILINE)][:-1][:MAX_PARTS]
        return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]

    def check(self) -> Check:
        """A check with no verdict yet."""
        report = self.report
        ran_tests = report.tested or report.passed or any(failure.test for failure in report.failures.values())
        targets = self.scope.targets + report.packages if self.scope.targets else []
        scope = replace(self.scope, targets=targets)
        return Check(self.name, self.family, "test" if ran_tests else self.tool.kind, scope, INCONCLUSIVE)

    def _task_scope(self, task: Task, root: str) -> Scope:
        """All the tools of a task share one key, as it may fail in its compiler now and in its tests next time."""
        outer = Selection.opaque(task.arguments)
        outer.folder = self.selection.folder = task.folder
        outer.variants = sorted(_SEPARATE_SUITES.intersection(name_parts(task.name)))
        outer.variants += self.selection.variants
        scope = outer.scope(self.command.cwd, root, f"task {task.name}")
        if task.whole and self.tool.kind == "test" and self.family != UNKNOWN_FAMILY:
            return replace(self.selection.scope(self.command.cwd, root, ""), key=scope.key)
        return replace(scope, narrowed=True)


def find_runs(requests: dict[shell.Command, Direct | Task], call: Call, output: Output, root: str) -> list[Run]:
    """A run for each tool that a command names or that a task's output shows, in the commands' order."""
    by_text: dict[str, dict[shell.Command, Direct | Task]] = {}
    for command, request in requests.items():
        by_text.setdefault(call.text_of(command), {})[command] = request
    runs = [run for text, sharing in by_text.items() for run in _runs_in(text, sharing, output, root)]
    order = list(requests)
    return sorted(runs, key=lambda run: (order.index(run.command), run.tool.kind == "test"))


def unknown_run(command: shell.Command, task: Task, root: str) -> Run:
    """The task itself, to be judged by its exit code."""
    return Run(command, task, Tool(command.program, task.kind, Unknown(), family=UNKNOWN_FAMILY), root)


def _runs_in(text: str, requests: dict[shell.Command, Direct | Task], output: Output, root: str) -> list[Run]:
    runs: list[Run] = []
    tasks: dict[shell.Command, Task] = {}
    for command, request in requests.items():
        if isinstance(request, Direct):
            runs.append(Run(command, request, request.tool, root))
        else:
            tasks[command] = request
    if not tasks:
        return runs
    formats_read = {run.tool.output_format for run in runs}
    echoed = _echoed_tools(text)
    marked = [tool for tool in TOOLS if tool not in echoed and any(map(text.__contains__, tool.marks))]
    for tool in echoed + marked:
        if tool.output_format in formats_read:
            continue
        found = [Run(command, tasks[command], tool, root) for command in _owners(tool, tasks)]
        seen = found[0].read(text, output).report.seen
        if seen or tool in echoed:
            runs += found
        if seen:
            formats_read.add(tool.output_format)
    return runs


def _echoed_tools(text: str) -> list[Tool]:
    """Tools that are silent on success, but whose command the task runner printed."""
    lines = list(dict.fromkeys(_ECHOED_COMMAND.findall("\n" + text)))[:MAX_PARTS]
    echoed = {tool for line in lines for tool in _tools_named_by(line)}
    return [tool for tool in TOOLS if tool in echoed and tool.name and tool.kind != "test"]


@lru_cache(maxsize=256)
def _tools_named_by(line: str) -> list[Tool]:
    requests = [recognise(command, []) for command in shell.parse(line, "")]
    return [request.tool for request in requests if isinstance(request, Direct)]


def _owners(tool: Tool, tasks: dict[shell.Command, Task]) -> list[shell.Command]:
    """The tasks most likely to have run the tool."""
    for kinds in ((tool.kind,), ("types", "build", "lint") if tool.kind != "test" else ()):
        if owners := [command for command, task in tasks.items() if task.kind in kinds]:
            return owners
    return list(tasks)[:1]
