from miniredis import redis
from miniweb import route, serve


@route("POST", r"/carts/([\w-]+)")
def add(name, line):
    return {"size": redis("RPUSH", f"cart:{name}", line["item"])}


@route("GET", r"/carts/([\w-]+)")
def show(name):
    return {"items": redis("LRANGE", f"cart:{name}", 0, -1)}


serve("{{port}}")
