"""`status`, and bare `umpire`: the state of the work, what is set up here, and the next useful step."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umpire.cli import here
from umpire.cli.edit import account_view
from umpire.cli.edit.account import describe_test
from umpire.cli.menu import TAGLINE
from umpire.cli.output import Json, say, show_json, shown, warn
from umpire.evidence import store
from umpire.guard.account import review
from umpire.guard.account.describing import describe_account
from umpire.guard.account.model import Account
from umpire.guard.account.review import Troubled
from umpire.guard.account.scripts import failed_scripts
from umpire.guard.rules import unknown_check
from umpire.guard.rules.wording import short_name
from umpire.guard.store import history
from umpire.guard.store.ledger import FILE
from umpire.guard.store.pause import is_paused
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.setup import setup_for
from umpire.harnesses.running.arms import arms_on_path
from umpire.route.router import history_file
from umpire.run.history.closing import settle_killed
from umpire.run.routing import open_router
from umpire.settings.loading import Settings, load_settings
from umpire.system.errors import UmpireError
from umpire.system.project import Project, find_project
from umpire.system.text import count, duration, flatten

_SHOWN = 4


def status(as_json: Json = False) -> None:
    """Show the state of the work, what is failing or flaky, and what is set up here. It creates nothing."""
    project = find_project(".")
    settings = load_settings(project)
    for warning in settle_killed(project) if project else ():
        warn(warning)
    hooks = _hooks(project)
    work = _work(project)
    facts: dict[str, Any] = {
        "project": project and project.root,
        "work": describe_account(work.account) if work else None,
        "tests": list(map(describe_test, work.tests)) if work else [],
        "hooks": list(hooks),
        "skipped_hooks": [name for name, is_trusted in hooks.items() if not is_trusted],
        "mode": settings["guard.mode"],
        "paused": bool(project and is_paused(project)),
        "ledger": work and work.totals,
        "arms": _arms(settings),
        "trials": store.size(),
        "untrusted": list(settings.waiting),
        "problems": settings.problems,
    }
    command, why = _next_step(facts)
    if as_json:
        show_json(facts | {"next": command})
        return
    if not work:
        say((TAGLINE, "bold"), "\n")
    for title, text in (_work_lines(work) | _lines(facts, has_arms=bool(settings["route.arms"]))).items():
        say((f"  {title:<10}", "dim"), text)
    for script in work.unknown_checks[:1] if work and not settings["guard.checks"] else ():
        say("\n", unknown_check.hint(script))
    say("\nNext: ", (command, "bold"), f"\n      {why}\n\n", ("`umpire --help` lists the commands.", "dim"))
    for problem in settings.problems:
        warn(problem)


def _hooks(project: Project | None) -> dict[str, bool]:
    """The harnesses that have the hooks, and whether each trusts them enough to run them."""
    found: dict[str, bool] = {}
    roots = [None, Path(project.root)] if project else [None]
    for setup in (setup_for(name, root) for name in REGISTRY for root in roots):
        try:
            if setup.is_installed() and not found.get(setup.name):
                found[setup.name] = False  # stands if its trust cannot be read
                found[setup.name] = setup.is_trusted()
        except UmpireError as error:
            warn(str(error))
    return found


@dataclass(frozen=True)
class _Work:
    account: Account
    tests: list[Troubled]
    totals: dict[str, Any]
    unknown_checks: list[str]


def _work(project: Project | None) -> _Work | None:
    if not project or not os.path.exists(os.path.join(project.state, FILE)):
        return None
    with here.timeline() as timeline:
        ledger = timeline.ledger
        unsolved = (attempt for attempt in ledger.live(20) if attempt.is_dead_end and not attempt.solved_at)
        latest = next((path for attempt in unsolved for path in attempt.previews), None)
        scripts = [script.command for script in failed_scripts(ledger) if script.times >= unknown_check.FAILURES]
        totals = history.totals(ledger) | {"latest_dead_end": latest}
        return _Work(review.current_account(timeline), review.troubled_tests(timeline), totals, scripts)


def _work_lines(work: _Work | None) -> dict[str, str]:
    if work is None:
        return {}
    account = work.account
    lines = {
        "Work": f"{account_view.state_of(account)}: {account_view.headline(account)}",
        "Failing": _names([test.name for test in work.tests if test.is_failing and not test.is_flaky]),
        "Flaky": _names([test.name for test in work.tests if test.is_flaky]),
        "Bent": _names([bend.subject for bend in account.bends]),
    }
    return {title: text for title, text in lines.items() if text}


def _names(tests: list[str]) -> str:
    return _some([flatten(short_name(test), 50) for test in tests])


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else "")


def _arms(settings: Settings) -> list[dict[str, Any]]:
    names = settings["route.arms"] or arms_on_path()
    if not os.path.exists(history_file()):
        return [{"arm": name, "grades": 0, "cooling_s": 0} for name in names]
    with open_router(names, settings, warn, adopt=not settings["route.arms"]) as router:
        standings = sorted(router.standings(), key=lambda standing: -standing.belief.mean)
    return [
        {"arm": standing.arm, "grades": standing.belief.evidence.grades, "cooling_s": round(standing.wait_s)}
        for standing in standings
    ]


def _lines(facts: dict[str, Any], *, has_arms: bool) -> dict[str, str]:
    """Arms and evidence are mentioned only to someone who has set them up or used them."""
    hooks = [f"{name} (skipped until trusted)" if name in facts["skipped_hooks"] else name for name in facts["hooks"]]
    guard = f"hooks for {', '.join(hooks)}" if hooks else "no hooks installed"
    if facts["paused"]:
        guard = f"off ({guard})"
    elif hooks and facts["mode"] == "warn":
        guard += " (warn mode: it blocks nothing)"
    lines = {
        "Project": shown(facts["project"]) if facts["project"] else "none here",
        "Guard": guard,
        "Caught": _caught(facts["ledger"]),
    }
    arms = facts["arms"]
    if has_arms or any(arm["grades"] or arm["cooling_s"] for arm in arms):
        cooling = {arm["arm"]: f" (cooling down for {duration(arm['cooling_s'])})" for arm in arms if arm["cooling_s"]}
        lines["Arms"] = _some([arm["arm"] + cooling.get(arm["arm"], "") for arm in arms])
    if facts["trials"]:
        lines["Evidence"] = count(facts["trials"], "trial")
    return lines


def _caught(totals: dict[str, Any] | None) -> str:
    nouns = {
        "dead_ends": "dead end",
        "blocks": "block",
        "would_be_blocks": "would-be block",
        "bounces": "bounce",
        "notes": "note",
    }
    counts = [count(totals[name], noun) for name, noun in nouns.items() if totals and totals[name]]
    return ", ".join(counts) or "nothing yet"


def _next_step(facts: dict[str, Any]) -> tuple[str, str]:
    ledger, work = facts["ledger"] or {}, facts["work"] or {}
    is_guarded = facts["hooks"] != facts["skipped_hooks"]
    dead_end = ledger.get("latest_dead_end")
    steps = (
        (facts["problems"], "umpire config get", "A settings file has a problem."),
        (facts["untrusted"], "umpire trust", "Read umpire.toml first: some of its settings wait for your approval."),
        (not facts["project"], "umpire demo", "Watch the guard work. Then run `umpire init` in a project."),
        (facts["paused"], "umpire on", "Start the guard again."),
        (not facts["hooks"] and not ledger, "umpire init", "Install the guard for the agents that you use."),
        (facts["hooks"] and not is_guarded, "umpire doctor", "No agent runs the hooks yet. See how to trust them."),
        (any(arm["cooling_s"] for arm in facts["arms"]), "umpire route status", "See why an arm is cooling down."),
        (dead_end, f"umpire why {shlex.quote(dead_end or '')}", "See what failed there."),
        (work.get("failures") or work.get("bent"), "umpire receipt", "See each failure's origin, and any bent test."),
        (facts["tests"], "umpire tests", "See since when those tests fail, and how often."),
        (not facts["hooks"], "umpire init", "Install the guard for the agents that you use."),
        (not ledger.get("checks"), "umpire doctor", "Test that the hooks work. Then use your agent as usual."),
        (facts["trials"], "umpire site serve", "Browse the results of your trials."),
    )
    otherwise = "umpire scan", "See what has happened in your conversations here."
    return next(((command, why) for applies, command, why in steps if applies), otherwise)
