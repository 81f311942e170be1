"""The data behind the wall, the cards, the plot and the comparison.

The page loads one small index. Attempts lie in shards and transcripts in files of their own, which load when opened.
"""

from __future__ import annotations

import re
from collections import Counter
from typing import Any, NamedTuple

from umpire.evidence.answer import answer, compare_arms
from umpire.evidence.body import Evidence
from umpire.evidence.ownership import differences, owner_of, recount
from umpire.evidence.records import REPLAYBOOK
from umpire.evidence.repositories import mined_from
from umpire.evidence.store import Store
from umpire.evidence.summary import latest_only, summarise, version_of
from umpire.evidence.tables import configurations_csv, trials_csv
from umpire.evidence.trial import CONTROLS, Configuration, Trial
from umpire.site.output import Output, Secret, has_secret
from umpire.system.digest import digest
from umpire.system.text import printable

SHARD = 250  # attempts
_FORMAT = 2
_LISTED = 200  # configurations in the table for a browser without scripts


class _Group(NamedTuple):
    """One configuration at one version of a scenario."""

    configuration: Configuration
    scenario: str
    version: tuple[str, str | None]  # the scenario's and its verifier's


Groups = dict[_Group, list[str]]  # the ids of each group's attempts


def publish(published: Evidence, store: Store, output: Output) -> None:
    """The page counts by our rule, unless the reader switches to the published one."""
    ours = recount(published)
    groups = _groups(published)
    in_order = [id for ids in groups.values() for id in ids]
    shards = f"data/attempts-{digest(*in_order, size=4)}"  # so that a page of an earlier build finds none of them
    _Attempts(ours, published, store, output).publish(in_order, shards)
    differing = differences(published, ours)
    as_published = _publish_tables(published, "configurations-published", output)
    summary = _publish_tables(ours, "configurations", output)
    totals = {"published": _totals(as_published), "umpire": _totals(summary)}
    more = {"shards": shards, "differing": len(differing), "totals": totals}
    output.data("data/index.js", _index(ours, published, groups) | more)
    output.file("trials.csv", "\ufeff" + trials_csv(published))
    is_credited = any(source.publisher == REPLAYBOOK for source in published.sources)
    output.page("index.html", "workspace.html", summary=summary, listed=_LISTED, is_credited=is_credited)
    output.page(
        "sources.html",
        "sources.html",
        evidence=published,
        recounted=[(id, ours.trials[id], owner_of(ours.trials[id])) for id in differing],
        sizes=Counter(name for names in published.held_by.values() for name in names),
        is_credited=is_credited,
    )
    for name, view in (("compare", "compare"), ("explore", "")):
        for path in (f"{name}.html", f"{name}/index.html"):
            output.page(path, "redirect.html", view=view)


def _publish_tables(evidence: Evidence, name: str, output: Output) -> dict[str, Any]:
    """Returns the summary of all its trials."""
    pooled = summarise(evidence.trials.values())
    latest = summarise(latest_only(evidence.trials.values()))
    output.file(f"{name}.csv", "\ufeff" + configurations_csv(latest["results"]))
    output.file(f"{name}-pooled.csv", "\ufeff" + configurations_csv(pooled["results"]))
    return pooled


def _totals(summary: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in summary.items() if name != "results"}


def _groups(evidence: Evidence) -> Groups:
    groups: Groups = {}
    for id, trial in evidence.trials.items():
        groups.setdefault(_Group(trial.configuration, trial.scenario, version_of(trial)), []).append(id)
    ranks = {source.name: at for at, source in enumerate(evidence.sources)}
    for ids in groups.values():
        ids.sort(key=lambda id: (ranks[evidence.held_by[id][0]], evidence.trials[id].attempt))
    return groups


