"""Reads a line at a prompt that a signal may end."""

from __future__ import annotations

import signal

from prompt_toolkit import PromptSession

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def read_line(session: PromptSession[str], default: str = "") -> str:
    """A signal closes the prompt first, and takes effect afterwards.

    If it raised at once, the exception might be lost in one of the prompt's asyncio tasks.
    """
    received: list[int] = []
    app = session.app

    def close_if_signalled() -> None:
        if received and app.future and not app.future.done():
            app.exit(result="")

    def note(number: int, frame: object) -> None:
        received.append(number)
        if app.loop:
            app.loop.call_soon_threadsafe(close_if_signalled)

    heeded = [number for number in _SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    previous = {number: signal.signal(number, note) for number in heeded}
    try:
        return session.prompt(
            default=default, pre_run=close_if_signalled, handle_sigint=False, set_exception_handler=False
        )
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
