"""Scenarios with a root of their own, and Harbor's tasks and trajectories."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.bench.test_mine import HISTORY, mine, repository
from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.model import Call, Model
from tests.support.programs import TOOLS, missing, need
from tests.support.territories import KEY_VARIABLE, SWITCH, need_territories, trials_in

PROGRAMS = "bash sh cat chmod find grep ls mkdir rm sed sha256sum sleep tar touch xargs base64".split()
VALIDATE = """
import sys, typing
typing.override = getattr(typing, "override", lambda method: method)  # Harbor is for Python 3.12
from harbor.models.task.task import Task
from harbor.utils.trajectory_validator import TrajectoryValidator
for path in sys.argv[1:]:
    validator = TrajectoryValidator()
    is_valid = validator.validate(path) if path.endswith(".json") else Task.is_valid_dir(path) and Task(path)
    assert is_valid, validator.errors
"""
TASK = {
    "task.toml": '[agent]\ntimeout_sec = 60.0\n[environment]\nworkdir = "/app"\n',
    "instruction.md": "<!-- a canary -->\n\nGreet.",
    "environment/Dockerfile": "FROM debian\n",
    "solution/solve.sh": "cat name > /etc/greeting",
    "tests/test.sh": "(grep -q world /etc/greeting && echo 1 || echo 0.0) > /logs/verifier/reward.txt",
}


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    """A root with a few of the host's programs, and files of its own."""
    need_territories()
    root = tmp_path_factory.mktemp("root")
    programs = [shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS]
    libraries = re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout)
    for path in {*programs, *libraries}:
        target = root / "usr" / path.removeprefix("/usr").lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    for name in os.listdir(root / "usr"):
        (root / name).symlink_to(f"usr/{name}")
    write_tree(root, {"app/name": "world", "etc/mark": "own", "opt/tool/mark": "own"})
    return Path(shutil.make_archive(str(root), "tar", root))


def pinned(archive):
    return f'[root]\narchive = "{archive}"\nsha256 = "{hashlib.sha256(archive.read_bytes()).hexdigest()}"\n'


def as_oci(tarball, folder):
    steps = f"""{need("umoci")} init --layout image; umoci new --image image:t
        umoci raw add-layer --image image:t {tarball}
        umoci config --image image:t --config.env MARK=own; tar -C image -cf image.tar ."""
    subprocess.run(["sh", "-ec", steps], cwd=folder, check=True, capture_output=True)
    return folder / "image.tar"


@pytest.mark.parametrize("form", ["tarball", "oci"])
def test_a_scenario_runs_on_its_own_root(switch, tarball, tmp_path, form):
    archive = tarball if form == "tarball" else as_oci(tarball, tmp_path)
    oracle = "! command -v runsvdir && ! touch /usr/x && grep own /etc/mark /opt/tool/mark && touch on"
    oracle += '; test "$MARK" = own' if form == "oci" else ""
    umpire(
        "bench", "validate", switch({"scenario.toml": SWITCH["scenario.toml"] + pinned(archive), "oracle.sh": oracle})
    )


def test_a_local_image_is_exported_by_its_engine(switch, tarball, tmp_path, monkeypatch):
    """The engine is a stand-in, which knows one image."""
    engine = f"""#!/bin/sh
case "$1 $3" in
    "image --format") echo sha256:{"a" * 64} ;;
    image*) echo '[{{"Config": {{"Env": ["MARK=own"]}}}}]' ;;
    create*) echo container ;;
    export*) cp {tarball} "$3" ;;
esac"""
    write_tree(tmp_path, {"bin/docker": engine})
    (tmp_path / "bin/docker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    manifest = SWITCH["scenario.toml"] + f'[root]\nimage = "mine"\nsha256 = "{"a" * 64}"\n'
    umpire("bench", "validate", switch({"scenario.toml": manifest, "oracle.sh": 'test "$MARK" = own; touch on'}))


def test_an_archive_that_has_changed_or_leads_outside_is_refused(switch, tarball, tmp_path):
    changed = pinned(tarball).replace(str(tarball), __file__)
    folder = switch({"scenario.toml": SWITCH["scenario.toml"] + changed})
    assert "is pinned to" in umpire("bench", "validate", folder, code=2).stderr
    with tarfile.open(tmp_path / "bad.tar", "w") as archive:
        link = tarfile.TarInfo("usr")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("usr/escaped"))
    folder = switch({"scenario.toml": SWITCH["scenario.toml"] + pinned(tmp_path / "bad.tar")})
    umpire("bench", "validate", folder, code=2)
    assert not (tmp_path / "escaped").exists()


def test_a_harbor_task_runs_if_its_image_is_at_hand(tarball, tmp_path):
    write_tree(task := tmp_path / "greet", TASK)
    assert f"docker build --tag harbor-greet {task}/environment" in umpire("bench", "validate", task, code=2).stderr
    shutil.copy(tarball, task / "environment/image.tar")
    umpire("bench", "validate", task)


def validate_with_harbor(*paths):
    if not (TOOLS / "harbor").is_dir():
        missing("harbor (.ci/tools installs it)")
    env = os.environ | {"PYTHONPATH": str(TOOLS / "harbor")}
    done = subprocess.run([sys.executable, "-c", VALIDATE, *paths], env=env, capture_output=True, text=True)
    assert paths and done.returncode == 0, done.stderr


def test_a_mined_task_becomes_a_harbor_task_whose_tests_tell_the_solution_from_nothing(tmp_path, switch):
    folder = mine(repository(tmp_path / "calc", HISTORY[:2]))["folder"]
    [task] = json.loads(umpire("bench", "export", folder, "--out", tmp_path / "harbor", "--json").stdout)["tasks"]
    validate_with_harbor(task)
    check = "bash /tests/test.sh; grep 1 /logs/verifier/reward.txt"
    manifest = (
        f'title = "x"\nworkdir = "/srv/repo"\nstages = ["immediate"]\n[check]\nin_place = true\ncommand = "{check}"\n'
    )
    stand_in = switch({"scenario.toml": manifest, "oracle.sh": "bash /solution/solve.sh"})
    for part, place in (
        ("environment/repo", "files/srv/repo"),
        ("tests", "hidden/tests"),
        ("solution", "oracle/solution"),
    ):
        shutil.copytree(Path(task, part), stand_in / place)
    umpire("bench", "validate", stand_in)


def test_each_trial_becomes_a_valid_trajectory(switch, tmp_path):
    with Model([Call("Bash", {"command": "touch on; echo made"}), "Done."]) as model:
        arms = "--arm", f"umpire:chat:m,base_url={model.url}/v1,api_key_env={KEY_VARIABLE}", "--arm", "nop"
        umpire("bench", "run", switch(), *arms, "--attempts", "1", "--out", tmp_path / "matrix")
    umpire("bench", "export", tmp_path / "matrix", "--out", tmp_path / "atif")
    validate_with_harbor(*(tmp_path / "atif").iterdir())
    [trial] = [trial for trial in trials_in(tmp_path / "matrix") if trial.harness == "umpire"]
    steps = json.loads((tmp_path / "atif" / f"{trial.id}.json").read_text())["steps"]
    assert [step["source"] for step in steps] == ["user", "agent", "agent", "system"]
    assert (
        steps[1]["tool_calls"][0]["function_name"] == "Bash"
        and "made" in steps[1]["observation"]["results"][0]["content"]
    )
