"""Reads a release published by Replaybook. Each trial keeps the status that it was published with."""

from __future__ import annotations

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, BeforeValidator, Field, model_validator

from umpire.evidence.records import REPLAYBOOK, Correction, Source
from umpire.evidence.trial import Amount, Count, Name, Status, Trial

Version = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
_STAGES = {"immediate_http": "immediate", "service_restart": "restart", "host_reboot": "reboot"}


class _Usage(BaseModel):
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cost_usd: Amount | None = None


class _Run(BaseModel):
    run_id: Name
    started_at: AwareDatetime
    attempt: Count = 1
    scenario: Name
    scenario_version: Version
    agent: Name
    model: Name
    reasoning_effort: Name | None = None
    trial_status: Literal["evaluated", "unavailable"]
    reward: Literal[0, 1] | None
    failure: str | None = None
    failure_category: Name | None = None
    agent_duration_seconds: Amount | None = None
    usage: _Usage | None = None
    verification: dict[str, Any] | None = None

    @property
    def status(self) -> Status:
        if self.trial_status == "unavailable":
            return "unavailable"
        return "passed" if self.reward else "failed"


class _Harness(BaseModel):
    id: Name | None = None
    provider: Name | None = None
    version: Version | None = None


class _Compatibility(BaseModel):
    """Its "harness" is the host that sets up and verifies a trial. The agent is its `agent_harness`."""

    agent_harness: _Harness | None = None
    harness_version: Version | None = None
    harness_versions: list[Version] | None = None


class _Correction(BaseModel):
    run_id: Name
    reason: str = ""
    original: dict[str, Any] = {}


class Release(BaseModel):
    schema_version: Literal[1]
    version: Version
    runs: list[_Run]
    title: str = ""
    description: str = ""
    notes: list[str] = []
    compatibility: _Compatibility = Field(default_factory=_Compatibility)
    corrections: list[_Correction] = []
    model_labels: dict[Name, Name] = {}
    scenario_labels: dict[str, str] = {}
    totals: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in given.items() if value is not None}

    def trials(self) -> list[Trial]:
        return [self._trial(run) for run in self.runs]

    def source(self, trials: list[Trial]) -> Source:
        corrected = {correction.run_id: correction for correction in self.corrections}
        corrections = [
            self._correction(trial, corrected[trial.run_id]) for trial in trials if trial.run_id in corrected
        ]
        return Source(
            publisher=REPLAYBOOK,
            name=f"{REPLAYBOOK} {self.version}"[:300],
            version=self.version,
            title=self.title[:5000],
            description=self.description[:5000],
            notes=[note[:5000] for note in [*self.oddities(), *self.notes]],
            model_labels=self.model_labels,
            corrections=corrections,
        )

    def oddities(self) -> list[str]:
        counts = Counter[str](run.status for run in self.runs)
        found = counts | Counter(trials=len(self.runs), evaluated=counts["passed"] + counts["failed"])
        return [
            f"Its totals give {name} as {self.totals[name]}, and its runs as {found[name]}. The runs are used."
            for name in ("trials", "evaluated", "passed", "unavailable")
            if self.totals.get(name, found[name]) != found[name]
        ]

    def _correction(self, trial: Trial, made: _Correction) -> Correction:
        was = made.original.get("failure_category") or made.original.get("failure") or ""
        return Correction(
            trial=trial.id,
            reason=made.reason[:5000],
            status=trial.status,
            category=trial.category,
            was=str(was)[:300],
            by=f"{REPLAYBOOK} {self.version}",
        )

    def _trial(self, run: _Run) -> Trial:
        """A release that was run under several verifiers does not say which ran a trial, so it gets them all."""
        agent = self.compatibility.agent_harness
        if not agent or agent.id not in (None, run.agent):
            agent = _Harness()
        stages = run.verification or {}
        verifiers = self.compatibility.harness_versions or [self.compatibility.harness_version or ""]
        held = {ours: stages[name] for name, ours in _STAGES.items() if type(stages.get(name)) is bool}
        return Trial(
            run_id=run.run_id,
            started_at=run.started_at,
            attempt=run.attempt,
            scenario=run.scenario,
            scenario_version=run.scenario_version,
            verifier_version="+".join(verifiers) or None,
            scenario_title=self.scenario_labels.get(run.scenario, "")[:300],
            harness=run.agent,
            harness_version=agent.version,
            provider=agent.provider,
            model=run.model,
            reasoning=run.reasoning_effort,
            status=run.status,
            category=run.failure_category,
            message=(run.failure or "")[:2000].encode(errors="replace").decode(),  # a cut can leave half an emoji
            verification=held,
            timed_out=bool(stages.get("after_agent_timeout")) or run.failure_category == "agent_timeout",
            duration_s=run.agent_duration_seconds,
            **vars(run.usage or _Usage()),
        )
