"""Whose failure a trial was, and what a published trial counts as by Umpire's rule: only the model's failures count."""

from dataclasses import replace

from umpire.evidence.body import Evidence
from umpire.evidence.records import REPLAYBOOK
from umpire.evidence.trial import Trial
from umpire.failures.kinds import KINDS, Kind, Owner
from umpire.failures.provider_errors import classify_message

_RUNTIME_ERROR, _TIMEOUT = "agent_runtime_error", "agent_timeout"  # two of Replaybook's categories
_OWNERS = {
    "provider_": Owner.PROVIDER,
    "authentication": Owner.PROVIDER,
    "agent_result_": Owner.HARNESS,
    "guest_boot_": Owner.SCENARIO,
}  # by how a category of Replaybook's begins


def owner_of(trial: Trial) -> Owner | None:
    """Of a trial that is counted by our rule. None if it passed."""
    if trial.status != "unavailable":
        return Owner.MODEL if trial.status == "failed" else None
    kind = KINDS.get(trial.category or "")
    owner = kind.owner if kind else _published_owner(trial)
    return Owner.SCENARIO if owner is Owner.MODEL else owner  # its machine or its verifier, or a person's say-so


def recount(evidence: Evidence) -> Evidence:
    """Our own trials follow our rule already, and a status that the user has corrected stands."""
    imported = {source.name for source in evidence.sources if source.publisher == REPLAYBOOK}
    corrected = {correction.trial for correction in evidence.corrections if correction.status and not correction.by}
    recounted = {
        id: _recounted(trial)
        for id, trial in evidence.trials.items()
        if trial.status == "failed" and id not in corrected and imported.issuperset(evidence.held_by[id])
    }
    return replace(evidence, trials=evidence.trials | recounted)


def differences(published: Evidence, ours: Evidence) -> list[str]:
    """The ids of the trials that the two rules count differently."""
    return [id for id, trial in published.trials.items() if trial.status != ours.trials[id].status]


def _recounted(failed: Trial) -> Trial:
    if failed.category == _TIMEOUT and failed.verification.get("reboot") and all(failed.verification.values()):
        return failed.model_copy(update={"status": "passed"})  # work that verifies has passed, however the arm ended
    if _published_owner(failed) is not Owner.MODEL:
        return failed.model_copy(update={"status": "unavailable"})
    return failed


def _published_owner(trial: Trial) -> Owner:
    category = trial.category or ""
    if category == _RUNTIME_ERROR:
        return _owner_of_error(trial.message)
    return next((owner for start, owner in _OWNERS.items() if category.startswith(start)), Owner.MODEL)


def _owner_of_error(message: str) -> Owner:
    """Older releases have one category for every error that ended the harness, so the message must tell."""
    failure = classify_message(message, now=0)
    if failure and failure.kind.owner is Owner.MODEL and failure.kind is not Kind.POLICY_REJECTION:
        return Owner.MODEL
    return Owner.PROVIDER if failure or "API error" in message else Owner.HARNESS
