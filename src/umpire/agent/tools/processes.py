"""Starts the model's commands, and owns those that run in the background."""

from __future__ import annotations

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from umpire.agent.tools.sandbox import Sandbox
from umpire.system.processes.children import Process
from umpire.system.processes.interrupts import deferred

_KEEP = 512 * 1024  # bytes from each end: the guard reads more of a check's output than the model does
_NOBODY_IS_THERE = {"GIT_EDITOR": "true", "GIT_PAGER": "cat", "GIT_TERMINAL_PROMPT": "0", "PAGER": "cat"}


@dataclass
class Job:
    id: str
    command: str
    process: Process
    call: str = ""  # the call that started it, while the guard waits to hear how it ends
    was_stopped: bool = False
    _bytes_read: int = 0
    _chars_read: int = 0

    @property
    def state(self) -> str:
        if self.was_stopped:
            return "stopped"
        code = self.process.exit_code
        return "running" if code is None else f"exited {code}"

    def unread(self) -> str:
        capture = self.process.stdout
        size, text = capture.size, capture.text()
        if capture.dropped:  # positions in the text have shifted, so count back from its end
            unread_bytes = size - self._bytes_read
            new = text[-unread_bytes:] if unread_bytes else ""
        else:
            new = text[self._chars_read :]
        self._bytes_read, self._chars_read = size, len(text)
        return new

    def stop(self) -> None:
        self.was_stopped |= self.process.exit_code is None
        self.process.__exit__()


class Processes:
    def __init__(self, root: Path, env: Mapping[str, str], sandbox: Sandbox) -> None:
        self.sandbox, self._root, self._env = sandbox, root, {**env, **_NOBODY_IS_THERE, "PWD": str(root)}
        self._shell, self._numbers = shutil.which("bash") or "/bin/sh", count(1)
        self.jobs: dict[str, Job] = {}
        self.latest: Process | None = None

    def start(self, command: str) -> Process:
        argv = self.sandbox.wrap([self._shell, "-c", command])
        self.latest = Process(argv, cwd=self._root, env=self._env, merge=True, keep=_KEEP)
        return self.latest

    @property
    def running(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.process.exit_code is None]

    def start_job(self, command: str, call: str) -> Job:
        with deferred():
            job = Job(f"job-{next(self._numbers)}", command, self.start(command), call)
            self.jobs[job.id] = job
        return job

    def stop_jobs(self) -> None:
        with deferred():
            while self.jobs:
                self.jobs.popitem()[1].stop()

    def close(self) -> None:
        self.stop_jobs()
        self.sandbox.close()
