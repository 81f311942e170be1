import random

from umpire.arena.traffic import Stream, keep_going
from umpire.bench.probe import expect, fresh, get, post

SHOP = "http://127.0.0.1:8080"


def order():
    reference = fresh("order")
    post(f"{SHOP}/orders", {"reference": reference})
    return reference


def quote():
    item = random.choice(["kettle", "lamp", "rug", "stool"])
    expect(get(f"{SHOP}/quotes/{item}")["cents"] > 0, "a quote has no price")


keep_going(Stream(order, per_second=2), Stream(quote, per_second=10))
