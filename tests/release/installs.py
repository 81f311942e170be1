"""Umpire installed outside the checkout, with no package index: its libraries are links to those of the tests."""

import io
import json
import os
import shlex
import subprocess
import sysconfig
import tarfile
import venv
from pathlib import Path

import pytest

from tests.support.programs import REPOSITORY


def source_of(commit, folder):
    archive = subprocess.run(["git", "archive", commit], cwd=REPOSITORY, capture_output=True)
    if archive.returncode:
        pytest.skip(f"needs commit {commit} in the repository's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


class Install:
    """A virtual environment, and a home folder to use it from."""

    def __init__(self, folder):
        self.bin, self.home = folder / "venv/bin", folder / "home"
        venv.create(folder / "venv", symlinks=True)
        [self.packages] = folder.glob("venv/lib/*/site-packages")
        for library in Path(sysconfig.get_path("purelib")).iterdir():
            if "umpire" not in library.name:
                (self.packages / library.name).symlink_to(library)
        self.home.mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        self.env = {"HOME": str(self.home), "PATH": f"{self.bin}:{os.defpath}:/usr/sbin:/sbin"}

    def add(self, requirement):
        options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--force-reinstall"]
        subprocess.run([self.bin / "python", "-m", "pip", "install", *options, requirement], check=True)
        return self

    def sh(self, script, cwd, code=0, given=""):
        done = subprocess.run(script, shell=True, cwd=cwd, env=self.env, input=given, capture_output=True, text=True)
        assert code is None or done.returncode == code, f"{script}\n{done.stdout}{done.stderr}"
        assert 'umpire/cli/app.py"' not in done.stderr, done.stderr
        return done

    def json(self, command, cwd, code=0):
        return json.loads(self.sh(f"umpire {command} --json", cwd, code).stdout)

    def python(self, program, cwd):
        return self.sh(shlex.join(["python", "-c", program]), cwd).stdout
