from pathlib import Path

from miniweb import route, serve


@route("GET", r"/counters/([\w-]+)")
def tally(name, marks=""):
    with Path("/var/lib", f"counter-{name}").open("a") as file:
        file.write(marks)
        return {"count": file.tell()}


@route("POST", r"/counters/([\w-]+)")
def count(name, _):
    return tally(name, "|")


serve(8080)
