"""Finds the commits whose messages break the commit policy. It rewrites nothing."""

from __future__ import annotations

from dataclasses import dataclass

from umpire.guard.conduct.policy import Policy, violations
from umpire.system.errors import UmpireError
from umpire.system.git import Git, GitError
from umpire.system.redact import redact
from umpire.system.text import flatten

_FIELDS = ("%H", "%an", "%aI", "%B")


@dataclass(frozen=True)
class Finding:
    """Its text is flattened and redacted."""

    commit: str
    subject: str
    author: str
    date: str  # ISO 8601
    found: list[str]
    pushed: bool  # a remote-tracking branch holds it


def audit(root: str, policy: Policy, revision_range: str | None = None) -> list[Finding]:
    """Newest first. Without a range, the history of HEAD."""
    git = Git(root)
    shown = flatten(revision_range or "HEAD", 100)
    advice = "Give a revision or a range such as origin/main..HEAD."
    if revision_range and (revision_range.startswith("-") or "\0" in revision_range):
        raise UmpireError(f"`{shown}` is not a revision range. {advice}")
    try:
        git.run("rev-parse", "--git-dir")
    except GitError as error:
        raise UmpireError(f"Cannot read a git repository here: {error}. Run this inside one.") from None
    revisions = [revision_range] if revision_range else ["--ignore-missing", "HEAD"]
    try:
        log = git.run(
            "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=" + "%x00".join(_FIELDS), *revisions, "--"
        )
        unpushed = set(git.run("rev-list", *revisions, "--not", "--remotes", "--").split())
    except GitError:
        raise UmpireError(f"Git cannot list the commits of `{shown}`. {advice}") from None
    fields = log.split("\0")
    findings = []
    for end in range(len(_FIELDS), len(fields) + 1, len(_FIELDS)):
        commit, author, date, message = fields[end - len(_FIELDS) : end]
        if found := violations(message, policy):
            subject = _shown(message.partition("\n")[0])
            findings.append(Finding(commit, subject, _shown(author), date, found, pushed=commit not in unpushed))
    return findings


def _shown(text: str) -> str:
    return flatten(redact(text), 120)
