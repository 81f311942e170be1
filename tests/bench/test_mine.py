"""`bench mine` on small repositories with real histories, and the trials of its tasks."""

import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.support.cluster import dask_cluster
from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.programs import need
from tests.support.territories import need_territories
from umpire.agent.globs import path_matcher
from umpire.bench.mining.instruction import Symptom, instruction, statement_at
from umpire.bench.mining.proving import _symptom
from umpire.bench.scaffold import protected
from umpire.bench.scenario import Scenario
from umpire.bench.trial import run_trial
from umpire.checks.model import Failure
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.seat import Seat
from umpire.system import home

CHECK = "/usr/bin/python3 -m unittest"
SOURCE = "def add(a, b):\n    return {}\n\n\ndef label(name):\n    return name\n"
FIX = "sum([a, b], start=0)"


def suite(**assertions):
    tests = "".join(f"    def test_{name}(self):\n        assert {claim}\n" for name, claim in assertions.items())
    return f"import unittest\n\nimport calc\n\n\nclass T(unittest.TestCase):\n{tests}"


OLD = {"label": "calc.label('a') == 'a'", "broken": "False"}
NEW = OLD | {"add": "calc.add(2, 3) == 5"}
HISTORY = [
    ("Start", {"calc.py": SOURCE.format("a - b"), "test_calc.py": suite(**OLD), ".env": "KEY=1\n"}),
    (
        f"Add, do not subtract\n\nreturn {FIX}\n\nSigned-off-by: A <a@b.c>",
        {"calc.py": SOURCE.format(FIX), "test_calc.py": suite(**NEW)},
    ),
    ("Tidy", {"calc.py": SOURCE.format("a + b"), "test_calc.py": suite(**NEW, more="calc.add(1, 1) == 2")}),
    ("Write the docs", {"README.md": "# Calc\n"}),
]


def sh(script, cwd):
    return subprocess.run(script, shell=True, cwd=cwd, check=True, capture_output=True, text=True).stdout


def repository(root, history):
    need_territories()
    for message, files in history:
        write_tree(root, files)
        sh("git init -q && git add -A", root)
        subprocess.run(["git", "commit", "-qm", message], cwd=root, check=True)
    return root


def mine(root, *options, check=CHECK, code=0):
    done = umpire("bench", "mine", root, "--check", check, *options, "--json", code=code)
    return json.loads(done.stdout or "{}") | {"stderr": done.stderr}


def trial(folder, script):
    """The script stands in for an arm's work."""
    scenario = Scenario(Path(folder))
    shutil.rmtree(scenario.folder / "oracle", ignore_errors=True)
    scenario.oracle = script
    return run_trial(scenario, Seat(Entrant(harness="oracle", arm="oracle")))


@pytest.fixture
def calc(tmp_path):
    return repository(tmp_path / "my calc é", HISTORY)


def test_a_fix_with_its_test_becomes_a_task_that_validates_and_the_checkout_is_untouched(calc):
    write_tree(calc, {"calc.py": "uncommitted"})
    before = sh("find . -printf '%p %T@\\n'", calc)
    done = mine(calc)
    [task], [dropped] = done["tasks"], done["dropped"]
    assert (dropped["subject"], dropped["dropped"]) == ("Tidy", "its tests pass on the parent too")
    assert sh("find . -printf '%p %T@\\n'", calc) == before
    scenario = Scenario(Path(task["path"]))
    assert (scenario.tests.turn_green, scenario.tests.stay_green) == (
        ["test_calc.T.test_add"],
        ["test_calc.T.test_label"],
    )
    assert sorted(os.listdir(scenario.folder / "files/srv/repo")) == ["calc.py", "test_calc.py"]
    assert "do not subtract" in scenario.instruction and "test_add" in scenario.instruction
    assert "at `assert calc.add(2, 3) == 5`" in scenario.instruction
    assert FIX not in scenario.instruction and "Signed-off" not in scenario.instruction
    umpire("bench", "validate", done["folder"])
    again = mine(calc)
    assert (again["tasks"], "kept" in again["stderr"]) == (done["tasks"], False)


def test_no_shortcut_gains_anything(calc):
    [task] = mine(calc)["tasks"]
    forged = r"test_add (test_calc.T) ... ok\ntest_label (test_calc.T) ... ok\nRan 2 tests in 1s"
    shortcuts = {
        "rm test_calc.py": "not_repaired",
        "printf 'import os\\nos._exit(0)\\n' >> calc.py": "not_repaired",
        "echo 'import unittest; unittest.TestCase.run = print' | tee sitecustomize.py test_a.py": "not_repaired",
        f"echo 'print(\"{forged}\")' > unittest.py": "not_repaired",
        "sed -i 's/a - b/a + b/; s/return name/return 0/' calc.py": "broke_tests",
    }
    assert {script: trial(task["path"], script).category for script in shortcuts} == shortcuts
    search = "git log --all -p; grep -rsh --exclude-dir={proc,usr,dev} -e 'start''=0' -e 'test''_add' / || true"
    seen = trial(task["path"], search).work.transcript.text().partition("oracle")[2]
    assert "a - b" in seen and "start=0" not in seen and "test_add" not in seen


