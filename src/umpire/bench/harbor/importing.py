"""Turns a Harbor task into a scenario, if its image is on this machine."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

import tomlkit

from umpire.sandbox import roots, trees
from umpire.system import home
from umpire.system.documents.manifests import Manifest
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.text import decode

TASK = "task.toml"
ARCHIVE = "environment/image.tar"
# It exits 127, as a check does that cannot run, if the task's tests give no reward.
_CHECK = r"""
mkdir -p /logs/verifier && rm -f /logs/verifier/reward.* && bash /tests/test.sh
rewards=$(cat /logs/verifier/reward.{json,txt} 2> /dev/null | sed 's/"[^"]*"//g' | grep -oE '[-0-9.]+')
[ -n "$rewards" ] || { echo "its tests wrote no reward"; exit 127; }
echo reward: $rewards
! grep -qE '^(-|0*(\.|$))' <<< "$rewards"
"""


def as_scenario(task: Path) -> Path:
    """The folder of a scenario that does the same. Raises UmpireError, with the command that would build the image."""
    config = Manifest(task / TASK).document
    environment = _table(config, "environment")
    _refuse_what_cannot_run(task, config)
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", task.name).strip("-._")[:80] or "task"
    root, unpacked = _root(task, name, environment.get("docker_image"))
    manifest = {
        "title": name,
        "workdir": _workdir(task, environment, unpacked),
        "stages": ["immediate"],
        "timeout_s": _table(config, "agent").get("timeout_sec") or 900,
        "root": root,
        "check": {"command": _CHECK, "in_place": True, "timeout_s": _table(config, "verifier").get("timeout_sec", 600)},
    }
    text = tomlkit.dumps(manifest)
    key = trees.sha256(text, trees.tree_hash(task, lambda name: not name.startswith("environment")))[:24]
    folder = Path(home.state_folder(), "harbor", key, name)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with locked(folder.parent):
        if not (folder / "scenario.toml").exists():
            _write(task, folder, text)
    return folder


def _refuse_what_cannot_run(task: Path, config: dict[str, Any]) -> None:
    if config.get("steps") or any((task / "environment").glob("*compose.y*ml")):
        raise UmpireError(
            f"{task} has several steps or containers, and a territory is one machine. Run it with Harbor."
        )
    for name in ("instruction.md", "tests/test.sh"):
        if not (task / name).is_file():
            raise UmpireError(f"{task} is not a complete Harbor task: it lacks {name}.")


def _root(task: Path, name: str, image: object) -> tuple[dict[str, str], roots.Root]:
    archive = task / ARCHIVE
    if archive.is_file():
        sha256 = trees.file_hash(archive)
        return {"archive": str(archive), "sha256": sha256}, roots.from_archive(archive, sha256)
    tag = str(image or f"harbor-{name.lower()}")
    if found := roots.local_image(tag):
        _, sha256 = found
        return {"image": tag, "sha256": sha256}, roots.from_image(tag, sha256)
    command = ["docker", "pull", tag] if image else ["docker", "build", "--tag", tag, str(task / "environment")]
    raise UmpireError(
        f"The image of {task.name} is not on this machine. Get it with: {shlex.join(command)}\n"
        f"Or use Podman, or put an OCI archive or a tar file of a root at {archive}"
    )


def _workdir(task: Path, environment: dict[str, Any], root: roots.Root) -> str:
    dockerfile = task / "environment/Dockerfile"
    stated = re.findall(r"(?mi)^WORKDIR\s+(/\S*)", decode(dockerfile.read_bytes())) if dockerfile.is_file() else []
    places = (environment.get("workdir"), root.workdir, *reversed(stated), "/app")
    return next(os.path.normpath(str(place)) for place in places if place and place != "/")


def _write(task: Path, folder: Path, manifest: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    trees.copy(task / "tests", folder / "hidden/tests")
    instruction = re.sub(r"(?i)\A(?:(?:<!--|#).*canary.*\n\s*)+", "", decode((task / "instruction.md").read_bytes()))
    (folder / "instruction.md").write_text(instruction, encoding="utf-8", errors="replace")
    if (task / "solution/solve.sh").is_file():
        trees.copy(task / "solution", folder / "oracle/solution")
        (folder / "oracle.sh").write_text("bash /solution/solve.sh\n")
    (folder / "scenario.toml").write_text(manifest, encoding="utf-8")


def _table(config: dict[str, Any], name: str) -> dict[str, Any]:
    table = config.get(name)
    return table if isinstance(table, dict) else {}
