"""The hook's entry points: one event on standard input, at most one reply on standard output, and always exit 0."""

import gc
import json
import os
import signal
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NoReturn

from umpire.harnesses import load
from umpire.resident.folder import PING, Folder
from umpire.resident.journal import Journal, Unwritable, current_journal
from umpire.resident.start import start
from umpire.resident.takeover import take_over

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
_SMALL_EVENT = 1024 * 1024  # only a small event starts a resident, which keeps a copy of it for life
_READING = 0.8  # seconds to read an event
_WORKING = 20.0  # seconds to answer it, which is under the timeout that the hooks are installed with


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up takes it for an ordinary failure and carries on."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"gave up after {seconds:g} s")


def main(harness: str) -> NoReturn:
    """What a launcher of format 1 calls."""
    from umpire.resident.launcher import upgrade_launcher

    with suppress(OSError):
        upgrade_launcher()
    alone(harness)


def alone(harness: str) -> NoReturn:
    """`umpire hook`, which neither uses a resident nor starts one."""
    with _whole_process():
        _say(answer(harness, _read_event(), Journal()))
    os._exit(0)  # tearing the interpreter down would cost as much as the work


def launched(harness: str, client: str = "") -> NoReturn:
    """What the launcher calls when no resident has answered. `client` is its process id, if it had tried one."""
    began_ns = time.time_ns()
    with _whole_process():
        folder = Folder()
        event = _read_event()
        reply, journal = take_over(folder, int(client)) if client else (None, Journal())
        if reply is None:
            if harness != PING:
                load(harness, "hooks")  # first, so that the resident need not import it too
            if len(event) < _SMALL_EVENT:
                start(folder, partial(_serve, folder, began_ns))
            reply = "" if harness == PING else answer(harness, event, journal)
        _say(reply)
    os._exit(0)


def answer(harness: str, event: bytes, journal: Journal) -> str:
    """The reply to an event; empty if there is nothing to say, or in trouble."""
    cwd = "."
    try:
        with _deadline(_WORKING):
            if len(event) > MAX_PAYLOAD_BYTES:
                raise ValueError(f"the payload is over {MAX_PAYLOAD_BYTES >> 20} MiB")
            payload = json.loads(event.removeprefix(BOM_UTF8).decode(errors="replace"))
            if isinstance(payload.get("cwd"), str):
                cwd = payload["cwd"]
            current_journal.set(journal)
            reply = load(harness, "hooks").respond(payload)
            return json.dumps(reply, separators=(",", ":"), sort_keys=True) if reply else ""
    except Unwritable:
        raise
    except BaseException as error:
        _report(error, cwd)
        journal.was_cut_short = True
        return ""


def _read_event() -> bytes:
    with _deadline(_READING):
        return sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)


def _say(reply: str) -> None:
    sys.stdout.write(reply)
    sys.stdout.flush()


def _serve(folder: Folder, began_ns: int, lock: int) -> None:
    from umpire.harnesses.warm_up import warm_up
    from umpire.resident.server import Service, serve

    service = Service(
        preload=warm_up,
        answer=answer,
        loaded_since_ns=began_ns,
        reading_seconds=_READING,
        report_endless_event=partial(_report, _OutOfTime(_READING)),
    )
    serve(folder, lock, service)


@contextmanager
def _whole_process() -> Iterator[None]:
    gc.disable()  # the process ends too soon for collecting to be worth it
    try:
        yield
    except BaseException as error:
        with suppress(BaseException):
            _report(error, ".")


def _report(error: BaseException, cwd: str) -> None:
    from umpire.guard.trouble import report  # the guard's imports wait until the event has been read

    report(error, cwd)


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    def expire(number: int, frame: object) -> None:
        raise _OutOfTime(seconds)

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
