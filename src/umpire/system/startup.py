"""Start-up savings for the hook's own short-lived process. Nothing else may call this.

Two extension modules import large parts of the standard library for features that the hook never uses, and
together that costs more than the hook's own work. Each is loaded beside a stand-in for what it asks for. If a
later version asks for anything else, the stand-in hands over the real thing, and only the saving is lost.
"""

from __future__ import annotations

import gc
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

_tuned = False
_UNUSED: dict[str, dict[str, Any]] = {
    "functools": {"lru_cache": lambda size: lambda function: function},  # sqlite3's cache of prepared statements
    "enum": {"IntEnum": lambda name, members: None},  # tree-sitter's log types
    "re": {"compile": lambda *arguments: __import__("re").compile(*arguments)},  # tree-sitter's query predicates
}


class _StandIn:
    __spec__ = None

    def __init__(self, name: str) -> None:
        vars(self).update(_UNUSED[name], __name__=name)

    def __getattr__(self, attribute: str) -> Any:
        name = vars(self)["__name__"]
        if sys.modules.get(name) is self:  # type: ignore[comparison-overlap]
            del sys.modules[name]
        return getattr(__import__(name), attribute)


def tune() -> None:
    global _tuned
    _tuned = True
    gc.disable()


def leanly(load: Callable[[], T], *unused: str) -> T:
    """Calls `load`. In a tuned process, the modules named are not imported for it."""
    stand_ins: dict[str, Any] = {name: _StandIn(name) for name in unused if _tuned and name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        return load()
    finally:
        for name, stand_in in stand_ins.items():
            if sys.modules.get(name) is stand_in:
                del sys.modules[name]
