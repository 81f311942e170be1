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
    """Whose failure a trial was, once it has been recounted by our rule. None if it passed."""
    if trial.status == "passed":
        return None
    if trial.status == "failed":
        return Owner.MODEL
    kind = KINDS.get(trial.category or "")
    owner = kind.owner if kind else _published_owner(trial)
    # An unavailable trial is never the model's failure: its territory or verifier failed, or a person corrected it.
    return Owner.SCENARIO if owner is Owner.MODEL else owner


def recount(evidence: Evidence) -> Evidence:
    """Applies our rule to published failures. Our own trials follow it already, and the user's corrections stand."""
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
