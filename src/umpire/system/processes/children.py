"""Starts a program with no terminal, keeps a bounded part of its output, and leaves no process behind."""

from __future__ import annotations

import errno
import marshal
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Literal, Self

from umpire.system.processes.capture import KEEP, Capture

Cause = Literal["exited", "timeout", "idle", "stopped"]
OnLine = Callable[[str], object]

_KEEPER = os.path.join(os.path.dirname(__file__), "keeper.py")
_LONGEST_LINE = 16 * 1024 * 1024  # a longer one is not passed on
_TICK_S = 0.05
_LINGER_S = 0.25  # for output that is on its way, when something left running holds the pipe open


@dataclass(frozen=True)
class Ended:
    exit_code: int  # negative for a signal
    cause: Cause
    stdout: str
    stderr: str
    cut: bool = False  # whether some of the output is left out

    @property
    def shell_code(self) -> int:
        """The exit code as a shell gives it."""
        return 128 - self.exit_code if self.exit_code < 0 else self.exit_code


def run(
    argv: Sequence[str],
    *,
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes | None = None,
    merge: bool = False,
    keep: int = KEEP,
    timeout: float | None = None,
    stop: threading.Event | None = None,
) -> Ended:
    """Runs a program to its end, and ends what it left running."""
    with Process(argv, cwd=cwd, env=env, stdin=stdin, merge=merge, keep=keep) as process:
        return process.wait(timeout=timeout, stop=stop)


