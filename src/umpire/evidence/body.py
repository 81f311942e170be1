"""The evidence as it stands: each trial once, with the corrections and aliases applied."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from umpire.evidence.records import Alias, Correction, Entry, Source
from umpire.evidence.store import Store
from umpire.evidence.trial import Trial
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_FILLED_IN = ("provider", "harness_version", "verifier_version", "scenario_title")

Aliases = dict[tuple[str, str], str]


class _Copy(NamedTuple):
    """A trial as one source has it."""

    source: str
    trial: Trial


@dataclass(frozen=True)
class Evidence:
    trials: dict[str, Trial]  # by id, the earliest first
    held_by: dict[str, list[str]]  # each trial's sources, the oldest first
    served_as: dict[str, str]  # a trial's own model id, where an alias has replaced it
    sources: list[Source]
    corrections: list[Correction]  # the publishers', then the user's
    entries: list[Entry]
    aliases: Aliases

    def find(self, name: str) -> str:
        """A trial's id, from the start of it or from its `run_id`."""
        found = [id for id, trial in self.trials.items() if name and (id.startswith(name) or trial.run_id == name)]
        if len(found) != 1:
            these = f"names {len(found)} trials: {', '.join(found[:6])}" if found else "names no trial"
            raise UmpireError(f"`{flatten(name, 80)}` {these}. Give an id from `umpire evidence export`.")
        return found[0]

    def check_alias(self, alias: Alias) -> None:
        """Raises UmpireError for an id that no trial has, or a circle."""
        known = {getattr(trial, alias.field) for trial in self.trials.values()}
        if alias.id not in known and (alias.field, alias.id) not in self.aliases:
            raise UmpireError(
                f"No trial has the {alias.field} `{flatten(alias.id, 80)}`. See `umpire evidence summary`."
            )
        _resolve(_aliases([*self.entries, Entry(at=0, what=alias)]), alias.field, alias.id)


def load(store: Store) -> Evidence:
    """Reads the store, and checks every row of every source. The result does not depend on the order of the imports."""
    sources = sorted(store.sources(), key=_age)
    rank = {source.name: at for at, source in enumerate(sources)}
    copies: dict[str, list[_Copy]] = {}
    for id, source, trial in store.trials():
        if source not in rank:
            raise UmpireError(f"{store.path} has lost the record of {source}. Import it again.")
        copies.setdefault(id, []).append(_Copy(source, trial))
    corrections = _published_corrections(sources)
    trials = {}
    for id, held in copies.items():
        held.sort(key=lambda copy: rank[copy.source])
        trials[id] = _merged(id, held, corrections)
    trials |= _under_served_models(trials)
    entries = store.entries()
    for correction in (entry.what for entry in entries):
        if isinstance(correction, Correction) and correction.trial in trials:
            trials[correction.trial] = _corrected(trials[correction.trial], correction)
            corrections.append(correction)
    aliases = _aliases(entries)
    served_as: dict[str, str] = {}
    if aliases:
        for id, trial in trials.items():
            trials[id] = _renamed(trial, aliases)
            if trial.model and trials[id].model != trial.model:
                served_as[id] = trial.model
    in_order = {id: trials[id] for id in sorted(trials, key=lambda id: (trials[id].started_at, id))}
    held_by = {id: [copy.source for copy in held] for id, held in copies.items()}
    return Evidence(in_order, held_by, served_as, sources, corrections, entries, aliases)


def _published_corrections(sources: list[Source]) -> list[Correction]:
    """Later releases repeat a correction. It is listed once, as the oldest source gives it."""
    distinct = {
        (correction.trial, correction.reason): correction
        for source in reversed(sources)
        for correction in source.corrections
    }
    return list(reversed(distinct.values()))


def _renamed(trial: Trial, aliases: Aliases) -> Trial:
    names = {field: _resolve(aliases, field, getattr(trial, field)) for field in ("model", "provider", "harness")}
    return trial.model_copy(update=names)


def _resolve(aliases: Aliases, field: str, id: str | None) -> str | None:
    seen: list[str] = []
    while id and (field, id) in aliases:
        if id in seen:
            raise UmpireError(f"That alias would make a circle: {' -> '.join([*seen, id])}. End one of them first.")
        seen.append(id)
        id = aliases[field, id]
    return id


def label(trial: Trial) -> str:
    return f"{trial.status} ({trial.category})" if trial.category else trial.status


def _merged(id: str, held: list[_Copy], corrections: list[Correction]) -> Trial:
    """The newest copy wins, and older ones fill its gaps. A changed result is added to `corrections`."""
    trial = held[0].trial
    for source, newer in held[1:]:
        if label(newer) != label(trial) and not any(made.trial == id and made.by == source for made in corrections):
            reason = "A later release gives another result."
            corrections.append(
                Correction(
                    trial=id, reason=reason, status=newer.status, category=newer.category, was=label(trial), by=source
                )
            )
        trial = newer.model_copy(update={name: getattr(newer, name) or getattr(trial, name) for name in _FILLED_IN})
    return trial


def _under_served_models(trials: dict[str, Trial]) -> dict[str, Trial]:
    """A trial that got no reply takes the model id that its arm was served in that matrix, if there is only one."""

    def seat(trial: Trial) -> tuple[str | None, ...]:
        return trial.run_id.partition(".")[0], trial.arm, trial.provider, trial.reasoning

    served: dict[tuple[str | None, ...], set[str | None]] = {}
    for trial in trials.values():
        if trial.is_served:
            served.setdefault(seat(trial), set()).add(trial.model)
    renamed = {}
    for id, trial in trials.items():
        if trial.is_served is False:
            models = served.get(seat(trial), set())
            if len(models) == 1:
                renamed[id] = trial.model_copy(update={"model": next(iter(models))})
    return renamed


def _corrected(trial: Trial, correction: Correction) -> Trial:
    changes: dict[str, Any] = {"message": ""} if correction.withhold else {}
    if correction.status:
        changes["status"] = correction.status
    if correction.category or correction.status == "passed":
        changes["category"] = correction.category
    return trial.model_copy(update=changes)


def _aliases(entries: Iterable[Entry]) -> Aliases:
    """The latest entry for an id counts. One that makes an id the same as itself ends the alias."""
    aliases = [entry.what for entry in entries if isinstance(entry.what, Alias)]
    latest = {(alias.field, alias.id): alias.same_as for alias in aliases}
    return {(field, id): same_as for (field, id), same_as in latest.items() if id != same_as}


def _age(source: Source) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", source.version)], source.name
