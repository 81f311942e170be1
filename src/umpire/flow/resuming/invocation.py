"""What the command line gave a workflow."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel

from umpire.flow.plan import Plan
from umpire.system.errors import UmpireError


class Invocation(BaseModel):
    args: dict[str, str] = {}
    withheld: list[str] = []  # in a record: the arguments that may be secret, and so must be given again
    team: str | None = None
    ecosystem: str | None = None

    @staticmethod
    def of(plan: Plan, words: Sequence[str], team: str | None, ecosystem: str | None) -> Invocation:
        """`ecosystem=NAME` stands for the option, unless the workflow has such an argument."""
        args = plan.given(words)
        if "ecosystem" in args and not plan.takes("ecosystem"):
            named = args.pop("ecosystem")
            ecosystem = ecosystem or named
        return Invocation(args=args, team=team, ecosystem=ecosystem)

    def after(self, earlier: Invocation, plan: Plan) -> Invocation:
        """Fills in, from the earlier invocation, whatever this one does not give."""
        if missing := [f"{name}=..." for name in earlier.withheld if name not in self.args and plan.takes(name)]:
            raise UmpireError(f"An argument that may be secret is not recorded. Give it again: {' '.join(missing)}")
        args = {name: value for name, value in earlier.args.items() if plan.takes(name)} | self.args
        return Invocation(args=args, team=self.team or earlier.team, ecosystem=self.ecosystem or earlier.ecosystem)
