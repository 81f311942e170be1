"""Gives a verdict on each check in one shell call. Pure: it reads no file and starts no process."""

from __future__ import annotations

import re
from dataclasses import replace

from umpire.changes.commands.shell_targets import reads_only
from umpire.checks import obstacles
from umpire.checks.call import Call
from umpire.checks.commands import Direct, recognise
from umpire.checks.inference import infer_task_code, infer_tool_code
from umpire.checks.launchers import containers, endings
from umpire.checks.launchers.tasks import Task
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check, Scope
from umpire.checks.reading.output import Output, last
from umpire.checks.runs import Run, find_runs, unknown_run
from umpire.checks.verdict import Evidence, settle
from umpire.shell import Command, Unknown
from umpire.shell.wrappers import program_name

MAX_COMMANDS = 20
_PRINT_NOTHING = frozenset(("cd", "pushd", "popd", "set", "unset", "source", ".", "echo", "true", "sleep", ""))
_CANNOT_FAIL = frozenset("python env time timeout gtimeout nice nohup stdbuf exec command cross-env rtk".split())
_LIST_FILES = frozenset(("git", "ls", "find", "fd", "grep", "rg"))


def judge(
    commands: list[Command], exit_code: int | None, output: str, *, root: str, named: list[str], cut: bool = False
) -> list[Check]:
    """One check for each tool that ran. `cut` says that the harness lost part of the output."""
    opened: list[Command] = []
    for command in commands:
        contained = [] if recognise(command, named) else containers.inside(command)
        opened += contained or [command]
    found: list[tuple[Command, Direct | Task]] = []
    for command in opened:
        if request := recognise(command, named):
            found.append((command, request))
    if not found:
        return []
    prepared = Output(output, root, from_tasks=any(isinstance(request, Task) for _, request in found))
    return _Judge(opened, dict(found[-MAX_COMMANDS:]), exit_code, prepared, root, cut).checks()


