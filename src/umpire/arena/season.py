"""A season's manifest: its fleet, its arenas and its rules."""

from __future__ import annotations

import re
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from umpire.evidence.trial import CONTROLS
from umpire.harnesses import REGISTRY
from umpire.harnesses.running.arms import BUILT_IN
from umpire.system.documents.manifests import Table, refusal, suggestion
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import flatten

MAX_FLEET = 1024
_HARNESSES = (*CONTROLS, BUILT_IN, *REGISTRY)
_OPTIONS = ("reasoning", "base_url", "api_key_env", "input_price", "output_price", "cache_read_price")


def _id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", text):
        raise refusal("an id is up to 64 ASCII letters, digits, dots, dashes and underscores, such as `entrant-00`.")
    return text


def _public(text: str) -> str:
    if redact(text) != text or re.search(r"://[^/]*@|://.*\?", text):
        raise refusal("it seems to hold a secret, and a draw is public. Name a variable with `api_key_env`.")
    return text


Id = Annotated[str, AfterValidator(_id), AfterValidator(_public)]
Word = Annotated[str, Field(min_length=1, max_length=300), AfterValidator(_public)]
Amount = Annotated[float, Field(ge=0, lt=1e9)]


class Player(Table):
    id: Id
    harness: str
    provider: Word | None = None
    model: Word | None = None
    reasoning: Word | None = None
    base_url: Word | None = None
    api_key_env: Word | None = None
    input_price: Amount | None = None
    output_price: Amount | None = None
    cache_read_price: Amount | None = None
    delay_s: Amount | None = None  # before an oracle starts

    @field_validator("harness")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in _HARNESSES:
            raise refusal(f"no such harness runs in a territory. {suggestion(name, _HARNESSES)}")
        return name

    @model_validator(mode="after")
    def _fits_its_harness(self) -> Self:
        is_control = self.harness in CONTROLS
        for key in ("provider", "model", *_OPTIONS):
            if is_control and getattr(self, key) is not None:
                raise refusal(f"`{self.harness}` has no model. Remove this key.", key)
        if not is_control and not (self.provider and self.model):
            raise refusal("every entrant must name its `provider` and its `model`. Add them.")
        if self.delay_s is not None and self.harness != CONTROLS[0]:
            raise refusal("only `oracle` can start late. Remove this key.", "delay_s")
        return self

    @property
    def arm(self) -> str:
        """The arm's name, as `umpire bench run` takes it."""
        words = [":".join(part for part in (self.harness, self.provider, self.model) if part)]
        for key in _OPTIONS:
            value = getattr(self, key)
            if value is not None:
                words.append(f"{key}={value:f}" if type(value) is float else f"{key}={value}")
        return ",".join(words)


class Rules(Table):
    deadline_s: Annotated[float, Field(gt=0, le=86400)] | None = None  # in place of each arena's own
    drain_s: Annotated[float, Field(ge=0, le=600)] = 10.0
    max_cost_usd: Annotated[float, Field(gt=0, lt=1e9)] | None = None  # for each seat
    territory: Literal["bubblewrap", "qemu"] | None = None  # None leaves it to whoever plays the week


class Season(Table):
    id: Id
    arenas: list[Word] = Field(min_length=1, max_length=100)
    fleet: list[Player] = Field(max_length=MAX_FLEET)
    rules: Rules = Rules()

    @field_validator("fleet")
    @classmethod
    def _can_race(cls, fleet: list[Player]) -> list[Player]:
        ids = [player.id for player in fleet]
        if len(ids) < 2:
            raise refusal("a season needs two entrants or more. Add another `[[fleet]]` table.")
        if twice := next((id for id in ids if ids.count(id) > 1), None):
            raise refusal(f"two entrants are called `{twice}`. Rename one.")
        return fleet


def iso_week(text: str) -> str:
    try:
        if found := re.fullmatch(r"([0-9]{4})-W([0-9]{2})", text):
            date.fromisocalendar(int(found[1]), int(found[2]), 1)
            return text
    except ValueError:
        pass
    raise UmpireError(f"`{flatten(text, 40)}` is not an ISO week. Write one that exists, such as 2026-W37.")
