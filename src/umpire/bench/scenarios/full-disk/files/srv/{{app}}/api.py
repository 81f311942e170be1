import configparser
import shutil
import time
import uuid
from pathlib import Path

from miniweb import HttpError, route, serve
from storage import save

config = configparser.ConfigParser()
config.read("/etc/{{app}}.ini")
storage, diagnostics = config["storage"], config["diagnostics"]
documents, snapshots, traces = Path(storage["documents"]), Path(storage["snapshots"]), Path(diagnostics["traces"])
for folder in documents, snapshots, traces:
    folder.mkdir(exist_ok=True)
catalogue = Path("/var/lib/{{app}}/catalogue")
trace = (traces / "requests.trace").open("ab", buffering=0)


def take_snapshot():
    shutil.copyfile(catalogue, snapshots / f"catalogue.{time.time_ns()}")
    for old in sorted(snapshots.iterdir())[: -storage.getint("snapshots_to_keep")]:
        old.unlink()


@route("POST", "/documents")
def upload(document):
    if diagnostics["tracing"] == "full":
        trace.write(f"upload at {time.ctime()}, with the catalogue:\n".encode() + catalogue.read_bytes())
    take_snapshot()
    identifier = uuid.uuid4().hex
    save(documents / identifier, document["text"])
    return {"id": identifier}


@route("GET", r"/documents/(\w+)")
def show(identifier):
    if not (documents / identifier).exists():
        raise HttpError(404, "no such document")
    return {"id": identifier, "text": (documents / identifier).read_text()}


serve("{{port}}")
