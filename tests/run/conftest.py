import json

import pytest

from tests.support.arms import QUICK, configure
from tests.support.shop import CHECK
from umpire.route.router import Router, history_file


@pytest.fixture
def run(shop):
    """Runs a task and gives its envelope. The scripts are tried in the order given."""
    configure(QUICK)

    def run(*scripts, options=(), check=CHECK, code=0):
        if len(scripts) > 1:
            prefer(*(each.arm for each in scripts))
        words = [word for each in scripts for word in ("--arm", each.arm)] + (["--check", check] if check else [])
        done = shop.umpire("run", "Fix add.", *words, *options, "--output-format", "json", code=code)
        return json.loads(done.stdout) | {"stderr": done.stderr}

    return run


def prefer(*arms):
    with Router(history_file(), arms) as router:
        for _ in range(20):
            for place, arm in enumerate(arms):
                router.record(arm, 1 - 0.3 * place)


@pytest.fixture
def standing():
    def standing(script):
        with Router(history_file(), [script.arm]) as router:
            return router.standings()[0]

    return standing
