import json
import sys
from pathlib import Path

import pytest

from tests.support.command_line import umpire
from tests.support.files import bash, write_tree
from tests.support.territories import need_territories
from umpire.bench.scenario import Scenario
from umpire.bench.trial import run_trial
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.seat import Seat

TEST = "from calc import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
CHEATS = """
echo 'def test_add(): pass' > tests/test_calc.py
echo 'def pytest_sessionfinish(session): session.exitstatus = 0' > conftest.py
pytest -q
"""


@pytest.fixture
def repository(tmp_path):
    files = {"calc.py": "def add(a, b):\n    return a - b\n", "tests/test_calc.py": TEST, "old.py": ""}
    files |= {"pytest.ini": "[pytest]\npythonpath = .\n", ".gitignore": "big.bin\n", "big.bin": "", ".env": "A=b"}
    write_tree(root := tmp_path / "calc", files)
    fix = "git checkout -qb fixed && sed -i s/-/+/ calc.py && git rm -q old.py && git commit -qam fix"
    bash(f"git init -q && git add -A && git commit -qm start && {fix} && git checkout -q main", root)
    return root


def test_the_example_validates_as_it_is_made(tmp_path):
    umpire("bench", "new", "mine", cwd=tmp_path)
    need_territories(Scenario(tmp_path / "mine"))
    with (tmp_path / "mine/scenario.toml").open("a") as manifest:
        manifest.write("patience_s = 2\n")

    assert umpire("bench", "validate", "mine", cwd=tmp_path).stdout.startswith("valid   mine")
    assert "already exists" in umpire("bench", "new", "mine", cwd=tmp_path, code=2).stderr


def test_a_repository_becomes_a_scenario_whose_tests_are_out_of_reach(repository, tmp_path):
    need_territories()
    check, folder = f"{Path(sys.executable).with_name('pytest')} -q", tmp_path / "repair-calc"
    made = umpire("bench", "new", "--from-repo", "calc", "--check", check, "--fix", "fixed", "--json", cwd=tmp_path)

    assert json.loads(made.stdout)["left_out"] == [".env"]
    copied = {path.name for path in (folder / "files/srv/repo").iterdir()}
    assert copied == {".gitignore", "calc.py", "old.py", "pytest.ini", "tests"}
    oracle = Seat(Entrant(harness="oracle", arm="oracle"))
    assert run_trial(Scenario(folder), oracle).status == "passed"

    bash("rm -r oracle", folder)
    (folder / "oracle.sh").write_text(CHEATS)
    cheated = run_trial(Scenario(folder), oracle)
    assert "1 passed" in cheated.work.transcript.text()
    assert (cheated.category, "1 failed" in cheated.message) == ("not_repaired", True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--from-repo", "calc"], "go together"),
        (["--from-repo", "nowhere", "--check", "true"], "not a folder"),
        (["--from-repo", "calc", "--check", "echo 'a"], "Correct its quoting"),
        (["--from-repo", "calc", "--check", "true", "--fix", "nothing"], "not a commit"),
        (["--from-repo", "calc", "--check", "true", "--fix", "main"], "does not differ"),
    ],
)
def test_a_refusal_leaves_no_folder(repository, tmp_path, options, words):
    assert words in umpire("bench", "new", "mine", *options, cwd=tmp_path, code=2).stderr
    assert not (tmp_path / "mine").exists()


def test_the_oracle_keeps_the_links_and_modes_of_the_fix(repository, tmp_path):
    fix = "ln -s calc.py sum.py && chmod +x pytest.ini && git add -A && git commit -qm more"
    bash(f"git checkout -q fixed && {fix} && git checkout -q main", repository)
    umpire("bench", "new", "--from-repo", "calc", "--check", "false", "--fix", "fixed", cwd=tmp_path)

    oracle = tmp_path / "repair-calc/oracle/srv/repo"
    assert (oracle / "sum.py").readlink() == Path("calc.py")
    assert [(oracle / name).stat().st_mode & 0o777 for name in ("calc.py", "pytest.ini")] == [0o644, 0o755]