def summarise(checks: list[Check]) -> Check | None:
    """The check that best represents the call. The order is fail, inconclusive, pass, and within each, tests first."""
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
        self.runs = find_runs(requests, self.call, output, root)
        self.passed: set[Command] = set()  # of the checks that have been judged so far
        self.unsplit: list[list[Run]] = []  # runs of one tool whose output cannot be told apart
        sharing: dict[tuple[object, str], list[Run]] = {}
        for run in self.runs:
            sharing.setdefault((run.tool, self.call.text_of(run.command)), []).append(run)
        for (_, text), group in sharing.items():
            self._share_output(text, group)
        self.started = {run.command for run in self.runs if self._shows_start(run)}
        self.started |= {command for command, request in requests.items() if self._is_announced(request)}

    def checks(self) -> list[Check]:
        results: dict[Run, Check] = {}
        failed: set[Command] = set()
        for command, request in self.requests.items():
            if command not in self.started and failed.intersection(self.call.needs(command)):
                continue
            runs = [run for run in self.runs if run.command is command]
            own = self._check_tool(runs[0]) if isinstance(request, Direct) else self._check_task(command, request, runs)
            results |= own
            if any(check.verdict == FAIL for check in own.values()):
                failed.add(command)
            elif all(check.verdict == PASS for check in own.values()):
                self.passed.add(command)
        for group in self.unsplit:
            results |= _pooled({run: results[run] for run in group if run in results})
        by_scope: dict[tuple[str, str], list[Check]] = {}
        for check in results.values():
            by_scope.setdefault((check.family, check.scope.key), []).append(check)
        return [_agreed(checks) for checks in by_scope.values()]

    def _share_output(self, text: str, group: list[Run]) -> None:
        """Gives each run of one tool its own part of the text, where the tool's summaries divide it."""
        shown = [run for run in group if not self.call.view_of(run.command).hidden]
        if len(shown) < 2:
            for run in shown:
                run.read(text, self.output)
            return
        parts = shown[0].parts(text)
        chained = all(shown[0].command in self.call.needs(run.command) for run in shown[1:])
        if shown[0].toolchain.last_line and (len(parts) == len(shown) or (chained and len(parts) < len(shown))):
            for at, run in enumerate(shown):
                run.read(parts[at] if at < len(parts) else "", self.output)
        else:
            self.unsplit.append([run.read(text, self.output) for run in shown])

    def _shows_start(self, run: Run) -> bool:
        """Whether the output holds something of this run that no earlier one could have printed."""
        if not run.report.seen or any(run in group[1:] for group in self.unsplit):
            return False
        earlier_tools = [earlier.tool for earlier in self.runs[: self.runs.index(run)]]
        has_rival = any(tool is not run.tool and tool.output_format == run.tool.output_format for tool in earlier_tools)
        return not has_rival or (run.tool.kind == "test" and run.report.finished)

    def _is_announced(self, request: Direct | Task) -> bool:
        """npm prints a script's name as it starts, and make a target's as it fails."""
        if isinstance(request, Direct) or len(self.requests) == 1 or " " not in request.name:
            return False
        name = re.escape(request.name.split()[1])
        return bool(re.search(rf"^> (?:\S+ )?{name}(?: /.*)?$|\*\*\* \[\S+ {name}\]", self.output.text, re.MULTILINE))

    def _check_tool(self, run: Run) -> dict[Run, Check]:
        command, report = run.command, run.report
        if run.toolchain.exits_zero and report.failures and _LIST_FILES.intersection(self._neighbours(command)):
            return {run: _inconclusive(run.check(), "another command may have printed the files' names")}
        code = self._shown_code(command)
        has_result = report.has_failed() or report.tested or (report.finished and report.passed != 0)
        if code is None and not has_result and self._can_infer(command):
            code = infer_tool_code(run.toolchain, run.text, self.call.view_of(command), alone=self._is_alone(command))
        return {run: self._settle(run, code)}

    def _check_task(self, command: Command, task: Task, runs: list[Run]) -> dict[Run, Check]:
        text, view = self.call.text_of(command), self.call.view_of(command)
        code = self._task_code(command, task, runs)
        if not code and not runs and endings.found_no_task(text):
            run = unknown_run(command, task, self.root)
            return {run: _inconclusive(run.check(), obstacles.NOTHING_RAN)}
        tested = any(run.tool.kind == "test" and run.report.seen for run in runs)
        checks: dict[Run, Check] = {}
        for run in runs:
            led_to_tests = tested and not run.report.seen and not self.output.interleaved
            check = self._settle(run, 0 if code == 0 or led_to_tests else None)
            if check.verdict == FAIL:
                check.stopped |= endings.left_tasks_undone(text)
            if check.verdict != INCONCLUSIVE or (run.report.seen and not (code and check.reason in obstacles.UNSEEN)):
                checks[run] = check
        explained = any(check.verdict != PASS for check in checks.values())
        tests_unseen = task.kind == "test" and not tested and (code == 0 or view.loses_end)
        if not explained and (code or not checks or tests_unseen):
            run = unknown_run(command, task, self.root)
            checks[run] = self._settle(run.read("" if view.hidden else _after_summaries(text, runs), self.output), code)
        return checks

    def _shown_code(self, command: Command) -> int | None:
        """The command's exit code, as far as the shell's own tells it."""
        cleared = {run.command for run in self.runs if isinstance(run.request, Direct)}
        cleared -= {run.command for run in self.runs if run.report.has_failed()}
        if isinstance(self.requests[command], Direct):
            cleared.intersection_update(self.call.needs(command))
        return self.call.code_of(command, self.started, cleared)

    def _task_code(self, command: Command, task: Task, runs: list[Run]) -> int | None:
        code = self._shown_code(command)
        if code is not None:
            return code
        text = self.call.text_of(command)
        sharing = {
            other: request
            for other, request in self.requests.items()
            if isinstance(request, Task) and self.call.text_of(other) == text
        }
        failures = endings.task_failures(text)
        if own := [failure for failure in failures if self._blamed(failure, sharing) is command]:
            return own[-1].code
        if any(self._blamed(failure, sharing) is None for failure in failures):
            return None
        if any(run.report.has_failed() for run in runs) or not self._can_infer(command):
            return None
        return infer_task_code(task, text, self.call.view_of(command), alone=self._is_alone(command))

    def _blamed(self, failure: endings.TaskFailure, tasks: dict[Command, Task]) -> Command | None:
        """The command whose task a runner's report of a failure is about, if that can be told."""
        named = [command for command, task in tasks.items() if failure.task in task.name.split()[1:]]
        for candidates in (list(tasks), named):
            if len(candidates) == 1:
                return candidates[0]
        started = [command for command in tasks if command in self.started]
        chained = all(command in self.call.needs(started[-1]) for command in started[:-1])
        if started and chained and started[-1].after != "|":
            return started[-1]
        failing = {run.command for run in self.runs if run.command in tasks and run.report.has_failed()}
        return failing.pop() if len(failing) == 1 else None

    def _can_infer(self, command: Command) -> bool:
        return not (self.cut or self.output.shortened) and self.call.ended_quietly(command, self.started, self.passed)

    def _is_alone(self, command: Command) -> bool:
        return _PRINT_NOTHING.issuperset(self._neighbours(command))

    def _neighbours(self, command: Command) -> list[str]:
        """The other programs that may have printed into its stretch of the output."""
        text = self.call.text_of(command)
        others = [other for other in self.call.commands if other is not command and other.before != "|"]
        if text != self.call.text:
            others = [other for other in others if self.call.stretch_of(other) == text]
        return [other.program for other in others]

    def _settle(self, run: Run, code: int | None) -> Check:
        if self.call.in_background(run.command):
            return _inconclusive(run.check(), "it runs in the background")
        followed = any(run.command in self.call.needs(later) for later in self.started)
        if followed and run.tool.kind != "test" and isinstance(run.request, Direct) and not run.toolchain.exits_zero:
            run.read("", self.output)  # it succeeded, so any errors in its format are the later command's
        repeats = run.command.conditional or (len(self.requests) == 1 and self.call.shows_a_log())
        parts = run.parts(run.text) if repeats else []
        if len(parts) > 1:
            rounds = [self._settle_once(run.read(part, self.output), None) for part in parts]
            flaky = _flipped(rounds) if self._is_plain_loop(run.command) else None
            return flaky or _agreed(rounds)
        return self._settle_once(run, code)

    def _is_plain_loop(self, command: Command) -> bool:
        """Whether it repeats one check, the same each time, beside commands that change nothing."""
        words = [command.cwd, *command.argv, *command.env.values()]
        others = [other for other in self.call.commands if other is not command]
        is_constant = not any(isinstance(word, Unknown) for word in words)
        return command.conditional and is_constant and all(map(reads_only, others))

    def _settle_once(self, run: Run, code: int | None) -> Check:
        exit_code = self.call.exit_code if code is None else code
        killed = exit_code is not None and (exit_code < 0 or exit_code in obstacles.KILLED_CODES)
        killed &= exit_code != run.report.failed  # Mocha exits with the number of failures
        if code != 0 and not (self.output.interleaved and run.report.failures):  # a failure ends the other tasks
            killed |= obstacles.was_killed(run.text)
        view = self.call.view_of(run.command)
        if self.output.shortened:
            view = replace(view, filtered=True)
        if isinstance(run.request, Task) and run.request.goes_on and view.is_full():
            view = replace(view, loses_end=True)  # the last workspace's result is not the task's
        many = isinstance(run.request, Task) and (self.output.interleaved or view.loses_end)
        evidence = Evidence(run.text, code, view, cut=self.cut, killed=killed, one_of_many=many)
        check = settle(run.check(), run.report, run.toolchain, evidence)
        check.stopped |= check.verdict == FAIL and run.selection.stops
        if check.unread and self._may_not_have_started(run):
            return _inconclusive(check, "its launcher may have failed before it started")
        return check

    def _may_not_have_started(self, run: Run) -> bool:
        """Whether it was left to a launcher, such as `uv run` or `doppler run`, and shows no sign of itself."""
        command = run.command
        is_launched = command.written != command.argv and program_name(command.written[0]) not in _CANNOT_FAIL
        return is_launched and command not in self.started and not re.search(r"(?m)^[>$] \S", run.text)


