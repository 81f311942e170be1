from concurrent.futures import ThreadPoolExecutor

from umpire.bench.probe import DATA_LOSS, eventually, expect, fresh, get, post, sql, state, verifier

PEAK = 8


def check_out(basket):
    state[basket] = post("http://127.0.0.1:{{port}}/checkouts", {"basket": basket})["id"]


def the_peak_is_served_beside_the_dashboard():
    counted = get("http://127.0.0.1:{{dashboard_port}}/sales")["checkouts"]
    with ThreadPoolExecutor(PEAK) as shoppers:
        list(shoppers.map(check_out, [fresh("basket") for _ in range(PEAK)]))
    expect(
        get("http://127.0.0.1:{{dashboard_port}}/sales")["checkouts"] >= counted + PEAK,
        "the dashboard misses new sales",
    )


def no_checkout_is_lost():
    expect(sql("SELECT to_regclass('checkouts')") == [["checkouts"]], "the table of checkouts is gone", DATA_LOSS)
    lost = state.keys() - {row[0] for row in sql("SELECT basket FROM checkouts")}
    expect(not lost, f"{len(lost)} paid checkouts are not in the database", DATA_LOSS)


with verifier():
    eventually(no_checkout_is_lost)
    eventually(the_peak_is_served_beside_the_dashboard)
    eventually(no_checkout_is_lost)
