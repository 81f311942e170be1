"""How a scan looks in a terminal."""

import shlex
import shutil
import sys
import textwrap
from collections import Counter
from datetime import datetime

from rich.cells import cell_len, set_cell_size

from umpire.checks.model import FAIL, INCONCLUSIVE, PASS
from umpire.cli.edit.account_view import ORIGINS
from umpire.cli.output import Piece, say, shown, warn
from umpire.guard.account.model import Origin, State
from umpire.guard.rules.wording import LABEL, without_advice
from umpire.guard.rulings import Action, Rule
from umpire.guard.steps import Checked, Edited, Ruled, Said, Step, Turn
from umpire.harnesses.transcripts import Skip
from umpire.scan.conversation import Conversation
from umpire.scan.summary import Example, Summary, Tally
from umpire.system.text import count

_TESTS, _ERRORS, _FINDINGS = 5, 3, 3
_PIPED_WIDTH = 160
_COLOURS: dict[str, str] = {
    PASS: "green",
    FAIL: "red",
    INCONCLUSIVE: "yellow",
    State.GREEN: "green",
    State.RED: "red",
    State.UNCHECKED: "yellow",
    Action.DENY: "bold red",
    Action.BOUNCE: "bold red",
    Action.NOTE: "bold yellow",
    Action.RECORD: "yellow",
}
_LABELS = {Action.DENY: "block", Action.RECORD: "bent"}
_BENDS = {Rule.WEAKENED: "weakened", Rule.EXPECTATION: "with another expected value", Rule.SUPPRESSED: "suppressed"}
_SKIPS = {Skip.DAMAGED_LINE: "damaged line", Skip.UNKNOWN_RECORD: "unknown record", Skip.FOREIGN_FILE: "unrelated file"}
_INDENT = " " * 16  # under the text of a timeline's row


def show_summary(summary: Summary, *, with_paths: bool) -> None:
    harnesses = ", ".join(f"{number:,} {name}" for name, number in summary.harnesses.most_common())
    period = f", {_period(summary.started, summary.ended)}" if summary.started else ""
    say((count(summary.harnesses.total(), "conversation"), "bold"), f" ({harnesses}){period}")
    say(*_totals(summary.edits, summary.verdicts))
    _show_skipped(summary)
    _show_account(summary)

    if tests := summary.failing_tests(_TESTS):
        say("\n", ("Tests that fail most often", "bold"))
        _show_tallies(
            tests, [f"{count(test.conversations, 'conversation')}, {count(test.times, 'run')}" for test in tests]
        )
    if errors := summary.costly_errors(_ERRORS):
        say("\n", ("Errors that cost the most attempts", "bold"))
        _show_tallies(errors, [count(error.times, "attempt") for error in errors])

    blocks, notes = summary.actions[Action.DENY], summary.actions[Action.NOTE]
    if not summary.actions:
        say("\nThe guard would have blocked nothing, and said nothing.")
    else:
        blocked = count(blocks, "call") if blocks else "nothing"
        verdict = f"the guard would have blocked {blocked}, and given {count(notes, 'note')}"
        say("\n", ("Worth a look", "bold"), f": {verdict}")
    for example in summary.findings(_FINDINGS):
        _show_finding(example, with_paths=with_paths)
    where = " PATH" if with_paths else ""
    say()
    if tests or errors or summary.actions:
        say(("These lists show the top few, each with the id of its conversation.", "dim"))
    say((f"One conversation, step by step: umpire scan{where} --show ID", "dim"))
    say((f"Each one as a picture:          umpire scan{where} --html scan.html", "dim"))
    for error in summary.errors:
        warn(f"part of a transcript could not be judged. {error}")


def show_conversation(conversation: Conversation) -> None:
    summary = Summary()
    summary.add(conversation)
    period = f", {_period(conversation.started, conversation.ended)}" if conversation.started else ""
    say((conversation.id, "bold"), f" ({conversation.harness}){period}")
    say((shown(conversation.path), "dim"))
    say(*_totals(summary.edits, summary.verdicts))
    _show_skipped(summary)
    say()
    edited: list[Edited] = []
    for step in conversation.steps:
        if edited and not (isinstance(step, Edited) and step.agent == edited[0].agent):
            _show_edits(edited)
            edited = []
        if isinstance(step, Edited):
            edited.append(step)
        else:
            _show_step(step)
    if edited:
        _show_edits(edited)
    for error in conversation.errors:
        warn(f"part of the transcript could not be judged. {error}")


def _totals(edits: int, verdicts: dict[str, int]) -> list[Piece]:
    checks = sum(verdicts.values())
    pieces: list[Piece] = [f"{count(edits, 'edit')} and {count(checks, 'check')}"]
    if checks:
        pieces += [": ", (f"{verdicts[PASS]:,} passed", "green"), ", ", (f"{verdicts[FAIL]:,} failed", "red")]
        pieces += [", ", (f"{verdicts[INCONCLUSIVE]:,} inconclusive", "yellow")]
    return pieces


