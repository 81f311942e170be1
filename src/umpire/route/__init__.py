"""Routes each run to the arm that works. Only `router` and `history` touch a clock or a file."""

from umpire.failures.kinds import Failure, Kind
from umpire.route.policy import Policy
from umpire.route.router import Router
from umpire.route.state import Verdict

__all__ = ["Failure", "Kind", "Policy", "Router", "Verdict"]
