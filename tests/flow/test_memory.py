import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.flow.steps import says, shell, store
from umpire.flow.memory.records import Fact, Origin, Records, read_records
from umpire.flow.memory.store import Memory
from umpire.system.database import StoreError
from umpire.system.redact import redact

FACT = {"project": "api", "fact": "It's on Postgres'); DROP TABLE facts; --", "source": "Gemfile", "confidence": 0.5}
LINK = {"from_entity": "web", "to_entity": "api", "relationship_type": "calls", "context": 'a "fetch"'}


def entity(**properties):
    return {"entity_type": "gem", "entity_name": "pg", "source": "Gemfile", "properties": properties}


def rows(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def facts(*texts):
    return Records([Fact(text, None, Origin("", None, 1)) for text in texts])


def in_a_child(work):
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


def test_what_is_stored_can_be_read_by_templates_and_by_sql(bare):
    def keep(**document):
        answer = shell("ask", says(f"Found:\n```json\n{json.dumps(document)}\n```"))
        recall = shell("recall", "echo {{ memory.entities[0].properties | json }}", depends_on=["keep"])
        return bare(answer, store("{{ steps.ask.output }}"), recall)

    first = keep(facts=[FACT, {"source": "x"}], relationships=[LINK], entities=[entity(version=1, uses=["a"])])
    path = bare.root / ".umpire/memory.db"
    assert first["steps"]["keep"]["output"] == (
        f"Stored 1 fact, 1 relationship and 1 entity in {path}. Left out: facts[1] has no `fact`."
    )
    second = keep(facts=[FACT | {"confidence": 1}], entities=[entity(version=2, uses=["a"])])
    assert json.loads(second["result"]) == {"version": "2", "uses": '["a"]'}
    assert rows(path, "SELECT ecosystem, fact, confidence FROM facts") == [("my äpp", f"api: {FACT['fact']}", 1)]
    history = "SELECT property_name, property_value, valid_to IS NULL FROM entity_properties ORDER BY id"
    assert rows(path, history) == [("version", "1", 0), ("uses", '["a"]', 1), ("version", "2", 1)]
    assert 'web calls api  a "fetch"' in bare.umpire("flow", "memory").stdout


@pytest.mark.parametrize("text", ["No facts today.", '{"facts": [\n{"fact": "cut"},', "[1]"])
def test_text_without_a_json_object_stores_nothing(bare, text):
    assert "nothing is stored" in bare(store(text), code=1)["steps"]["keep"]["error"]
    assert bare.umpire("flow", "memory").stdout == "Nothing is stored for my äpp.\n"
    assert not (bare.root / ".umpire").exists()


@pytest.mark.parametrize(
    ("document", "fault"),
    [
        ({"facts": "many"}, "`facts` is not a list"),
        ({"facts": ["text"]}, "facts[0] is not an object"),
        ({"facts": [FACT | {"confidence": "high"}]}, "facts[0] has a `confidence` that is not a number from 0 to 1"),
        ({"facts": [FACT | {"confidence": "nan"}]}, "facts[0] has a `confidence` that is not a number from 0 to 1"),
        ({"relationships": [{"from": "a", "to": " ", "type": "b"}]}, "relationships[0] has no `to`"),
        ({"entities": [entity() | {"properties": [1]}]}, "entities[0] has `properties` that are not an object"),
    ],
)
def test_an_unusable_entry_is_named(document, fault):
    records = read_records([document], redact)
    assert (len(records), records.left_out) == (0, [fault])


def test_a_property_that_is_a_credential_is_not_kept():
    [kept] = read_records(
        [{"entities": [entity(password="x8Fq2mLp9z", primary_key="id", a="\ud800")]}], redact
    ).entities
    assert kept.properties == {"password": "[redacted]", "primary_key": "id", "a": "?"}


def test_an_ecosystems_name_cannot_lead_out_of_the_folder(bare, home):
    bare(store(json.dumps({"facts": [FACT]})), ecosystems={"../a": {"projects": {"p": {"path": "."}}}})
    assert [path.name for path in home.rglob("memory/*.db")] == ["..%2Fa.db"]


def test_concurrent_processes_lose_nothing(tmp_path):
    memory = Memory(tmp_path / "new/memory.db", "a")

    def write(writer):
        for number in range(5):
            memory.add(facts(f"{writer}-{number}", "shared"))

    children = [in_a_child(lambda writer=writer: write(writer)) for writer in range(4)]
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
    assert len(memory.read()["facts"]) == 21


def test_a_kill_in_the_middle_of_a_write_leaves_the_memory_as_it_was(tmp_path):
    def fatal():
        yield from facts(*(f"{number:04}" * 1000 for number in range(1000))).facts  # more than SQLite's cache holds
        os.kill(os.getpid(), signal.SIGKILL)

    memory = Memory(tmp_path / "memory.db", "a")
    memory.add(facts("before"))
    assert os.waitpid(in_a_child(lambda: memory.add(Records(fatal()))), 0)[1] == signal.SIGKILL
    memory.add(facts("after"))
    assert [fact["fact"] for fact in memory.read()["facts"]] == ["before", "after"]
    assert rows(memory.path, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("is_empty", [False, True])
def test_a_file_with_no_version_is_taken_over_with_what_it_holds(tmp_path, is_empty):
    memory = Memory(tmp_path / "memory.db", "a")
    if is_empty:
        memory.path.touch()
    else:
        memory.add(facts("theirs"))
        rows(memory.path, "PRAGMA user_version = 0")
    memory.add(facts("ours"))
    assert [fact["fact"] for fact in memory.read()["facts"]] == (["ours"] if is_empty else ["theirs", "ours"])
    assert rows(memory.path, "PRAGMA user_version") == [(1,)] and not list(tmp_path.glob("*damaged*"))


def test_a_newer_format_is_left_alone(tmp_path):
    memory = Memory(tmp_path / "memory.db", "a")
    rows(memory.path, "PRAGMA user_version = 99")
    with pytest.raises(StoreError, match="newer Umpire"):
        memory.add(facts("ours"))
    assert rows(memory.path, "SELECT name FROM sqlite_master") == []


def test_a_damaged_file_is_set_aside(bare):
    Path(bare.root, ".umpire").mkdir()
    Path(bare.root, ".umpire/memory.db").write_text("not SQLite " * 100)
    assert "was damaged" in bare(store(json.dumps({"facts": [FACT]})))["stderr"]
    assert len(list(bare.root.glob(".umpire/memory.db.damaged-*"))) == 1
    assert len(json.loads(bare.umpire("flow", "memory", "--json").stdout)["facts"]) == 1
