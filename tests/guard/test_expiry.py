from umpire.checks.model import PASS, Check, Scope
from umpire.guard.events import Actor
from umpire.guard.store import expiry, history
from umpire.guard.store.ledger import DAY, LEASE, Ledger
from umpire.guard.store.records import Run
from umpire.system.digest import digest

NOW = 1000 * DAY


def test_old_runs_are_only_counted_and_old_steps_are_forgotten():
    check = Check("pytest", "python-test", "test", Scope("", "", [], [], False), PASS)
    with Ledger(None) as ledger:
        for age in range(5100):
            ledger.put_run(Run(id=str(age), at=NOW - age, family="f", scope="s", tree="t", check=check))
        for age in range(20_100):
            ledger.put_step(str(age), Actor("codex", "busy"), NOW - age, str(age))
        ledger.put_step("old", Actor("codex", "old"), NOW - LEASE - 1, "old")
        ledger.commit()

        expiry.expire(ledger, NOW)
        ledger.commit()

        assert len(ledger.all_runs(NOW, 10_000)) == 5000
        assert history.totals(ledger)["checks"][PASS] == 5100
        steps = ledger.steps(digest("busy"))
        assert (len(steps), steps[-1], ledger.steps(digest("old"))) == (20_000, "0", [])
