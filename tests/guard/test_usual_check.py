"""The check that `umpire run` takes from the ledger must start where the agent started it."""

import subprocess

import pytest

from umpire.guard import Guard
from umpire.guard.store.usual_check import usual_check
from umpire.system.project import find_project


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd api && pytest -q | tail", "cd ./api && pytest -q"),
        ("uv --directory api run pytest", "uv --directory api run pytest"),
        ("make -C api test", "make -C api test"),
    ],
)
def test_it_enters_a_folder_once(tmp_path, command, expected):
    subprocess.run("git init -q && mkdir api", shell=True, cwd=tmp_path, check=True)
    Guard(tmp_path).after_command(command, 0, "3 passed in 0.1s\n")
    assert usual_check(find_project(str(tmp_path)), ".") == expected
