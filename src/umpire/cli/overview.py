"""Bare `umpire`: what is set up here, what it has caught, and the next useful step. It creates nothing."""

from __future__ import annotations

import os
import shlex
from pathlib import Path
from typing import Any

from umpire.cli.menu import TAGLINE
from umpire.cli.output import say, show_json, shown, warn
from umpire.evidence import store
from umpire.guard.store import history
from umpire.guard.store.ledger import FILE, Ledger
from umpire.harnesses import REGISTRY
from umpire.harnesses.arms import arms_on_path
from umpire.harnesses.setup import setup_for
from umpire.route.router import history_file
from umpire.run.routing import open_router
from umpire.settings.loading import Settings, load_settings
from umpire.system.errors import UmpireError
from umpire.system.project import Project, find_project
from umpire.system.text import count, duration


def show(as_json: bool) -> None:
    settings = load_settings(project := find_project("."))
    hooks = _hooks(project)
    facts: dict[str, Any] = {
        "project": project and project.root,
        "hooks": list(hooks),
        "skipped_hooks": [name for name, is_trusted in hooks.items() if not is_trusted],
        "mode": settings["guard.mode"],
        "ledger": _ledger(project),
        "arms": _arms(settings),
        "trials": store.size(),
        "untrusted": list(settings.waiting),
        "problems": settings.problems,
    }
    command, why = _next_step(facts)
    if as_json:
        show_json(facts | {"next": command})
        return
    say((TAGLINE, "bold"), "\n")
    for title, text in _lines(facts).items():
        say((f"  {title:<10}", "dim"), text)
    say("\nNext: ", (command, "bold"), f"\n      {why}\n\n", ("`umpire --help` lists the commands.", "dim"))
    for problem in settings.problems:
        warn(problem)


def _hooks(project: Project | None) -> dict[str, bool]:
    """The harnesses that have the hooks, and whether each trusts them enough to run them."""
    found: dict[str, bool] = {}
    roots = [None, Path(project.root)] if project else [None]
    for setup in (setup_for(name, root) for name in REGISTRY for root in roots):
        try:
            if setup.is_installed() and not found.setdefault(setup.name, False):
                found[setup.name] = setup.is_trusted()
        except UmpireError as error:
            warn(str(error))
    return found


def _ledger(project: Project | None) -> dict[str, Any] | None:
    if not project or not os.path.exists(os.path.join(project.state, FILE)):
        return None
    with Ledger(project, patience=5) as ledger:
        latest = next((path for each in ledger.live(20) if each.is_dead_end for path in each.previews), None)
        return history.totals(ledger) | {"latest_dead_end": latest}


def _arms(settings: Settings) -> list[dict[str, Any]]:
    names = settings["route.arms"] or arms_on_path()
    if not os.path.exists(history_file()):
        return [{"arm": name, "grades": 0, "cooling_s": 0} for name in names]
    with open_router(names, settings, warn, adopt=not settings["route.arms"]) as router:
        standings = sorted(router.standings(), key=lambda each: -each.belief.mean)
    return [
        {"arm": each.arm, "grades": each.belief.evidence.grades, "cooling_s": round(each.wait_s)} for each in standings
    ]


def _lines(facts: dict[str, Any]) -> dict[str, str]:
    ledger, arms, mode = facts["ledger"], facts["arms"], " (warn mode: it denies nothing)" * (facts["mode"] == "warn")
    caught = "nothing yet"
    if ledger and (attempts := sum(ledger["attempts"].values())):
        numbers = (ledger["blocks"], "block"), (ledger["would_be_blocks"], "would-be block"), (ledger["notes"], "note")
        caught = ", ".join([count(ledger["dead_ends"], "dead end"), *(count(*each) for each in numbers if each[0])])
        caught += f", in {count(attempts, 'attempt')}"
    named = [
        each["arm"] + f" (cooling for {duration(each['cooling_s'])})" * bool(each["cooling_s"]) for each in arms[:4]
    ]
    hooks = [name + " (skipped until trusted)" * (name in facts["skipped_hooks"]) for name in facts["hooks"]]
    return {
        "Project": shown(facts["project"]) if facts["project"] else "none here",
        "Guard": f"hooks for {', '.join(hooks)}{mode}" if hooks else "no hooks installed",
        "Caught": caught,
        "Arms": ", ".join(named + [f"and {len(arms) - 4} more"] * (len(arms) > 4)) or "no harness found on PATH",
        "Evidence": count(facts["trials"], "trial") if facts["trials"] else "no trials yet",
    }


def _next_step(facts: dict[str, Any]) -> tuple[str, str]:
    ledger, arms = facts["ledger"] or {}, facts["arms"]
    is_guarded = facts["hooks"] != facts["skipped_hooks"]
    steps = (
        (facts["problems"], "umpire config get", "A settings file has a problem."),
        (facts["untrusted"], "umpire trust", "Read umpire.toml first: some of its settings wait for your approval."),
        (not facts["project"], "umpire demo", "Watch the guard work. Then run `umpire init` in a project."),
        (not facts["hooks"] and not ledger, "umpire init", "Install the guard for the agents that you use."),
        (facts["hooks"] and not is_guarded, "umpire doctor", "No agent runs the hooks yet. See how to trust them."),
        (any(each["cooling_s"] for each in arms), "umpire route status", "See why an arm is cooling."),
        (path := ledger.get("latest_dead_end"), f"umpire why {shlex.quote(path or '')}", "See what failed there."),
        (not facts["hooks"], "umpire init", "Install the guard for the agents that you use."),
        (not ledger.get("checks"), "umpire doctor", "Prove that the hooks work. Then use your agent as usual."),
        (
            arms and not any(each["grades"] for each in arms),
            'umpire run "TASK" --check "CMD"',
            "Try an unattended task.",
        ),
        (not facts["trials"], "umpire bench run --arm oracle --arm nop", "See trials work, with no key."),
    )
    return next(((command, why) for applies, command, why in steps if applies), ("umpire site serve", "Browse it all."))
