import json
from pathlib import Path

from miniweb import route, serve


@route("GET", "/status")
def status():
    return json.loads(Path("/etc/status.json").read_text())


serve(8080)
