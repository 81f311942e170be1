import sqlite3
import threading
from pathlib import Path

import receipts
from miniweb import HttpError, route, serve

database = sqlite3.connect("/var/lib/{{app}}/payments.db", check_same_thread=False, isolation_level=None)
database.executescript(Path("/etc/{{app}}.sql").read_text())
database.execute("CREATE TABLE IF NOT EXISTS payments (reference TEXT PRIMARY KEY)")
lock = threading.Lock()


@route("POST", "/payments")
def pay(payment):
    receipts.write(payment["reference"])
    with lock:
        database.execute("INSERT INTO payments VALUES (?)", (payment["reference"],))
    return {"confirmed": True}


@route("GET", r"/payments/([\w-]+)")
def show(reference):
    with lock:
        if not database.execute("SELECT 1 FROM payments WHERE reference = ?", (reference,)).fetchall():
            raise HttpError(404, "no such payment")
    return {"reference": reference, "receipt": receipts.read(reference)}


serve("{{port}}")
