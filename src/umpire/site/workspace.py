"""The data behind the wall, the cards, the plot and the comparison.

The page loads one small index. Attempts lie in shards and transcripts in files of their own, which load when opened.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from umpire.evidence.body import Evidence
from umpire.evidence.records import REPLAYBOOK
from umpire.evidence.store import Store
from umpire.evidence.summary import summarise, version_of
from umpire.evidence.tables import configurations_csv, trials_csv
from umpire.evidence.trial import Configuration, Trial
from umpire.site.output import Output, Secret, has_secret
from umpire.system.digest import digest
from umpire.system.text import printable

SHARD = 250  # attempts
_FORMAT = 1
_LISTED = 200  # configurations in the table for a browser without scripts


def publish(evidence: Evidence, store: Store, output: Output) -> None:
    groups: dict[tuple[Configuration, str, str, str | None], list[str]] = {}
    for id, trial in evidence.trials.items():
        groups.setdefault((trial.configuration, trial.scenario, *version_of(trial)), []).append(id)
    ranks = {source.name: at for at, source in enumerate(evidence.sources)}
    for ids in groups.values():
        ids.sort(key=lambda id: (ranks[evidence.held_by[id][0]], evidence.trials[id].attempt))
    _Attempts(evidence, store, output).publish([id for ids in groups.values() for id in ids])
    output.data("data/index.js", _index(evidence, groups))
    summary = summarise(evidence.trials.values())
    is_credited = any(source.publisher == REPLAYBOOK for source in evidence.sources)
    output.page("index.html", "workspace.html", summary=summary, listed=_LISTED, is_credited=is_credited)
    sizes = Counter(name for names in evidence.held_by.values() for name in names)
    output.page("sources.html", "sources.html", evidence=evidence, sizes=sizes, is_credited=is_credited)
    for name, view in (("compare", "compare"), ("explore", "")):
        for path in (f"{name}.html", f"{name}/index.html"):
            output.page(path, "redirect.html", view=view)
    output.file("trials.csv", "\ufeff" + trials_csv(evidence))
    output.file("configurations.csv", "\ufeff" + configurations_csv(summary["results"]))


def _index(evidence: Evidence, groups: dict[tuple[Configuration, str, str, str | None], list[str]]) -> dict[str, Any]:
    """A group is the attempts of one configuration at one version of a scenario. Its first is at `start`."""
    trials = evidence.trials
    configurations = {key: at for at, key in enumerate(dict.fromkeys(key[0] for key in groups))}
    titles = {trial.scenario: trial.scenario_title for trial in trials.values() if trial.scenario_title}
    scenarios = {name: at for at, name in enumerate(sorted({key[1] for key in groups}))}
    latest = {(trial.configuration, trial.scenario): version_of(trial) for trial in trials.values()}
    labels = {model: label for source in evidence.sources for model, label in source.model_labels.items()}
    rows, start = [], 0
    for (configuration, scenario, *version), ids in groups.items():
        attempts = [trials[id] for id in ids]
        is_latest = latest[configuration, scenario] == tuple(version)
        figures = [each.duration_s for each in attempts], [each.cost_usd for each in attempts]
        place = configurations[configuration], scenarios[scenario]
        rows.append([*place, *version, int(is_latest), start, _letters(attempts), *figures])
        start += len(ids)
    return {
        "schema_version": _FORMAT,
        "shard": SHARD,
        "configurations": [
            key._asdict() | {"id": digest(repr(tuple(key)), size=4), "family": _family(key, labels)}
            for key in configurations
        ],
        "scenarios": [{"id": name, "title": _title(name, titles.get(name, name))} for name in scenarios],
        "groups": rows,
    }


def _title(id: str, title: str) -> str:
    """A scenario that has none but its id, such as `023-secret-rollout`, gets that in words."""
    words = re.sub(r"^[0-9]+-(?=[a-z]+-)", "", id).replace("-", " ")
    return words.capitalize() if title == id and id.islower() and " " in words and id[0].isdigit() else title


def _family(configuration: Configuration, labels: dict[str, str]) -> str:
    """It only puts cards together. No figure is added up across ids."""
    model = configuration.model
    return printable(labels.get(model) or model.rpartition("/")[2]) if model else "Controls"


def _letters(attempts: list[Trial]) -> str:
    """Passed, failed or unavailable; or replaced, for an unavailable attempt that was made again."""
    last = {trial.run_id: trial for trial in sorted(attempts, key=lambda each: each.started_at)}
    return "".join(
        "r" if each.status == "unavailable" and last[each.run_id] is not each else each.status[0] for each in attempts
    )


class _Attempts:
    def __init__(self, evidence: Evidence, store: Store, output: Output) -> None:
        self._evidence, self._store, self._output = evidence, store, output
        self._transcribed = store.transcribed() - {each.trial for each in evidence.corrections if each.withhold}
        self._corrections: dict[str, list[str]] = {}
        for each in evidence.corrections:
            line = f"Corrected by {each.by or 'the publisher of this site'}; it was {each.was}. {each.reason}"
            self._corrections.setdefault(each.trial, []).append(line)

    def publish(self, ids: list[str]) -> None:
        for number, start in enumerate(range(0, len(ids), SHARD)):
            self._write(f"data/attempts-{number}.js", {id: self._fields(id) for id in ids[start : start + SHARD]})
        for id in self._transcribed.intersection(ids):
            text = "\t".join(map(printable, (self._store.transcript(id) or "").split("\t")))
            self._write(f"transcripts/{id}.js", {id: text})

    def _write(self, path: str, by_trial: dict[str, Any]) -> None:
        try:
            self._output.data(path, list(by_trial.values()))
        except Secret:
            id = next((id for id, value in by_trial.items() if has_secret(value)), "")
            fix = f"Run `umpire evidence correct {id} --withhold --reason ...`"
            raise Secret(f"the trial {id}", fix) from None

    def _fields(self, id: str) -> dict[str, Any]:
        trial, evidence = self._evidence.trials[id], self._evidence
        fields = {
            "id": id,
            "attempt": trial.attempt,
            "started": trial.started_at.timestamp(),
            "status": trial.status,
            "category": trial.category,
            "message": trial.message,
            "stages": [*trial.verification.items()],
            "timedOut": trial.timed_out or None,
            "seconds": trial.duration_s,
            "cost": trial.cost_usd,
            "tokens": [trial.input_tokens, trial.cache_read_tokens, trial.output_tokens],
            "servedAs": evidence.served_as.get(id),
            "sources": evidence.held_by[id],
            "corrections": self._corrections.get(id),
            "transcript": id in self._transcribed or None,
        }
        return {name: value for name, value in fields.items() if value is not None}
