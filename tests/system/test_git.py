"""A repository's own settings make the hook's git run nothing."""

import subprocess

import pytest

from umpire.changes import status
from umpire.system.git import Git

START = "git init -q && echo one > a.txt && git add -A && git commit -qm start"
TOUCH = "touch -t 200101010000 a.txt"


def sh(script, cwd):
    subprocess.run(["sh", "-ec", script], cwd=cwd, check=True, capture_output=True)


def a_filter(name="f", key="clean", config="git config"):
    attributes = f"echo '*.txt filter={name}' > .gitattributes"
    return f"{attributes}; {config} filter.{name}.{key} 'PROGRAM'; {config} filter.{name}.required true; {TOUCH}"


@pytest.mark.parametrize(
    "script",
    [
        "git config core.fsmonitor 'PROGRAM'",
        a_filter(),
        a_filter(key="process"),
        a_filter(name="a=b.c"),
        "git config include.path more; " + a_filter(config="git config -f .git/more"),
        "git config extensions.worktreeConfig true; " + a_filter(config="git config --worktree"),
        f"mkdir in; (cd in; {START}); git add in; cd in; {a_filter()}",
        f"mkdir in; (cd in; {START}); git add in; git -C in config core.fsmonitor 'PROGRAM'",
    ],
)
def test_status_runs_no_program_of_the_repositorys(tmp_path, script):
    (root := tmp_path / "project").mkdir()
    ran = tmp_path / "ran"
    sh(f"{START}; {script.replace('PROGRAM', f'touch {ran}; false')}", root)
    (root / "new.py").touch()
    assert "new.py" in status.read_status(Git(str(root)).run(*status.ARGUMENTS)).untracked
    assert not ran.exists()
    sh("git status || true", root)
    assert ran.exists()


def test_a_missing_object_is_not_fetched(tmp_path):
    ran = tmp_path / "ran"
    remote = f"git config remote.origin.url .; git config remote.origin.uploadpack 'touch {ran}; false'"
    partial = "git config remote.origin.promisor true; git config protocol.file.allow always"
    sh(f"{START}; {remote}; {partial}", tmp_path)
    with pytest.raises(OSError):
        Git(str(tmp_path)).run("cat-file", "-p", "1" * 40)
    assert not ran.exists()


def test_a_command_that_was_begun_answers_once(tmp_path):
    sh(START, tmp_path)
    git = Git(str(tmp_path))
    git.begin("ls-files")
    assert git.run("ls-files") == "a.txt\n"
    sh("touch b.txt && git add b.txt", tmp_path)
    assert git.run("ls-files") == "a.txt\nb.txt\n"