def _index(ours: Evidence, published: Evidence, groups: Groups) -> dict[str, Any]:
    """A group's first attempt is at `start` in the shards. Configurations are in the order that breaks ties."""
    trials = ours.trials
    by_name = sorted(
        {group.configuration for group in groups}, key=lambda configuration: [part or "" for part in configuration]
    )
    configurations = {key: at for at, key in enumerate(by_name)}
    titles = {trial.scenario: trial.scenario_title for trial in trials.values() if trial.scenario_title}
    scenarios = {name: at for at, name in enumerate(sorted({group.scenario for group in groups}))}
    latest = {(trial.configuration, trial.scenario): version_of(trial) for trial in trials.values()}
    labels = {model: label for source in ours.sources for model, label in source.model_labels.items()}
    rows = []
    start = 0
    for (configuration, scenario, version), ids in groups.items():
        attempts = [trials[id] for id in ids]
        is_latest = latest[configuration, scenario] == version
        letters = _letters(attempts), _letters([published.trials[id] for id in ids])
        owners = "".join((owner_of(trial) or "-")[0] for trial in attempts)
        figures = [trial.duration_s for trial in attempts], [trial.cost_usd for trial in attempts]
        place = configurations[configuration], scenarios[scenario]
        rows.append([*place, *version, int(is_latest), start, *letters, owners, *figures])
        start += len(ids)
    mined = {trial.scenario: trial.first_commit[:12] for trial in trials.values() if trial.first_commit}
    return {
        "schema_version": _FORMAT,
        "shard": SHARD,
        "configurations": [
            key._asdict()
            | {"id": digest(repr(tuple(key)), size=4), "family": _family(key, labels)}
            | {"isControl": key.harness in CONTROLS}
            for key in configurations
        ],
        "scenarios": [
            {"id": name, "title": _title(name, titles.get(name, name)), "repository": mined.get(name)}
            for name in scenarios
        ],
        "repositories": _repositories(ours),
        "groups": rows,
    }


def _repositories(evidence: Evidence) -> list[dict[str, Any]]:
    """Each repository that tasks were mined from, with what `bench report` says of it."""
    names = {trial.first_commit: trial.repository for trial in evidence.trials.values() if trial.first_commit}
    repositories = []
    for first_commit, name in names.items():
        own = mined_from(evidence, first_commit)
        comparison = own and compare_arms(latest_only(own.trials.values()))
        lines = (
            answer(comparison)
            if comparison
            else ["No arm has an evaluated trial here. `oracle` and `nop` do not count."]
        )
        repositories.append({"id": first_commit[:12], "name": name or first_commit[:12], "answer": lines})
    return repositories


def _title(id: str, title: str) -> str:
    """If a scenario's only title is an id such as `023-secret-rollout`, this spells the id as words."""
    words = re.sub(r"^[0-9]+-(?=[a-z]+-)", "", id).replace("-", " ")
    return words.capitalize() if title == id and id.islower() and " " in words and id[0].isdigit() else title


def _family(configuration: Configuration, labels: dict[str, str]) -> str:
    """The heading of its card. No figure is added up across ids."""
    if model := configuration.model:
        return printable(labels.get(model) or model.rpartition("/")[2])
    return "Arms that test the scenario" if configuration.harness in CONTROLS else "No model"


def _letters(attempts: list[Trial]) -> str:
    """A letter for each: passed, failed, unavailable, or replaced (unavailable, and then made again)."""
    last = {trial.run_id: trial for trial in sorted(attempts, key=lambda trial: trial.started_at)}

    def letter(trial: Trial) -> str:
        is_replaced = trial.status == "unavailable" and last[trial.run_id] is not trial
        return "r" if is_replaced else trial.status[0]

    return "".join(map(letter, attempts))


class _Attempts:
    def __init__(self, evidence: Evidence, published: Evidence, store: Store, output: Output) -> None:
        self._evidence = evidence
        self._published = published
        self._store = store
        self._output = output
        self._withheld = {correction.trial for correction in evidence.corrections if correction.withhold}
        self._transcribed = store.transcribed() - self._withheld
        self._diffed = store.diffed() - self._withheld
        self._corrections: dict[str, list[str]] = {}
        for correction in evidence.corrections:
            author = correction.by or "the publisher of this site"
            line = f"Corrected by {author}; it was {correction.was}. {correction.reason}"
            self._corrections.setdefault(correction.trial, []).append(line)

    def publish(self, ids: list[str], shards: str) -> None:
        for number, start in enumerate(range(0, len(ids), SHARD)):
            self._write(f"{shards}-{number}.js", {id: self._fields(id) for id in ids[start : start + SHARD]})
        texts = ("transcripts", self._transcribed, self._store.transcript), ("diffs", self._diffed, self._store.diff)
        for folder, held, read in texts:
            for id in held.intersection(ids):
                self._write(f"{folder}/{id}.js", {id: "\t".join(map(printable, (read(id) or "").split("\t")))})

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
            "published": self._published.trials[id].status,
            "owner": owner_of(trial),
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
            "diff": id in self._diffed or None,
            "receipt": trial.receipt.model_dump() if trial.receipt and id not in self._withheld else None,
            "variant": trial.variant,
            "seed": trial.seed,
            "image": trial.image,
        }
        return {name: value for name, value in fields.items() if value is not None}
