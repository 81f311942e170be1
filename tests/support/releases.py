"""Small releases in Replaybook's format, and trials in ours."""

import json
from datetime import UTC, datetime, timedelta

from umpire.evidence.trial import Trial

START = datetime(2026, 8, 1, tzinfo=UTC)
_STATUSES = {"p": "passed", "f": "failed", "u": "unavailable"}


def runs(letters, model="acme/one", scenario="nginx", day=0, **fields):
    """One for each letter: passed, failed or unavailable."""
    return [
        {
            "run_id": f"{scenario}-{model}-{number}",
            "started_at": (START + timedelta(day, 60 * number)).isoformat(),
            "attempt": number,
            "scenario": scenario,
            "scenario_version": 1,
            "agent": "claux",
            "model": model,
            "trial_status": "unavailable" if letter == "u" else "evaluated",
            "reward": int(letter == "p"),
            "failure_category": {"f": "backlog_lost", "u": "provider_unavailable"}.get(letter),
            "agent_duration_seconds": 10 * number,
            "usage": {"cost_usd": 0.5},
            **fields,
        }
        for number, letter in enumerate(letters, 1)
    ]


def release(folder, version, runs, *, verifier=1, provider=None, **fields):
    harness = provider and {"id": "claux", "provider": provider}
    compatibility = {"harness_version": verifier, "agent_harness": harness}
    path = folder / f"{version}.json"
    path.write_text(
        json.dumps({"schema_version": 1, "version": version, "compatibility": compatibility, "runs": runs} | fields)
    )
    return path


def matrix(folder, letters, *, attempts=None, **fields):
    (folder / "trials").mkdir(parents=True, exist_ok=True)
    fields = {
        "scenario": "nginx",
        "scenario_version": "a1",
        "harness": "codex",
        "provider": "openai",
        "model": "m",
    } | fields
    for at, (letter, number) in enumerate(zip(letters, attempts or range(1, len(letters) + 1), strict=True)):
        run_id, started = f"{fields['scenario']}-{fields['model']}-{number}", START + timedelta(minutes=at)
        trial = Trial(run_id=run_id, started_at=started, attempt=number, status=_STATUSES[letter], **fields)
        (folder / f"trials/{trial.id}.json").write_text(trial.model_dump_json())
    return folder
