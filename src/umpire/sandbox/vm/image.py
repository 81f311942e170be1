"""The image that a virtual machine boots: a kernel and programs from Debian's packages, named by its SHA-256."""

import lzma
import os
import platform
import re
import shutil
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from umpire.sandbox import host, roots, trees
from umpire.sandbox.scratch import Scratch
from umpire.sandbox.territory import SYSTEM_PATH, last_words
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import locked
from umpire.system.processes.children import Process

BUILD = "umpire bench image"
KERNEL, INITRD, PROGRAMS, CONTENTS = "kernel", "initrd", "programs.ext4", "image.json"
BUILDERS = {"mmdebstrap": "mmdebstrap", "mke2fs": "e2fsprogs", "cpio": "cpio"}
BUILDERS["/usr/share/keyrings/debian-archive-keyring.*"] = "debian-archive-keyring"
if os.geteuid():
    BUILDERS["newuidmap"] = "uidmap"

_TO_BOOT = ("linux-image-amd64", "busybox-static", "python3", "runit", "iproute2")
_TO_WORK = ("ca-certificates", "curl", "git", "libffi8", "libyaml-0-2", "lsof", "netbase", "procps", "sqlite3")
_MODULES = ("virtio_pci", "virtio_blk", "virtio_net", "9pnet_virtio", "9p", "crc32c_generic", "ext4", "overlay")
_LEFT_OUT = ("/usr/share/doc/*", "/usr/share/man/*", "/usr/share/locale/*", "*/modules/*/kernel/sound/*")
_LEFT_OUT_DRIVERS = ("gpu", "media", "infiniband", "scsi", "usb", "net/ethernet", "net/wireless", "iio", "staging")
_NAME = re.compile(r"[a-z0-9][a-z0-9.+-]*")
_BUILD_S = 3600
_INIT = """#!/busybox sh
set -e
for module in /modules/*; do /busybox insmod $module; done
/busybox mount -t devtmpfs dev /dev
/busybox mount -t ext4 -o ro /dev/vda /image
/busybox mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=262144 shared /image/mnt
/busybox mount --move /dev /image/dev
exec /busybox switch_root /image /usr/bin/python3 -I -S -B /mnt/boot/guest.py
"""


class Contents(BaseModel):
    """The format of `image.json`."""

    schema_version: Literal[1] = 1
    suite: str
    asked_for: list[str]
    packages: dict[str, str]  # every one that is installed, with its version


@dataclass(frozen=True)
class Image:
    digest: str

    @property
    def folder(self) -> Path:
        return _images() / self.digest

    @cached_property
    def contents(self) -> Contents:
        try:
            return Contents.model_validate_json((self.folder / CONTENTS).read_bytes())
        except (OSError, ValueError):
            raise UmpireError(
                f"The image is damaged, or from a newer Umpire. Remove {self.folder}, and run: {BUILD}"
            ) from None

    def lacks(self, packages: Iterable[str]) -> list[str]:
        return sorted({*packages} - {*self.contents.packages, *self.contents.asked_for})

    def holds(self, packages: Iterable[str], suite: str) -> bool:
        return suite == self.contents.suite and not self.lacks(packages)

    def check(self) -> None:
        """Raises UmpireError unless it is on this machine, unchanged."""
        if not self.folder.is_dir():
            raise UmpireError(f"The image is not in {self.folder}. Copy that folder from the machine that built it.")
        if trees.tree_hash(self.folder) != self.digest:
            raise UmpireError(f"The image in {self.folder} has changed. Restore it, or run: {BUILD} --rebuild")


def current() -> Image | None:
    """The image that was built last."""
    link = _images() / "current"
    return Image(link.resolve().name) if link.is_dir() else None


def usual_suite() -> str:
    """The host's own Debian, since the host's Python and harnesses must run on the image's libraries."""
    release = platform.freedesktop_os_release()
    return release.get("VERSION_CODENAME", "stable") if release["ID"] == "debian" else "stable"


def build(packages: Sequence[str], suite: str, mirror: str | None, on_step: Callable[[str], None]) -> Image:
    """Builds an image, which becomes the current one. Earlier images stay, for the matrices that are pinned to them."""
    if wrong := [name for name in (suite, *packages) if not _NAME.fullmatch(name)]:
        raise UmpireError(f"`{wrong[0]}` is not the name of a Debian package or suite. Give one name at a time.")
    host.require_machines(BUILDERS)
    _images().mkdir(parents=True, exist_ok=True)
    with locked(_images(), "An image is being built. Wait for that to end."), Scratch("image") as scratch:
        root, made = scratch.path / "root", scratch.path / "image"
        made.mkdir()
        _install([*_TO_BOOT, *_TO_WORK, *packages], suite, mirror, root, on_step)
        on_step("packing the image")
        contents = Contents(suite=suite, asked_for=sorted({*packages}), packages=_installed(root))
        write_atomically(str(made / CONTENTS), contents.model_dump_json(indent=1).encode(), 0o644)
        (made / KERNEL).write_bytes(_unpacked_kernel(next(root.glob("boot/vmlinuz-*")).read_bytes()))
        _make_initrd(root, scratch.path / "initrd", made / INITRD)
        _make_disk(root, made / PROGRAMS)
        return _keep(made)


