"""The evidence as it stands: each trial once, with the corrections and aliases applied."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from umpire.evidence.records import Alias, Correction, Entry, Source
from umpire.evidence.store import Store
from umpire.evidence.trial import Trial
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_FILLED_IN = ("provider", "harness_version", "verifier_version", "scenario_title")

Aliases = dict[tuple[str, str], str]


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
    """Every row of every source is checked. The result does not depend on the order of the imports."""
    sources = sorted(store.sources(), key=_age)
    rank = {source.name: at for at, source in enumerate(sources)}
    copies: dict[str, list[tuple[str, Trial]]] = {}
    for id, source, trial in store.trials():
        if source not in rank:
            raise UmpireError(f"{store.path} has lost the record of {source}. Import it again.")
        copies.setdefault(id, []).append((source, trial))
    published = {(each.trial, each.reason): each for source in reversed(sources) for each in source.corrections}
    corrections, trials = list(published.values())[::-1], {}
    for id, held in copies.items():
        held.sort(key=lambda each: rank[each[0]])
        trials[id] = _merged(id, held, corrections)
    trials |= _placed(trials)
    entries = store.entries()
    for each in (entry.what for entry in entries):
        if isinstance(each, Correction) and each.trial in trials:
            trials[each.trial] = _corrected(trials[each.trial], each)
            corrections.append(each)
    aliases, served_as = _aliases(entries), dict[str, str]()
    for id, trial in trials.items() if aliases else ():
        names = {field: _resolve(aliases, field, getattr(trial, field)) for field in ("model", "provider", "harness")}
        served_as |= {id: trial.model} if trial.model and names["model"] != trial.model else {}
        trials[id] = trial.model_copy(update=names)
    in_order = dict(sorted(trials.items(), key=lambda each: (each[1].started_at, each[0])))
    held_by = {id: [source for source, _ in held] for id, held in copies.items()}
    return Evidence(in_order, held_by, served_as, sources, corrections, entries, aliases)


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


def _merged(id: str, held: list[tuple[str, Trial]], corrections: list[Correction]) -> Trial:
    """The newest release speaks. What it does not record comes from the others, and what it changes is listed."""
    trial = held[0][1]
    for source, newer in held[1:]:
        if label(newer) != label(trial) and not any(each.trial == id and each.by == source for each in corrections):
            reason = "A later release gives another result."
            corrections.append(
                Correction(
                    trial=id, reason=reason, status=newer.status, category=newer.category, was=label(trial), by=source
                )
            )
        trial = newer.model_copy(update={name: getattr(newer, name) or getattr(trial, name) for name in _FILLED_IN})
    return trial


def _placed(trials: dict[str, Trial]) -> dict[str, Trial]:
    """A trial that no model answered joins the id that its arm was served under in its matrix, if there is just one."""

    def seat(trial: Trial) -> tuple[str | None, ...]:
        return trial.run_id.partition(".")[0], trial.arm, trial.provider, trial.reasoning

    served: dict[tuple[str | None, ...], set[str | None]] = {}
    for trial in trials.values():
        if trial.is_served:
            served.setdefault(seat(trial), set()).add(trial.model)
    return {
        id: trial.model_copy(update={"model": next(iter(models))})
        for id, trial in trials.items()
        if trial.is_served is False and len(models := served.get(seat(trial), ())) == 1
    }


def _corrected(trial: Trial, correction: Correction) -> Trial:
    changes: dict[str, Any] = {"message": ""} if correction.withhold else {}
    if correction.status:
        changes["status"] = correction.status
    if correction.category or correction.status == "passed":
        changes["category"] = correction.category
    return trial.model_copy(update=changes)


def _aliases(entries: Iterable[Entry]) -> Aliases:
    declared = {(each.field, each.id): each.same_as for entry in entries if isinstance(each := entry.what, Alias)}
    return {key: same_as for key, same_as in declared.items() if key[1] != same_as}


def _age(source: Source) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"[0-9]{1,18}", source.version)], source.name