class Process:
    """Raises OSError if the program cannot start. What it leaves running lives until `stop`, or the end of `with`.

    Its input is `stdin`, and then closed; with `talk`, it stays open for `send`. `merge` puts both streams in
    `stdout`, in order. The line callbacks run on other threads, and `wait` raises what they raise. With
    `in_blocks` they get as many whole lines at a time as have arrived, which a flood of short ones needs.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes | None = None,
        talk: bool = False,
        merge: bool = False,
        keep: int = KEEP,
        on_line: OnLine | None = None,
        on_error_line: OnLine | None = None,
        in_blocks: bool = False,
    ) -> None:
        self._in_blocks = in_blocks
        env = dict(os.environ if env is None else env)
        order = marshal.dumps((_locate(argv, cwd, env), list(argv), env))
        self.stdout, self.stderr = Capture(keep), Capture(keep)
        self.exit_code: int | None = None
        self._exited, self._stopped = threading.Event(), False
        self._error: Exception | None = None
        self._closing = threading.Lock()  # stops the use of a descriptor while it closes, since numbers are reused
        self._started = self._heard = time.monotonic()
        self._line, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(
                [sys.executable, "-I", "-S", "-X", "utf8", _KEEPER, str(theirs.fileno())],
                cwd=cwd,
                env={name: value for name, value in os.environ.items() if name.endswith("LIBRARY_PATH")},
                stdin=subprocess.PIPE if stdin or talk else subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT if merge else subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        streams = (self._keeper.stdout, self.stdout, on_line), (self._keeper.stderr, self.stderr, on_error_line)
        self._pumps = [_thread(self._pump, pipe, capture, told) for pipe, capture, told in streams if pipe]
        self._news = self._line.makefile("r")
        try:
            self._line.sendall(order)
            word, _, number = self._news.readline().partition(" ")
            if word != "started":
                code = int(number or errno.ECHILD)
                raise OSError(code, os.strerror(code), argv[0])
        except BaseException:
            self._release()
            raise
        self.pid = int(number)
        _thread(self._listen)
        if stdin:
            _thread(self._feed, stdin, talk)

    def wait(
        self, *, timeout: float | None = None, idle: float | None = None, stop: threading.Event | None = None
    ) -> Ended:
        """Ends it `timeout` seconds after its start, after `idle` seconds with no output, or when `stop` is set."""
        cause: Cause = "exited"
        while not self._exited.wait(_TICK_S):
            now = time.monotonic()
            if self._error or (stop and stop.is_set()):
                cause = "stopped"
            elif timeout is not None and now - self._started >= timeout:
                cause = "timeout"
            elif idle is not None and now - self._heard >= idle:
                cause = "idle"
            else:
                continue
            self.stop()
        self._drain()
        if self._error:
            raise self._error
        assert self.exit_code is not None
        if cause == "exited" and self._stopped:
            cause = "stopped"
        return Ended(self.exit_code, cause, self.stdout.text(), self.stderr.text(), self.stdout.cut or self.stderr.cut)

    def send(self, data: bytes) -> None:
        """Raises OSError if the program has closed its input."""
        assert self._keeper.stdin
        with self._closing:
            pipe = os.dup(self._keeper.stdin.fileno())
        try:
            while data:
                data = data[os.write(pipe, data) :]
        finally:
            os.close(pipe)

    def stop(self) -> None:
        """Returns once it and all its descendants have gone. Any thread may call it, a line callback's too."""
        self._stopped |= self.exit_code is None
        with self._closing, suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)
        self._keeper.wait()
        self._exited.wait()

    @property
    def lingers(self) -> bool:
        """Whether it, or anything that it started, still runs."""
        return self._keeper.poll() is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._release()

    def _release(self) -> None:
        self._news.close()
        with self._closing:
            self._line.close()
        self._close_input()
        self._keeper.wait()

    def _close_input(self) -> None:
        with self._closing:
            if self._keeper.stdin:
                self._keeper.stdin.close()

    def _listen(self) -> None:
        with suppress(OSError, ValueError):
            self.exit_code = int(self._news.readline().removeprefix("exited"))
        if self.exit_code is None:  # the keeper was killed, or could not end the program
            self.exit_code = -signal.SIGKILL
            with suppress(OSError):
                os.killpg(self.pid, signal.SIGKILL)
        self._exited.set()

    def _feed(self, data: bytes, keep_open: bool) -> None:
        with suppress(OSError, ValueError):
            self.send(data)
            if not keep_open:
                self._close_input()

    def _pump(self, pipe: IO[bytes], capture: Capture, on_line: OnLine | None) -> None:
        pending = bytearray()
        with pipe:
            while data := os.read(pipe.fileno(), 1 << 16):
                capture.add(data)
                if on_line:
                    *ends, rest = data.rsplit(b"\n", 1 if self._in_blocks else -1)
                    for end in ends:
                        self._pass_on(pending + end, on_line)
                        pending.clear()
                    if len(pending) <= _LONGEST_LINE:
                        pending += rest
                self._heard = time.monotonic()
        if on_line and pending:
            self._pass_on(pending, on_line)

    def _pass_on(self, line: bytearray, on_line: OnLine) -> None:
        try:
            if len(line) <= _LONGEST_LINE and not self._error:
                on_line(line.decode(errors="replace").removesuffix("\r").replace("\r\n", "\n"))
        except Exception as error:
            self._error = error

    def _drain(self) -> None:
        """Waits for the last output. The pipes close by themselves once every writer has ended."""
        for pump in self._pumps:
            pump.join(_LINGER_S)
            if pump.is_alive() and not self.lingers:
                pump.join(20 * _LINGER_S)


def _locate(argv: Sequence[str], cwd: str | os.PathLike[str] | None, env: Mapping[str, str]) -> str:
    if any("\0" in text for text in (*argv, *env, *env.values())):
        raise OSError(errno.EINVAL, "an argument or a variable holds a NUL character", argv[0])
    if os.sep in argv[0]:
        return os.path.abspath(os.path.join(cwd or "", argv[0]))
    folders = (os.path.abspath(os.path.join(cwd or "", folder)) for folder in os.get_exec_path(env))
    if found := shutil.which(argv[0], path=os.pathsep.join(folders)):
        return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argv[0])


def _thread(target: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread
