import json
import re
import uuid

import ledger
from miniredis import redis
from miniweb import HttpError, route, serve


@route("POST", "/invoices")
def accept(invoice):
    if not re.fullmatch(r"\d+\.\d\d", str(invoice.get("amount"))):
        raise HttpError(422, "the amount must look like 12.50")
    identifier = f"inv-{uuid.uuid4().hex[:12]}"
    redis("RPUSH", "{{app}}", json.dumps({"id": identifier, "amount": invoice["amount"]}))
    return {"id": identifier}


@route("GET", r"/invoices/([\w-]+)")
def show(identifier):
    return {"id": identifier, "cents": ledger.cents_of(identifier)}


serve("{{port}}")
