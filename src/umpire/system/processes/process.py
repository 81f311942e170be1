"""Child processes, started without the cost of importing `subprocess` where the platform allows."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import BinaryIO

_SIGKILL = 9


class Child:
    """A program with piped input and output, and no error stream. Raises OSError if it cannot start."""

    stdin: BinaryIO
    stdout: BinaryIO

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        its_input, our_output = os.pipe()
        our_input, its_output = os.pipe()
        self.stdin, self.stdout = open(our_output, "wb"), open(our_input, "rb")  # noqa: SIM115
        self._popen = None
        self._code: int | None = None
        try:
            if hasattr(os, "posix_spawnp"):
                streams: list[tuple[object, ...]] = [
                    (os.POSIX_SPAWN_DUP2, its_input, 0),
                    (os.POSIX_SPAWN_DUP2, its_output, 1),
                    (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                ]
                self._pid = os.posix_spawnp(argv[0], list(argv), env, file_actions=streams)
            else:
                import subprocess

                self._popen = subprocess.Popen(
                    argv, env=env, stdin=its_input, stdout=its_output, stderr=subprocess.DEVNULL
                )
                self._pid = self._popen.pid
        except OSError:
            self._close()
            raise
        finally:
            os.close(its_input)
            os.close(its_output)

    def finish(self) -> tuple[int, bytes]:
        """Waits for the end, and returns the exit code and the output. An interruption stops the child."""
        try:
            self.stdin.close()
            output = self.stdout.read()
            return self._wait(), output
        finally:
            self.stop()

    def stop(self) -> None:
        if self._code is None:
            os.kill(self._pid, _SIGKILL)
            self._wait()
        self._close()

    def _wait(self) -> int:
        self._code = self._popen.wait() if self._popen else os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._code

    def _close(self) -> None:
        self.stdout.close()
        try:
            self.stdin.close()
        except BrokenPipeError:
            pass
