"""Bash, and Jobs for what it runs in the background."""

from __future__ import annotations

import time
from typing import Literal

from pydantic import AliasChoices, ConfigDict, Field

from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.text import clip, join_nonempty
from umpire.agent.tools.base import MAX_OUTPUT, Action, Arguments, Output, ToolError, Workspace
from umpire.agent.tools.processes import Job
from umpire.guard.calls import Call
from umpire.system.text import flatten, strip_colours

_LONGEST_MS = 3_600_000
_MOST_JOBS = 16
_CONFINED = (
    "[Commands can write only in the workspace and /tmp, and not to git's config or hooks. "
    "The user can allow more with `agent.writable`.]"
)


class Bash(Arguments):
    """Runs a command in a new bash at the root of the workspace, with no input and no terminal. Long output keeps its
    start and its end. Whatever the command leaves running is ended with it, so start a server with
    `run_in_background`, not with `&`."""

    command: str = Field(min_length=1)
    timeout: float = Field(120_000, ge=0, description="In milliseconds. Default: 120000.")
    run_in_background: bool = Field(False, description="Return at once. Follow the command with Jobs.")

    def plan(self, workspace: Workspace, call: str) -> Action:
        return Action(
            Use("Bash", Effect.RUN, self.command),
            lambda: self._start(workspace, call),
            vet=lambda: workspace.guard.before_command(self.command, call=call),
        )

    def _start(self, workspace: Workspace, call: str) -> Output:
        if workspace.processes.running and Call(self.command, str(workspace.root), []).writers:
            workspace.disturb_jobs()
        return self._detach(workspace, call) if self.run_in_background else self._run(workspace, call)

    def _run(self, workspace: Workspace, call: str) -> Output:
        limit = min(self.timeout or 120_000, _LONGEST_MS)
        with workspace.journal.watching(), workspace.processes.start(self.command) as process:
            ended = process.wait(timeout=limit / 1000)
        code = ended.exit_code if ended.cause == "exited" else None
        ruling = workspace.guard.after_command(self.command, code, ended.stdout, call=call, cut=ended.cut)
        lines = [clip(strip_colours(ended.stdout).rstrip(), MAX_OUTPUT, lost=process.stdout.dropped)]
        if code is None:
            lines.append(f"[Stopped after {limit:.0f} ms. Give a longer `timeout`, or use `run_in_background`.]")
        elif code:
            lines.append(f"[Exit code {code}]")
            if "Read-only file system" in ended.stdout and not workspace.processes.sandbox.trouble:
                lines.append(_CONFINED)
        return Output(join_nonempty("\n", [*lines, ruling.message]) or "[No output]", is_error=code != 0)

    def _detach(self, workspace: Workspace, call: str) -> Output:
        if len(workspace.processes.running) >= _MOST_JOBS:
            raise ToolError(f"{_MOST_JOBS} jobs are running already. Stop one with Jobs.")
        workspace.guard.command_detached(self.command, call=call)
        return Output(f"Started {workspace.processes.start_job(self.command, call).id}. Read or stop it with Jobs.")


class Jobs(Arguments):
    """Lists background jobs, reads what one has printed since it was last read, or stops one. All jobs are stopped
    when the conversation ends."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    action: Literal["list", "read", "stop"]
    id: str = Field("", validation_alias=AliasChoices("id", "job_id"), description="Such as job-1.")
    timeout: float = Field(0, ge=0, description="With read, the milliseconds to wait for the job to end.")

    def plan(self, workspace: Workspace, call: str) -> Action:
        return Action(Use("Jobs", Effect.READ, f"{self.action} {self.id}".strip()), lambda: self._run(workspace))

    def _run(self, workspace: Workspace) -> Output:
        jobs = workspace.processes.jobs
        if self.action == "list":
            return Output(f"{listing(jobs)}\n{workspace.report_jobs()}".rstrip("\n"))
        job = jobs.get(self.id) or jobs.get(f"job-{self.id}")
        if not job:
            raise ToolError(f"There is no job `{self.id}`.\n{listing(jobs)}")
        if self.action == "stop":
            job.stop()
        until = time.monotonic() + min(self.timeout, _LONGEST_MS) / 1000
        while job.process.exit_code is None and time.monotonic() < until:
            time.sleep(0.02)
        if job.process.exit_code is not None:
            job.process.wait()  # for the last of its output
        printed = clip(strip_colours(job.unread()).rstrip(), MAX_OUTPUT)
        return Output(join_nonempty("\n", (printed, f"[{job.id}: {job.state}]", workspace.report_jobs())))


def listing(jobs: dict[str, Job]) -> str:
    lines = [f"{job.id}  {job.state}  {flatten(job.command, 100)}" for job in jobs.values()]
    return "\n".join(lines) or "There are no jobs."
