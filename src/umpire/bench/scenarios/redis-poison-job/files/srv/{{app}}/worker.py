import json
import logging
import time
from decimal import Decimal

import ledger
from miniredis import redis

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")


def handle(job):
    invoice = json.loads(job)
    ledger.book(invoice["id"], int(Decimal(invoice["amount"]) * 100))
    logging.info("booked %s", invoice["id"])


logging.info("worker started")
while True:
    if job := redis("LINDEX", "{{app}}", 0):
        handle(job)
        redis("LREM", "{{app}}", 1, job)  # only once it is booked, so that a crash loses nothing
    else:
        time.sleep(0.1)
