"""Every request to stop arrives as KeyboardInterrupt, so that one path cleans up after all of them."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupted(KeyboardInterrupt):
    def __init__(self, number: int = signal.SIGINT) -> None:
        self.signal = signal.Signals(number)
        super().__init__(f"Stopped by {self.signal.name}.")


@contextmanager
def raising() -> Iterator[None]:
    """SIGINT, SIGTERM and SIGHUP raise `Interrupted` in the main thread."""

    def interrupt(number: int, frame: object) -> None:
        raise Interrupted(number)

    with _handling(interrupt):
        yield


@contextmanager
def deferred() -> Iterator[None]:
    """For work that must not be left half done. A signal that comes meanwhile takes effect after it."""
    received: list[int] = []
    try:
        with _handling(lambda number, frame: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


def pause(seconds: float, stop: threading.Event | None = None) -> None:
    """Sleeps. Off the main thread, which no signal reaches, setting `stop` interrupts it."""
    if stop is None:
        time.sleep(seconds)
    elif stop.wait(seconds):
        raise Interrupted


@contextmanager
def _handling(handler: Callable[[int, object], None]) -> Iterator[None]:
    """Installs the handler for a while. Under `nohup`, SIGHUP stays ignored."""
    is_main = threading.current_thread() is threading.main_thread()
    ignores_hangup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    numbers = [number for number in _SIGNALS if is_main and not (number is signal.SIGHUP and ignores_hangup)]
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, previous_handler in previous.items():
            signal.signal(number, previous_handler)