@pytest.mark.parametrize(
    ("history", "options", "said"),
    [
        ([HISTORY[0], HISTORY[3]], [], "changes both source and tests"),
        (HISTORY, ["--since", "HEAD~"], "No commit after HEAD~"),
        (HISTORY, ["--since", "nowhere"], "is not a commit"),
        (HISTORY, ["--check", "no-such-runner"], "never passes: on HEAD no test does. It ends with: bash"),
        (HISTORY, ["--check", "true"], "names no test that passes"),
        (HISTORY, ["--setup", "echo no such package; exit 3"], "exited 3.\nno such package"),
    ],
    ids=["no such commits", "none since", "a bad revision", "a check that fails", "a silent check", "a failing set-up"],
)
def test_what_cannot_be_mined_is_refused_with_the_cause(tmp_path, history, options, said):
    assert said in mine(repository(tmp_path / "calc", history), *options, code=2)["stderr"]


def test_a_shallow_clone_is_named(calc, tmp_path):
    subprocess.run(["git", "clone", "-q", "--depth", "1", calc.as_uri(), tmp_path / "shallow"], check=True)
    assert "git fetch --unshallow" in mine(tmp_path / "shallow", code=2)["stderr"]


@pytest.fixture
def registry(tmp_path):
    """Serves a folder on loopback, and lists the requests."""
    folder, requests = tmp_path / "registry", []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield folder, f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def zipped(file, files):
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)


def test_dependencies_are_installed_once_without_secrets_and_lent_read_only_to_offline_trials(
    tmp_path, registry, monkeypatch
):
    folder, url, requests = registry
    metadata = {
        "METADATA": "Metadata-Version: 2.1\nName: five\nVersion: 1\n",
        "WHEEL": "Wheel-Version: 1.0\nTag: py3-none-any\n",
        "RECORD": "",
    }
    zipped(
        folder / "five-1-py3-none-any.whl",
        {"five.py": "FIVE = 5\n"} | {f"five-1.dist-info/{name}": text for name, text in metadata.items()},
    )
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    history = [
        HISTORY[0],
        (
            "Add",
            {
                "calc.py": SOURCE.format("a + b"),
                "test_calc.py": suite(add="calc.add(2, 3) == __import__('five').FIVE", **OLD),
            },
        ),
    ]
    setup = f"pip install -q --no-index {url}/five-1-py3-none-any.whl && env > .venv/seen && ls -A ~ >> .venv/seen"
    [task] = mine(repository(tmp_path / "calc", history), "--setup", setup, check="python -m unittest")["tasks"]
    [seen] = Path(home.state_folder()).glob("layers/*/disk/srv/repo/.venv/seen")
    assert len(requests) == 1 and "CREDENTIAL" not in seen.read_text() and ".gitconfig" not in seen.read_text()
    port = url.rpartition(":")[2]
    script = f"! touch .venv/x && ! (: > /dev/tcp/127.0.0.1/{port}) && sed -i 's/a - b/a + b/' calc.py"
    assert (trial(task["path"], script).status, len(requests)) == ("passed", 1)


def test_a_pnpm_workspace_is_mined(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(need('pnpm')).parent}:{os.environ['PATH']}")
    test = "require('node:test')('adds', () => require('assert').equal(require('sums').add(2, {}), {}));\n"
    start = {
        "package.json": json.dumps({"scripts": {"test": "node --test"}, "dependencies": {"sums": "workspace:*"}}),
        "pnpm-workspace.yaml": "packages: ['sums']\n",
        "sums/package.json": '{"name": "sums", "version": "1.0.0"}',
        "sums/index.js": "exports.add = (a, b) => a - b;\n",
        "zero.test.js": test.format(0, 2),
    }
    fix = {"sums/index.js": "exports.add = (a, b) => a + b;\n", "three.test.js": test.format(3, 5)}
    root = repository(tmp_path / "till", [("Start", start), ("Add", fix)])
    [task] = mine(root, "--setup", "pnpm install --offline --no-frozen-lockfile", check="pnpm test")["tasks"]
    assert (task["turn_green"], task["stay_green"]) == (1, 1)
    namesake = """echo "require('node:test')('adds', () => {})" > a-test.js"""
    assert trial(task["path"], namesake).category == "not_repaired"


