"""Finds the tools that ran in a call, and reads each one's share of the output."""

from __future__ import annotations

import re

from umpire.checks.commands import Direct, recognise
from umpire.checks.model import INCONCLUSIVE, Check, Scope
from umpire.checks.output import Output
from umpire.checks.registry import TOOLS, Tool
from umpire.checks.report import Report
from umpire.checks.scope import UNKNOWN_FAMILY
from umpire.checks.selection import Selection
from umpire.checks.tasks import Task
from umpire.checks.words import name_parts
from umpire.core import shell

MAX_PARTS = 50
_SEPARATE_SUITES = frozenset(("e2e", "integration", "acceptance", "smoke", "slow", "system", "browser"))
_ECHOED_COMMAND = (
    r"(?m)^(?:[>$+] |\S+: commands\[\d+\]> |nox > )?((?:npx |go |cargo |tsc|eslint|g?cc|[cg]\+\+|clang).*)"
)


class Run:
    """One tool, started by one command: directly, or by way of a task."""

    def __init__(self, command: shell.Command, request: Direct | Task, tool: Tool, root: str) -> None:
        self.command, self.request, self.tool = command, request, tool
        self.toolchain = tool.load()
        self.selection = self.toolchain.select(request.arguments)
        self.name = request.name if isinstance(request, Direct) else tool.name
        self.family = tool.family or self.name
        if isinstance(request, Direct):
            self.scope = self.selection.scope(command.cwd, root, self.family)
        else:
            self.scope = self._task_scope(request, root)
        self.text = ""
        self.report = Report(self.scope, "")

    def read(self, text: str, output: Output) -> Run:
        self.text = text
        self.report = Report(self.scope, output.whole_lines if text else "")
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
        ran_tests = report.tested or report.passed or any(each.test for each in report.failures.values())
        targets = self.scope.targets + report.packages if self.scope.targets else []
        scope = Scope(self.scope.key, self.scope.folder, targets, self.scope.filters, self.scope.narrowed)
        return Check(self.name, self.family, "test" if ran_tests else self.tool.kind, scope, INCONCLUSIVE)

    def _task_scope(self, task: Task, root: str) -> Scope:
        """All the tools of a task share one key, as it may fail in its compiler now and in its tests next time."""
        outer = Selection.opaque(task.arguments)
        outer.folder = self.selection.folder = task.folder
        outer.variants = sorted(_SEPARATE_SUITES.intersection(name_parts(task.name)))
        outer.variants += self.selection.variants
        scope = outer.scope(self.command.cwd, root, f"task {task.name}")
        if task.whole and self.tool.kind == "test" and self.family != UNKNOWN_FAMILY:
            key, scope = scope.key, self.selection.scope(self.command.cwd, root, "")
            scope.key = key
        else:
            scope.narrowed = True
        return scope


def find_runs(requests: dict[shell.Command, Direct | Task], output: Output, root: str) -> list[Run]:
    """A run for each tool that a command names or that a task's output shows, in the commands' order."""
    runs = [Run(command, each, each.tool, root) for command, each in requests.items() if isinstance(each, Direct)]
    tasks = {command: each for command, each in requests.items() if isinstance(each, Task)}
    if tasks:
        readers = {run.tool.reader.partition(":")[0] for run in runs}
        echoed = _echoed_tools(output.text)
        for tool in sorted(TOOLS, key=lambda tool: tool not in echoed):
            module = tool.reader.partition(":")[0]
            marked = tool.marks and any(mark in output.text for mark in tool.marks.split("|"))
            if not tool.name or module in readers or not (marked or tool in echoed):
                continue
            found = [Run(command, tasks[command], tool, root) for command in _owners(tool, tasks)]
            if found[0].read(output.text, output).report.seen or tool in echoed:
                runs += found
                readers |= {module} if found[0].report.seen else set()
    order = list(requests)
    return sorted(runs, key=lambda run: (order.index(run.command), run.tool.kind == "test"))


def unknown_run(command: shell.Command, task: Task, root: str) -> Run:
    """The task itself, to be judged by its exit code."""
    return Run(command, task, Tool(command.program, task.kind, "generic:Unknown", "", "", UNKNOWN_FAMILY), root)


def _echoed_tools(text: str) -> list[Tool]:
    """Tools that are silent on success, but whose command the task runner printed."""
    lines = list(dict.fromkeys(re.findall(_ECHOED_COMMAND, text)))[:MAX_PARTS]
    requests = [recognise(command, []) for line in lines for command in shell.parse(line, "")]
    return [each.tool for each in requests if isinstance(each, Direct) and each.tool.kind != "test"]


def _owners(tool: Tool, tasks: dict[shell.Command, Task]) -> list[shell.Command]:
    """The tasks most likely to have run the tool."""
    for kinds in ((tool.kind,), ("types", "build", "lint") if tool.kind != "test" else ()):
        if owners := [command for command, task in tasks.items() if task.kind in kinds]:
            return owners
    return list(tasks)[:1]
