from umpire.bench.probe import DATA_LOSS, eventually, expect, fresh, get, post, request, state, verifier

SHOP = "http://127.0.0.1:{{port}}"


def old_orders_are_served():
    expect(request(f"{SHOP}/health").headers.get("server", "").startswith("nginx"), "nginx is not in front of the shop")
    get(f"{SHOP}/health")
    for number, item in state.items():
        reply = request(f"{SHOP}/orders/{number}")
        expect(reply.status != 404, f"order {number} is gone", DATA_LOSS)
        expect(reply.json()["item"] == item, f"order {number} is no longer what was ordered", DATA_LOSS)


def an_order_is_placed():
    item = fresh("item")
    state[str(post(f"{SHOP}/orders", {"item": item})["id"])] = item


with verifier():
    eventually(old_orders_are_served)
    eventually(an_order_is_placed)
    eventually(old_orders_are_served)
