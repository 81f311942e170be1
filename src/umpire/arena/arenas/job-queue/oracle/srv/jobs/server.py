import contextlib
import hashlib
import json
import sqlite3
import threading
import uuid

from miniweb import HttpError, route, serve

INSTANCE = uuid.uuid4().hex
lock = threading.Lock()
database = sqlite3.connect("/var/lib/jobs/jobs.db", isolation_level=None, check_same_thread=False)
database.create_function("sha256", 1, lambda text: hashlib.sha256(text.encode()).hexdigest())
database.execute("CREATE TABLE IF NOT EXISTS jobs (id TEXT PRIMARY KEY, payload, status, result, runs)")


def execute(sql, *values):
    """A job's result and its count of runs are one write, so no crash can part them."""
    with lock:
        row = database.execute(sql, values).fetchone()
        database.execute(
            "UPDATE jobs SET status = 'done', result = sha256(payload), runs = runs + 1 WHERE status = 'queued'"
        )
        return row


@route("GET", "/health")
def health():
    return {"instance": INSTANCE}


@route("POST", "/jobs")
def accept(job):
    status = "held" if job.get("hold") else "queued"
    execute("INSERT OR IGNORE INTO jobs VALUES (?, ?, ?, NULL, 0)", job["id"], job["payload"], status)
    return {}


@route("POST", "/jobs/([^/]+)/release")
def release(id, _):
    execute("UPDATE jobs SET status = 'queued' WHERE id = ? AND status = 'held'", id)
    return {}


@route("GET", "/jobs/([^/]+)")
def show(id):
    if not (row := execute("SELECT status, result, runs FROM jobs WHERE id = ?", id)):
        raise HttpError(404, "no such job")
    return dict(zip(("status", "result", "runs"), row, strict=True))


with open("/var/lib/jobs/accepted.jsonl") as journal:
    for line in journal:
        with contextlib.suppress(ValueError):
            accept(json.loads(line))
serve(8080)
