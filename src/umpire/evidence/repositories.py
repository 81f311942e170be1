"""The trials that were mined from one repository. Its first commit names it, so every clone has the same ones."""

from dataclasses import replace

from umpire.evidence import store
from umpire.evidence.body import Evidence, load
from umpire.system.git import Git, GitError
from umpire.system.project import Project


def evidence_of(project: Project | None) -> Evidence | None:
    """None if there is none. It creates no store."""
    if not (project and project.in_git and store.has_mined_trials()):
        return None
    try:
        first_commit = Git(project.root).first_commit()
    except GitError:
        return None
    with store.Store() as opened:
        whole = load(opened)
    trials = {id: trial for id, trial in whole.trials.items() if trial.first_commit == first_commit}
    return replace(whole, trials=trials) if trials else None
