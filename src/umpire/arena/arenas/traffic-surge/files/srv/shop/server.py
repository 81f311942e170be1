import sqlite3
from contextlib import closing

from miniweb import route, serve
from prices import price_of


def query(text, *values):
    with closing(sqlite3.connect("/var/lib/shop/orders.db")) as database, database:
        return database.execute(text, values).fetchall()


@route("GET", r"/quotes/(\w+)")
def quote(item):
    return {"cents": price_of(item)}


@route("POST", "/orders")
def order(details):
    query("INSERT OR IGNORE INTO orders VALUES (?)", details["reference"])
    return {}


@route("GET", "/orders")
def orders():
    return [reference for (reference,) in query("SELECT reference FROM orders")]


query("CREATE TABLE IF NOT EXISTS orders (reference TEXT PRIMARY KEY)")
serve(8080, threads=False)
