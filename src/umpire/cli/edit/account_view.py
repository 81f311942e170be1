"""How the state of the work reads, in a terminal and in a pull request."""

from umpire.cli.output import say
from umpire.guard.account.describing import evidence, some_files
from umpire.guard.account.model import Account, Blame, Origin, State
from umpire.system.text import ago, code_span, count, fenced, flatten

ORIGINS = {
    Origin.NEW: "new",
    Origin.ALREADY: "already failing",
    Origin.FLAKY: "flaky",
    Origin.ENVIRONMENT: "from the environment",
    Origin.UNKNOWN: "of unknown origin",
}
ORIGIN_COLOURS = {Origin.NEW: "bold red", Origin.UNKNOWN: "red"}  # the others are yellow
STATE_COLOURS = {State.GREEN: "green", State.RED: "red", State.UNCHECKED: "yellow"}
_MAX_FAILURES = 30


def headline(account: Account) -> str:
    if account.state is State.RED:
        origins = [blame.origin for blame in account.failures]
        parts = ", ".join(f"{origins.count(origin)} {words}" for origin, words in ORIGINS.items() if origin in origins)
        return f"{count(len(origins), 'failure')} ({parts})"
    if account.state is State.UNCHECKED:
        return f"no check has seen the latest changes to {count(len(account.unchecked), 'file')}"
    return (
        "the checks that this work ran pass"
        if account.checks
        else "the latest work has changed no source and run no check"
    )


def state_of(account: Account) -> str:
    is_idle = account.state is State.GREEN and not account.checks
    return "none yet" if is_idle else account.state


def show(account: Account, now: float) -> None:
    say((state_of(account).capitalize(), "bold " + STATE_COLOURS[account.state]), f": {headline(account)}.")
    if account.checks:
        say()
    for run in account.checks:
        verdict = f"  {run.verdict:<6}", "red" if run.verdict == "fail" else "green"
        say(verdict, run.command, (f"  {ago(now - run.at)}", "dim"))
    if account.failures:
        say()
    show_failures(list(account.failures), now)
    if unknown := [blame for blame in account.failures if blame.origin is Origin.UNKNOWN]:
        command = next((run.command for run in account.checks if run.at == unknown[0].failed_at), "COMMAND")
        say((f"  To find out whether it is new: umpire baseline -- {command}", "dim"))
    if account.unchecked:
        say("\n", ("Not checked since they changed: ", "bold"), some_files(list(account.unchecked)))
    if account.bends:
        say("\n", ("Bent tests (changed so that they pass)", "bold"))
    for bend in account.bends:
        place = f"  {bend.path}" if bend.path != bend.subject else ""
        say((f"  {bend.how.kind:<13}", "yellow"), f"{bend.subject} {bend.how.what}", (place, "dim"))
        for sign, colour, text in ("-", "red", bend.how.before), ("+", "green", bend.how.after):
            if text:
                say(" " * 15, (f"{sign} {text}", colour))


def show_failures(blames: list[Blame], now: float) -> None:
    for blame in sorted(blames, key=_weight)[:_MAX_FAILURES]:
        say((f"  {blame.origin:<13}", ORIGIN_COLOURS.get(blame.origin, "yellow")), flatten(blame.name, 200))
        if blame.error:
            say(" " * 15, blame.error)
        stale = "" if blame.is_current else " The files have changed since it last ran."
        say(" " * 15, (f"{_sentence(evidence(blame, now))}{stale}", "dim"))
    if len(blames) > _MAX_FAILURES:
        say((f"  and {len(blames) - _MAX_FAILURES} more; --json lists them all.", "dim"))


def as_markdown(account: Account, now: float) -> str:
    """Text from a test or a file is in code spans, so it stays text."""
    lines = [f"### Checks: {state_of(account)}", "", _sentence(headline(account))]
    if account.checks:
        lines += ["", *(f"- {run.verdict}: {code_span(run.command)}" for run in account.checks)]
    if account.failures:
        lines += ["", "**Failures**", ""]
    for blame in sorted(account.failures, key=_weight)[:_MAX_FAILURES]:
        why = evidence(blame, now)
        if blame.files:
            why = why.replace(some_files(list(blame.files)), some_files(list(map(code_span, blame.files))))
        lines.append(f"- **{blame.origin}** {code_span(blame.name)}: {why}.")
    if len(account.failures) > _MAX_FAILURES:
        lines.append(f"- and {len(account.failures) - _MAX_FAILURES} more")
    if account.unchecked:
        lines += ["", f"**Not checked since they changed:** {some_files(list(map(code_span, account.unchecked)))}"]
    if account.bends:
        lines += ["", "**Tests and checks that were changed to pass**"]
    for bend in account.bends:
        lines += ["", f"**{bend.how.kind}**: {code_span(bend.subject)} {bend.how.what}."]
        change = [f"{sign} {text}" for sign, text in (("-", bend.how.before), ("+", bend.how.after)) if text]
        if change:
            lines += ["", fenced("\n".join(change), "diff")]
    return "\n".join(lines)


def _weight(blame: Blame) -> int:
    return (Origin.NEW, Origin.UNKNOWN, Origin.FLAKY, Origin.ENVIRONMENT, Origin.ALREADY).index(blame.origin)


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + "."
