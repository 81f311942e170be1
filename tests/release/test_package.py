import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.release.installs import Install
from tests.support.programs import REPOSITORY
from umpire import __version__


def assert_runs_the_demo_and_a_scan(install, folder):
    assert install.sh("umpire --version", folder).stdout == f"umpire {__version__}\n"
    assert "Umpire blocked this change" in install.sh("umpire demo --fast", folder).stdout
    shutil.copy(REPOSITORY / "docs/examples/conversation.jsonl", folder)
    [conversation] = install.json("scan conversation.jsonl", folder)["conversations"]
    assert "repeat" in [finding["rule"] for finding in conversation["findings"]]


def test_the_wheel_that_is_built_from_the_sdist_is_whole_and_runs(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, REPOSITORY], check=True)
    source = REPOSITORY / "src"
    files = {str(path.relative_to(source)) for path in source.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == files
    assert_runs_the_demo_and_a_scan(Install(tmp_path / "chez zoé").add(wheel), tmp_path)


def test_an_install_from_the_git_url_runs(tmp_path):
    if not (REPOSITORY / ".git").exists():
        pytest.skip("needs a git checkout")
    assert_runs_the_demo_and_a_scan(Install(tmp_path).add(f"git+{REPOSITORY.as_uri()}"), tmp_path)


def test_the_changelog_and_the_plugin_have_this_version():
    assert f"\n## {__version__}\n" in (REPOSITORY / "CHANGELOG.md").read_text()
    assert json.loads((REPOSITORY / "plugin/.claude-plugin/plugin.json").read_text())["version"] == __version__