def _after_summaries(text: str, runs: list[Run]) -> str:
    """Drops the output of the tools that passed, since it is not part of the task's failure."""
    for run in runs:
        summary = last(run.toolchain.last_line, text) if run.toolchain.last_line else ""
        if summary:
            text = text.rpartition(summary)[2] or text
    return text


def _inconclusive(check: Check, reason: str) -> Check:
    return Check(check.tool, check.family, check.kind, check.scope, INCONCLUSIVE, reason=reason)


def _flipped(rounds: list[Check]) -> Check | None:
    """The failing round of a loop in which another passed."""
    failing = [check for check in rounds if check.verdict == FAIL]
    if not failing or not any(check.verdict == PASS for check in rounds):
        return None
    return replace(max(failing, key=lambda check: len(check.failures)), also_passed=True)


def _agreed(checks: list[Check]) -> Check:
    """One result for runs of the same scope. The code may have changed between them."""
    fullest = max(checks, key=lambda check: (not check.partial, len(check.failures)))
    same_verdict = all(check.verdict == fullest.verdict for check in checks)
    if same_verdict and all(check.partial or check.signature == fullest.signature for check in checks):
        return fullest
    return _inconclusive(fullest, "it ran more than once, with different results")


def _pooled(checks: dict[Run, Check]) -> dict[Run, Check]:
    """If a failure may belong to any of several runs, gives it their joint scope, which covers nothing else."""
    failing = {run: check for run, check in checks.items() if check.verdict == FAIL}
    if len(checks) < 2 or not failing:
        return {}
    keys = sorted({check.scope.key for check in checks.values()})
    if len(keys) == 1:
        reason = "it ran more than once, and the results run together"
        return {run: _inconclusive(check, reason) for run, check in failing.items()}
    targets = sorted({target for check in checks.values() for target in check.scope.targets or [check.scope.folder]})
    return {
        run: replace(check, scope=Scope(" & ".join(keys), check.scope.folder, targets, [], narrowed=True))
        for run, check in failing.items()
    }
