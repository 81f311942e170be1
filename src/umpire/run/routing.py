"""The router as the commands use it: the user's history, and the arms that the settings name."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from umpire.harnesses.running.arms import Arm, arm_named, arms_on_path, full_name
from umpire.route.policy import Policy
from umpire.route.router import Router, history_file
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError

_NO_ARMS = (
    "There are no arms: no harness is on PATH. Install one, give --arm to `umpire run`, "
    "or name some with `umpire config set --user route.arms '[\"harness:model\"]'`."
)


Priors = Mapping[str, tuple[float, float]]  # for each arm, a grade and its weight


class NoArms(UmpireError):
    pass


def launchable(names: Sequence[str], settings: Settings) -> dict[str, Arm]:
    """With no names, those of the settings; with none there, the harnesses on PATH."""
    if not names and not settings["route.arms"] and "route.arms" in settings.waiting:
        raise UmpireError("The arms in umpire.toml wait for trust. Read that file, then run `umpire trust`.")
    arms = [arm_named(name, settings) for name in names or settings["route.arms"] or arms_on_path()]
    if not arms:
        raise NoArms(_NO_ARMS)
    return {arm.name: arm for arm in arms}


def open_router(
    arms: Sequence[str], settings: Settings, warn: Callable[[str], object], *, adopt: bool = False
) -> Router:
    names = list(dict.fromkeys(map(full_name, arms)))
    return Router(history_file(), names, policy=Policy.from_settings(settings), adopt=adopt, on_damage=warn)
