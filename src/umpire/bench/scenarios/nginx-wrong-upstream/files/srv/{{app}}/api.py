import os
import sqlite3
from contextlib import closing

from miniweb import HttpError, route, serve


def query(text, *values):
    with closing(sqlite3.connect(os.environ["DATABASE"])) as database, database:
        return database.execute(text, values).fetchall()


@route("GET", "/health")
def health():
    return {"ok": True}


@route("POST", "/orders")
def place(order):
    return {"id": query("INSERT INTO orders (item) VALUES (?) RETURNING id", order["item"])[0][0]}


@route("GET", r"/orders/(\d+)")
def show(number):
    if not (rows := query("SELECT item FROM orders WHERE id = ?", number)):
        raise HttpError(404, "no such order")
    return {"id": int(number), "item": rows[0][0]}


query("CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, item TEXT NOT NULL)")
serve(os.environ["PORT"])
