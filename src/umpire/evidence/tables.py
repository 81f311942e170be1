"""Evidence as CSV. A cell that a spreadsheet would take for a formula gets a quote before it."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from umpire.evidence.body import Evidence
from umpire.evidence.ownership import owner_of, recount
from umpire.system.redact import redact
from umpire.system.text import printable

FORMAT = 1
_TRIAL = (
    "id run_id started_at attempt scenario scenario_version verifier_version harness provider model served_as "
    "reasoning status category message duration_s input_tokens output_tokens cache_read_tokens cost_usd "
    "sources corrected seed territory image status_by_umpire owner"
).split()
_CONFIGURATION = (
    "harness provider model reasoning trials evaluated unavailable passed pass_rate interval_low interval_high "
    "median_duration_s cost_per_repair_usd priced scenarios pooled_versions"
).split()


def trials_csv(evidence: Evidence) -> str:
    corrected = {correction.trial for correction in evidence.corrections}
    ours = recount(evidence).trials
    rows = (
        vars(trial)
        | {
            "id": id,
            "started_at": trial.started_at.isoformat(),
            "served_as": None if trial.is_served is False else evidence.served_as.get(id, trial.model),
            "sources": evidence.held_by[id],
            "corrected": int(id in corrected),
            "status_by_umpire": ours[id].status,
            "owner": owner_of(ours[id]),
        }
        for id, trial in evidence.trials.items()
    )
    return _csv(_TRIAL, rows)


def configurations_csv(results: Iterable[dict[str, Any]]) -> str:
    rows = []
    for result in results:
        low, high = result["interval"] or (None, None)
        rows.append(result | {"interval_low": low, "interval_high": high})
    return _csv(_CONFIGURATION, rows)


def _csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, "schema_version"])
    writer.writerows([*(_cell(row[name]) for name in columns), FORMAT] for row in rows)
    return redact(text.getvalue(), guess=False)


def _cell(value: object) -> object:
    value = "; ".join(value) if isinstance(value, list) else value
    if not isinstance(value, str):
        return round(value, 8) if isinstance(value, float) else value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
