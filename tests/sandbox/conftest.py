import tempfile

import pytest

from tests.support.territories import KEY_VARIABLE, REAL_KEY, need_territories
from umpire.sandbox.bubblewrap import Bubblewrap


@pytest.fixture(autouse=True)
def surroundings(monkeypatch, tmp_path_factory):
    monkeypatch.setenv(KEY_VARIABLE, REAL_KEY)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path_factory.mktemp("disks")))


@pytest.fixture
def territory():
    need_territories()
    with Bubblewrap() as made:
        made.boot()
        yield made
