"""The resident itself. It keeps workers ready, never answers a call, and sleeps when nothing happens."""

import fcntl
import gc
import os
import select
import signal
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from umpire.resident.caller import Caller, waiting_children
from umpire.resident.folder import EVENT_FD, LOCK_FD, REQUESTS_FD, Folder, holds
from umpire.resident.sources import Sources
from umpire.resident.worker import LEAVE, Answer, Worker

IDLE_SECONDS = 30 * 60
_LULL_SECONDS = 1  # without a call, after which a rush is over
_SPARE = 2  # workers that stay ready once a rush is over
_RECHECK_SECONDS = 2.0  # between looks at the sources, for changes that the kernel does not report
_ENDINGS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_SIGNALS = (*_ENDINGS, signal.SIGCHLD, signal.SIGIO)


@dataclass(frozen=True, kw_only=True)
class Service:
    """What the resident does for its callers."""

    preload: Callable[[], Callable[[], None]]  # returns what a worker runs between two calls
    answer: Answer
    loaded_since_ns: int  # when this process began to import its code
    reading_seconds: float  # how long a client may take to read its event
    report_endless_event: Callable[[str], None]  # is given the client's folder


def serve(folder: Folder, lock: int, service: Service) -> None:
    _let_go_of_the_caller(lock)
    Resident(folder, service).run()


class Resident:
    def __init__(self, folder: Folder, service: Service) -> None:
        self._folder, self._service = folder, service
        self._is_ready: dict[int, bool] = {}  # for each worker's id
        self._reading: deque[tuple[float, int]] = deque()  # each client's deadline and id
        self._last_call = self._last_check = time.monotonic()
        self._signals, signalled = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._news, self._tell = os.pipe()
        signal.set_wakeup_fd(signalled, warn_on_full_buffer=False)
        for number in _SIGNALS:
            signal.signal(number, lambda *_: None)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])

    def run(self) -> None:
        try:
            self._open()
            self._prepare()
            if not self._sources.is_code_newer_than(self._service.loaded_since_ns):
                while self._step():
                    pass
        finally:
            self._leave()

    def _open(self) -> None:
        """Opens the FIFOs. From here on, calls queue up."""
        folder = self._folder
        folder.clear()
        with suppress(FileExistsError):
            os.mkdir(folder.calls, 0o700)
        os.mkfifo(folder.arrivals, 0o600)
        os.mkfifo(folder.requests, 0o600)
        self._arrivals = os.open(folder.arrivals, os.O_RDWR)
        # The only lasting writer, so that the workers read an end of file when this process dies.
        writer = os.open(folder.requests, os.O_RDWR)
        os.dup2(writer, REQUESTS_FD, inheritable=False)
        os.close(writer)
        self._requests = os.open(folder.requests, os.O_RDONLY)
        os.symlink(f"/proc/{os.getpid()}", folder.process)

    def _prepare(self) -> None:
        between_calls = self._service.preload()
        self._sources = Sources(self._folder)
        self._is_watching = self._sources.watch()
        os.chdir("/")
        os.environ.clear()  # each call brings its own
        self._worker = Worker(
            folder=self._folder,
            answer=self._service.answer,
            between_calls=between_calls,
            sources=self._sources,
            confinement=Caller(os.getpid()).confinement(),
            requests=self._requests,
            news=self._tell,
        )
        gc.freeze()

    def _step(self) -> bool:
        """Waits for something to happen. Returns whether to go on."""
        while len(self._is_ready) < _SPARE or not any(self._is_ready.values()):
            self._is_ready[self._fork()] = True
        readable = select.select([self._arrivals, self._news, self._signals], [], [], self._patience())[0]
        now = time.monotonic()
        if self._arrivals in readable:
            self._last_call = now
            for client in _read_ids(self._arrivals):
                self._expect_event(client)
        if self._news in readable:
            for pid in _read_ids(self._news):
                if abs(pid) in self._is_ready:
                    self._is_ready[abs(pid)] = pid > 0
        signals = set(os.read(self._signals, 4096)) if self._signals in readable else set()
        self._reap()
        while self._reading and self._reading[0][0] <= now:
            self._end_if_still_reading(self._reading.popleft()[1])
        if not readable and not self._reading:
            self._send_away_extra_workers()
        if signal.SIGIO in signals or (not readable and now - self._last_check >= _RECHECK_SECONDS):
            self._last_check = now
            if self._sources.have_changed():
                return False
        return signals.isdisjoint(_ENDINGS) and now - self._last_call < IDLE_SECONDS

    def _patience(self) -> float:
        until = self._reading[0][0] if self._reading else self._last_call + IDLE_SECONDS
        seconds = max(0.0, until - time.monotonic())
        if sum(self._is_ready.values()) > _SPARE:
            seconds = min(seconds, _LULL_SECONDS)
        return seconds if self._is_watching else min(seconds, _RECHECK_SECONDS)

    def _fork(self) -> int:
        if pid := os.fork():
            return pid
        try:
            signal.set_wakeup_fd(-1)
            for number in _SIGNALS:
                signal.signal(number, signal.SIG_DFL)
            for descriptor in (LOCK_FD, REQUESTS_FD, self._news):
                os.close(descriptor)
            self._worker.run()
        finally:
            os._exit(0)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while pid := os.waitpid(-1, os.WNOHANG)[0]:
                self._is_ready.pop(pid, None)

    def _send_away_extra_workers(self) -> None:
        extra = sum(self._is_ready.values()) - _SPARE
        if extra > 0:
            os.write(REQUESTS_FD, LEAVE * extra)

    def _expect_event(self, client: int) -> None:
        self._reading.append((time.monotonic() + self._service.reading_seconds, client))

    def _end_if_still_reading(self, client: int) -> None:
        """Ends a client's `cat` if its input never ends, since a shell cannot time its own reading.

        This also removes the files of a client that was killed.
        """
        with suppress(OSError):
            event = os.stat(self._folder.event_file(client))
            if not holds(client, EVENT_FD, event):
                self._folder.remove_call(client)
            elif event.st_size:
                return
            elif readers := waiting_children(client):
                self._service.report_endless_event(os.readlink(f"/proc/{client}/cwd"))
                self._folder.remove_call(client)
                for reader in readers:
                    os.kill(reader, signal.SIGKILL)
            else:  # the machine is only slow
                self._expect_event(client)

    def _leave(self) -> None:
        """A new resident may start at once. Workers finish the calls that they have."""
        with suppress(OSError):
            if os.path.samestat(os.fstat(LOCK_FD), os.stat(self._folder.lock)):  # if not, a successor has the folder
                self._folder.close_doors()
        os.close(LOCK_FD)
        os.close(REQUESTS_FD)
        os.killpg(0, signal.SIGCONT)
        with suppress(ChildProcessError):
            while True:
                os.wait()


def _let_go_of_the_caller(lock: int) -> None:
    """Closes the caller's files, since a harness waits until every copy of its pipes is closed."""
    lock = fcntl.fcntl(lock, fcntl.F_DUPFD, REQUESTS_FD + 1)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(REQUESTS_FD + 1):  # this also keeps the fixed numbers free of other files
        os.dup2(lock if descriptor == LOCK_FD else nothing, descriptor)
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        if descriptor > REQUESTS_FD:
            with suppress(OSError):
                os.close(descriptor)
    os.umask(0o077)


def _read_ids(descriptor: int) -> list[int]:
    return [int(word) for word in os.read(descriptor, 1 << 16).split() if word.lstrip(b"-").isdigit()]
