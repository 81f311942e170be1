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


@dataclass(frozen=True)
class Usage:
    tasks: int  # processes and threads
    memory: dict[str, int]  # the bytes of each process, by its id
    in_files: int  # bytes of memory that /tmp and the like hold
    disk: int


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
    """The largest processes go until the rest fit, as when a kernel runs out of memory."""
    over = sum(usage.memory.values()) + usage.in_files - size.memory_mb * _MB
    chosen = []
    for pid in sorted(usage.memory, key=usage.memory.__getitem__, reverse=True):
        if over > 0:
            chosen.append(pid)
            over -= usage.memory[pid]
    return chosen


class Warden:
    """It watches from `with` to its end. `halt` gets the reason, on another thread."""

    def __init__(self, pid: int, disk: Path, size: Machine, halt: Callable[[str], None]) -> None:
        self._root, self._disk, self._size, self._halt = Path(f"/proc/{pid}/root"), disk, size, halt
        self._in_memory = _IN_MEMORY.findall(Path(f"/proc/{pid}/mounts").read_text(errors="replace"))
        self._free, self._on_disk = shutil.disk_usage(disk).free, 0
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
        memory = {pid: 1024 * (status.get("RssAnon", 0) + status.get("VmSwap", 0)) for pid, status in statuses.items()}
        in_files = sum(self._used(place) for place in self._in_memory)
        if sum(memory.values()) + in_files > self._size.memory_mb * _MB:  # pages that forks share were counted twice
            shares = {pid: self._figures(pid, "smaps_rollup") for pid in pids}
            memory = {pid: 1024 * (share.get("Pss_Anon", 0) + share.get("SwapPss", 0)) for pid, share in shares.items()}
        return Usage(tasks, memory, in_files, self._disk_use())

    def _figures(self, pid: str, name: str) -> dict[str, int]:
        try:
            text = (self._root / "proc" / pid / name).read_text(errors="replace")
        except OSError:
            return {}
        return {key: int(number) for key, number in re.findall(r"(?m)^(\w+):\s+(\d+)", text)}

    def _used(self, place: str) -> int:
        try:
            return shutil.disk_usage(self._root / place[1:]).used
        except OSError:
            return 0

    def _disk_use(self) -> int:
        """At most. Walking the disk is slow, so that waits until the host has lost enough space for it to be full."""
        free = shutil.disk_usage(self._disk).free
        self._on_disk += max(0, self._free - free)
        self._free = free
        if self._on_disk > self._size.disk_mb * _MB:
            counted = children.run(["du", "-sxk", str(self._disk)], env={"PATH": SYSTEM_PATH}, stop=self._is_over)
            self._on_disk = 1024 * int(counted.stdout.partition("\t")[0] or 0)
        return self._on_disk

    def _kill(self, pid: str) -> None:
        process = os.open(self._root / "proc" / pid, os.O_RDONLY)  # its id is one of the territory's, not the host's
        try:
            signal.pidfd_send_signal(process, signal.SIGKILL)
        finally:
            os.close(process)
