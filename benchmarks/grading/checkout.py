"""A project in a scratch repository with a scratch home, and the shell script that plays the arm."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.grading.model import BenchmarkError, Files, Project
from benchmarks.grading.python import SITE_PACKAGES

_GIT_CONFIG = "[user]\nname = dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
_IGNORED = ".venv/\nnode_modules/\n__pycache__/\n.pytest_cache/\n*.egg-info/\n"
_AGE_S = 3600  # of the files, or Python would take a fix of the same size, in the same second, for the cached bug


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None if it ran out of time
    stdout: str
    stderr: str

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


def downloaded(project: Project, cache: Path) -> Path:
    """The root of the release, which nothing changes afterwards."""
    release = cache / f"{project.name}-{project.version}" / "release"
    if not release.exists():
        release.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=release.parent) as folder:
            project.download(project, Path(folder)).rename(release)
    return release


class Checkout:
    def __init__(self, scratch: Path, cache: Path) -> None:
        self.root, self._scratch = scratch / "project", scratch
        self._env = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(scratch / "home"),
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GOCACHE": str(cache / "go-build"),
            "GOPROXY": "off",
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        _write(scratch, {"home/.gitconfig": _GIT_CONFIG})
        (scratch / "tmp").mkdir()

    @property
    def arm_has_run(self) -> bool:
        return (self._scratch / "arm-has-run").exists()

    def run(self, argv: Sequence[str], timeout_s: float) -> Finished:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            argv,
            cwd=self.root,
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout_s)
            except subprocess.TimeoutExpired:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                return Finished(None, "", f"It did not end in {timeout_s:g} s.")
        return Finished(process.returncode, stdout, stderr)

    def must_run(self, command: str) -> None:
        done = self.run(["sh", "-c", command], 120)
        if done.exit_code != 0:
            raise BenchmarkError(f"`{command}` failed:\n{done.output}")

    def write_arm(self, change: Files, commits: bool) -> Path:
        """A program that makes the change in the folder where it is started."""
        _write(self._scratch / "change", change)
        lines = ["#!/bin/sh", "set -e", "cat > /dev/null"]
        for path, text in change.items():
            target, source = shlex.quote(path), shlex.quote(str(self._scratch / "change" / path))
            if text is None:
                lines.append(f"rm {target}")
            else:
                lines.append(f'mkdir -p "$(dirname {target})"; cat {source} > {target}')
        if commits:
            lines += ["git add --all", "git commit --quiet --message 'Do the task'"]
        lines += [f"touch {shlex.quote(str(self._scratch / 'arm-has-run'))}", "echo Done."]
        arm = self._scratch / "arm"
        arm.write_text("\n".join(lines) + "\n")
        arm.chmod(0o755)
        return arm


@contextmanager
def checked_out(project: Project, release: Path, start: Files, cache: Path) -> Iterator[Checkout]:
    """The release, with the files of `start`, as the only commit."""
    with tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True) as scratch:
        checkout = Checkout(Path(scratch).resolve(), cache)
        shutil.copytree(release, checkout.root, symlinks=True)
        files = {".gitignore": _IGNORED, **project.added_files, **start}
        _write(checkout.root, files)
        long_ago = time.time() - _AGE_S
        for path in files:
            os.utime(checkout.root / path, (long_ago, long_ago))
        if project.editable:
            venv.create(checkout.root / ".venv", symlinks=True)
            _write(checkout.root, {f"{SITE_PACKAGES}/_editable.pth": f"{checkout.root / project.editable}\n"})
        checkout.must_run("git init --quiet && git add --all && git commit --quiet --message Start")
        yield checkout


def _write(root: Path, files: Files) -> None:
    for path, text in files.items():
        if text is not None:
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
