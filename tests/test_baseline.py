"""`umpire baseline` must test the old code with today's dependencies, however a project is wired together."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.files import write_tree
from tests.support.programs import missing, need
from tests.support.shop import RIGHT, WRONG, Shop, code
from umpire.system.processes import bubblewrap

REAL_HOME = Path.home()
PYTHON = {
    ".gitignore": ".venv\n__pycache__\n",
    "pyproject.toml": '[project]\nname = "till"\nversion = "1"\n'
    '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n',
    "src/till/__init__.py": code(RIGHT),
    "tests/test_till.py": "import unittest\nfrom till import add\n\n\nclass Add(unittest.TestCase):\n"
    "    def test_add(self):\n        self.assertEqual(add(2, 3), 5)\n",
}
PNPM = {
    ".gitignore": "node_modules\n",
    "package.json": '{"private": true}',
    "pnpm-workspace.yaml": "packages: ['packages/*']\n",
    "packages/sums/package.json": '{"name": "@shop/sums", "version": "1.0.0"}',
    "packages/sums/index.js": "exports.add = (a, b) => a + b;\n",
    "packages/till/package.json": json.dumps(
        {"name": "till", "scripts": {"test": "node --test"}, "dependencies": {"@shop/sums": "workspace:*"}}
    ),
    "packages/till/till.test.js": "require('node:test')('adds', () => "
    "require('assert').equal(require('@shop/sums').add(2, 3), 5));\n",
}
GO = {
    "go.mod": "module till\n\ngo 1.19\n",
    "add.go": "package till\n\nfunc Add(a, b int) int { return a + b }\n",
    "add_test.go": 'package till\n\nimport "testing"\n\n'
    "func TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fatal(Add(2, 3))\n\t}\n}\n",
}
RUST = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "till"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a + b }\n\n#[test]\nfn adds() { assert_eq!(add(2, 3), 5); }\n",
}
EDITABLE = (
    f"python -m venv --without-pip .venv && PYTHONPATH={Path(pytest.__file__).parents[1]} "
    ".venv/bin/python -m pip install -q --no-index --no-deps --no-build-isolation -e ."
)
# The files, a program that is needed, how to set up, the file to break, and the check.
PROJECTS = {
    "editable": (
        PYTHON,
        sys.executable,
        EDITABLE,
        "src/till/__init__.py",
        ".venv/bin/python -m unittest discover tests",
    ),
    "pnpm": (PNPM, "pnpm", "pnpm install --offline", "packages/sums/index.js", "pnpm --filter till test"),
    "go": (GO, "go", "true", "add.go", "go test ./..."),
    "rust": (RUST, "cargo", "true", "src/lib.rs", "cargo test --offline --lib"),
}


@pytest.fixture
def broken(request, tmp_path, tmp_path_factory, monkeypatch):
    """A project whose test passed at HEAD, and its check, which the agent has broken and run."""
    files, program, set_up, path, check = PROJECTS[request.param]
    monkeypatch.setenv("PATH", f"{Path(need(program)).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
    monkeypatch.setenv("GOCACHE", str(tmp_path_factory.getbasetemp().parent / "go-cache"))
    shop = Shop(tmp_path / "the café", files)
    done = shop.sh(f"{set_up} && git add -A && git commit -qm set-up --allow-empty")
    assert done.returncode == 0, done.stdout + done.stderr
    shop.briefing()
    shop.write(files[path].replace(RIGHT, WRONG), path)
    shop.run(check)
    assert origins(shop) == ["unknown"]
    return shop, check


def origins(shop):
    return [failure["origin"] for failure in shop.json("receipt")["failures"]]


def need_bubblewrap():
    if not bubblewrap.works():
        missing("bubblewrap")


@pytest.mark.parametrize("broken", PROJECTS, indirect=True)
def test_it_runs_the_old_code_and_leaves_no_trace(broken):
    need_bubblewrap()
    shop, check = broken
    state = "git status --porcelain --ignored; git diff; git stash list; git ls-files --stage"
    before = shop.sh(state).stdout
    assert json.loads(shop.umpire("baseline", "--json", "--", check).stdout)["verdict"] == "pass"
    assert origins(shop) == ["new"]
    assert shop.sh(state).stdout == before
    assert shop.sh(check).returncode != 0


@pytest.mark.parametrize(
    ("broken", "option", "verdict"),
    [("editable", "", "pass"), ("editable", "-I ", "inconclusive"), ("pnpm", "", "pass")],
    indirect=["broken"],
)
def test_a_copy_is_trusted_only_if_nothing_leads_back_to_the_project(broken, option, verdict, monkeypatch):
    shop, check = broken
    monkeypatch.setattr(bubblewrap, "works", lambda: False)
    command = check.replace("-m ", f"{option}-m ")
    result = json.loads(shop.umpire("baseline", "--json", "--", command, code=3 * (verdict != "pass")).stdout)
    assert result["verdict"] == verdict
    assert origins(shop) == ["new" if verdict == "pass" else "unknown"]


def baseline(shop, *options, code):
    return json.loads(shop.umpire("baseline", "--json", *options, "--", "python", "-m", "unittest", code=code).stdout)


def test_the_work_starts_from_uncommitted_files_and_outlasts_its_own_commits(shop):
    write_tree(shop.root, {"calc.py": code(RIGHT)})
    shop.briefing()
    shop.edit(WRONG)
    shop.run("git commit -qam wrong")
    assert baseline(shop, code=0)["work_started"]
    assert baseline(shop, "--at", "HEAD~", code=1)["failed"] == ["test_calc.Add.test_add"]


def test_with_no_conversation_it_tests_head(shop):
    write_tree(shop.root, {"calc.py": code(RIGHT)})
    assert baseline(shop, code=1)["work_started"] is None


@pytest.mark.parametrize("prefix", ["npm", "pnpm"])
def test_each_pnpm_is_told_not_to_install_into_the_lent_packages(tmp_path, prefix):
    makefile = f'test:\n\ttest "$${prefix}_config_verify_deps_before_run" = false\n'
    shop = Shop(tmp_path / "shop", {"Makefile": makefile})
    assert json.loads(shop.umpire("baseline", "--json", "--", "make test").stdout)["verdict"] == "pass"
