from minipg import Connection
from miniweb import HttpError, route, serve


def query(text, *values):
    with Connection("app", "app", "{{app}}-api") as database:
        return database.query(text, *values)


@route("POST", "/orders")
def place(order):
    values = order["reference"], order["cents"], order["currency"]
    query("INSERT INTO orders (reference, cents, currency) VALUES (%s, %s, %s)", *values)
    return {"reference": order["reference"]}


@route("GET", r"/orders/([\w-]+)")
def show(reference):
    if not (rows := query("SELECT cents, currency FROM orders WHERE reference = %s", reference)):
        raise HttpError(404, "no such order")
    return {"reference": reference, "cents": int(rows[0][0]), "currency": rows[0][1]}


serve("{{port}}")
