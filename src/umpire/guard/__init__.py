"""The guard: remembers fixes that failed, and rules on the next one. It knows no harness.

`Guard`, `Edit` and `Ruling` are the public API. Every other name in this package may change.
"""

from umpire.guard.api import Guard
from umpire.guard.edits import Edit
from umpire.guard.rulings import Ruling

__all__ = ["Edit", "Guard", "Ruling"]
