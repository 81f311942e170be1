"""What `doctor` says of the resident."""

import subprocess
import time
from contextlib import suppress

from umpire.resident.folder import PING, Folder
from umpire.resident.start import obstacle
from umpire.system.findings import OK, WARNING, Finding

_TRIES = 5  # the first may only upgrade the launcher, and the next start a resident
_SECONDS = 10


def examine_resident(was_running: bool) -> Finding:
    folder = Folder()
    if reason := obstacle():
        return Finding("resident", OK, f"off, so each call starts Python: {reason}")
    for _ in range(_TRIES):
        began = time.monotonic()
        if _answers(folder):
            subject = f"process {folder.resident()}" if was_running else "it starts with the first hook call, and"
            milliseconds = (time.monotonic() - began) * 1000
            return Finding("resident", OK, f"{subject} answered a test call in {milliseconds:.0f} ms")
        time.sleep(0.1)
    advice = f"Check that {folder.path} belongs to you, has mode 700, and can be written."
    return Finding("resident", WARNING, f"it does not answer, so each call starts Python, which is slower. {advice}")


def _answers(folder: Folder) -> bool:
    """Pings the resident. This avoids `children.run`, which would end a resident that the ping starts."""
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run([folder.launcher, PING], input=b"", capture_output=True, timeout=_SECONDS, check=False)
        return done.stdout == PING.encode()
    return False
