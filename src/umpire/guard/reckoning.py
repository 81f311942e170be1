"""Gathers the facts that rest on the results of checks: origins, bent tests, and the state of the work."""

from dataclasses import replace

from umpire.changes.testcode.model import Bending, Kind
from umpire.checks.judge import summarise
from umpire.guard import results
from umpire.guard.account import bending, work
from umpire.guard.account.conversation import Conversation
from umpire.guard.account.model import Bend
from umpire.guard.account.past import Past
from umpire.guard.calls import Call
from umpire.guard.events import Result
from umpire.guard.facts import Facts
from umpire.guard.observe.observer import Observation
from umpire.guard.placement import place
from umpire.guard.store.usual_check import remember_check

_BRIEFED = 300  # the latest dead ends
_NO_VERIFY = Bend("git --no-verify", "", Bending(Kind.SUPPRESSED, "skipped a git hook that had failed"))


def at_start(conversation: Conversation, facts: Facts) -> Facts:
    conversation.restart_if_anonymous_and_idle()
    conversation.begin()
    conversation.forget_context()
    ledger = conversation.timeline.ledger
    ledger.catch_up()
    dead_ends = ledger.live(_BRIEFED)
    red = work.red_here(Past(conversation))
    return replace(facts, dead_ends=dead_ends, red=red, flakes=ledger.flakes(), worktree=ledger.worktree)


def before_changes(conversation: Conversation, facts: Facts) -> Facts:
    return replace(facts, bends=bending.in_changes(Past(conversation), facts.changes))


def after_writing(conversation: Conversation, facts: Facts) -> Facts:
    return replace(facts, bends=bending.after_command(Past(conversation)))


def before_git(conversation: Conversation, call: Call, facts: Facts) -> Facts:
    past = Past(conversation)
    if call.stashes_everything:
        is_to_test = bool(call.checks) or (call.only_stashes and work.has_failures(past))
        facts = replace(facts, stashes_to_test=is_to_test)
    if call.records_history and not call.checks and work.has_failures(past):
        facts = replace(facts, committed=work.standing_blames(past))
    if call.skips_hooks and conversation.get("hook failed"):
        bending.keep(past, _NO_VERIFY)
        facts = replace(facts, bends=[*facts.bends, _NO_VERIFY])
    return facts


def after_check(conversation: Conversation, call: Call, result: Result, seen: Observation) -> Facts:
    timeline, facts = conversation.timeline, seen.facts
    checks = results.read_checks(timeline.workspace, call, result)
    summary = summarise(checks) if len(call.checks) == 1 else None
    if summary:
        remember_check(timeline.ledger, timeline.workspace.root, call.checks[0], summary, timeline.now)
    placed = place(conversation, call, seen.start, timeline.workspace.snapshot(seen.is_byproduct))
    found = results.record(conversation, checks, placed, call.check_line, result.output)
    facts = replace(facts, check_line=call.check_line, checks=checks)
    return replace(facts, blames=found.blames, outcomes=found.outcomes, bends=found.bends)


def at_turn_end(conversation: Conversation, facts: Facts) -> Facts:
    turn = conversation.turn_start
    if turn is None:
        return facts
    past = Past(conversation)
    did_work = work.did_work(past, turn)
    has_checked = any(run.at >= turn.at for run in past.runs[:1])
    return replace(
        facts,
        account=work.account(past) if did_work or has_checked else None,
        did_work=did_work,
        turn=str(conversation.get("prompt") or turn.at),
        tree=conversation.timeline.keep_tree(past.tree),
    )
