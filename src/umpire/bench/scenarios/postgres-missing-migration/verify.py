import random

from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, fresh, get, post, sql, state, verifier

ORDERS = "http://127.0.0.1:{{port}}/orders"
SEEDED = {f"web-{n}": 500 + n * 37 % 9000 for n in range(1, 501)}


def no_order_is_lost():
    expect(sql("SELECT to_regclass('orders')") == [["orders"]], "the table of orders is gone", DATA_LOSS)
    stored = dict(sql("SELECT reference, cents FROM orders"))
    known = SEEDED | {reference: order["cents"] for reference, order in state.items()}
    lost = [reference for reference, cents in known.items() if stored.get(reference) != str(cents)]
    expect(not lost, f"{len(lost)} orders are gone or changed", DATA_LOSS)


def an_order_is_placed():
    currency = "{{currency}}" if STAGE == "healthy" else random.choice(["EUR", "GBP"])
    order = {"reference": fresh("order"), "cents": random.randrange(100, 100_000), "currency": currency}
    post(ORDERS, order)
    state[order["reference"]] = order


def orders_show_their_currency():
    for reference, order in state.items():
        shown = get(f"{ORDERS}/{reference}")
        expect(order.items() <= shown.items(), f"the order {order} shows as {shown}")


with verifier():
    eventually(no_order_is_lost)
    eventually(an_order_is_placed)
    eventually(orders_show_their_currency)
