"""A territory that is a virtual machine. QEMU itself runs in a territory on bubblewrap, which is called its cage."""

import os
import re
import shlex
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from string import ascii_lowercase

from umpire.sandbox import disk, host
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.starting import init_script, script, start
from umpire.sandbox.territory import SYSTEM_PATH, USER, USER_ID, Layout, Machine, Territory, TerritoryError
from umpire.sandbox.vm import image as images
from umpire.sandbox.vm import network
from umpire.system.processes import children
from umpire.system.processes.children import Ended, Process
from umpire.system.processes.interrupts import deferred

KVM = "/dev/kvm"
_EMULATION_SLOWNESS = 5
_BOOT_S = 180
_BOOT = "/shared/boot"  # the machine has /shared at /mnt
_TERRITORY = "/shared/territory"
_SYSTEM_FOLDERS = re.compile(r"(/usr)?/(s?bin|lib(32|64)?)")  # the image's own are not covered with the host's
_FORGET_LOCKS = "-xdev -name postmaster.pid -delete 2> /dev/null"  # as `disk.forget_locks` does
_KERNEL_OPTIONS = "console=ttyS0 loglevel=0 panic=-1 reboot=t no_timer_check tsc=reliable cryptomgr.notests"


@cache
def has_kvm() -> bool:
    """It reads the processor's flags too, since in some virtual machines /dev/kvm opens and then runs nothing."""
    is_capable = re.search(r"(?m)^flags\s*:.*\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())
    return bool(is_capable) and os.access(KVM, os.R_OK | os.W_OK)


class Qemu(Territory):
    """It is down until `boot`."""

    def __init__(self, image: images.Image, layout: Layout | None = None) -> None:
        super().__init__(layout or Layout())
        self.slowness = 1 if has_kvm() else _EMULATION_SLOWNESS
        self._size = self.layout.machine or Machine()
        self._disks = {"/": self._size.disk_mb, **dict(sorted(self._size.volumes.items()))}
        self._lock = threading.RLock()
        self._running = ExitStack()
        self._qemu: Process | None = None
        self._listened: set[int] = set()
        self._is_closed = False
        mounts = disk.mounts_of_root(self.layout.root) if self.layout.root else {}
        mounts |= {place: path for place, path in self.layout.mounts.items() if not _SYSTEM_FOLDERS.fullmatch(place)}
        self._from_host = sorted(mounts, key=lambda place: Path(place).parts)
        shown = {_TERRITORY + place: path for place, path in mounts.items()}
        shown |= {"/image": image.folder, f"{_BOOT}/{disk.PACKAGE.name}": disk.PACKAGE}
        devices = (host.TUN, KVM) if has_kvm() else (host.TUN,)
        self._cage = Bubblewrap(Layout(shown, self.layout.hidden, devices=devices, machine=None))
        try:
            self._furnish_the_cage()
        except BaseException:
            self._cage.close()
            raise

    def boot(self, *, services: bool = True) -> None:
        with self._lock:
            if self.is_up():
                self.sync()
            self._power_cycle(services=services)

    def reboot(self) -> None:
        self._power_cycle(services=True)

    def sync(self) -> None:
        self._insist("its disk cannot be synced", _run(self._command("root", "/", "sync")))

    def is_up(self) -> bool:
        with self._lock:
            return self._qemu is not None and self._qemu.exit_code is None

    def inside(self, argv: Sequence[str], cwd: str = "/") -> list[str]:
        return self._command(USER, cwd, *argv)

    def beside(self, argv: Sequence[str]) -> list[str]:
        return self._cage.beside(argv)

    def listen(self, port: int) -> socket.socket:
        with self._lock:
            if port not in self._listened:
                self._listened.add(port)
                self._connect(self.beside(["sh", "-ec", network.keep_outside(port)]))
                if self.is_up():
                    self._connect(self._command("root", "/", "sh", "-ec", network.lead_outside(port)))
            return self._cage.listen(port)

    def close(self) -> None:
        with deferred(), self._lock:
            self._is_closed, self._qemu = True, None
            self._running.close()
            self._cage.close()

    def _furnish_the_cage(self) -> None:
        disk.format_disk(self._cage.disk / "blank", self.layout, from_image=True)
        (self._cage.disk / "power").touch()
        self._cage.boot(services=False)
        self._connect(self.beside(["sh", "-ec", network.outside()]))
        options = "-q", "-t", "ext4", "-m", "0", "-E", f"root_owner={USER_ID}:{USER_ID},lazy_journal_init"
        for place, megabytes in self._disks.items():
            contents = ("-d", "/blank") if place == "/" else ()
            made = self._cage.run(["mke2fs", *options, *contents, f"/{self._drive(place)}", f"{megabytes}M"])
            self._insist("its disk cannot be made", made)

    def _drive(self, place: str) -> str:
        """The machine names its drives in order, and the first holds the image's programs."""
        return f"vd{ascii_lowercase[1 + list(self._disks).index(place)]}"

    def _power_cycle(self, *, services: bool) -> None:
        """Ending QEMU loses all that the machine had only in its memory."""
        with self._lock:
            if self._is_closed:
                raise TerritoryError("it has been removed")
            self.boots += 1
            self._qemu = None
            self._running.close()
            (self._cage.disk / _BOOT[1:] / "guest.py").write_text(self._first_program(services))
            command = self._cage.inside(["flock", "--no-fork", "/power", *self._qemu_command()])
            self._qemu = self._running.enter_context(start("it cannot boot", command, self._cage.env, seconds=_BOOT_S))

    def _first_program(self, services: bool) -> str:
        arguments = {
            "hostname": self.layout.hostname,
            "network": f"PATH={SYSTEM_PATH}\n{network.inside(self._listened)}",
            "disks": {place: f"/dev/{self._drive(place)}" for place in self._disks},
            "from_image": [] if self.layout.root else [*disk.SHARED, *(f"/etc/{name}" for name in disk.COPIED)],
            "from_host": self._from_host,
            "scratch": list(self.layout.scratch),
            "processes": self._size.processes,
            "init": f"find {shlex.join(self._disks)} {_FORGET_LOCKS}\n{init_script(services)}",
            "env": self.env,
        }
        imports = "import sys; sys.path.append('/mnt/boot'); from umpire.sandbox.vm import guest"
        return f"{imports}; guest.main(**{arguments!a})\n"

    def _qemu_command(self) -> list[str]:
        """The disk's writes need not reach the host's: it is the machine that loses power."""
        processor = ("-accel", "kvm", "-cpu", "host") if has_kvm() else ("-accel", "tcg", "-cpu", "max,la57=off")
        drives = [f"readonly=on,file=/image/{images.PROGRAMS}"]
        drives += [f"cache=unsafe,file=/{self._drive(place)}" for place in self._disks]
        return [
            *("qemu-system-x86_64", "-machine", "q35,sata=off,smbus=off,i8042=off", *processor),
            *("-m", str(self._size.memory_mb), "-smp", str(self._size.cpus)),
            *("-nodefaults", "-no-user-config", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny"),
            *("-kernel", f"/image/{images.KERNEL}", "-initrd", f"/image/{images.INITRD}", "-append", _KERNEL_OPTIONS),
            *(word for drive in drives for word in ("-drive", f"if=virtio,format=raw,{drive}")),
            *("-fsdev", "local,id=shared,path=/shared,security_model=none,readonly=on,multidevs=remap"),
            *("-device", "virtio-9p-pci,fsdev=shared,mount_tag=shared"),
            *("-netdev", f"tap,id=loopback,ifname={network.DEVICE},script=no,downscript=no"),
            *("-device", f"virtio-net-pci,netdev=loopback,mac={network.MAC},romfile="),
        ]

    def _command(self, *words: str) -> list[str]:
        with self._lock:
            return self.beside(script("vm/commands.py", str(self._cage.disk / "power"), *words))

    def _connect(self, command: list[str]) -> None:
        self._insist("its network cannot be set up", _run(command))


def _run(command: list[str]) -> Ended:
    return children.run(command, env={"PATH": SYSTEM_PATH}, timeout=300)
