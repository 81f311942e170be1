"""The trials that were mined from one repository. Its first commit names it, so every clone has the same ones."""

from dataclasses import replace

from umpire.evidence import store
from umpire.evidence.body import Evidence, load
from umpire.evidence.trial import Trial
from umpire.system.git import Git, GitError
from umpire.system.project import Project


def evidence_of(project: Project | None) -> Evidence | None:
    """The trials on tasks mined from this project, or None if there are none. It does not create the store."""
    if not (project and project.in_git and store.has_mined_trials()):
        return None
    try:
        first_commit = Git(project.root).first_commit()
    except GitError:
        return None
    with store.Store() as opened:
        return mined_from(load(opened), first_commit)


def mined_from(whole: Evidence, first_commit: str) -> Evidence | None:
    own = [trial for trial in whole.trials.values() if trial.first_commit == first_commit]
    return replace(whole, trials={trial.id: trial for trial in _of_latest_programs(own)}) if own else None


def unmined(whole: Evidence) -> Evidence:
    """The trials that belong to no repository, which every repository may learn from."""
    return replace(whole, trials={id: trial for id, trial in whole.trials.items() if not trial.first_commit})


def _of_latest_programs(trials: list[Trial]) -> list[Trial]:
    """For each arm and task, keeps only the trials of the harness version that was evaluated last."""
    latest = {(trial.arm, trial.scenario): trial.harness_version for trial in trials if trial.status != "unavailable"}
    return [
        trial
        for trial in trials
        if latest.get((trial.arm, trial.scenario), trial.harness_version) == trial.harness_version
    ]