def _images() -> Path:
    return Path(home.state_folder(), "images")


def _install(
    packages: Sequence[str],
    suite: str,
    mirror: str | None,
    root: Path,
    on_step: Callable[[str], None],
) -> None:
    archive = root.with_suffix(".tar")
    left_out = [*_LEFT_OUT, *(f"*/modules/*/kernel/drivers/{name}/*" for name in _LEFT_OUT_DRIVERS)]
    options = [f"--dpkgopt=path-exclude={pattern}" for pattern in left_out]
    no_cluster = 'mkdir -p "$1/etc/postgresql-common/createcluster.d"; echo create_main_cluster = false > '
    no_cluster += '"$1/etc/postgresql-common/createcluster.d/none.conf"'
    options += ["--variant=apt", f"--include={','.join(packages)}", f"--setup-hook={no_cluster}"]

    def on_line(line: str) -> None:
        if line.startswith("I: ") and line.endswith("...") and "received signal" not in line:
            on_step(line.removeprefix("I: ").removesuffix("..."))

    argv = ["mmdebstrap", *options, "--", suite, str(archive), *([mirror] if mirror else [])]
    _run(argv, env={"INITRD": "No"}, on_line=on_line)
    roots.extract(archive, root)
    archive.unlink()


def _installed(root: Path) -> dict[str, str]:
    status = (root / "var/lib/dpkg/status").read_text(encoding="utf-8")
    return dict(re.findall(r"(?ms)^Package: (\S+)$.*?^Version: (\S+)$", status))


def _unpacked_kernel(packed: bytes) -> bytes:
    """An emulated processor would take five seconds over XZ, at every boot. The offsets are Linux's boot protocol."""
    setup_sectors = packed[0x1F1]
    (offset,) = struct.unpack_from("<I", packed, 0x248)
    payload = packed[(setup_sectors + 1) * 512 + offset :]
    return lzma.LZMADecompressor().decompress(payload) if payload.startswith(b"\xfd7zXZ") else packed


def _make_initrd(root: Path, folder: Path, initrd: Path) -> None:
    for name in ("modules", "dev", "image"):
        (folder / name).mkdir(parents=True)
    shutil.copy(root / "usr/bin/busybox", folder)
    (folder / "init").write_text(_INIT)
    (folder / "init").chmod(0o755)
    for number, module in enumerate(dict.fromkeys(_modules_in_order(root))):
        code = lzma.decompress(module.read_bytes()) if module.suffix == ".xz" else module.read_bytes()
        (folder / f"modules/{number:02}-{module.name.removesuffix('.xz')}").write_bytes(code)
    _run(["sh", "-ec", 'cd "$0"; find . | cpio --quiet -o -H newc -R 0:0 > "$1"', str(folder), str(initrd)])


def _modules_in_order(root: Path) -> Iterator[Path]:
    """Each module comes after those that it needs. One that is not listed is part of the kernel."""
    listing = next(root.glob("usr/lib/modules/*/modules.dep"))
    lines = [line.replace(":", "").split() for line in listing.read_text().splitlines()]
    needs = {os.path.basename(files[0]).partition(".")[0]: files for files in lines}
    for name in _MODULES:
        yield from (listing.parent / file for file in reversed(needs.get(name, [])))


def _make_disk(root: Path, disk: Path) -> None:
    for name in ("boot", "usr/lib/modules", "var"):
        shutil.rmtree(root / name)
    script = 'mke2fs -q -t ext4 -O ^has_journal -m 0 -d "$0" "$1" $(($(du -sm "$0" | cut -f1) * 11 / 10 + 32))M'
    _run(["sh", "-ec", script, str(root), str(disk)])


def _keep(made: Path) -> Image:
    image = Image(trees.tree_hash(made))
    arriving = _images() / "arriving"
    shutil.rmtree(arriving, ignore_errors=True)  # what a killed build left
    shutil.move(made, arriving)
    arriving.rename(image.folder)
    arriving.symlink_to(image.digest)
    arriving.rename(_images() / "current")
    return image


def _run(
    argv: Sequence[str],
    env: dict[str, str] | None = None,
    on_line: Callable[[str], None] | None = None,
) -> None:
    env = os.environ | {"PATH": SYSTEM_PATH} | (env or {})
    with Process(argv, env=env, merge=True, on_line=on_line) as process:
        ended = process.wait(timeout=_BUILD_S)
    if ended.exit_code:
        errors = [line.removeprefix("E: ") for line in ended.stdout.splitlines() if line.startswith("E: ")]
        raise UmpireError(f"The image cannot be built: {errors[0] if errors else last_words(ended)}")
