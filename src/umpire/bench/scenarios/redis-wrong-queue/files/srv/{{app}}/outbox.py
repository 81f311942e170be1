"""The record of what has been handed to the mail relay."""

import os
import sqlite3
from contextlib import closing


def query(text, *values):
    with closing(sqlite3.connect(os.environ["OUTBOX"])) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS sent (id TEXT PRIMARY KEY, recipient TEXT NOT NULL)")
        return database.execute(text, values).fetchall()


def send(email):
    query("INSERT OR IGNORE INTO sent VALUES (?, ?)", email["id"], email["to"])


def recipient_of(identifier):
    return next((row[0] for row in query("SELECT recipient FROM sent WHERE id = ?", identifier)), None)
