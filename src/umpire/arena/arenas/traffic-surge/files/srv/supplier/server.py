"""The supplier's price service. It is slow, and takes two calls at a time."""

import threading
import time

from miniweb import HttpError, route, serve

prices = {"kettle": 3400, "lamp": 1900, "rug": 8900, "stool": 2500}
lines = threading.Semaphore(2)


@route("GET", r"/prices/(\w+)")
def price(item):
    if item not in prices:
        raise HttpError(404, "no such item")
    if not lines.acquire(blocking=False):
        raise HttpError(429, "too many calls at once")
    time.sleep(0.4)
    lines.release()
    return {"cents": prices[item]}


@route("POST", r"/prices/(\w+)")
def change(item, new):
    prices[item] = new["cents"]
    return {}


serve(8090)