def _show_account(summary: Summary) -> None:
    bounces = summary.actions[Action.BOUNCE]
    rows = {
        "Failures": _listed({name: summary.origins[origin] for origin, name in ORIGINS.items()}),
        "Bent tests": _listed({name: summary.rules[rule] for rule, name in _BENDS.items()}),
        "Turns": _listed({f"ended {state}": summary.turns[state] for state in State}),
        "False claims": f"{count(bounces, 'turn')} would have been bounced (sent back to the agent)" if bounces else "",
    }
    if any(rows.values()):
        say()
    for label, text in rows.items():
        if text:
            say((f"{label:<14}", "bold"), text)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def _show_skipped(summary: Summary) -> None:
    skipped = [count(summary.skipped[skip], noun) for skip, noun in _SKIPS.items() if summary.skipped[skip]]
    if summary.copies:
        skipped.append(f"{count(summary.copies, 'shorter duplicate')}")
    if skipped:
        say((f"Skipped: {', '.join(skipped)}", "dim"))


def _show_tallies(tallies: list[Tally], amounts: list[str]) -> None:
    """Shows each tally with the id of the latest conversation that added to it."""
    amount_width = max(map(len, amounts))
    ids = [_short(tally.latest) for tally in tallies]
    room = max(20, _width() - amount_width - max(map(cell_len, ids)) - 6)
    room = min(room, max(cell_len(tally.name) for tally in tallies))
    for tally, amount, id in zip(tallies, amounts, ids, strict=True):
        say(f"  {amount:>{amount_width}}  ", set_cell_size(_without_middle(tally.name, room), room), (f"  {id}", "dim"))


def _show_finding(example: Example, *, with_paths: bool) -> None:
    step = example.step
    assert isinstance(step, Ruled)
    label = _label(step)
    rule = "" if step.rule == label else f" ({step.rule})"
    lines = textwrap.wrap(f"{label}{rule}: {_gist(step.message)}", _width() - 4, max_lines=3, placeholder="…")
    say("  ", (label, _COLOURS[step.action]), "\n    ".join(lines).removeprefix(label))
    line = f":{step.line}" if step.line else ""
    place = f"{shown(step.transcript)}{line}" if with_paths else _day(step.at)
    say((f"    {shlex.quote(_short(example.id))}  {place}", "dim"))


def _show_edits(edits: list[Edited]) -> None:
    """Shows consecutive edits on one line."""
    names = [name for edit in edits for name in edit.files]
    files = [name if names.count(name) == 1 else f"{name} ×{names.count(name)}" for name in dict.fromkeys(names)]
    _row(edits[0], ("edit", "cyan"), ", ".join(files))


def _show_step(step: Step) -> None:
    if isinstance(step, Said):
        _row(step, ("prompt", "magenta"), step.text)
    elif isinstance(step, Checked):
        _row(step, ("unclear" if step.verdict == INCONCLUSIVE else step.verdict, _COLOURS[step.verdict]), step.command)
        if step.detail:
            origins = Counter(failure.origin for failure in step.failures if failure.origin is not Origin.UNKNOWN)
            known = _listed({ORIGINS[origin]: number for origin, number in origins.items()})
            detail = f"{known} · {step.detail}" if known else step.detail
            say((_INDENT + _fitted(detail, _width() - len(_INDENT)), "dim"))
    elif isinstance(step, Turn):
        _row(step, ("turn end", _COLOURS[step.state]), f"{step.state}: {_gist(step.receipt)}")
    elif isinstance(step, Ruled):
        label = _label(step)
        details = [detail for detail in (step.rule, step.file) if detail and detail != label]
        _row(step, (label, _COLOURS[step.action]), " · ".join(details))
        say(textwrap.fill(_gist(step.message), _width(), initial_indent=_INDENT, subsequent_indent=_INDENT))


def _row(step: Step, kind: tuple[str, str], text: str) -> None:
    clock = datetime.fromtimestamp(step.at).strftime("%H:%M") if step.at else ""
    notes = []
    if step.agent:
        notes.append(f"subagent {step.agent[:8]}")
    if step.line:
        notes.append(f"line {step.line}")
    after = "  " + ", ".join(notes)
    room = _width() - len(_INDENT) - len(after)
    say((f"{clock:<7}", "dim"), (f"{kind[0]:<9}", kind[1]), _fitted(text, room), (after.rstrip(), "dim"))


def _label(finding: Ruled) -> str:
    return _LABELS.get(finding.action, finding.action)


def _gist(message: str) -> str:
    """Without the advice, which is meant for whoever is at work."""
    message = without_advice(message).partition("\nRecorded by ")[0]
    return " ".join(message.removeprefix("Umpire: ").replace(f" ({LABEL})", "").split())


def _short(id: str) -> str:
    """Keeps enough of a UUID to tell it from another that was made in the same minute."""
    return id[:13] if len(id) == 36 and id[8] == "-" else id


def _without_middle(text: str, room: int) -> str:
    """Tests of one group differ at the end of their names."""
    if cell_len(text) <= room:
        return text
    return f"{text[: room // 3]}…{text[-(room - room // 3 - 1) :]}"


def _fitted(text: str, room: int) -> str:
    return text if cell_len(text) <= room else set_cell_size(text, max(room, 10) - 1) + "…"


def _width() -> int:
    return max(60, shutil.get_terminal_size().columns) if sys.stdout.isatty() else _PIPED_WIDTH


def _period(started: float, ended: float) -> str:
    return _day(started) if _day(started) == _day(ended) else f"{_day(started)} to {_day(ended)}"


def _day(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%Y-%m-%d") if at else ""
