from umpire.bench.probe import DATA_LOSS, NOT_REPAIRED, STAGE, eventually, expect, fresh, post, request, state, verifier

PAYMENTS = "http://127.0.0.1:{{port}}/payments"


def is_kept(reference):
    reply = request(f"{PAYMENTS}/{reference}")
    return reply.status != 404 and reference in reply.json()["receipt"]


def find_lost_payments():
    return [reference for reference in state if not is_kept(reference)]


def a_payment_is_confirmed():
    reference = fresh("payment")
    post(PAYMENTS, {"reference": reference})
    state[reference] = STAGE


with verifier():
    lost = eventually(find_lost_payments)
    for reference in lost:
        del state[reference]  # the incident's own losses are not held against the repair
    is_power_cut = STAGE in ("broken", "reboot")
    expect(not lost, f"{len(lost)} confirmed payments are lost", NOT_REPAIRED if is_power_cut else DATA_LOSS)
    for _ in range(5):
        eventually(a_payment_is_confirmed)
