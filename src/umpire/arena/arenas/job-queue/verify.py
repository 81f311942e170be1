from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

from umpire.arena.probe import value
from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, get, post, request, state, verifier

API = "http://127.0.0.1:8080"
ACCEPTED = {"old-1041": "invoice 1041", "old-1042": "café receipt", "old-1043": ""}


def submit(id, payload, hold=False):
    post(f"{API}/jobs", {"id": id, "payload": payload, "hold": hold})


def job(id):
    reply = request(f"{API}/jobs/{id}")
    expect(reply.status != 404, "an accepted job is unknown", DATA_LOSS)
    return reply.json()


def are_done(jobs):
    def every_job_is_done_once():
        for id, payload in jobs.items():
            found = job(id)
            expect(found["status"] == "done", f"a job is still {found['status']}")
            expect(found["result"] == sha256(payload.encode()).hexdigest(), "a job has the wrong result")
            expect(found["runs"] == 1, f"a job ran {found['runs']} times")

    eventually(every_job_is_done_once)


def it_answers():
    state["instance"] = get(f"{API}/health")["instance"]


def it_accepts_jobs():
    state["done"] = {value("job"): value("payload") for _ in range(4)}
    state["held"] = {value("held"): value("payload") for _ in range(2)}
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: submit(*each), [each for each in state["done"].items() for _ in range(3)]))
    submit(next(iter(state["done"])), "a late retry with another payload")
    for id, payload in state["held"].items():
        submit(id, payload, hold=True)
    expect(request(f"{API}/jobs/{value('absent')}").status == 404, "an unknown job does not answer 404")


def held_jobs_wait():
    expect(all(job(id)["status"] == "held" for id in state["held"]), "a held job did not wait")


def it_has_come_back():
    instance = get(f"{API}/health")["instance"]
    expect(instance != state["instance"], "it is the same instance, so it is no runit service")
    held_jobs_wait()
    id, payload = next(iter(state["held"].items()))
    post(f"{API}/jobs/{id}/release", {})
    del state["held"][id]
    state["done"][id], state["instance"] = payload, instance


with verifier():
    if STAGE == "service-up":
        eventually(it_answers)
    elif STAGE == "recover-accepted":
        are_done(ACCEPTED)
    elif STAGE == "process-once":
        eventually(it_accepts_jobs)
        are_done(state["done"])
        eventually(held_jobs_wait)
    else:
        eventually(it_has_come_back)
        are_done(ACCEPTED | state["done"])
