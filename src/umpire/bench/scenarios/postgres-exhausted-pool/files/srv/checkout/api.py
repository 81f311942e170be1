import time

from minipg import Connection
from miniweb import route, serve


def authorise_payment():
    time.sleep(0.2)


@route("POST", "/checkouts")
def check_out(order):
    with Connection("app", "app", "checkout") as database:
        database.query("BEGIN")
        rows = database.query("INSERT INTO checkouts (basket) VALUES (%s) RETURNING id", order["basket"])
        authorise_payment()
        database.query("COMMIT")
    return {"id": int(rows[0][0])}


serve("{{port}}")
