"""A territory made of Linux namespaces. It has one user on every host, so a scenario is the same problem on each."""

from __future__ import annotations

import os
import re
import signal
import socket
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from umpire.sandbox import host
from umpire.sandbox.disk import allow_name_lookups, forget_locks, format_disk, mount_options
from umpire.sandbox.scratch import Scratch
from umpire.sandbox.territory import SERVICES, USER_ID, Layout, Territory, TerritoryError, last_words
from umpire.system.processes import children
from umpire.system.processes.children import Ended, Process
from umpire.system.processes.interrupts import deferred

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--uid", str(USER_ID), "--gid", str(USER_ID), "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)
_READY = "listening"
_IDLE = f"echo; echo {_READY}; exec sleep infinity"
_INIT = f"""mkdir -p {SERVICES} || exit
[ -n "$(command -v runsvdir; ls {SERVICES})" ] || {{ {_IDLE}; }}
(
    for _ in $(seq 200); do
        sv status {SERVICES}/*/ 2>&1 | grep -v '[*]' | grep -qE '^(fail|warning):' || break
        sleep 0.01
    done
    echo; echo {_READY}
) &
exec runsvdir -P {SERVICES}"""
_START_S = 30
_KEPT_OUTPUT = 64 * 1024


class Bubblewrap(Territory):
    """It is down until `boot`. Raises UmpireError, with the step to take, on a host that cannot run one."""

    def __init__(self, layout: Layout | None = None) -> None:
        self._layout = layout or Layout()
        super().__init__(self._layout)
        self._bwrap = host.bubblewrap()
        self._scratch = Scratch("territory")
        self.disk = self._scratch.path / "disk"
        self._lock, self._running = threading.RLock(), ExitStack()
        self._machine: Process | None = None
        self._pid = self._network = 0
        self._listeners: dict[int, socket.socket] = {}
        self._is_closed = False
        format_disk(self.disk, self._layout)

    def boot(self, *, services: bool = True) -> None:
        with self._lock:
            if self._is_closed:
                raise TerritoryError("it has been removed")
            self.boots += 1
            self._halt()
            forget_locks(self.disk)
            self._machine = self._start(
                "it cannot boot",
                [
                    *("/bin/sh", "-c", 'umask 022; exec "$@" 3>&1', "sh", self._bwrap, "--info-fd", "3", *_ISOLATION),
                    *("--hostname", self._layout.hostname, *mount_options(self.disk, self._layout), "--chdir", "/"),
                    *("/bin/sh", "-c", _INIT if services else _IDLE),
                ],
            )
            try:
                self._pid = int(re.findall(r'"child-pid": *(\d+)', self._machine.stdout.text())[0])
                self._network = os.stat(f"/proc/{self._pid}/ns/net").st_ino
            except (OSError, IndexError):
                raise TerritoryError("it went down as it booted") from None
            for port in self._listeners:
                self._relay(port)

    def is_up(self) -> bool:
        with self._lock:
            return self._machine is not None and self._machine.exit_code is None and self._has_init()

    def inside(self, argv: Sequence[str], cwd: str = "/") -> list[str]:
        return self._enter("inside", cwd, *argv)

    def beside(self, argv: Sequence[str]) -> list[str]:
        return self._enter("beside", *argv)

    def listen(self, port: int) -> socket.socket:
        with self._lock:
            if port not in self._listeners:
                self._listeners[port] = listener = socket.socket(socket.AF_UNIX)
                folder = os.open(self._scratch.path, os.O_RDONLY)
                try:
                    listener.bind(f"/proc/self/fd/{folder}/{port}.sock")  # the real path may pass a socket's 108 bytes
                finally:
                    os.close(folder)
                listener.listen(128)
                if self.is_up():
                    self._relay(port)
            return self._listeners[port]

    def shell_online(self, script: str, *, cwd: str, timeout: float, stop: threading.Event | None = None) -> Ended:
        with self._lock:
            self._halt()
            allow_name_lookups(self.disk)
            isolation = [word for word in _ISOLATION if word != "--unshare-net"]
            argv = [self._bwrap, *isolation, *mount_options(self.disk, self._layout), "--chdir", cwd]
            return children.run([*argv, "bash", "-ec", script], env=self.env, merge=True, timeout=timeout, stop=stop)

    def close(self) -> None:
        with deferred(), self._lock:
            self._is_closed = True
            self._halt()
            for listener in self._listeners.values():
                listener.close()
            self._scratch.close()

    def _enter(self, *words: str) -> list[str]:
        with self._lock:
            return _script("enter.py", str(self._pid), str(self._network), *words)

    def _relay(self, port: int) -> None:
        self._start(f"its port {port} cannot be relayed", self.beside(_script("relay.py", str(port), f"{port}.sock")))

    def _start(self, trouble: str, argv: list[str]) -> Process:
        """Returns once the program says that it is ready."""
        ready, deadline = threading.Event(), time.monotonic() + _START_S
        process = Process(
            argv,
            cwd=self._scratch.path,
            env=self.env,
            merge=True,
            keep=_KEPT_OUTPUT,
            on_line=lambda line: ready.set() if line == _READY else None,
        )
        self._running.enter_context(process)
        while not ready.wait(0.02):
            if process.exit_code is not None or time.monotonic() > deadline:
                ended = process.wait(timeout=0)
                reasons = [line for line in ended.stdout.splitlines() if line.startswith("bwrap:")]
                raise TerritoryError(f"{trouble}: {reasons[-1] if reasons else last_words(ended)}")
        return process

    def _has_init(self) -> bool:
        try:
            return os.stat(f"/proc/{self._pid}/ns/net").st_ino == self._network
        except OSError:
            return False

    def _halt(self) -> None:
        """The kernel ends every process of a namespace with its first."""
        if self._has_init():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        self._running.close()
        self._machine, self._pid = None, 0


def _script(name: str, *arguments: str) -> list[str]:
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(name)), *arguments]
