"""The hook's entry point: one event on standard input, at most one reply on standard output, and always exit 0."""

from __future__ import annotations

import os
import sys

from umpire.system.startup import tune

MAX_PAYLOAD_BYTES = 32 * 1024 * 1024
_READING, _WORKING = 0.8, 20.0  # seconds; the second is under the timeout that the hooks are installed with


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way up takes it for an ordinary failure and carries on."""


def main(harness: str) -> None:
    cwd = "."
    try:
        _deadline(_READING)
        data = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
        _deadline(_WORKING)
        if len(data) > MAX_PAYLOAD_BYTES:
            raise ValueError(f"the payload is over {MAX_PAYLOAD_BYTES >> 20} MiB")
        tune()
        from umpire.harnesses import load
        from umpire.system.fastjson import dumps, loads

        payload = loads(data.decode("utf-8", "replace"))
        cwd = payload.get("cwd") if isinstance(payload.get("cwd"), str) else cwd
        if reply := load(harness, "hooks").respond(payload):
            sys.stdout.write(dumps(reply))
            sys.stdout.flush()
    except BaseException as error:
        _deadline(0)
        from umpire.guard.trouble import report

        report(error, cwd)
    finally:
        os._exit(0)  # tearing the interpreter down would cost as much as the work


def _deadline(seconds: float) -> None:
    import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`

    def expire(number: int, frame: object) -> None:
        raise _OutOfTime(f"gave up after {seconds:g} s")

    if hasattr(_signal, "setitimer"):
        _signal.signal(_signal.SIGALRM, expire)
        _signal.setitimer(_signal.ITIMER_REAL, seconds)
