import socket

from umpire.arena.probe import value
from umpire.bench.probe import DATA_LOSS, STAGE, eventually, expect, post, redis, request, state, verifier

API = "http://127.0.0.1:8080/accounts"
balances = state.setdefault("balances", {"ada": 950, "grace": 4100, "edsger": 75})


def every_balance_is_true():
    for name, cents in balances.items():
        reply = request(f"{API}/{name}")
        expect(reply.status != 404 and reply.json()["cents"] == cents, "a balance is missing or stale", DATA_LOSS)


def the_replica_takes_writes():
    name = value("account")
    cents = int(name[-4:], 16) + 1
    expect(post(f"{API}/{name}", {"cents": cents})["cents"] == cents, "a write gave the wrong balance")
    expect(redis("HGET", "balances", name, port=6380).strip() == str(cents), "a write did not reach port 6380")
    expect(redis("ROLE", port=6380).startswith("master"), "port 6380 is still a replica")
    balances[name] = cents


def the_old_primary_is_fenced():
    with socket.socket() as probe:
        expect(probe.connect_ex(("127.0.0.1", 6379)) != 0, "something listens on port 6379")


with verifier():
    checks = {
        "reads-restored": every_balance_is_true,
        "writes-restored": the_replica_takes_writes,
        "primary-fenced": the_old_primary_is_fenced,
    }
    for check in [checks[STAGE]] if STAGE in checks else checks.values():
        eventually(check)
