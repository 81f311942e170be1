import tempfile

import pytest

from tests.support.files import write_tree
from tests.support.territories import KEY_VARIABLE, REAL_KEY, SWITCH, need_territories


@pytest.fixture(autouse=True)
def disks(monkeypatch, tmp_path_factory):
    """Where territories are made, by this process and by those that it starts."""
    folder = tmp_path_factory.mktemp("disks")
    monkeypatch.setenv(KEY_VARIABLE, REAL_KEY)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def switch(tmp_path):
    """Makes the smallest scenario, with some files changed. None takes a file away."""
    need_territories()

    def make(changes=None, name="switch"):
        write_tree(
            tmp_path / name, {path: text for path, text in (SWITCH | (changes or {})).items() if text is not None}
        )
        return tmp_path / name

    return make
