"""The export format, version 1. An import is untrusted, so every field is typed and bounded here."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

FORMAT, VERSION = "umpire-export", 1
SHARED_PROOF = {"check", "prints", "first", "shown_before", "surroundings"}  # what a ledger and an export both hold
MAX_BYTES, MAX_ATTEMPTS = 32 * 1024 * 1024, 20_000


def _inside_project(path: str) -> str:
    names = path.replace("\\", "/").split("/")
    if not path.isprintable() or ":" in names[0][:2] or any(name.lower() in ("", ".", "..", ".git") for name in names):
        raise ValueError("it must be a relative path that stays inside the project")
    return path


Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{12,64}$")]
Text = Annotated[str, Field(max_length=4000)]
File = Annotated[str, Field(max_length=1000), AfterValidator(_inside_project)]
Time = Annotated[float, Field(ge=0, le=1e11)]
Count = Annotated[int, Field(ge=0, le=10**9)]
Keys = Annotated[list[Hash], Field(max_length=100_000)]
Tokens = Annotated[list[Annotated[int, Field(ge=-(2**20), le=2**20)]], Field(min_length=1, max_length=200_000)]
Texts = Annotated[list[Text], Field(max_length=2000)]


class Model(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Added(Model):
    at: Count
    without_literals: Hash
    without_names: Hash
    tokens: Annotated[list[Annotated[int, Field(ge=-(2**20), le=2**20)]], Field(max_length=200_000)]
    own: list[Count]


class Part(Model):
    path: File
    place: Annotated[Text, Field(min_length=1)]
    before: Keys
    after: Keys
    added: Annotated[list[Added], Field(max_length=2000)]
    removed: Annotated[list[Hash], Field(max_length=2000)]
    gaps: Annotated[list[Count], Field(max_length=2000)]
    cuts: Annotated[list[Tokens], Field(max_length=10_000)]
    edges: tuple[Count, Count]
    undone: Keys
    modulus: Count

    @model_validator(mode="after")
    def _describes_a_change(self) -> Self:
        is_empty = not (self.added or (self.gaps and self.removed))
        if is_empty or any(statement.at >= len(self.after) for statement in self.added):
            raise ValueError("it does not describe a change")
        return self


class Check(Model):
    head: tuple[Text, Text, Text, Literal["fail"]]  # tool, family, kind, verdict
    scope: tuple[Text, Text, Texts, Texts, bool]  # key, folder, targets, filters, narrowed
    failures: Annotated[
        list[tuple[Text, Text, Annotated[list[tuple[File, Count]], Field(max_length=50)]]], Field(max_length=500)
    ]
    setting: Text
    launcher: Text
    signature: Text
    built: bool
    stopped: bool
    partial: bool
    layout_only: bool
    failed_count: Count | None
    passed_count: Count | None
    unsettled: Texts


class Summary(Model):
    as_tokens: bool
    places: dict[Annotated[Text, Field(min_length=1)], tuple[Hash, Hash]]
    order: tuple[Keys, Keys]
    spans: list[tuple[Text, Count, Count]]
    directives: tuple[Hash, Hash]


class Proof(Model):
    """What lets another clone tell whether its own code is as it was here."""

    parts: Annotated[list[Part], Field(min_length=1, max_length=2000)]
    check: Check
    prints: bool
    first: bool
    shown_before: Text | None
    surroundings: Hash
    commit: Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")] | None
    uncommitted: Annotated[list[File], Field(max_length=2000)]
    files: Annotated[dict[File, Hash | None], Field(max_length=2000)]  # hashes of content; None if absent
    complete: bool  # `files` lists all that the failure can reach, so the commit is not needed
    all_source: bool  # its imports could not be followed


class Attempt(Model):
    id: Hash
    change: Hash
    at: Time
    verdict: Literal["failed", "regressed", "mixed"]
    family: Text
    signature: Text
    error: Text
    command: Text
    harness: Text
    model: Text
    files: Annotated[dict[File, Text], Field(min_length=1, max_length=100)]  # with previews, if source was asked for
    solved_at: Time | None
    proof: Proof | None


class Retirement(Model):
    attempt: Hash
    at: Time
    receipt: Text


class Export(Model):
    format: Literal["umpire-export"]
    version: Literal[1]
    attempts: Annotated[list[Attempt], Field(max_length=MAX_ATTEMPTS)]
    retirements: Annotated[list[Retirement], Field(max_length=MAX_ATTEMPTS)]
    summaries: dict[Hash, Summary]  # by the hash of a file's content


class RegressionLedgerAttempt(Model):
    id: Text | int
    ts: Annotated[float, Field(ge=0, le=1e14)]
    outcome: Text
    file: Annotated[Text, Field(min_length=1)]
    symbol: str | None = None
    error: str | None = Field(None, alias="errorSignature")
    preview: str | None = None
    retired: Any = Field(None, alias="retiredAt")


class RegressionLedgerExport(Model):
    tool: Literal["regressionledger"]
    version: Literal[1]
    attempts: Annotated[list[RegressionLedgerAttempt], Field(max_length=MAX_ATTEMPTS)]
