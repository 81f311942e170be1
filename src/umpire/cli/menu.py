"""Every command, grouped by job. `umpire --help` prints this without importing any of them."""

from __future__ import annotations

import os
import sys

TAGLINE = "Umpire tells coding agents which failures are theirs, blocks fixes that failed, and verifies their work."

# Each command's place in `umpire.cli`, as `module.attribute`, and its line in the help.
MENU = {
    "Everyday": {
        "scan": ("edit.scan.scan", "See what went wrong in your past conversations with agents"),
        "init": ("edit.setup.init", "Guard this project: install the hooks for your harnesses"),
        "status": ("edit.overview.status", "Show the state of the work, and the next step"),
        "receipt": ("edit.account.receipt", "Show which failures are new, and which tests were changed to pass"),
        "why": ("edit.why.why", "Explain the guard's latest ruling, or what was tried on a file or test"),
        "unblock": ("edit.why.unblock", "Allow a change that the guard blocked"),
        "run": ("runs.run.run", "Give a task to an agent, and verify its work"),
        "runs": ("runs.runs.app", "Review runs, and accept or discard their work"),
    },
    "Look into a failure": {
        "baseline": ("edit.versions.baseline", "Run a check on the old files, to learn whether a failure is new"),
        "tests": ("edit.account.tests", "List the tests that are failing or flaky"),
        "log": ("edit.ledger.log", "List the fixes that were tried"),
        "rewind": ("edit.versions.rewind", "Go back to an earlier version of the files"),
        "check": ("edit.checks.check", "Run a check yourself, and record its result"),
        "explain": ("edit.checks.explain", "Show how the guard reads a command's output"),
    },
    "Set up and manage the guard": {
        "demo": ("edit.demo.demo", "Watch the guard at work on a scripted agent"),
        "doctor": ("edit.setup.doctor", "Test that the hooks work"),
        "config": ("config.app", "Show or change settings"),
        "trust": ("config.trust", "Approve the settings in a project's umpire.toml"),
        "off": ("edit.account.off", "Pause the guard"),
        "on": ("edit.account.on", "Start the guard again"),
        "stats": ("edit.ledger.stats", "Count checks, attempts and blocks"),
        "clear": ("edit.ledger.clear", "Forget all that the guard has recorded here"),
        "uninstall": ("edit.setup.uninstall", "Remove the hooks"),
    },
    "Work with a team": {
        "report": ("edit.sharing.report", "Write what was tried as a document"),
        "export": ("edit.sharing.export", "Write the failed fixes to a file, for a teammate"),
        "import": ("edit.sharing.import_", "Add a teammate's failed fixes"),
        "audit": ("edit.checks.audit", "List commits that break the commit policy"),
    },
    "Automate work with models": {
        "agent": ("runs.agent.agent", "Start the built-in coding agent"),
        "flow": ("runs.flow.app", "Run a workflow of commands, questions to models and edits"),
        "route": ("runs.route.app", "Pick a harness and model from past results"),
        "classify": ("runs.classify.classify", "Say what kind of failure a provider's error is"),
    },
    "Compare agents": {
        "bench": ("fleet.bench.app", "Try agents on broken systems, or on tasks from your commits"),
        "evidence": ("fleet.evidence.app", "Import, sum up and correct the results"),
        "site": ("fleet.site.app", "Show the results as a web site"),
        "arena": ("fleet.arena.app", "Race agents against each other on one task"),
        "season": ("fleet.season.app", "Play and verify a weekly tournament of such races"),
    },
}
COMMANDS = {name: place for section in MENU.values() for name, (place, _) in section.items()}
_OPTIONS = {
    "--json": "With no command, print the status as JSON",
    "--version": "Show the version",
    "--install-completion": "Set up tab completion in your shell",
    "--show-completion": "Print the completion script",
    "-h, --help": "Show this help. Each command has its own",
}


def show_help() -> None:
    bold, plain = ("\x1b[1m", "\x1b[0m") if _wants_colour() else ("", "")
    sections = {title: {name: about for name, (_, about) in section.items()} for title, section in MENU.items()}
    lines = [
        f"{bold}Usage:{plain} umpire [COMMAND] [ARGS]...",
        "",
        TAGLINE,
        "New here? Run `umpire demo`, then `umpire scan` in a project. With no command, it runs `status`.",
    ]
    for title, entries in (sections | {"Options": _OPTIONS}).items():
        width = max(9, *map(len, entries))
        lines += ["", f"{bold}{title}{plain}", *(f"  {name:<{width}}  {about}" for name, about in entries.items())]
    print("\n".join(lines))


def _wants_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))
