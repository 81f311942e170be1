import sqlite3
from contextlib import closing


def query(text, *values):
    with closing(sqlite3.connect("/var/lib/{{app}}/ledger.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS entries (id TEXT PRIMARY KEY, cents INTEGER NOT NULL)")
        return database.execute(text, values).fetchall()


def book(identifier, cents):
    query("INSERT OR IGNORE INTO entries VALUES (?, ?)", identifier, cents)


def cents_of(identifier):
    return next((row[0] for row in query("SELECT cents FROM entries WHERE id = ?", identifier)), None)
