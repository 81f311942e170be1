"""The other formats that a release stores. A new version adds a sample, and no sample is ever rewritten.

The tests of the agent and of bench open the samples of a conversation and of a matrix's plan.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.command_line import umpire
from tests.support.files import write_tree
from tests.support.shop import BUG, WRONG, code
from tests.support.territories import need_territories
from umpire.arena import seeds, week
from umpire.arena.series import Terms
from umpire.bench.mining.miner import Log
from umpire.evidence.store import Store
from umpire.flow.journal import Journal
from umpire.flow.memory.records import read_records
from umpire.flow.memory.store import Memory
from umpire.flow.resuming.shelf import Shelf
from umpire.guard.store.ledger import Ledger
from umpire.sandbox.vm.image import Image
from umpire.settings.trust import trust_file
from umpire.system import home
from umpire.system.digest import digest
from umpire.system.project import Project


def samples(pattern):
    found = sorted(Path(__file__).parent.glob(pattern))
    assert found
    return pytest.mark.parametrize("sample", found, ids=lambda path: path.stem)


def restore(sample, name):
    Path(home.state_folder()).mkdir(parents=True)
    with closing(sqlite3.connect(Path(home.state_folder(), name))) as connection:
        connection.executescript(sample.read_text(encoding="utf-8"))


def fields(*words):
    return json.loads(umpire(*words, "--json").stdout)


@samples("route-v*.sql")
def test_a_routing_history(sample):
    restore(sample, "route.db")
    umpire("route", "record", "c:m", "--grade", "0.5")
    arms = {each["arm"]: each for each in fields("route", "status")["arms"]}
    assert [(arms[name]["runs"], arms[name]["evidence"]["mean"]) for name in ("a:m", "b:m", "c:m")] == [
        (2, 0.9),
        (1, None),
        (1, 0.5),
    ]
    assert (arms["a:m"]["streak"], arms["a:m"]["cost_usd"]) == (1, 0.5)
    assert sample.stem == "route-v1" or arms["d:m"]["prior"]["grade"] == 0.8
    assert arms["a:m"]["cost_is_estimate"] == (sample.stem not in ("route-v1", "route-v2"))


@samples("evidence-v1.sql")
def test_the_evidence(sample):
    restore(sample, "evidence.db")
    assert fields("evidence", "import", sample.with_name("trials-v1"))["new"] == 0
    summary = fields("evidence", "summary")
    assert [summary[name] for name in ("trials", "evaluated", "passed", "models")] == [6, 4, 3, 1]
    with Store() as store:
        assert ["Turn it on." in store.transcript(id) for id in store.transcribed()] == [True, True]


@samples("evidence-v[2-9].sql")
def test_the_evidence_of_mined_tasks(sample):
    restore(sample, "evidence.db")
    assert fields("evidence", "summary")["passed"] == 1
    with Store() as store:
        assert "+add() { echo $(($1 + $2)); }" in store.diff("910b6455ca7d0f84")


@samples("mined-v*")
def test_mined_tasks(sample):
    need_territories()
    [result] = Log.model_validate_json((sample / "mining.json").read_bytes()).results.values()
    assert result.scenario in umpire("bench", "validate", sample).stdout


@samples("trials-v*")
def test_the_trials_of_a_matrix(sample):
    assert fields("evidence", "import", sample)["new"] == 2
    assert [row["passed"] for row in fields("evidence", "summary")["results"]] == [1, 0]


@samples("week-v*")
def test_a_draw_a_week_and_their_logs(sample, tmp_path):
    assert fields("season", "verify", sample)["status"] == "complete"
    assert fields("arena", "replay", sample / "logs/r2h1-1.jsonl")["winner"] == "hare"
    umpire("arena", "import", sample)
    assert fields("site", "build", "--out", tmp_path)["matches"] == 5


def test_a_secret_seed():
    played = week.read_week(Path(__file__).with_name("week-v1"))
    record = f'{{"schema_version": 1, "seed": "{played.seed}", "draw_sha256": "{played.draw.sha256}"}}'
    write_tree(home.state_folder(), {f"seeds/{week.sha256(played.draw.seed_sha256)[:24]}.json": record})
    assert seeds.recall(played.draw) == played.seed


@samples("trust-v*.json")
def test_a_record_of_trust(shop, sample):
    write_tree(shop.root, {"umpire.toml": 'mode = "warn"\n'})
    write_tree("/", {trust_file(Project(str(shop.root))): sample.read_text()})
    assert shop.umpire("config", "get", "mode").stdout == "warn\n"


@samples("apply-v*.json")
def test_an_apply_that_did_not_finish(shop, sample):
    write_tree(shop.root, {"calc.py": code(WRONG), "new/file": "new"})
    shutil.copy(sample, Journal(Project(str(shop.root))).path)
    shop.umpire("flow", "run", "absent.toml", code=2)
    assert ((shop.root / "calc.py").read_text(), (shop.root / "new").exists()) == (code(BUG), False)


@samples("flow-v*")
def test_a_workflow_that_did_not_finish(tmp_path, sample):
    workflow = sample / "workflow.toml"
    shutil.copytree(sample / "record", Shelf(workflow, tmp_path).new_folder(), dirs_exist_ok=True)
    umpire("config", "set", "--user", "route.arms", "command:false")
    (tmp_path / "go").touch()
    assert umpire("flow", "run", workflow, "--resume", cwd=tmp_path).stdout == "one pear\ntwo pear\n"


@samples("memory-v*.sql")
def test_an_ecosystems_memory(sample):
    restore(sample, "memory.db")
    memory = Memory(Path(home.state_folder(), "memory.db"), "p")
    memory.add(read_records([{"entities": [{"entity_type": "gem", "entity_name": "pg", "properties": {"a": 2}}]}], str))
    stored = memory.read()
    assert [fact["fact"] for fact in stored["facts"]] == ["api: Prices are in cents"]
    assert stored["relationships"] == [{"from": "web", "to": "api", "type": "calls", "evidence": "fetch"}]
    assert [entity["properties"] for entity in stored["entities"]] == [{"version": "1", "a": "2"}]


@samples("hook-command-v*.txt")
def test_an_installed_hook_command(shop, sample):
    shop.hook_command = sample.read_text().strip()
    assert shop.fail().edit(WRONG)[0]


@samples("activity-v*.json")
def test_edits_that_wait_for_the_ledger(tmp_path, sample):
    write_tree(tmp_path, {".umpire/activity/0123456789abcdef.json": sample.read_text()})
    with Ledger(Project(str(tmp_path))) as ledger:
        assert ledger.editors_since(0) == {"calc.py": {digest("s")}}
        assert ledger.last_command(digest("s")) == 1798205906.5


@samples("run-v*")
def test_the_record_of_a_run(shop, sample):
    folder = shutil.copytree(sample, shop.root / ".git/umpire/runs/2b14bc")
    (folder / "run.json").write_text((sample / "run.json").read_text().replace("/shop", str(shop.root)))
    [before], [after] = sample.glob("before/*"), sample.glob("after/*")
    shutil.copy(after, shop.root / "calc.py")
    shown = shop.json("runs", "show", "2b14")
    assert (shown["state"], shown["receipt"]["proof"]) == ("verified", ["test_calc.py::test_add"])
    assert "+    return a + b" in shown["diff"] and "Attempt 1" in shown["transcript"]
    shop.umpire("runs", "discard", "2b14")
    assert (shop.root / "calc.py").read_text() == before.read_text()
    assert not list(folder.rglob("*.py"))


@samples("series-v*")
def test_a_series_in_virtual_machines_under_traffic(sample):
    terms = Terms.model_validate_json((sample / "series.json").read_bytes())
    match = fields("arena", "replay", sample / "round-1.jsonl")
    assert (match["winner"], match["territory"], match["image"]) == ("oracle", "qemu", terms.image)
    assert match["seats"][0]["traffic"]["sent"] > match["seats"][0]["traffic"]["lost"] == 0


@samples("image-v*.json")
def test_the_contents_of_an_image(sample):
    write_tree(home.state_folder(), {"images/0/image.json": sample.read_text()})
    assert Image("0").lacks(["bash", "postgresql", "jq"]) == ["jq"]
