"""Turns a log of Agents of Empires into our events. We assign blame from the details, not from `source`."""

from __future__ import annotations

import re
from typing import Any

from umpire.arena import events as e
from umpire.failures.kinds import Kind
from umpire.failures.provider_errors import classify_message
from umpire.harnesses.running.phrases import phrases
from umpire.system.redact import redact
from umpire.system.text import flatten

PUBLISHER = "Agents of Empires"
_EXIT = re.compile(r"exited with (?:exit )?(?:status|code):? (\d+)")
_OUT_OF_TIME = re.compile(r"(?i)deadline|timer")
_SSH_FAILED = 255

Line = dict[str, Any]


class Unreadable(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def is_theirs(first: Line) -> bool:
    return "sequence" in first and "seal" not in first


def translate(lines: list[tuple[int, Line]], name: str) -> list[tuple[int, e.Event]]:
    """The events, each with the number of the line that it came from."""
    reader = _Reader()
    events: list[tuple[int, e.Event]] = []
    for number, line in lines:
        try:
            events += [(number, event) for event in reader.read(line)]
        except (LookupError, TypeError, ValueError):
            raise Unreadable(number, f"this `{line['kind']}` lacks a field, or has a wrong one") from None
    if not reader.seats:
        raise Unreadable(lines[-1][0], "no territory was registered")
    start = e.MatchStarted(
        arena=flatten(redact(name), 200) or PUBLISHER,
        milestones=list(reader.goals.values()),
        seats=list(reader.seats.values()),
        publisher=PUBLISHER,
    )
    return [(1, start), *_with_failures_before_the_freeze(events, last_line=lines[-1][0])]


def _with_failures_before_the_freeze(events: list[tuple[int, e.Event]], last_line: int) -> list[tuple[int, e.Event]]:
    """Agents of Empires logs every agent's result after the freeze, even that of an agent that failed earlier."""
    freeze = next((at for at, (_, event) in enumerate(events) if isinstance(event, e.Durable | e.Frozen)), None)
    if freeze is None:
        return events
    frozen_at = {"at_ms": events[freeze][1].at_ms}
    late = events[freeze:]
    failures = [(number, event.model_copy(update=frozen_at)) for number, event in late if _is_failure(event)]
    others = [(number, event) for number, event in late if not _is_failure(event)]
    return [*events[:freeze], *failures, *others, (last_line, e.MatchEnded())]


def _is_failure(event: e.Event) -> bool:
    return isinstance(event, e.Finished) and bool(event.blame)


class _Reader:
    def __init__(self) -> None:
        self.seats: dict[str, e.Entrant] = {}  # by territory
        self.goals: dict[str, e.Goal] = {}
        self._spent: dict[str, e.Spent] = {}
        self._details: dict[str, str] = {}
        self._is_over = False

    def read(self, line: Line) -> list[e.Event]:
        kind, territory = line["kind"], line.get("territory")
        if kind in ("territory_registered", "agent_started"):
            self.seats[line["territory"]] = e.Entrant(agent=line["agent"], model=line.get("model") or None)
        agent = line.get("agent") or (self.seats[territory].agent if territory in self.seats else "")
        at = {"at_ms": line["elapsed_ms"], "agent": agent}
        detail = flatten(redact(str(line.get("detail") or line.get("reason") or "")), 300)
        if kind.startswith("milestone_"):
            id = line["milestone"]
            if id not in self.goals or "points" in line:
                self.goals[id] = e.Goal(id=id, points=line["points"] if kind == "milestone_passed" else 0)
        match kind:
            case "milestone_passed":
                self._details.pop(agent, None)
                return [e.MilestonePassed(**at, milestone=line["milestone"])]
            case "milestone_failed" | "milestone_revoked" if (
                self._details.get(agent) != f"{line['milestone']} {detail}"
            ):
                self._details[agent] = f"{line['milestone']} {detail}"
                return [e.MilestoneFailed(**at, milestone=line["milestone"], detail=detail)]
            case "usage_charged":
                return [self._charge(line, at)]
            case "durable_deployment_completed":
                self._is_over = True
                return [e.Durable(**at)]
            case "match_finished":
                self._is_over = True
                return [e.Frozen(at_ms=line["elapsed_ms"], reason="deadline")]
            case "agent_interrupted":
                return [e.Interrupted(**at)]
            case "agent_terminated" | "agent_outraced":
                is_drained = kind == "agent_outraced" or (self._is_over and _OUT_OF_TIME.search(detail))
                return [e.Stopped(**at) if is_drained else e.Killed(**at, detail=detail)]
            case "agent_finished" | "territory_eliminated":
                return [e.Finished(**at) if line.get("success") else _ending(line.get("source"), detail, at)]
        return []

    def _charge(self, line: Line, at: Line) -> e.Spent:
        """Adds one charge to the agent's totals. The cost is unknown until a charge gives one."""
        before = self._spent.get(at["agent"], e.Spent(**at))
        microdollars = line.get("cost_microusd")
        more = {
            "input_tokens": line.get("input_tokens"),
            "output_tokens": line.get("output_tokens"),
            "cost_usd": microdollars and microdollars / 1e6,
        }
        totals = {
            name: getattr(before, name) if amount is None else amount + (getattr(before, name) or 0)
            for name, amount in more.items()
        }
        self._spent[at["agent"]] = e.Spent(**at, **totals)
        return self._spent[at["agent"]]


def _ending(source: object, detail: str, at: Line) -> e.Event:
    found = _EXIT.search(detail)
    code = int(found[1]) if found else None
    typed = classify_message(detail, now=0, phrases=phrases()) if code is None else None
    if code == 0:
        return e.Finished(**at)
    if code is not None:
        kind = Kind.NETWORK if code == _SSH_FAILED else Kind.HARNESS_ERROR
        if code >= 126 or source != "player":  # SSH, a missing program, or a signal
            return e.Finished(
                **at, blame="provider" if source == "provider" else e.blame_for(kind), failure=kind, detail=detail
            )
    elif source == "player" and _OUT_OF_TIME.search(detail):
        return e.Stopped(**at)
    elif typed:
        return e.Finished(**at, blame=e.blame_for(typed.kind), failure=typed.kind, detail=detail)
    blames = {"player": "agent", "provider": "provider", "arena": "arena", "controller": "arena"}
    return e.Finished.model_validate(at | {"blame": blames.get(str(source), "harness"), "detail": detail})
