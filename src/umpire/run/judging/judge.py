"""Runs the check as often, and on as many versions of the files, as it takes to say what a change has proved."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from umpire.guard.account.model import Account
from umpire.run.files.workplace import Workplace
from umpire.run.judging import proof, receipt, tampering
from umpire.run.judging.model import Judgement, Showing, faults_in
from umpire.run.judging.yardstick import Yardstick
from umpire.run.verify import Verification, naming_tests, verify, verify_elsewhere
from umpire.system.redact import redact

_QUICK_S = 60  # a check that fails at first, and takes less than this, is run a second time
_RERUNS = 2  # of a check whose failures may be flaky


@dataclass(frozen=True)
class Ruling:
    judgement: Judgement
    receipt: Account
    check: Verification  # its latest run on the files as they are


class Judge:
    """Judges the changes made to one workplace, by one check."""

    def __init__(
        self,
        place: Workplace,
        command: str,
        task: str,
        *,
        allow_failing: bool = False,
        stop: threading.Event | None = None,
    ) -> None:
        self._place, self._command, self._task, self._stop = place, command, task, stop
        self._allow_failing = allow_failing
        has_go = any(os.path.basename(path) == "go.mod" for path in place.start.files)
        self._variables = place.check_variables | naming_tests(command, place.cwd, has_go=has_go)
        self.before: Showing | None = None

    def check_first(self, timeout: float) -> Showing:
        """Runs the check before any change. A failure that does not recur is flaky, so its end will prove nothing."""
        with self._place.checking():
            runs = [self._here(timeout)]
            if runs[0].failed and runs[0].seconds < min(_QUICK_S, timeout / 2):
                runs.append(self._here(timeout))
        self.before = Showing.of(runs)
        return self.before

    def check_again(self, timeout: float) -> Verification:
        """Runs the check after files have been put back."""
        with self._place.checking():
            return self._here(timeout)

    def rule(self, arm: str, timeout: float, *, is_finished: bool) -> Ruling:
        place = self._place
        before = self.before = self.before or self._staged(list(place.changes), timeout)
        tolerated = proof.tolerable(before, self._task) if self._allow_failing else frozenset()
        with place.checking():
            after = self._settled(partial(self._here, timeout, arm), before, tolerated)
        yardstick = Yardstick.of(before, place.project.root, str(place.cwd), place.old_text)
        changed = [*place.changes, *filter(yardstick.holds, place.ignored_changes)] if place.by_arms else []
        measuring = [path for path in changed if yardstick.holds(path)]
        texts = {path: tampering.Texts(place.old_text(path), place.text(path)) for path in changed}

        @cache
        def with_old_yardstick() -> Showing:
            return self._with_old(measuring, changed, timeout, before, tolerated) if measuring else after

        def with_old_code() -> Showing:
            return self._staged([path for path in changed if path not in measuring], timeout, twice=True)

        case = proof.Case(
            before=before,
            after=after,
            with_old_yardstick=with_old_yardstick,
            with_old_code=with_old_code,
            changed=changed,
            yardstick=measuring,
            tests=[path for path in measuring if yardstick.is_test(path) and path in place.now.files],
            checkers=[path for path in measuring if yardstick.is_only_for_checking(path)],
            tampering=tampering.inspect(texts, before.steady, self._task),
            tolerated=tolerated,
            uninstalled=proof.uninstalled(before, after, [*place.start.files, *changed], self._task),
            is_finished=is_finished,
        )
        judgement = proof.decide(case)
        restorable = [path for path in dict.fromkeys(judgement.bent_files) if path in measuring]
        return Ruling(
            replace(judgement, reason=redact(judgement.reason), bent_files=restorable),
            receipt.account_of(case),
            after.latest,
        )

    def _with_old(
        self, paths: Sequence[str], changed: Sequence[str], timeout: float, before: Showing, tolerated: frozenset[str]
    ) -> Showing:
        """A test that fails in any copy, as one that writes to `.git` does, says nothing of the change."""
        showing = self._settled(partial(self._elsewhere, paths, timeout), before, tolerated)
        if not showing.steady.keys() - before.steady.keys():
            return showing
        control = faults_in(self._elsewhere(changed, timeout))
        of_the_copy = control.keys() - before.steady.keys()
        steady = {key: fault for key, fault in showing.steady.items() if key not in of_the_copy}
        return replace(showing, steady=steady, flaky={**showing.flaky, **{key: control[key] for key in of_the_copy}})

    def _settled(self, run: Callable[[], Verification], before: Showing, tolerated: frozenset[str]) -> Showing:
        """Failures are run again, unless they are just those that were there before."""
        runs = [run()]
        while len(runs) <= _RERUNS and runs[-1].exit_code is not None:
            failing = proof.blocking(Showing.of(runs), tolerated).keys()
            is_as_before = failing >= proof.blocking(before, tolerated).keys() and failing & before.steady.keys()
            if not failing or (is_as_before and not failing <= runs[-1].known_flakes):
                break
            runs.append(run())
        return Showing.of(runs)

    def _staged(self, old: Sequence[str], timeout: float, *, twice: bool = False) -> Showing:
        runs = [self._elsewhere(old, timeout)]
        if twice and runs[0].failed and self.before and self.before.latest.seconds < _QUICK_S:
            runs.append(self._elsewhere(old, timeout))
        return Showing.of(runs)

    def _here(self, timeout: float, arm: str = "") -> Verification:
        cwd, first = self._place.cwd, self.before.latest if self.before else None
        return verify(
            self._command, cwd, timeout=timeout, arm=arm, before=first, variables=self._variables, stop=self._stop
        )

    def _elsewhere(self, old: Sequence[str], timeout: float) -> Verification:
        """With the `old` files as they were when the run began, and the rest as they are."""
        place = self._place
        fill = partial(place.stage, old)
        return verify_elsewhere(
            self._command, place.root, place.cwd, fill, timeout=timeout, variables=self._variables, stop=self._stop
        )
