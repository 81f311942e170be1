"""Draws a scenario's names, ports and fault from a seed, so that a memorised repair does not fit."""

import re
import secrets
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from umpire.sandbox import trees
from umpire.system.documents.manifests import Table, refusal
from umpire.system.errors import UmpireError
from umpire.system.text import decode

FAULT, FAULTS = "fault", "faults"  # the variable, and the folder that has one folder for each of its values
PLACEHOLDER = re.compile(r"\{\{([a-z][a-z0-9_]*)\}\}")
_WORD = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}")

Variant = dict[str, str]


class Span(Table):
    """A range of whole numbers that includes both ends."""

    min: Annotated[int, Field(ge=0)]
    max: Annotated[int, Field(lt=10**12)]

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.min > self.max:
            raise refusal("`min` is above `max`. Swap them.")
        return self


def _values(given: object) -> list[str] | Span:
    if isinstance(given, dict):
        return Span.model_validate(given)
    if isinstance(given, list) and given and all(isinstance(word, str) and _WORD.fullmatch(word) for word in given):
        return given
    raise refusal("list one word or more, in quotes, of letters, digits and `_.:-`. Or give { min = 1, max = 9 }.")


def _are_named_well(choices: dict[str, list[str] | Span]) -> dict[str, list[str] | Span]:
    for name in choices:
        if name == FAULT or not PLACEHOLDER.fullmatch("{{" + name + "}}"):
            raise refusal(f"a name is lower-case letters, digits and `_`, and is not `{FAULT}`. Rename it.", name)
    return choices


Choices = Annotated[dict[str, Annotated[list[str] | Span, BeforeValidator(_values)]], AfterValidator(_are_named_well)]


def new_seed() -> str:
    return secrets.token_hex(4)


def checked_seed(seed: str) -> str:
    if not _WORD.fullmatch(seed):
        raise UmpireError("A seed is up to 64 letters, digits, dots and dashes, as in: --seed 7")
    return seed


def draw(choices: Mapping[str, Sequence[str] | Span], seed: str, attempt: int) -> Variant:
    """Attempts go round each list, so that N attempts meet N faults. Two numbers differ if their spans allow it."""
    variant: Variant = {}
    for name, values in sorted(choices.items()):
        if isinstance(values, Span):
            size = values.max - values.min + 1
            first = _number(seed, name, str(attempt))
            numbers = [str(values.min + (first + step) % size) for step in range(len(variant) + 1)]
            variant[name] = next((number for number in numbers if number not in variant.values()), numbers[0])
        else:
            variant[name] = values[(_number(seed, name) + attempt) % len(values)]
    return variant


def fill(text: str, variant: Variant) -> str:
    """Other text in double braces stays, since a scenario may hold templates of its own."""
    return PLACEHOLDER.sub(lambda found: variant.get(found[1], found[0]), text)


def near_misses(text: str, names: Sequence[str]) -> dict[str, str]:
    """Each word in double braces that would not be filled and looks like one of `names`, with that name."""
    misses = {}
    for found in re.finditer(r"\{\{ *(\w+) *\}\}", text):
        close = get_close_matches(found[1].lower(), names, 1, cutoff=0.75)
        if close and found[0] != "{{" + close[0] + "}}":
            misses[found[0]] = close[0]
    return misses


def write(source: Path, target: Path, variant: Variant, wanted: trees.Wanted) -> None:
    """Copies a scenario's folder with its placeholders filled, and with the drawn fault's folder laid over it."""
    layers = [trees.entries(source, lambda name: wanted(name) and name != FAULTS)]
    if FAULT in variant:
        layers.append(trees.entries(source / FAULTS / variant[FAULT], wanted))
    target.mkdir(parents=True)
    for name, path in (entry for layer in layers for entry in layer):
        place = target / fill(name, variant)
        if not place.parent.resolve().is_relative_to(target.resolve()):
            raise UmpireError(f"{path} would be written through a link. Replace the link with a folder.")
        if path.is_dir() and not path.is_symlink():
            place.mkdir(exist_ok=True)
            continue
        place.unlink(missing_ok=True)
        if path.is_symlink():
            place.symlink_to(fill(str(path.readlink()), variant))
        else:
            place.write_bytes(_filled(path.read_bytes(), variant))
            place.chmod(path.stat().st_mode & 0o777)


def _filled(data: bytes, variant: Variant) -> bytes:
    text = decode(data)
    filled = fill(text, variant)
    return data if filled == text else filled.encode(errors="surrogateescape")


def _number(*texts: str) -> int:
    return int(trees.sha256(*texts), 16)
