import subprocess

import pytest

from tests.flow.steps import Flow
from tests.support.arms import QUICK, configure


@pytest.fixture
def flow(shop, tmp_path):
    """In the shop, which has a failing test and a ledger."""
    configure(QUICK)
    return Flow(shop.root, tmp_path / "flow.toml", shop.env)


@pytest.fixture
def bare(tmp_path):
    """In an empty repository, which is quicker to make."""
    configure(QUICK)
    subprocess.run(["git", "init", "-q", tmp_path / "my äpp"], check=True)
    return Flow(tmp_path / "my äpp", tmp_path / "flow.toml")
