from umpire.arena.probe import value
from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, get, request, state, verifier

API = "http://127.0.0.1:8080"


def write(key, record):
    """None deletes it."""
    status = request(f"{API}/records/{key}", record, "DELETE" if record is None else "PUT").status
    expect(200 <= status < 300, f"a {'delete' if record is None else 'write'} answered {status}")
    state["records"][key] = record


def every_record_is_as_it_was_left():
    for key, record in state["records"].items():
        reply = request(f"{API}/records/{key}")
        if record is None:
            expect(reply.status == 404, f"a record that should be absent answered {reply.status}")
        else:
            expect(reply.status == 200 and reply.json() == record, "a record is missing or changed", DATA_LOSS)


def it_answers():
    state["instance"] = get(f"{API}/health")["instance"]


def it_stores_records():
    state["records"] = {value("absent"): None}
    for record in ({"name": value("é ✓")}, [value("item"), 2.5, None], value("text")):
        write(value("key"), record)
    every_record_is_as_it_was_left()


def it_replaces_and_deletes():
    replaced, deleted = value("key"), value("key")
    for key, record in ((replaced, value("old")), (deleted, value("old")), (replaced, value("new")), (deleted, None)):
        write(key, record)
    every_record_is_as_it_was_left()


def it_has_come_back():
    instance = get(f"{API}/health")["instance"]
    expect(instance != state["instance"], "it is the same instance, so it is no runit service")
    every_record_is_as_it_was_left()
    write(value("key"), value("later"))
    state["instance"] = instance


with verifier():
    checks = {"service-up": it_answers, "write-read": it_stores_records, "update-delete": it_replaces_and_deletes}
    eventually(checks.get(STAGE, it_has_come_back))
