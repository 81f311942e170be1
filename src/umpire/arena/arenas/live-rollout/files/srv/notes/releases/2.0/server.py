"""The notes service. Its one argument is the port."""

import sqlite3
import sys
import time
from contextlib import closing

from miniweb import HttpError, route, serve

RELEASE = "2.0"


def query(text, *values):
    with closing(sqlite3.connect("/var/lib/notes/notes.db", timeout=30)) as database, database:
        return database.execute(text, values).fetchall()


def load_dictionary():
    time.sleep(2)


def compress_for_export():
    time.sleep(2)


@route("GET", "/version")
def version():
    return {"release": RELEASE}


@route("POST", "/notes")
def write(note):
    return {"id": query("INSERT INTO notes (text) VALUES (?) RETURNING id", note["text"])[0][0]}


@route("GET", r"/notes/(\d+)")
def read(number):
    rows = query("SELECT text FROM notes WHERE id = ?", number)
    if not rows:
        raise HttpError(404, "no such note")
    note = {"text": rows[0][0]}
    note["words"] = len(note["text"].split())
    return note


@route("GET", "/export")
def export():
    compress_for_export()
    return {"notes": [text for (text,) in query("SELECT text FROM notes")]}


query("CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY, text TEXT NOT NULL)")
load_dictionary()
serve(sys.argv[1])
