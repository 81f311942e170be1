"""Takes matrices and releases into the store. Importing the same again changes nothing."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from umpire.evidence.records import OURS, Source
from umpire.evidence.replaybook import Release
from umpire.evidence.store import Store
from umpire.evidence.trial import MAX_TRANSCRIPT, Trial
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes
from umpire.system.redact import REDACTED, redact
from umpire.system.text import decode, flatten

MAX_BYTES = 256 * 1024 * 1024
_NAMES = (
    "run_id scenario scenario_version verifier_version harness harness_version provider model reasoning arm category "
    "seed territory image"
).split()


@dataclass(frozen=True)
class Imported:
    source: str
    trials: int
    new: int
    warnings: list[str]


@dataclass
class _Batch:
    source: Source
    trials: list[Trial] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_paths(paths: Iterable[str | os.PathLike[str]]) -> list[Imported]:
    """A path is a release, a trial, a matrix's folder or a folder of those. All are read before any is stored."""
    batches: dict[str, _Batch] = {}
    clean = lru_cache(maxsize=4096)(redact)
    for file in (file for path in paths for file in _files(Path(path))):
        read = _read(file)
        source = Source.model_validate_json(json.dumps(_redacted(read.source.model_dump())))
        batch = batches.setdefault(source.name, _Batch(source))
        batch.warnings += read.warnings
        for trial in read.trials:
            safe = _without_secrets(trial, file, clean)
            batch.trials.append(safe)
            if safe.message.count(REDACTED) > trial.message.count(REDACTED) or safe.transcript != trial.transcript:
                batch.warnings.append(f"A secret was taken out of the trial {trial.id}. It is still in {file}.")
    with Store() as store:
        counts = store.add((batch.source, batch.trials) for batch in batches.values())
    return [
        Imported(batch.source.name, len({trial.id for trial in batch.trials}), new, batch.warnings)
        for batch, new in zip(batches.values(), counts, strict=True)
    ]


def _without_secrets(trial: Trial, file: Path, clean: Callable[[str], str]) -> Trial:
    """Redacts its texts, and refuses a secret in a name. `clean` is a cached `redact`, for texts that repeat."""
    names = [getattr(trial, name) or "" for name in _NAMES] + [*trial.verification]
    if any(clean(name) != name for name in names):
        raise UmpireError(f"{file}: a name in the trial {trial.id} holds a secret. Take it out of the file.")
    texts = {
        "message": clean(trial.message)[:2000],
        "scenario_title": clean(trial.scenario_title)[:300],
        "transcript": trial.transcript and redact(trial.transcript)[:MAX_TRANSCRIPT],
        "diff": trial.diff and redact(trial.diff),
    }
    return trial.model_copy(update=texts)


def _files(path: Path) -> Iterator[Path]:
    if path.name == "matrix.json" and path.with_name("trials").is_dir():
        path = path.parent
    if not path.is_dir():
        yield path
    elif (path / "trials").is_dir():
        yield from sorted((path / "trials").glob("*.json"))
    elif inside := sorted([*path.glob("*.json"), *(trials.parent for trials in path.glob("*/trials"))]):
        yield from (file for child in inside for file in _files(child))
    else:
        raise UmpireError(f"{path} holds no release and no trials. Name a JSON file, or a matrix's folder.")


def _read(file: Path) -> _Batch:
    try:
        data = read_bytes(os.fspath(file), MAX_BYTES)
        if data is None:
            raise UmpireError(f"{file} does not exist. Check its name.")
        document = json.loads(decode(data).encode())
    except (ValueError, RecursionError) as error:
        raise UmpireError(f"{file} is not valid UTF-8 JSON: {flatten(str(error), 200)}. Fetch it again.") from None
    if not isinstance(document, dict) or not document.keys() & {"runs", "run_id"}:
        raise UmpireError(f"{file} is neither a Replaybook release nor a trial. Name one of those.")
    version = document.get("schema_version")
    if type(version) is int and version > 1:
        raise UmpireError(f"{file} has format {version}, and this Umpire reads format 1. Upgrade Umpire.")
    try:
        if "runs" in document:
            release = Release.model_validate(document)
            trials = release.trials()
            return _Batch(release.source(trials), trials, release.oddities())
        folder = file.resolve().parent
        name = f"{OURS} {(folder.parent if folder.name == 'trials' else folder).name}"
        return _Batch(Source(publisher=OURS, name=flatten(name, 200)), [Trial.model_validate(document)])
    except ValidationError as error:
        raise UmpireError("\n".join(_problems(file, error.errors()[:5]))) from None


def _problems(file: Path, errors: Sequence[Any]) -> Iterator[str]:
    for error in errors:
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
        yield f"{file}: {flatten(redact(place), 120)}: {error['msg']}. Correct it, or fetch the file again."


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {redact(key): _redacted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redact(value) if isinstance(value, str) else value
