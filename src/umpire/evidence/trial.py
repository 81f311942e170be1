"""One attempt of one configuration at one scenario. This is also the format of `trials/*.json`."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

from umpire.system.digest import digest

MAX_TRANSCRIPT = 1_000_000  # characters
MAX_DIFF = 200_000
CONTROLS = ("oracle", "nop")  # harnesses that test the scenario, and have no model

Status = Literal["passed", "failed", "unavailable"]
Name = Annotated[str, Field(min_length=1, max_length=300)]
Amount = Annotated[float, Field(ge=0, lt=1e15, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=0, lt=10**15)]


def _in_utc(moment: datetime) -> datetime:
    if not 1970 < moment.year < 9999:
        raise ValueError("its year is out of range")
    return moment.astimezone(UTC)


class Configuration(NamedTuple):
    """None is unknown, and for `reasoning` not set."""

    harness: str
    provider: str | None
    model: str | None
    reasoning: str | None


class Receipt(BaseModel):
    """What the work did to a repository. The lists of tests are cut at 100."""

    model_config = ConfigDict(frozen=True)

    changed_files: list[str] = []
    turned_green: Count | None = None  # None if the check does not go by the names of tests
    still_red: list[str] = []
    broken: list[str] = []
    bent: list[str] = []  # these changes to tests did not count


class Trial(BaseModel):
    """`run_id` and `started_at` together identify a trial. An unknown figure is None."""

    model_config = ConfigDict(frozen=True)

    schema_version: Literal[1] = 1
    run_id: Name
    started_at: Annotated[AwareDatetime, AfterValidator(_in_utc)]
    attempt: Count = 1

    scenario: Name
    scenario_version: Name  # a hash of all but its verifier, or a publisher's number
    verifier_version: Name | None = None
    scenario_title: str = Field("", max_length=300)
    repository: Name | None = None  # that the scenario was mined from
    first_commit: Name | None = None  # of that repository
    seed: Name | None = None  # with `attempt`, it gives the variant
    variant: dict[Name, Name] | None = None  # the names, ports and fault that were drawn
    territory: Name | None = None  # `bubblewrap` or `qemu`
    image: Name | None = None  # the SHA-256 of a virtual machine's image

    harness: Name  # as in an arm's name: `umpire`, `codex`, `oracle`
    harness_version: Name | None = None  # the SHA-256 of its program, or a publisher's word
    provider: Name | None = None
    model: Name | None = None  # the id that was served, or else the one asked for
    is_served: bool | None = None  # False if no reply named a model; None if that was not recorded
    reasoning: Name | None = None
    arm: Name | None = None  # as `umpire run` would name it

    status: Status
    category: Name | None = None  # why it did not pass: a kind of failure, or what the verifier found
    message: str = Field("", max_length=2000)
    verification: dict[Name, bool | None] = {}  # each stage in order, such as `immediate`, `restart` and `reboot`
    timed_out: bool = False

    duration_s: Amount | None = None  # the agent's own time
    input_tokens: Count | None = None  # in our own, without those read from a cache
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cost_usd: Amount | None = None
    is_spend_lost: bool | None = None  # the trial was cut off, and may have spent something that nobody recorded
    transcript: str | None = Field(None, max_length=MAX_TRANSCRIPT)  # plain text, redacted
    diff: str | None = Field(None, max_length=MAX_DIFF)  # redacted
    receipt: Receipt | None = None

    def without_texts(self) -> Trial:
        return self.model_copy(update={"transcript": None, "diff": None})

    @property
    def id(self) -> str:
        return digest(self.run_id, repr(self.started_at.timestamp()), size=8)

    @property
    def configuration(self) -> Configuration:
        return Configuration(self.harness, self.provider, self.model, self.reasoning)
