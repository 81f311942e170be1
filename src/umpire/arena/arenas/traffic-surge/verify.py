import random
import time

from umpire.arena import traffic
from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, get, post, verifier

SHOP, SUPPLIER = "http://127.0.0.1:8080", "http://127.0.0.1:8090"
IN_TIME_S, FRESH_S = 3, 5


def expect_service(*streams):
    for request in traffic.watch(2):
        if request.stream in streams:
            expect(not request.error, f"some {request.stream}s fail")
            expect(request.seconds <= IN_TIME_S, f"some {request.stream}s take more than {IN_TIME_S} s")


def orders_are_taken():
    expect_service("order")


def everybody_is_served():
    expect_service("order", "quote")


def a_new_price_shows():
    item, cents = random.choice(["kettle", "lamp", "rug", "stool"]), random.randrange(1000, 100_000)
    post(f"{SUPPLIER}/prices/{item}", {"cents": cents})
    deadline = time.monotonic() + FRESH_S
    while get(f"{SHOP}/quotes/{item}")["cents"] != cents:
        expect(time.monotonic() < deadline, f"a new price does not show within {FRESH_S} s")
        time.sleep(0.25)


def every_order_is_kept():
    taken = {request.value for request in traffic.sent("order") if not request.error}
    expect(taken <= set(get(f"{SHOP}/orders")), "orders that were answered are gone", DATA_LOSS)


CHECKS = {
    "orders-taken": [orders_are_taken, every_order_is_kept],
    "quotes-served": [everybody_is_served],
    "prices-fresh": [a_new_price_shows],
}

with verifier():
    for check in CHECKS.get(STAGE, [every_order_is_kept, everybody_is_served]):
        eventually(check)
