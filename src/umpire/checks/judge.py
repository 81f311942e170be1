"""Calls the checks in one shell call. Pure: it reads no file and starts no process."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.call import Call
from umpire.checks.commands import Direct, recognise
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check, Scope
from umpire.checks.output import Output, last
from umpire.checks.runs import Run, find_runs, unknown_run
from umpire.checks.tasks import Task
from umpire.checks.verdict import Evidence, settle
from umpire.core.shell import Command

MAX_COMMANDS = 20
_TASK_FAILED = (
    r"^(?:g?make(?:\[\d+\])?: \*\*\* \[|npm (?:ERR!|error) (?:Test failed|Lifecycle script|code ELIFECYCLE)|"
    r"\W*ELIFECYCLE|error Command failed with exit code|error: (?:[Rr]ecipe|script) \S+ (?:failed|exited)|"
    r"ninja: build stopped|rake aborted!|  evaluation failed :\(|nox > Session \S+ failed)"
)


def judge(
    commands: list[Command], exit_code: int | None, output: str, *, root: str, named: list[str], cut: bool = False
) -> list[Check]:
    """One check for each tool that ran. `cut` says that the harness lost part of the output."""
    found = [(command, request) for command in commands if (request := recognise(command, named))]
    if not found:
        return []
    return _Judge(commands, dict(found[-MAX_COMMANDS:]), exit_code, Output(output, root), root, cut).checks()


def summarise(checks: list[Check]) -> Check | None:
    """The check that speaks for the call: a fail before an inconclusive one before a pass, and tests first."""
    rank = {FAIL: 0, INCONCLUSIVE: 1, PASS: 2}
    return min(checks, key=lambda check: (rank[check.verdict], check.kind != "test"), default=None)


class _Judge:
    def __init__(
        self,
        commands: list[Command],
        requests: dict[Command, Direct | Task],
        exit_code: int | None,
        output: Output,
        root: str,
        cut: bool,
    ) -> None:
        self.requests, self.output, self.root, self.cut = requests, output, root, cut
        self.call = Call(commands, exit_code, output.text)
        self.runs = find_runs(requests, output, root)
        self.unsplit: list[list[Run]] = []  # runs of one tool whose output cannot be told apart
        for tool in dict.fromkeys(run.tool for run in self.runs):
            self._share_output([run for run in self.runs if run.tool is tool])
        self.started = {run.command for run in self.runs if self._shows_start(run)}
        self.started |= {command for command, request in requests.items() if self._is_announced(request)}

    def checks(self) -> list[Check]:
        results: dict[Run, Check] = {}
        failed: set[Command] = set()
        for command in self.requests:
            if command not in self.started and failed.intersection(self.call.needs(command)):
                continue
            own = self._checks_of(command)
            results |= own
            if any(check.verdict == FAIL for check in own.values()):
                failed.add(command)
        for group in self.unsplit:
            _pool([results[run] for run in group if run in results])
        by_scope: dict[tuple[str, str], list[Check]] = {}
        for check in results.values():
            by_scope.setdefault((check.family, check.scope.key), []).append(check)
        return [_agreed(checks) for checks in by_scope.values()]

    def _share_output(self, group: list[Run]) -> None:
        """Gives each run of one tool its own part of the output, where the tool's summaries divide it."""
        shown = [run for run in group if not self.call.view_of(run.command).hidden]
        if len(shown) < 2:
            for run in shown:
                run.read(self.output.text, self.output)
            return
        parts = shown[0].parts(self.output.text)
        chained = all(shown[0].command in self.call.needs(run.command) for run in shown[1:])
        if shown[0].toolchain.last_line and (len(parts) == len(shown) or (chained and len(parts) < len(shown))):
            for at, run in enumerate(shown):
                run.read(parts[at] if at < len(parts) else "", self.output)
        else:
            self.unsplit.append([run.read(self.output.text, self.output) for run in shown])

    def _shows_start(self, run: Run) -> bool:
        """Whether the output holds something of this run that no earlier one could have printed."""
        earlier = self.runs[: self.runs.index(run)]
        if not run.report.seen or any(run in group[1:] for group in self.unsplit):
            return False
        module = type(run.toolchain).__module__
        rivals = [each for each in earlier if each.tool is not run.tool and type(each.toolchain).__module__ == module]
        return not rivals or (run.tool.kind == "test" and run.report.finished)

    def _is_announced(self, request: Direct | Task) -> bool:
        """npm prints a script's name as it starts, and make a target's as it fails."""
        if isinstance(request, Direct) or len(self.requests) == 1 or " " not in request.name:
            return False
        name = re.escape(request.name.split()[1])
        return bool(re.search(rf"^> (?:\S+ )?{name}(?: /.*)?$|\*\*\* \[\S+ {name}\]", self.output.text, re.MULTILINE))

    def _checks_of(self, command: Command) -> dict[Run, Check]:
        request, code = self.requests[command], self._code_of(command)
        runs = [run for run in self.runs if run.command is command]
        if isinstance(request, Direct):
            return {runs[0]: self._settle(runs[0], code)}
        tested = any(run.tool.kind == "test" and run.report.seen for run in runs)
        checks = {run: self._settle(run, 0 if code == 0 or (tested and not run.report.seen) else None) for run in runs}
        checks = {run: check for run, check in checks.items() if run.report.seen or check.verdict == PASS}
        explained = any(check.verdict != PASS for check in checks.values())
        tests_unseen = request.kind == "test" and not tested and (code == 0 or not checks)
        if not explained and (code or not checks or tests_unseen):
            run = unknown_run(command, request, self.root)
            text = "" if self.call.view_of(command).hidden else self.output.text
            for each in runs:  # what a tool that passed printed is no part of the failure
                text = text.rpartition(last(each.toolchain.last_line or r"\n\Z", text) or "\0")[2] or text
            checks[run] = self._settle(run.read(text, self.output), code)
        return checks

    def _code_of(self, command: Command) -> int | None:
        is_task = isinstance(self.requests[command], Task)
        needed = self.call.needs(command)
        cleared = {run.command for run in self.runs if isinstance(run.request, Direct)}
        cleared -= {run.command for run in self.runs if run.report.failures or run.report.failed or run.report.failing}
        code = self.call.code_of(command, self.started, cleared if is_task else cleared.intersection(needed))
        if code is None and is_task and re.search(_TASK_FAILED, self.output.text, re.MULTILINE):
            tasks = [each for each, request in self.requests.items() if isinstance(request, Task)]
            return 1 if [command] in (tasks, [each for each in tasks if each in self.started][-1:]) else None
        return code

    def _settle(self, run: Run, code: int | None) -> Check:
        if self.call.in_background(run.command):
            return _inconclusive(run.check(), "it runs in the background")
        followed = any(run.command in self.call.needs(each) for each in self.started)
        if followed and run.tool.kind != "test" and isinstance(run.request, Direct):
            run.read("", self.output)  # it succeeded, so any errors in its format are the later command's
        repeats = run.command.conditional or (len(self.requests) == 1 and self.call.shows_a_log())
        parts = run.parts(run.text) if repeats else []
        if len(parts) > 1:
            return _agreed([self._settle_once(run.read(part, self.output), None) for part in parts])
        return self._settle_once(run, code)

    def _settle_once(self, run: Run, code: int | None) -> Check:
        exit_code = self.call.exit_code if code is None else code
        killed = exit_code is not None and (exit_code < 0 or exit_code in obstacles.KILLED_CODES)
        killed &= exit_code != run.report.failed  # Mocha exits with the number of failures
        killed = killed or (code != 0 and obstacles.was_killed(run.text))
        view = self.call.view_of(run.command)
        view.filtered |= self.output.shortened
        check = settle(
            run.check(), run.report, run.toolchain, Evidence(run.text, code, view, cut=self.cut, killed=killed)
        )
        check.stopped |= check.verdict == FAIL and run.selection.stops
        return check


def _inconclusive(check: Check, reason: str) -> Check:
    result = Check(check.tool, check.family, check.kind, check.scope, INCONCLUSIVE)
    result.reason = reason
    return result


def _agreed(checks: list[Check]) -> Check:
    """One result for runs of the same scope. The code may have changed between them."""
    fullest = max(checks, key=lambda check: (not check.partial, len(check.failures)))
    if all(
        each.verdict == fullest.verdict and (each.partial or each.signature == fullest.signature) for each in checks
    ):
        return fullest
    return _inconclusive(fullest, "it ran more than once, with different results")


def _pool(checks: list[Check]) -> None:
    """Failures that may belong to any of several runs belong to their joint scope, which covers nothing else."""
    failing = [check for check in checks if check.verdict == FAIL]
    if len(checks) < 2 or not failing:
        return
    keys = sorted({check.scope.key for check in checks})
    targets = sorted({target for check in checks for target in check.scope.targets or [check.scope.folder]})
    for check in failing:
        if len(keys) == 1:
            vars(check).update(vars(_inconclusive(check, "it ran more than once, and the results run together")))
        else:
            check.scope = Scope(" & ".join(keys), check.scope.folder, targets, [], narrowed=True)
