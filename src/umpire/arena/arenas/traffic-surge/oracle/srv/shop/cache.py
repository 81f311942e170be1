"""One thread keeps every price fresh, so that no shopper waits for the supplier."""

import threading
import time

import prices

known = {}


def refresh():
    for item in ("kettle", "lamp", "rug", "stool"):
        try:
            known[item] = prices.price_of(item)
        except OSError:
            time.sleep(0.1)


def keep_fresh():
    while True:
        refresh()


def price_of(item):
    return known[item]


while len(known) < 4:
    refresh()
threading.Thread(target=keep_fresh, daemon=True).start()
