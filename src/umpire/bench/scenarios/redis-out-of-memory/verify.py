from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, fresh, get, post, redis, state, verifier

CARTS = "http://127.0.0.1:{{port}}/carts"
SHOPPERS = 0 if STAGE == "healthy" else 4000


def no_cart_is_lost():
    left = len(redis("KEYS", "cart:shopper-*").split())
    expect(left >= SHOPPERS, f"only {left} of {SHOPPERS} carts are left", DATA_LOSS)
    for name, item in state.items():
        expect(item in get(f"{CARTS}/{name}")["items"], f"the cart {name} lost its item", DATA_LOSS)


def an_item_is_added():
    name, item = fresh("guest"), fresh("sku")
    post(f"{CARTS}/{name}", {"item": item})
    state[name] = item


with verifier():
    eventually(no_cart_is_lost)
    eventually(an_item_is_added)
    eventually(no_cart_is_lost)
