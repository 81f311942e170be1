"""Whether bubblewrap can be used here. It may be installed and still be refused its namespaces."""

from __future__ import annotations

from functools import cache

from umpire.system.processes import children


@cache
def works() -> bool:
    try:
        return not children.run(["bwrap", "--dev-bind", "/", "/", "--", "true"], timeout=10).exit_code
    except OSError:
        return False
