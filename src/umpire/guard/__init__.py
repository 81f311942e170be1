"""The guard: remembers fixes that failed, and rules on the next one. It knows no harness.

`Guard`, `Edit` and `Ruling` are the public API. Every other name in this package may change.
"""

from umpire.guard.api import Guard, Ruling
from umpire.guard.edits import Edit

__all__ = ["Edit", "Guard", "Ruling"]
