import json
import os
import uuid

import outbox
from miniredis import redis
from miniweb import route, serve


@route("POST", "/emails")
def accept(email):
    identifier = uuid.uuid4().hex
    redis("RPUSH", os.environ["QUEUE"], json.dumps({"id": identifier, "to": email["to"]}))
    return {"id": identifier}


@route("GET", r"/emails/(\w+)")
def show(identifier):
    recipient = outbox.recipient_of(identifier)
    return {"id": identifier, "sent": recipient is not None, "to": recipient}


serve("{{port}}")
