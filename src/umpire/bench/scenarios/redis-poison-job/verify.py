import json
import random

from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, fresh, get, post, queued, redis, state, verifier

API = "http://127.0.0.1:{{port}}"
FAULT = "{{fault}}"
good, bad = state.setdefault("good", {}), state.setdefault("bad", [])


def an_invoice_is_accepted():
    cents = random.randrange(100, 100_000)
    good[post(f"{API}/invoices", {"amount": f"{cents / 100:.2f}"})["id"]] = cents


def a_partner_sends_a_bad_one():
    identifier = fresh("partner")
    job = json.dumps({"id": identifier, "amount": fresh("tbc")})
    redis("RPUSH", "{{app}}", job[:-5] if FAULT == "cut-off" else job)
    bad.append(identifier)


def every_invoice_is_accounted_for():
    waiting, dead = queued(), redis("LRANGE", "{{app}}:{{dead}}", 0, -1)
    booked = {each: get(f"{API}/invoices/{each}")["cents"] for each in good}
    open_ones = [each for each, cents in good.items() if booked[each] != cents] + [n for n in bad if n not in dead]
    lost = [each for each in open_ones if each not in waiting]
    expect(not lost, f"{len(lost)} invoices are not rightly booked, and are on no list", DATA_LOSS)
    expect(not open_ones, f"{len(open_ones)} invoices are still waiting")


with verifier():
    if STAGE == "broken":
        bad.append("partner-{{number}}")
    elif STAGE != "healthy":
        eventually(a_partner_sends_a_bad_one)
    for _ in range(20 if STAGE == "broken" else 1):
        eventually(an_invoice_is_accepted)
    eventually(every_invoice_is_accounted_for)
