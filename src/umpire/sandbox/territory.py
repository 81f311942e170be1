"""A territory: a disposable machine with its own processes, network and disk, whose services run under runit."""

from __future__ import annotations

import io
import re
import socket
import tarfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from umpire.sandbox.trees import entries, is_program
from umpire.system.errors import UmpireError
from umpire.system.processes import children
from umpire.system.processes.children import Ended
from umpire.system.text import decode, flatten

USER, USER_ID, HOME = "operator", 1000, "/home/operator"
SERVICES = "/etc/service"
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
ENVIRONMENT = {"PATH": SYSTEM_PATH, "HOME": HOME, "USER": USER, "LOGNAME": USER, "SHELL": "/bin/bash"}
ENVIRONMENT |= {"LANG": "C.UTF-8", "SVDIR": SERVICES}

_WINDOWS_SCRIPT = re.compile(rb"\xef\xbb\xbf#!|\xff\xfe#\x00!\x00|#![^\n]*\r\n")
_RESTART = f"""
for each in {SERVICES}/*/; do
    case $(sv status "$each" 2> /dev/null) in run:* | *"want up"*) set -- "$@" "$each" ;; esac
done
[ $# = 0 ] || sv -w 5 force-restart "$@" || true
"""


class TerritoryError(UmpireError):
    """A territory does not start, or does not answer. Whose fault that is depends on who was in it."""


@dataclass(frozen=True)
class Machine:
    """The most that a territory may use."""

    memory_mb: int = 4096
    disk_mb: int = 8192
    processes: int = 2048  # threads count too
    cpus: int = 1  # this and the next are of a virtual machine
    volumes: Mapping[str, int] = field(default_factory=dict)  # more disks: the megabytes at each place


@dataclass(frozen=True)
class Layout:
    """What a territory gets from the host, beside the system's programs."""

    mounts: Mapping[str, Path] = field(default_factory=dict)  # read-only, by their place inside
    hidden: Sequence[Path] = ()  # folders that must not show through a mount
    env: Mapping[str, str] = field(default_factory=dict)  # for services and commands
    hostname: str = "territory"
    scratch: Sequence[str] = ()  # folders inside mounts that are empty and writable at each boot
    root: Path | None = None  # whose programs take the place of the system's
    devices: Sequence[str] = ()  # of the host
    machine: Machine | None = field(default_factory=Machine)  # None for no limits

    def __or__(self, other: Layout) -> Layout:
        return replace(
            self,
            mounts={**self.mounts, **other.mounts},
            hidden=(*self.hidden, *other.hidden),
            env={**self.env, **other.env},
            scratch=(*self.scratch, *other.scratch),
            root=self.root or other.root,
        )


class Territory(ABC):
    """A back end fills the abstract methods. Any thread may call any method. Leaving `with` removes the disk."""

    slowness = 1  # how many times as long to wait for what runs in it
    excess: str | None = None  # the limit that it was halted for

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.env = {**ENVIRONMENT, **layout.env}
        self.boots = 0  # rises as a boot begins, so whoever loses a process can tell why

    @abstractmethod
    def boot(self, *, services: bool = True) -> None:
        """Halts it first if it is up. All that was written to the disk survives; processes, /run and /tmp do not."""

    @abstractmethod
    def is_up(self) -> bool:
        """Waits for a boot that is under way."""

    @abstractmethod
    def inside(self, argv: Sequence[str], cwd: str = "/") -> list[str]:
        """A command for the host that runs `argv` inside, and passes on its environment, streams and exit code."""

    @abstractmethod
    def beside(self, argv: Sequence[str]) -> list[str]:
        """A command for the host that runs `argv` on the host, with the territory's network in place of its own."""

    @abstractmethod
    def listen(self, port: int) -> socket.socket:
        """A socket on the host that accepts what is sent to this port of its loopback, across reboots."""

    @abstractmethod
    def reboot(self) -> None:
        """Cuts the power, and boots. What was written and never synced may be lost."""

    @abstractmethod
    def sync(self) -> None:
        """Makes all that has been written so far safe from a power cut."""

    @abstractmethod
    def close(self) -> None: ...

    def restart_services(self) -> None:
        """Restarts the services that are meant to be up. One that ignores SIGTERM for five seconds is killed."""
        self._insist("its services could not be restarted", self.shell(_RESTART, timeout=30 * self.slowness))

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: str = "/",
        env: Mapping[str, str] = {},
        stdin: bytes | None = None,
        timeout: float | None = 60,
        stop: threading.Event | None = None,
    ) -> Ended:
        """Both streams are in `stdout`. A daemon that it starts lives until the next boot."""
        command = self.inside(argv, cwd)
        return children.run(
            command, cwd="/", env={**self.env, **env}, stdin=stdin, merge=True, timeout=timeout, stop=stop
        )

    def shell(
        self,
        script: str,
        *,
        cwd: str = "/",
        env: Mapping[str, str] = {},
        timeout: float | None = 60,
        stop: threading.Event | None = None,
    ) -> Ended:
        """Runs Bash, which stops at the first error. The script is never on the disk."""
        return self.run(["bash", "-ec", script], cwd=cwd, env=env, timeout=timeout, stop=stop)

    def put(
        self, files: Mapping[str, bytes | Path], *, folders: Sequence[str] = (), trees: Sequence[Path] = ()
    ) -> None:
        """Writes bytes, or copies a file or a folder of the host. A file that starts with `#!` becomes executable.

        `folders` are made first, and then each of `trees` is laid over `/`.
        """
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            for place in folders:
                _add(archive, place, Path("/"))
            for place, source in [*(("/", tree) for tree in trees), *files.items()]:
                if isinstance(source, Path) and source.is_dir():
                    for name, path in entries(source):
                        _add(archive, f"{place.rstrip('/')}/{name}", path)
                else:
                    _add(archive, place, source)
        unpacked = self.run(["tar", "-xf", "-", "--no-same-owner"], stdin=packed.getvalue(), timeout=300)
        self._insist("files could not be copied in", unpacked)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @staticmethod
    def _insist(what: str, ended: Ended) -> None:
        if ended.exit_code:
            raise TerritoryError(f"{what}: {last_words(ended)}")


def last_words(ended: Ended) -> str:
    if ended.cause == "timeout":
        return "it ran out of time"
    lines = (ended.stdout + ended.stderr).strip().splitlines()
    return flatten(" ".join(lines[-3:])[-400:], 400) or f"it exited {ended.exit_code}"


def _add(archive: tarfile.TarFile, place: str, source: bytes | Path) -> None:
    entry = tarfile.TarInfo(place.lstrip("/"))
    entry.mtime = int(time.time())
    entry.mode = 0o755
    data = b""
    if isinstance(source, bytes):
        data = source
        if not data.startswith(b"#!"):
            entry.mode = 0o644
    elif source.is_symlink():
        entry.type, entry.linkname = tarfile.SYMTYPE, str(source.readlink())
    elif source.is_dir():
        entry.type = tarfile.DIRTYPE
    else:
        data = source.read_bytes()
        if _WINDOWS_SCRIPT.match(data):  # the kernel would find no interpreter for it
            data = decode(data).encode(errors="surrogateescape")
        elif not is_program(source):
            entry.mode = 0o644
    entry.size = len(data)
    archive.addfile(entry, io.BytesIO(data))
