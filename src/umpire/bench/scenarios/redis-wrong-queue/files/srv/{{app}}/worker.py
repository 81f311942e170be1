import json
import logging
import os
import time

import outbox
from miniredis import redis

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
queue = os.environ["QUEUE"]
logging.info("worker started")
while True:
    if job := redis("LINDEX", queue, 0):
        outbox.send(email := json.loads(job))
        redis("LREM", queue, 1, job)  # only once it is sent, so that a crash loses nothing
        logging.info("sent %s", email["id"])
    else:
        time.sleep(0.1)
