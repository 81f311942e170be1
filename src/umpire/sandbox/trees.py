"""Lists, hashes and copies folders in one way, so that a copy has the hash of its original."""

from __future__ import annotations

import hashlib
import io
import os
import shutil
import tarfile
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from umpire.system.errors import UmpireError
from umpire.system.text import flatten

Wanted = Callable[[str], bool]


def entries(folder: Path, wanted: Wanted = lambda name: True, prefix: str = "") -> Iterator[tuple[str, Path]]:
    """Files, links and folders in a fixed order, without bytecode. An unwanted folder is not entered."""
    with os.scandir(folder) as listing:
        found = sorted(listing, key=lambda entry: entry.name)
    for entry in found:
        name = prefix + entry.name
        path = folder / entry.name
        is_folder = entry.is_dir(follow_symlinks=False)
        if entry.name != "__pycache__" and wanted(name) and (is_folder or entry.is_symlink() or entry.is_file()):
            yield name, path
            if is_folder:
                yield from entries(path, wanted, f"{name}/")


def is_program(file: Path) -> bool:
    """Whether it is executable or starts with `#!`: a wheel or an archive may have lost a script's executable bit."""
    with file.open("rb") as opened:
        return opened.read(2) == b"#!" or bool(file.stat().st_mode & 0o100)


def hashes(folder: Path, wanted: Wanted = lambda name: True) -> dict[str, str]:
    """The SHA-256 of each file, or of a link's target."""
    return {
        name: sha256(f"link {path.readlink()}") if path.is_symlink() else file_hash(path)
        for name, path in entries(folder, wanted)
        if path.is_symlink() or path.is_file()
    }


def tree_hash(path: Path, wanted: Wanted = lambda name: True) -> str:
    """The hash of a folder, or of one file."""
    return hash_of_all(hashes(path, wanted)) if path.is_dir() else file_hash(path)


def hash_of_all(files: Mapping[str, str]) -> str:
    """The hash of a folder whose files have these hashes."""
    return sha256(*(f"{files[name]}  {name}" for name in sorted(files, key=lambda name: name.split("/"))))


def sha256(*lines: str) -> str:
    return hashlib.sha256(os.fsencode("".join(f"{line}\n" for line in lines))).hexdigest()


def file_hash(path: Path) -> str:
    status = path.stat()
    return _file_hash(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def copy(source: Path, target: Path, wanted: Wanted = lambda name: True) -> None:
    """Links stay links."""
    target.mkdir(parents=True, exist_ok=True)
    for name, path in entries(source, wanted):
        if path.is_dir() and not path.is_symlink():
            (target / name).mkdir(exist_ok=True)
        else:
            shutil.copy2(path, target / name, follow_symlinks=False)


def pack(folder: Path, wanted: Wanted = lambda name: True) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=3) as archive:
        for name, path in entries(folder, wanted):
            archive.inodes.clear()  # type: ignore[attr-defined]  # so that a hard link is packed as a file
            archive.add(path, name, recursive=False)
    return packed.getvalue()


def unpack(packed: bytes, folder: Path) -> None:
    """Links are made last, so that no file is written through one."""
    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        for entry in sorted(archive, key=tarfile.TarInfo.issym):
            path = folder / entry.name
            if not path.resolve().is_relative_to(folder.resolve()):
                raise UmpireError(f"An archive names a file outside itself: {flatten(entry.name, 100)}.")
            if entry.issym():
                path.symlink_to(entry.linkname)
            elif entry.isdir():
                path.mkdir()
            elif content := archive.extractfile(entry):
                path.write_bytes(content.read())
                path.chmod(entry.mode & 0o755 | 0o600)


@lru_cache(maxsize=1 << 16)
def _file_hash(path: Path, identity: tuple[int, ...]) -> str:
    """Cached, because a harness takes hundreds of megabytes, and is checked before every trial."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
