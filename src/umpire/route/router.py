"""The router: where the history, the clock and the random source meet the decisions."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from random import Random
from typing import Self, TypeVar

from umpire.failures.kinds import Failure
from umpire.route.choice import Choice, Standing, choose, standings
from umpire.route.events import Reset, arm_name, category_name, observe, presume
from umpire.route.evidence import Evidence
from umpire.route.history import History
from umpire.route.policy import Policy
from umpire.route.state import State, Verdict
from umpire.system import home
from umpire.system.database import IN_MEMORY, Damaged
from umpire.system.errors import BadValue, UmpireError

T = TypeVar("T")
_log = logging.getLogger("umpire.route")


def history_file() -> str:
    """The history that the commands use."""
    return os.path.join(home.state_folder(), "route.db")


class Router:
    """Picks among `arms`, and learns from grades. Any number of routers may share a `path`, one to a thread.

    With `adopt`, or with no `arms`, it also picks among the arms that have been recorded.
    A damaged history is set aside and reported to `on_damage`, and a new one starts.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        arms: Iterable[str],
        *,
        seed: int | None = None,
        clock: Callable[[], float] = time.time,
        policy: Policy | None = None,
        adopt: bool = False,
        on_damage: Callable[[str], object] = _log.warning,
    ) -> None:
        if isinstance(arms, str):
            raise BadValue('`arms` must be a list of names, such as ["codex:some-model"], not one string.')
        self.policy = policy or Policy()
        self._arms = list(dict.fromkeys(map(arm_name, arms)))
        self._adopts = adopt or not self._arms
        self._random, self._clock, self._on_damage = Random(seed), clock, on_damage
        self._history = History(IN_MEMORY if os.fspath(path) == IN_MEMORY else os.path.abspath(path), self.policy)
        self._priors_here: dict[str, tuple[float, float]] = {}
        self._state()

    def pick(self, *, category: str | None = None) -> str:
        """The arm for the next run. When every arm is cooling down, the one that is free soonest."""
        return self.choose(category=category).arm

    def record(
        self,
        arm: str,
        grade: float,
        failure: str | Failure | None = None,
        *,
        category: str | None = None,
        cost: float | None = None,
        cost_is_estimate: bool = False,
    ) -> Verdict:
        """`failure` is a kind, or a Failure with its wait hint and message. `cost` is in dollars."""
        seen = observe(self._clock(), arm, grade, failure, category, cost, cost_is_estimate)
        return self._surviving_damage(lambda: self._history.append(seen))

    def choose(self, *, category: str | None = None) -> Choice:
        """`pick`, with its reason and the time to wait."""
        arms = self.standings(category=category)
        if not arms:
            raise UmpireError("There is no arm to pick. Name some, or record a grade for one.")
        return choose(arms, self._random)

    def standings(self, *, category: str | None = None) -> list[Standing]:
        """The standing of each arm that it picks among."""
        state = self._state()
        arms = list(dict.fromkeys([*self._arms, *state.arms])) if self._adopts else self._arms
        if self._priors_here:
            here = {
                arm: Evidence(weight, grade, tick=state.tick()) for arm, (grade, weight) in self._priors_here.items()
            }
            state = replace(state, priors=state.priors | here)
        return standings(state, arms, category_name(category), self.policy, self._clock())

    def reset(self, arm: str, *, forget: bool = False) -> None:
        """Starts the arm afresh, and ends its credential's cooldown. Its observations stay in the history."""
        state = self._state()
        known = dict.fromkeys([*self._arms, *state.arms, *state.priors])
        if arm_name(arm) not in known:
            fix = f"Use one of: {', '.join(known)}." if known else "No arm has been recorded."
            raise BadValue(f"`{arm}` is not an arm. {fix}")
        self._surviving_damage(lambda: self._history.append(Reset(self._clock(), arm, forget)))

    def set_prior(self, arm: str, grade: float, weight: float) -> None:
        """Counts as `weight` grades from elsewhere, which fade like the arm's own. It replaces the last prior."""
        prior = presume(self._clock(), arm, grade, weight)
        self._surviving_damage(lambda: self._history.append(prior))

    def start_from(self, priors: Mapping[str, tuple[float, float]]) -> None:
        """Like `set_prior`, with a grade and a weight for each arm, but for this router alone. Nothing is stored."""
        self._priors_here = dict(priors)

    def informed_arms(self) -> list[str]:
        return list(self._state().priors)

    def verify(self) -> None:
        """Looks for damage in the whole file. Other calls find it only in the pages that they read."""
        self._surviving_damage(self._history.verify)

    def close(self) -> None:
        self._history.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _state(self) -> State:
        return self._surviving_damage(self._history.state)

    def _surviving_damage(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except Damaged as damage:
            self._history.close()
            self._on_damage(str(damage))
            return action()
