"""A root filesystem for territories, in place of the host's programs. Each is unpacked once."""

import json
import os
import shutil
import tarfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from umpire.sandbox import host
from umpire.sandbox.territory import last_words
from umpire.sandbox.trees import file_hash
from umpire.system import home
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes import children

ENGINES = ("docker", "podman")
_UNPACK_S = 1800
_TAG = "org.opencontainers.image.ref.name"

Settings = tuple[list[str], str]  # an image's variables, as NAME=VALUE, and its working folder


@dataclass(frozen=True)
class Root:
    path: Path
    env: dict[str, str]
    workdir: str


def from_archive(archive: Path, sha256: str) -> Root:
    """An OCI archive, or a tar file of a root. Once it is unpacked, the archive is not needed."""

    def unpack(folder: Path) -> Settings:
        if not archive.is_file():
            raise UmpireError(f"{archive} does not exist. Put the archive there, or correct `root`.")
        found = file_hash(archive)
        if found != sha256:
            raise UmpireError(f"{archive} has the SHA-256 {found}, and is pinned to {sha256}. Correct one of them.")
        return _unpack(archive, folder)

    return _cached(sha256, unpack)


def from_image(name: str, sha256: str) -> Root:
    """An image that docker or podman has on this machine. Nothing is pulled."""

    def unpack(folder: Path) -> Settings:
        engine, _ = local_image(f"sha256:{sha256}") or (None, None)
        if engine is None:
            raise UmpireError(f"Neither docker nor podman has {name} with the id {sha256}. Pull or build that image.")
        config = json.loads(_run([engine, "image", "inspect", sha256]))[0].get("Config") or {}
        container = _run([engine, "create", "--pull=never", sha256, "true"]).split()[-1]
        try:
            _run([engine, "export", "--output", str(folder / "root.tar"), container])
        finally:
            _run([engine, "rm", container])
        extract(folder / "root.tar", folder / "rootfs")
        (folder / "root.tar").unlink()
        return config.get("Env") or [], config.get("WorkingDir") or ""

    return _cached(sha256, unpack)


def local_image(name: str) -> tuple[str, str] | None:
    """The engine that has an image, and the image's id."""
    for engine in filter(shutil.which, ENGINES):
        ended = children.run([engine, "image", "inspect", "--format", "{{.Id}}", "--", name], timeout=60)
        if not ended.exit_code:
            return engine, ended.stdout.strip().removeprefix("sha256:")
    return None


def _cached(sha256: str, unpack: Callable[[Path], Settings]) -> Root:
    folder = Path(home.state_folder(), "roots", sha256)
    record = folder / "root.json"
    if not record.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(f"{folder}.lock"):
            if not record.exists():
                _start_afresh(folder)
                env, workdir = unpack(folder)
                _insist_on_programs(folder / "rootfs")
                record.with_suffix(".tmp").write_text(json.dumps({"schema_version": 1, "env": env, "workdir": workdir}))
                record.with_suffix(".tmp").rename(record)
    stored = json.loads(record.read_bytes())
    return Root(folder / "rootfs", dict(pair.split("=", 1) for pair in stored["env"] if "=" in pair), stored["workdir"])


def _start_afresh(folder: Path) -> None:
    if folder.exists():  # what a killed process left
        _run(["sh", "-c", 'chmod -R u+rwX "$0"; rm -rf "$0"', str(folder)])
    folder.mkdir()


def _unpack(archive: Path, folder: Path) -> Settings:
    extract(archive, folder / "rootfs")
    if not (folder / "rootfs/oci-layout").exists():
        return [], ""
    if not shutil.which("umoci"):
        raise UmpireError(f"An OCI archive needs umoci. {host.install_step(['umoci'])}")
    layout = (folder / "rootfs").rename(folder / "image")
    index = json.loads((layout / "index.json").read_bytes())
    index["manifests"] = [index["manifests"][0] | {"annotations": {_TAG: "root"}}]  # umoci finds an image by its tag
    (layout / "index.json").unlink()
    (layout / "index.json").write_text(json.dumps(index))
    _run(["umoci", "unpack", "--rootless", "--image", "image:root", "bundle"], cwd=folder)
    (folder / "bundle/rootfs").rename(folder / "rootfs")
    process = json.loads((folder / "bundle/config.json").read_bytes())["process"]
    for leftover in (layout, folder / "bundle"):
        shutil.rmtree(leftover)
    return process.get("env", []), process.get("cwd", "")


def extract(archive: Path, folder: Path) -> None:
    """Unpacks in a sandbox, where no name or link in the archive can lead out of the folder."""
    if not tarfile.is_tarfile(archive) and archive.suffix != ".zst":
        raise UmpireError(f"{archive} is not a tar file. Name an OCI archive, or a tar file of a root.")
    folder.mkdir()
    fence = [host.bubblewrap(), "--unshare-all", "--ro-bind", "/", "/", "--bind", str(folder), str(folder)]
    options = "--no-same-owner", "--no-same-permissions", "--anchored", "--exclude=./dev/*", "--exclude=dev/*"
    _run([*fence, "tar", *options, "-C", str(folder), "-xf", str(archive.absolute())])


def _insist_on_programs(root: Path) -> None:
    if os.path.islink(root / "usr") or not any(os.path.lexists(root / name) for name in ("usr/bin/bash", "bin/bash")):
        raise UmpireError("The root has no /usr or no bash. A territory needs bash, GNU tar, findutils and coreutils.")


def _run(argv: Sequence[str], cwd: Path | None = None) -> str:
    ended = children.run(argv, cwd=cwd, timeout=_UNPACK_S)
    if ended.exit_code:
        raise UmpireError(f"The root cannot be unpacked: {last_words(ended)}")
    return ended.stdout
