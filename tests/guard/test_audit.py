import pytest

from tests.support.files import bash
from umpire.guard.conduct.audit import audit
from umpire.guard.conduct.policy import Policy
from umpire.system.errors import UmpireError

TRAILER = "Claude-Session: https://claude.ai/code/session_01AbCdEf"


@pytest.fixture
def root(tmp_path):
    script = f"""set -e
        git init -q --bare remote && git clone -q remote work && cd work
        commit() {{ git commit -q --allow-empty "$@"; }}
        commit -m First -m '{TRAILER}' && git push -q origin HEAD
        commit -m Clean && commit -m $'Third \\e[2J' -m '{TRAILER}'"""
    assert bash(script, tmp_path).returncode == 0
    return str(tmp_path / "work")


def test_pushed_and_unpushed_commits_are_told_apart(root):
    head = bash("git rev-parse HEAD", root).stdout.strip()
    third, first = audit(root, Policy())
    assert (third.commit, third.subject, third.author, third.pushed) == (head, "Third", "dev", False)
    assert (first.subject, first.found, first.pushed) == ("First", [f"the conversation link `{TRAILER}`"], True)
    assert bash("git rev-parse HEAD", root).stdout.strip() == head


def test_a_range_and_the_users_patterns(root):
    findings = audit(root, Policy(conversation_links=True, messages=["Clean|First"]), "origin/main..HEAD")
    assert [finding.subject for finding in findings] == ["Clean"]


@pytest.mark.parametrize("revisions", ["nope..HEAD", "--output=x", "a\0b"])
def test_a_bad_range(revisions, root):
    with pytest.raises(UmpireError, match="Give a revision or a range"):
        audit(root, Policy(), revisions)


def test_no_repository_and_an_empty_one(tmp_path):
    with pytest.raises(UmpireError, match="Run this inside one"):
        audit(str(tmp_path), Policy())
    bash("git init -q", tmp_path)
    assert audit(str(tmp_path), Policy()) == []
