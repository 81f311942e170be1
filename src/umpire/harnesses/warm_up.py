"""Loads what any hook call may need, once, for the resident's workers to inherit."""

import gc
import pkgutil
from collections.abc import Callable
from functools import cache
from importlib import import_module

from umpire import changes, checks
from umpire.harnesses import REGISTRY, load

_CACHING_PACKAGES = ("umpire.changes", "umpire.checks", "umpire.guard", "umpire.harnesses", "umpire.shell")


def warm_up() -> Callable[[], None]:
    """Returns a function that empties the guard's caches, so that no call sees what an earlier one left."""
    for harness in REGISTRY:
        load(harness, "hooks")
    import_module("umpire.guard.reckoning")
    for package in (changes, checks):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)

    cached_function = type(cache(print))
    functions = [value for value in gc.get_objects() if type(value) is cached_function]
    caches = [function for function in functions if function.__module__.startswith(_CACHING_PACKAGES)]

    def empty_caches() -> None:
        for function in caches:
            function.cache_clear()

    return empty_caches
