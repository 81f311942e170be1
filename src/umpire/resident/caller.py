"""What a process inherits from its parent. A worker adopts its caller's, or else declines the call."""

import os
import re
import resource
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from umpire.resident.folder import SLEEPING, Status, status_of

_RIGHTS = re.compile(rb"\n((?:Uid|Gid|Groups|CapEff|NoNewPrivs|Seccomp|Seccomp_filters):.*)")
_UMASK = re.compile(rb"\nUmask:\s*(\d+)")
_SIZE_LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE)
_ENOUGH_FILES = 256  # harnesses raise this limit by different amounts, and a call opens only a few


@dataclass(frozen=True)
class Confinement:
    """What a process may do. The client has compared the namespaces already."""

    rights: list[bytes]
    security_label: bytes
    size_limits: list[int]
    processes: int
    open_files: int

    @property
    def is_tight(self) -> bool:
        """Whether the limits are like a sandbox's. A resident that started there could serve no other caller."""
        limited = any(limit != resource.RLIM_INFINITY for limit in self.size_limits)
        return limited or self.open_files < _ENOUGH_FILES or b"NoNewPrivs:\t1" in self.rights


class Caller:
    """Raises OSError if the process has gone, or is not this user's to look at."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._status = self._read("status")

    def confinement(self) -> Confinement:
        label = b""
        with suppress(OSError):  # there is neither SELinux nor AppArmor
            label = self._read("attr/current")
        return Confinement(
            rights=_RIGHTS.findall(self._status),
            security_label=label,
            size_limits=[self._limit(kind) for kind in _SIZE_LIMITS],
            processes=self._limit(resource.RLIMIT_NPROC),
            open_files=min(self._limit(resource.RLIMIT_NOFILE), _ENOUGH_FILES),
        )

    def impersonate(self) -> None:
        """Gives this process the caller's folder, umask and environment."""
        os.chdir(f"/proc/{self._pid}/cwd")
        os.umask(int(_UMASK.findall(self._status)[0], 8))
        _set_environment(self._read("environ"))

    def _limit(self, kind: int) -> int:
        return resource.prlimit(self._pid, kind)[0]

    def _read(self, name: str) -> bytes:
        with open(f"/proc/{self._pid}/{name}", "rb", buffering=0) as file:
            return file.readall()


@lru_cache(maxsize=1)  # nothing else changes a worker's environment, so the same one twice needs no work
def _set_environment(block: bytes) -> None:
    os.environ.clear()
    for entry in block.split(b"\0"):
        name, _, value = entry.partition(b"=")
        if name:
            os.environb[name] = value
    time.tzset()


def has_utf8_names() -> bool:
    """Whether a Python that started with this environment would read file names as UTF-8."""
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_CTYPE") or os.environ.get("LANG") or ""
    return locale.partition(".")[2].lower() in ("", "utf-8", "utf8")


def waiting_children(pid: int) -> list[int]:
    """The children that are asleep, as a process is while it waits for input."""
    others = [int(name) for name in os.listdir("/proc") if name.isdigit()]
    return [other for other in others if status_of(other) == Status(SLEEPING, parent=pid)]
