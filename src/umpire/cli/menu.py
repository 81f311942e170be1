"""Every command, by the scale that it works at. `umpire --help` prints this without importing any of them."""

from __future__ import annotations

import os
import sys

TAGLINE = "Umpire says why a coding agent failed, remembers it, and acts on it."

# Each command's place in `umpire.cli`, as `module.attribute`, and its line in the help.
MENU = {
    "An edit: whose failure is it, and did this fix already fail?": {
        "scan": ("edit.scan.scan", "See what happened in your recorded conversations"),
        "demo": ("edit.demo.demo", "Watch the guard at work on a scripted agent"),
        "init": ("edit.setup.init", "Install the guard's hooks for your agents"),
        "status": ("edit.overview.status", "Show the state of the work, and what is set up"),
        "receipt": ("edit.account.receipt", "Show each failure's origin, and the bent tests"),
        "tests": ("edit.account.tests", "List what is failing or flaky here"),
        "baseline": ("edit.versions.baseline", "Run a check on the files as they were"),
        "rewind": ("edit.versions.rewind", "Go back to files that a check has run on"),
        "why": ("edit.why.why", "Explain the latest ruling, a file, a test or an id"),
        "unblock": ("edit.why.unblock", "Overrule the guard"),
        "off": ("edit.account.off", "Pause the guard"),
        "on": ("edit.account.on", "Start it again"),
        "doctor": ("edit.setup.doctor", "Prove that the hooks work"),
        "uninstall": ("edit.setup.uninstall", "Remove the hooks"),
        "log": ("edit.ledger.log", "List the attempts"),
        "stats": ("edit.ledger.stats", "Count checks, attempts and blocks"),
        "clear": ("edit.ledger.clear", "Forget what was tried"),
        "report": ("edit.sharing.report", "Write the ledger as a document"),
        "export": ("edit.sharing.export", "Write dead ends for another clone"),
        "import": ("edit.sharing.import_", "Take in another clone's dead ends"),
        "check": ("edit.checks.check", "Run a check and record it, with no hook"),
        "explain": ("edit.checks.explain", "Show how a command's output is read"),
        "audit": ("edit.checks.audit", "List commits that break the commit policy"),
    },
    "A run: why did it fail, and who gets the next one?": {
        "run": ("runs.run.run", "Give a task to the best arm, verify it, fail over"),
        "runs": ("runs.runs.app", "Review runs, and take or discard their work"),
        "route": ("runs.route.app", "Pick a harness and model, and learn from grades"),
        "agent": ("runs.agent.agent", "The built-in coding agent"),
        "flow": ("runs.flow.app", "Run workflows of commands, queries and edits"),
        "classify": ("runs.classify.classify", "Type a provider's error"),
    },
    "A fleet: which harness and model really repair things?": {
        "bench": ("fleet.bench.app", "Run arms against broken systems, and verify the repairs"),
        "arena": ("fleet.arena.app", "Race agents to a durable deployment"),
        "season": ("fleet.season.app", "Draw, play and verify a weekly bracket"),
        "evidence": ("fleet.evidence.app", "Import, sum up and correct trials"),
        "site": ("fleet.site.app", "Publish the evidence as a static site"),
    },
    "Settings": {
        "config": ("config.app", "Show or change settings"),
        "trust": ("config.trust", "Approve a project's umpire.toml"),
    },
}
COMMANDS = {name: place for section in MENU.values() for name, (place, _) in section.items()}
_OPTIONS = {
    "--json": "With no command, print the status as JSON",
    "--version": "Show the version",
    "--install-completion": "Set up tab completion in your shell",
    "--show-completion": "Print the completion script",
    "-h, --help": "Show this. Each command has its own",
}


def show_help() -> None:
    is_styled = (sys.stdout.isatty() or os.environ.get("FORCE_COLOR")) and not os.environ.get("NO_COLOR")
    bold, plain = ("\x1b[1m", "\x1b[0m") if is_styled and os.environ.get("TERM") != "dumb" else ("", "")
    sections = {title: {name: about for name, (_, about) in section.items()} for title, section in MENU.items()}
    lines = [
        f"{bold}Usage:{plain} umpire [COMMAND] [ARGS]...",
        "",
        TAGLINE,
        "With no command, it does what `status` does.",
    ]
    for title, entries in (sections | {"Options": _OPTIONS}).items():
        width = max(9, *map(len, entries))
        lines += ["", f"{bold}{title}{plain}", *(f"  {name:<{width}}  {about}" for name, about in entries.items())]
    print("\n".join(lines))
