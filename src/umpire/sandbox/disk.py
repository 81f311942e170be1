"""The disk of a territory: what it starts with, and what bubblewrap mounts over it."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from umpire.sandbox import scratch
from umpire.sandbox.territory import HOME, SERVICES, USER, USER_ID, Layout, TerritoryError
from umpire.system import home

PACKAGE = Path(__file__).parents[1]
SECRET_PACKAGES = ("bench", "arena")  # they hold the shipped verifiers and oracles
ROOT = "/opt/umpire/root"  # where a territory sees the whole of a root of its own

_FOLDERS = (SERVICES, HOME, "/opt", "/srv", "/var/lib", "/var/log", "/var/tmp", "/var/cache")
_BESIDE_USR = ("/bin", "/sbin", "/lib", "/lib32", "/lib64")
SHARED = ("/usr", "/etc/alternatives", "/etc/ssl/certs")
COPIED = ("ld.so.cache", "os-release", "services", "protocols", "mime.types")
_FRESH = ("/proc", "/dev", "/run", "/tmp")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")


def format_disk(disk: Path, layout: Layout, *, from_image: bool = False) -> None:
    """`from_image` is for a virtual machine, whose programs are not the host's."""
    hostname = layout.hostname
    system = layout.root or Path("/")
    for folder in _FOLDERS:
        (disk / folder[1:]).mkdir(parents=True, exist_ok=True)
    (disk / "var/run").symlink_to("../run")
    links = {name: os.readlink(system / name[1:]) for name in _BESIDE_USR if (system / name[1:]).is_symlink()}
    if from_image and not layout.root:
        links = {name: f"usr{name}" for name in _BESIDE_USR}
    for name, target in links.items():
        (disk / name[1:]).symlink_to(target)
    if not (layout.root or from_image):
        _copy_from_etc(disk, COPIED)
    files = {
        "passwd": f"{USER}:x:{USER_ID}:{USER_ID}::{HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n",
        "group": f"{USER}:x:{USER_ID}:\nnogroup:x:65534:\n",
        "hosts": f"127.0.0.1 localhost {hostname}\n",
        "hostname": f"{hostname}\n",
        "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    }
    for name, text in files.items():
        (disk / "etc" / name).write_text(text)


def allow_name_lookups(disk: Path) -> None:
    _copy_from_etc(disk, ("resolv.conf", "hosts"))
    (disk / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files dns\n")


def _copy_from_etc(disk: Path, names: Iterable[str]) -> None:
    """Copies those of the host's files that exist."""
    for name in names:
        with suppress(OSError):
            shutil.copyfile(f"/etc/{name}", disk / "etc" / name)


def forget_locks(disk: Path) -> None:
    """Removes PostgreSQL's lock files. Process ids repeat after a boot, so it would think that a server still runs."""
    with suppress(RecursionError):
        for top, folders, files in os.walk(disk):
            folders[:] = [name for name in folders if name not in (".git", "node_modules", ".cache")]
            if "postmaster.pid" in files:
                with suppress(OSError):
                    os.unlink(os.path.join(top, "postmaster.pid"))


def mount_options(disk: Path, layout: Layout) -> list[str]:
    """Bubblewrap's options for the mounts. The territory must be down, so that nothing changes the disk meanwhile."""
    mounts = _outermost((mounts_of_root(layout.root) if layout.root else _of_host()) | dict(layout.mounts))
    for place in (*_FRESH, *mounts):
        _refuse_links(disk, place)
    steps = [(place, ["--ro-bind", str(source), place]) for place, source in mounts.items()]
    covers = sorted(set(_covers(mounts, [*layout.hidden, *_always_hidden(mounts)])))
    steps += [(place, ["--tmpfs", place]) for place in (*covers, *layout.scratch)]
    steps += [
        (place, ["--ro-bind", str(source), place])
        for place, source in layout.mounts.items()
        if any(Path(place).is_relative_to(cover) and place != cover for cover in covers)
    ]
    return [
        *("--bind", str(disk), "/", "--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"),
        *_own_devices(disk.parent),
        *(word for device in layout.devices for word in ("--dev-bind", device, device)),
        *("--tmpfs", "/run", "--perms", "1777", "--tmpfs", "/tmp"),
        *(word for _, words in sorted(steps, key=lambda step: Path(step[0]).parts) for word in words),
    ]


def comes_with_the_root(path: Path) -> bool:
    """Whether a territory gets it from its root, which is the host's unless it has its own."""
    return any(path.is_relative_to(name) for name in ("/usr", *_BESIDE_USR))


def _of_host() -> dict[str, Path]:
    return {name: Path(name) for name in (*SHARED, *_BESIDE_USR) if os.path.isdir(name) and not _is_beside_usr(name)}


def mounts_of_root(root: Path) -> dict[str, Path]:
    """The folders that a root lends to a territory. No link is followed, since it would lead into the host."""
    folders = [root / name[1:] for name in ("/usr", *_BESIDE_USR)]
    if not (root / "opt").is_symlink():
        folders += root.glob("opt/*")
    real = [folder for folder in folders if not folder.is_symlink() and folder.is_dir()]
    return {f"/{folder.relative_to(root)}": folder for folder in real} | {ROOT: root}


def _is_beside_usr(name: str) -> bool:
    return name in _BESIDE_USR and os.path.islink(name)


def _outermost(mounts: dict[str, Path]) -> dict[str, Path]:
    """Leaves out each mount whose files another mount already shows."""
    shown = [Path(place) for place, source in mounts.items() if Path(place) == source]
    shown += map(Path, filter(_is_beside_usr, _BESIDE_USR))
    return {
        place: source
        for place, source in mounts.items()
        if Path(place) != source or not any(outer in source.parents or _is_beside_usr(place) for outer in shown)
    }


def _always_hidden(mounts: dict[str, Path]) -> Iterator[Path]:
    """What no agent may see. A mount could show it, since Umpire may be under /usr or beside an arm's program."""
    yield from (Path.home(), Path(home.state_folder()), Path(home.config_file()).parent, scratch.root())
    clone = PACKAGE.parents[1]
    if (clone / ".git").exists():
        yield clone
    libraries = [Path("/usr/local/lib"), *(source for source in mounts.values() if source.name == "lib")]
    sites = [Path(entry) for entry in sys.path if entry]
    sites += [site for library in libraries for site in library.glob("python3*/*-packages")]
    for package in (PACKAGE, *(site / PACKAGE.name for site in sites)):
        yield from (package / name for name in SECRET_PACKAGES)


def _covers(mounts: dict[str, Path], hidden: list[Path]) -> Iterator[str]:
    """The places in the territory at which a mount would show a hidden folder."""
    folders = {Path(os.path.realpath(path)) for path in hidden if os.path.isdir(path)}
    for place, source in mounts.items():
        real = source.resolve()
        yield from (str(place / folder.relative_to(real)) for folder in folders if folder.is_relative_to(real))


def _refuse_links(disk: Path, place: str) -> None:
    """Bubblewrap would follow a link on the way to a mount, to wherever the agent had pointed it."""
    for part in reversed((Path(place), *Path(place).parents)):
        if os.path.islink(disk / part.relative_to("/")):
            raise TerritoryError(f"it cannot boot: {part} has been replaced by a link")


def _own_devices(folder: Path) -> Iterator[str]:
    """For root, makes copies of the devices. Root owns the host's, so a `chmod` inside would change them."""
    if os.geteuid() or os.statvfs(folder).f_flag & os.ST_NODEV:
        return
    for name in _DEVICES:
        with suppress(OSError):
            node = folder / name
            node.unlink(missing_ok=True)
            os.mknod(node, stat.S_IFCHR | 0o600, os.stat(f"/dev/{name}").st_rdev)
            yield from ("--dev-bind", str(node), f"/dev/{name}")
