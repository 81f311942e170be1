"""How a recorded run reads, in a terminal and as JSON."""

import time
from typing import Any

from umpire.cli.output import say
from umpire.guard.store.history import timestamp
from umpire.run.history.store import Record, State
from umpire.run.records import work_fields
from umpire.system.text import ago, dollars, duration

STYLES: dict[str, str] = {
    State.RUNNING: "cyan",
    State.VERIFIED: "green",
    State.UNVERIFIED: "yellow",
    State.ACCEPTED: "dim",
    State.DISCARDED: "dim",
}
_NO_REPORT: dict[str, Any] = {"arm": None, "verified": None, "receipt": None, "attempts": [], "notes": []}
_DIFF_STYLES = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}


def fields(record: Record) -> dict[str, Any]:
    """The run's envelope, with what has become of it."""
    report = _NO_REPORT | {name: value for name, value in record.report.items() if name != "schema_version"}
    return (
        {"id": record.id, "state": record.state, "task": record.task.prompt}
        | report
        | work_fields(record.work)
        | {
            "category": record.task.category,
            "started_at": timestamp(record.started_at),
            "ended_at": timestamp(record.ended_at),
            "cost_usd": record.cost,
            "grade_by_person": record.grade_by_person,
            "notes": [*record.report.get("notes", ()), *record.work.notes],
        }
    )


def cost(usage: dict[str, Any]) -> str:
    amount = usage.get("cost_usd")
    return "-" if amount is None else dollars(amount, is_estimate=usage["cost_is_estimate"])


def show(record: Record, patch: str, transcript: str) -> None:
    report, work = record.report, record.work
    say(
        (f"Run {record.id}", "bold"),
        "  ",
        (record.state, STYLES.get(record.state, "red")),
        f"  {ago(time.time() - record.started_at)}",
    )
    say("\n", _indented(record.task.prompt), "\n")
    facts = {
        "Check": (report.get("check") or {}).get("command"),
        "Receipt": "\n".join([record.receipt_line, *(report.get("receipt") or {}).get("lines", ())]),
        "Cost": record.cost is not None and cost(report["usage"]),
        "Branch": work.branch,
        "Worktree": work.worktree,
        "Notes": "\n".join(fields(record)["notes"]) if record.state not in (State.ACCEPTED, State.DISCARDED) else "",
    }
    for title, text in facts.items():
        if text:
            say((f"{title:<10}", "dim"), text.replace("\n", "\n" + " " * 10))
    if report.get("attempts"):
        say("\n", ("Attempts", "bold"))
    for number, attempt in enumerate(report.get("attempts", ()), 1):
        say(f"  {number}. {attempt['arm']}  ", (_figures(attempt), "dim"), f"\n     {_ending(attempt)}")
    if patch:
        say("\n", ("Diff", "bold"))
        say(*((f"{line}\n", _style_of(line)) for line in patch.rstrip("\n").split("\n")))
    if transcript:
        say("" if patch else "\n", ("Transcript", "bold"), "\n", _indented(transcript))


def _figures(attempt: dict[str, Any]) -> str:
    figures = [duration(attempt["seconds"]), "no grade" if attempt["grade"] is None else f"grade {attempt['grade']:g}"]
    if attempt["usage"]["cost_usd"] is not None:
        figures.append(cost(attempt["usage"]))
    return ", ".join(figures)


def _ending(attempt: dict[str, Any]) -> str:
    failure = attempt["outcome"]["failure"]
    parts = [f"{failure['kind']}: {failure['message']}"] if failure else []
    if attempt["reason"]:
        parts.append(attempt["reason"])
    return "; ".join(parts) or str(attempt["outcome"]["status"])


def _style_of(line: str) -> str:
    return next((style for start, style in _DIFF_STYLES.items() if line.startswith(start)), "")


def _indented(text: str) -> str:
    return "\n".join(f"  {line}".rstrip() for line in text.strip("\n").split("\n"))
