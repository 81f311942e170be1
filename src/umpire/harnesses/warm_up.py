"""Loads what any hook call may need, once, for the resident's workers to inherit."""

from importlib import import_module

from umpire.harnesses import REGISTRY, load

_LOADED_ON_DEMAND = (
    "umpire.changes.languages.python",
    "umpire.changes.patches",
    "umpire.changes.sed",
    "umpire.changes.tokens",
)


def warm_up() -> None:
    for harness in REGISTRY:
        load(harness, "hooks")
    for module in _LOADED_ON_DEMAND:
        import_module(module)
