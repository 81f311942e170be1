from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, fresh, get, post, queued, state, verifier

MAIL = "http://127.0.0.1:{{port}}"


def an_email_is_accepted():
    recipient = fresh("customer") + "@example.com"
    state[post(f"{MAIL}/emails", {"to": recipient})["id"]] = recipient


def every_email_is_sent():
    waiting = queued()
    unsent = [each for each, recipient in state.items() if get(f"{MAIL}/emails/{each}")["to"] != recipient]
    lost = [each for each in unsent if each not in waiting]
    expect(not lost, f"{len(lost)} accepted emails are neither sent nor queued", DATA_LOSS)
    expect(not unsent, f"{len(unsent)} accepted emails are still queued")


with verifier():
    for _ in range(25 if STAGE == "broken" else 1):
        eventually(an_email_is_accepted)
    eventually(every_email_is_sent)
