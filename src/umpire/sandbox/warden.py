"""Holds a territory on bubblewrap to its size. It looks from outside, since an ordinary user may have no cgroup."""

import os
import re
import shutil
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from umpire.sandbox.territory import SYSTEM_PATH, Machine
from umpire.system.processes import children

_MB = 1024 * 1024
_PAUSE_S = 0.2
_IN_MEMORY = re.compile(r"(?m)^tmpfs (\S+) tmpfs rw")
_SHARED_MEMORY = re.compile(r"(?m) /(?:dev/zero|SYSV\w+) \(deleted\)\n(?:\w+:.*\n)*?Pss:\s+(\d+)")  # in `smaps`
_MEMFD = "/memfd:"


@dataclass(frozen=True)
class Usage:
    tasks: int  # processes and threads
    memory: dict[str, int]  # the bytes of each process, by its id
    in_files: int  # bytes of memory that /tmp and the like hold
    disk: int


@dataclass(frozen=True)
class _DeletedFile:
    """A file that has no name, and takes space for as long as it is open."""

    holder: str  # the id of one process that has it open
    device: int
    size: int
    is_memfd: bool


def excess(usage: Usage, size: Machine) -> str | None:
    """Why the territory must be halted."""
    if usage.tasks > size.processes:
        return f"it ran more than {size.processes:,} processes and threads"
    if usage.disk > size.disk_mb * _MB:
        return f"it wrote more than {size.disk_mb:,} MB to its disk"
    if usage.in_files > size.memory_mb * _MB:
        return f"its files in /tmp, /run and /dev/shm took more than its {size.memory_mb:,} MB of memory"
    return None


def victims(usage: Usage, size: Machine) -> list[str]:
    """The processes to kill: the largest, until the rest fit, as when a kernel runs out of memory."""
    over = sum(usage.memory.values()) + usage.in_files - size.memory_mb * _MB
    chosen = []
    for pid in sorted(usage.memory, key=usage.memory.__getitem__, reverse=True):
        if over > 0:
            chosen.append(pid)
            over -= usage.memory[pid]
    return chosen


class Warden:
    """It watches for as long as its `with` block lasts. `halt` gets the reason, on another thread."""

    def __init__(self, pid: int, disk: Path, size: Machine, halt: Callable[[str], None]) -> None:
        self._root = Path(f"/proc/{pid}/root")
        self._disk = disk
        self._size = size
        self._halt = halt
        mounts = Path(f"/proc/{pid}/mounts").read_text(errors="replace")
        self._in_memory = [self._root / place[1:] for place in _IN_MEMORY.findall(mounts)]
        self._free = shutil.disk_usage(disk).free
        self._on_disk = 0
        self._is_over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._is_over.wait(_PAUSE_S):
            with suppress(OSError):  # it is going down
                usage = self._measure()
                if reason := excess(usage, self._size):
                    self._halt(reason)
                    return
                for pid in victims(usage, self._size):
                    self._kill(pid)

    def _measure(self) -> Usage:
        pids = [name for name in os.listdir(self._root / "proc") if name.isdigit()]
        if len(pids) > self._size.processes:
            return Usage(len(pids), {}, 0, 0)
        statuses = {pid: self._figures(pid, "status") for pid in pids}
        tasks = sum(status.get("Threads", 0) for status in statuses.values())
        in_files = sum(self._used(place) for place in self._in_memory)
        deleted = self._deleted_files(pids)
        memfds = [file for file in deleted if file.is_memfd]
        memory = {pid: _bytes(status, "RssAnon", "RssShmem", "VmSwap") for pid, status in statuses.items()}
        at_most = sum(memory.values()) + in_files + sum(file.size for file in memfds)  # shared pages count many times
        if at_most > self._size.memory_mb * _MB:
            memory = {pid: self._share_of_memory(pid) for pid in pids}
        for file in memfds:
            memory[file.holder] += file.size
        return Usage(tasks, memory, in_files, self._disk_use(deleted))

    def _share_of_memory(self, pid: str) -> int:
        """The bytes of a process, without the files that it has mapped, which are counted as files."""
        shared_kb = sum(map(int, _SHARED_MEMORY.findall(self._read(pid, "smaps"))))
        return _bytes(self._figures(pid, "smaps_rollup"), "Pss_Anon", "SwapPss") + 1024 * shared_kb

    def _deleted_files(self, pids: list[str]) -> list[_DeletedFile]:
        found = {}
        for pid in pids:
            with suppress(OSError), os.scandir(self._root / "proc" / pid / "fd") as links:
                for link in links:
                    with suppress(OSError):  # it has just been closed
                        status = link.stat()
                        if status.st_nlink == 0:
                            is_memfd = os.readlink(link).startswith(_MEMFD)
                            file = _DeletedFile(pid, status.st_dev, 512 * status.st_blocks, is_memfd)
                            found[status.st_dev, status.st_ino] = file
        return list(found.values())

    def _read(self, pid: str, name: str) -> str:
        try:
            return (self._root / "proc" / pid / name).read_text(errors="replace")
        except OSError:
            return ""

    def _figures(self, pid: str, name: str) -> dict[str, int]:
        return {key: int(number) for key, number in re.findall(r"(?m)^(\w+):\s+(\d+)", self._read(pid, name))}

    def _used(self, place: Path) -> int:
        try:
            return shutil.disk_usage(place).used
        except OSError:
            return 0

    def _disk_use(self, deleted: list[_DeletedFile]) -> int:
        """An upper bound. A walk is slow, so it waits until the host has lost enough space to fill the disk."""
        free = shutil.disk_usage(self._disk).free
        self._on_disk += max(0, self._free - free)
        self._free = free
        if self._on_disk > self._size.disk_mb * _MB:
            in_memory = {place.stat().st_dev for place in self._in_memory if os.path.exists(place)}
            unnamed = sum(file.size for file in deleted if not file.is_memfd and file.device not in in_memory)
            self._on_disk = self._walk_the_disk() + unnamed
        return self._on_disk

    def _walk_the_disk(self) -> int:
        """As the root of a user namespace, an ordinary user can also look into folders that have no permissions."""
        script = 'du -sxk "$0" || unshare --map-root-user du -sxk "$0"'
        counted = children.run(["sh", "-c", script, str(self._disk)], env={"PATH": SYSTEM_PATH}, stop=self._is_over)
        return 1024 * max(map(int, re.findall(r"(?m)^\d+", counted.stdout)), default=0)

    def _kill(self, pid: str) -> None:
        process = os.open(self._root / "proc" / pid, os.O_RDONLY)  # its id is one of the territory's, not the host's
        try:
            signal.pidfd_send_signal(process, signal.SIGKILL)
        finally:
            os.close(process)


def _bytes(kilobytes: dict[str, int], *names: str) -> int:
    return 1024 * sum(kilobytes.get(name, 0) for name in names)
