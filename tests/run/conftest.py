import json

import pytest

from tests.support.arms import QUICK, configure
from tests.support.files import write_tree
from tests.support.shop import BUG, CHECK, code
from umpire.route.router import Router, history_file

STATE = "git status --porcelain; git diff --cached; git stash list; git rev-parse HEAD; git branch --show-current"


@pytest.fixture
def dirty(shop):
    write_tree(shop.root, {"calc.py": code(BUG) + "# staged\n"})
    shop.sh("git add calc.py")
    write_tree(shop.root, {"calc.py": code(BUG) + "# mine\n", "é notes/a b.md": "mine\n"})
    return shop


@pytest.fixture
def run(shop):
    """Runs a task and gives its envelope. The scripts are tried in the order given."""
    configure(QUICK)

    def run(*scripts, options=(), check=CHECK, code=0, task="Fix add."):
        if len(scripts) > 1:
            prefer(*(each.arm for each in scripts))
        words = [word for each in scripts for word in ("--arm", each.arm)] + (["--check", check] if check else [])
        done = shop.umpire("run", task, *words, *options, "--output-format", "json", code=code)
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