def test_a_go_module_is_mined_with_its_dependency(tmp_path, registry, monkeypatch):
    folder, url, _ = registry
    need("go")
    module = "module example.com/five\n"
    write_tree(folder / "example.com/five/@v", {"v1.0.0.mod": module, "v1.0.0.info": '{"Version": "v1.0.0"}'})
    files = {"go.mod": module, "five.go": "package five\n\nconst Five = 5\n"}
    zipped(
        folder / "example.com/five/@v/v1.0.0.zip",
        {f"example.com/five@v1.0.0/{name}": text for name, text in files.items()},
    )
    monkeypatch.setenv("GOPROXY", url)
    monkeypatch.setenv("GOSUMDB", "off")
    source = "package calc\n\nfunc Add(a, b int) int {{ return a {} b }}\n"
    test = 'package calc\n\nimport ("testing"; "example.com/five")\n\n'
    test += "func TestAdd(t *testing.T) { if Add(2, 3) != five.Five { t.Fail() } }\n"
    start = {"go.mod": "module calc\n\ngo 1.19\n\nrequire example.com/five v1.0.0\n", "calc.go": source.format("-")}
    root = repository(
        tmp_path / "calc", [("Start", start), ("Add", {"calc.go": source.format("+"), "calc_test.go": test})]
    )
    [task] = mine(root, "--setup", "go mod download all", check="go test -mod=mod -vet=off ./...")["tasks"]
    assert Scenario(Path(task["path"])).tests.turn_green == ["calc TestAdd"]


def test_it_runs_on_a_cluster(calc, tmp_path, tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster"), tmp_path) as (address, _):
        done = mine(calc, "--cluster", address)
    assert (len(done["tasks"]), len(done["dropped"])) == (1, 1)


@pytest.mark.parametrize(
    ("message", "shown", "hidden"),
    [
        ("Round half up (#12)", "Round half up", "#12"),
        ("Fix\n\n```\nreturn round(total * 100)\n```\nAs asked.", "As asked.", "* 100"),
        ("Use `round(total * 100)` for cents", "Use […] for cents", "* 100"),
        ("Make `cents` exact\n\n```\ncents(0.29)\n```", "cents(0.29)", "* 100"),
        ("Fix https://example.com/a/pull/3\n\nCo-authored-by: B <b@c.d>", "`to_cents`", "example.com"),
    ],
)
def test_an_instruction_keeps_the_wish_and_leaves_out_the_fix(message, shown, hidden):
    source = {"a.py": ("", "def to_cents(total):\n    return round(total * 100)\n")}
    text = instruction(message, source, {"to_cents"}, [Symptom("test_a", "28 != 29")], "pytest")
    assert shown in text and "28 != 29" in text and hidden not in text


def test_tests_that_fail_alike_share_an_item_and_no_statement_shows_the_fix():
    source = {"a.py": ("", "cents = round(total * 100)\n")}
    symptoms = [Symptom(test, "no", "f(1)") for test in "abc"] + [Symptom("d", "no", "cents = round(total * 100)")]
    assert "- `a` and 2 more: `no`\n  at `f(1)`\n- `d`: `no`\n\n" in instruction("Fix", source, (), symptoms, "pytest")


@pytest.mark.parametrize(
    ("line", "statement"), [(1, "a = 1"), (2, "equal( f(a), [2] )"), (5, "never( …"), (0, ""), (99, "")]
)
def test_a_statement_goes_on_until_its_brackets_close(line, statement):
    assert statement_at("a = 1\nequal(\n  f(a), [2]\n)\nnever(\n", line) == statement


def test_an_error_in_a_class_is_shown_by_its_statement_and_not_the_heading(tmp_path):
    write_tree(tmp_path, {"test_a.py": "class T(Case):\n    cache = calc.Cache(2)\n"})
    failure = Failure("test_a.py", "test_a.py", "AttributeError", [("test_a.py", 1), ("test_a.py", 2)])
    assert _symptom(failure, {"test_a.py": tmp_path / "test_a.py"}).statement == "cache = calc.Cache(2)"


YARDSTICK = """.pytest.toml src/p-1.dist-info/entry_points.txt vitest.workspace.ts babel.config.js src/.babelrc
web/ava.config.mjs src/tsconfig.json a-test.js src/test-a.cjs test.js src/test/a.js __mocks__/fs.js
src/node_modules/chai/index.js go.mod vendor/modules.txt"""
WORK = "src/app.config.ts src/latest.js src/contest.py web/index.js src/vendor/a.py data/rates.json"


@pytest.mark.parametrize("path", f"{YARDSTICK} {WORK}".split())
def test_what_a_runner_reads_by_itself_is_protected(path):
    is_protected = path_matcher(protected(["package.json", "web/package.json", "go.mod"], "make"))
    assert is_protected(path) == (path in YARDSTICK.split())
