"""The routing settings."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

from umpire.settings.loading import Settings
from umpire.settings.runs import OPTIONS
from umpire.settings.schema import validate
from umpire.system.errors import BadValue, UmpireError

_COMMAND = "command"  # each of its arms is a program of its own
_BUILT_IN = "umpire"  # its arms name a provider or a profile first


@dataclass(frozen=True, kw_only=True)
class Policy:
    floor: float = OPTIONS["route.floor"].default
    streak: int = OPTIONS["route.streak"].default
    penalty_grade: float = OPTIONS["route.penalty_grade"].default
    decay: float = OPTIONS["route.decay"].default
    cost_weight: float = OPTIONS["route.cost_weight"].default
    shared_credentials: list[list[str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            try:
                validate(f"route.{name}", value)
            except UmpireError as error:
                raise BadValue(str(error)) from None

    @classmethod
    def from_settings(cls, settings: Settings) -> Policy:
        return cls(**{option.name: settings[f"route.{option.name}"] for option in fields(cls)})

    def credential(self, arm: str) -> str:
        """A name for the arm's credential: its harness, with the provider if its model is `provider/model`."""
        harness, _, model = arm.partition(":")
        provider, slash, _ = model.partition("/")
        own = f"{harness}:{provider}" if slash else harness
        if harness == _COMMAND:
            own = arm
        elif harness == _BUILT_IN:
            own = f"{harness}:{model.partition(':')[0]}"
        for name in (arm, own, harness):
            for group in self.shared_credentials:
                if name in group:
                    return " + ".join(group)
        return own
