"""Decides which recorded steps still count. Pure."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from umpire.flow.plan import Plan
from umpire.flow.references import ANY
from umpire.flow.results import Result, Status

_OF_COMMANDS = ("run", "verify", "if", "for_each")


@dataclass(frozen=True)
class Entry:
    fingerprint: str  # of the step's definition and of the values that it was given
    result: Result
    is_redacted: bool = False  # a secret was taken out of it


@dataclass(frozen=True)
class Reuse:
    steps: list[str]  # in the plan's order
    repeated: set[str]  # finished, but run again for a secret that the record lacks
    partly: set[str]  # unfinished but unchanged, so their finished items count


def decide(plan: Plan, entries: Mapping[str, Entry], unchanged: Collection[str], with_items: Collection[str]) -> Reuse:
    """`unchanged` are the steps that have the same fingerprint as before, and `with_items` those with finished items.

    A step counts if it completed, and all that it needs counts. One that failed or was skipped counts only if
    finished work rests on that; otherwise it gets another chance.
    """
    valid: set[str] = set()
    for name in plan.order:
        if name in unchanged and all(needed in valid and needed in entries for needed in plan.needs[name]):
            valid.add(name)
    kept: set[str] = set()
    relied_on: set[str] = set()
    for name in reversed(plan.order):
        if name in valid and name in entries and (entries[name].result.status is Status.COMPLETED or name in relied_on):
            kept.add(name)
        if name in kept or (name in valid and name in with_items):
            relied_on |= plan.needs[name]
    repeated: set[str] = set()
    for name in reversed(plan.order):
        to_run = [other for other in plan.order if other not in kept or other in repeated]
        if name in kept and entries[name].is_redacted and is_needed_exactly(plan, name, to_run):
            repeated.add(name)
    partly = {name for name in valid - kept if plan.needs[name] <= kept}
    return Reuse([name for name in plan.order if name in kept - repeated], repeated, partly)


def is_needed_exactly(plan: Plan, name: str, readers: Collection[str]) -> bool:
    return any(name in plan.needs[reader] and _needs_exactly(plan, reader, name) for reader in readers)


def _needs_exactly(plan: Plan, reader: str, name: str) -> bool:
    """Whether `reader` needs the result of `name` with its secrets still in it.

    A prompt would lose them anyway, and a model's answer is worth paying for again only if it is a patch.
    """
    if plan.steps[reader].type == "apply" and plan.steps[reader].source == name:
        return True
    in_commands = plan.members(reader, "steps", _OF_COMMANDS)
    is_read = name in in_commands or ANY in in_commands
    return is_read and plan.steps[name].type in ("shell", "input")
