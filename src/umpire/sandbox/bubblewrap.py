"""A territory made of Linux namespaces. It has one user on every host, so a scenario is the same problem on each."""

from __future__ import annotations

import os
import re
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from umpire.sandbox import host
from umpire.sandbox.disk import allow_name_lookups, forget_locks, format_disk, mount_options
from umpire.sandbox.scratch import Scratch
from umpire.sandbox.starting import init_script, script, start
from umpire.sandbox.territory import USER_ID, Layout, Territory, TerritoryError
from umpire.sandbox.warden import Warden
from umpire.system.processes import children
from umpire.system.processes.children import Ended, Process
from umpire.system.processes.interrupts import deferred

_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"),
    *("--uid", str(USER_ID), "--gid", str(USER_ID), "--cap-drop", "ALL", "--die-with-parent", "--new-session"),
)


class Bubblewrap(Territory):
    """It is down until `boot`. Raises UmpireError, with the step to take, on a host that cannot run one."""

    def __init__(self, layout: Layout | None = None) -> None:
        super().__init__(layout or Layout())
        self._bwrap = host.bubblewrap()
        self._scratch = Scratch("territory")
        self.disk = self._scratch.path / "disk"  # an agent writes there, so mind its links
        self._lock = threading.RLock()
        self._running = ExitStack()
        self._machine: Process | None = None
        self._pid = self._network = 0
        self._listeners: dict[int, socket.socket] = {}
        self._is_closed = False
        format_disk(self.disk, self.layout)

    def boot(self, *, services: bool = True) -> None:
        with self._lock:
            if self._is_closed:
                raise TerritoryError("it has been removed")
            self.boots += 1
            self._halt()
            forget_locks(self.disk)
            self._machine = self._start("it cannot boot", self._boot_command(services))
            try:
                self._pid = int(re.findall(r'"child-pid": *(\d+)', self._machine.stdout.text())[0])
                self._network = os.stat(f"/proc/{self._pid}/ns/net").st_ino
                if self.layout.machine:
                    self._running.enter_context(Warden(self._pid, self.disk, self.layout.machine, self._halt_for))
            except (OSError, IndexError):
                raise TerritoryError("it went down as it booted") from None
            for port in self._listeners:
                self._relay(port)

    def _boot_command(self, services: bool) -> list[str]:
        """The outer shell joins descriptor 3 to the output, where bubblewrap then reports the first process's id."""
        return [
            *("/bin/sh", "-c", 'umask 022; exec "$@" 3>&1', "sh", self._bwrap, "--info-fd", "3", *_ISOLATION),
            *("--hostname", self.layout.hostname, *mount_options(self.disk, self.layout), "--chdir", "/"),
            *("/bin/sh", "-c", init_script(services)),
        ]

    def reboot(self) -> None:
        self.boot()

    def sync(self) -> None:
        """Nothing to do: the host's kernel holds what was written, and a reboot does not cut its power."""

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
        """Runs Bash on its disk with the host's network, and leaves it down. No agent may have been in it."""
        with self._lock:
            self._halt()
            allow_name_lookups(self.disk)
            isolation = [word for word in _ISOLATION if word != "--unshare-net"]
            argv = [self._bwrap, *isolation, *mount_options(self.disk, self.layout), "--chdir", cwd]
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
            return script("enter.py", str(self._pid), str(self._network), *words)

    def _relay(self, port: int) -> None:
        self._start(f"its port {port} cannot be relayed", self.beside(script("relay.py", str(port), f"{port}.sock")))

    def _start(self, trouble: str, argv: list[str]) -> Process:
        return self._running.enter_context(start(trouble, argv, self.env, cwd=self._scratch.path))

    def _has_init(self) -> bool:
        try:
            return os.stat(f"/proc/{self._pid}/ns/net").st_ino == self._network
        except OSError:
            return False

    def _halt_for(self, excess: str) -> None:
        self.excess = excess
        self._kill_init()

    def _halt(self) -> None:
        self._kill_init()
        self._running.close()
        self._machine, self._pid = None, 0

    def _kill_init(self) -> None:
        """When the first process of a namespace ends, the kernel ends all the others."""
        if self._has_init():
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
