"""Extends the timeline with an event, and gathers the facts that the rules will need."""

from dataclasses import asdict, replace

from umpire.changes.testcode.bends import Bending, Kind
from umpire.guard import events
from umpire.guard.account import bending, scripts, work
from umpire.guard.account.conversation import Conversation
from umpire.guard.account.model import Bend
from umpire.guard.account.past import Past
from umpire.guard.calls import Call, Start, pairing
from umpire.guard.dead_ends import matching, sightings
from umpire.guard.events import Event, Result
from umpire.guard.facts import Facts
from umpire.guard.observe.observer import Observation
from umpire.guard.placement import place
from umpire.guard.rules import bounce
from umpire.guard.rulings import Action, Finding
from umpire.guard.store.usual_check import remember_check
from umpire.guard.timeline import Timeline
from umpire.system.redact import mask

_BRIEFED = 300  # the latest dead ends
_NO_VERIFY = Bend("git --no-verify", "", Bending(Kind.SUPPRESSED, "went past a hook that had failed"))


def extend(timeline: Timeline, event: Event, seen: Observation) -> Facts:
    conversation = Conversation(timeline)
    facts, call = seen.facts, seen.call
    match event:
        case events.ConversationStarted():
            return _start(conversation, facts)
        case events.Prompt() if _is_a_person_s(event):
            conversation.hear_prompt()
        case events.EditProposed():
            facts = _propose_changes(conversation, facts)
        case events.CommandProposed() if call:
            facts = _propose_command(conversation, call, _propose_changes(conversation, facts))
            if call.checks:
                timeline.scratch.put(pairing(event), asdict(begin_check(timeline, call, event.cwd)))
        case events.CommandDetached() if call:
            timeline.scratch.put(pairing(event), asdict(_detach(timeline, call, seen)))
            conversation.set_running(pairing(event), True)
            facts = replace(facts, check_line=call.check_line)
        case events.CommandEnded() | events.DetachedCommandEnded() if call:
            facts = _end_command(conversation, call, event.result, seen)
            if call.checks:
                timeline.scratch.drop(pairing(event))
            if seen.start.command:
                conversation.set_running(pairing(event), False)
        case events.TurnEnded():
            facts = _end_turn(conversation, facts)
    may_speak = facts.blames or facts.bends or facts.committed or facts.stashes_to_test or facts.account
    return replace(facts, said=conversation.said) if may_speak else facts


def conclude(timeline: Timeline, event: Event, facts: Facts, findings: list[Finding]) -> None:
    """Adds to the timeline what came of the rules."""
    conversation = Conversation(timeline)
    for finding in findings:
        conversation.have_said(finding.said)
    if isinstance(event, events.TurnEnded) and not event.actor.agent and facts.tree:
        goes_on = any(finding.action is Action.BOUNCE for finding in findings)
        conversation.end_turn(None if goes_on else timeline.tree(facts.tree))


def begin_check(timeline: Timeline, call: Call, cwd: str) -> Start:
    tree = "" if call.writes_before_checks else timeline.keep_tree(timeline.workspace.snapshot())
    return Start(timeline.now, cwd, tree)


def _is_a_person_s(prompt: events.Prompt) -> bool:
    """A subagent's comes from its parent, and some harnesses hand a bounce to the model as a prompt."""
    return not prompt.actor.agent and bounce.OPENING not in prompt.text


def _start(conversation: Conversation, facts: Facts) -> Facts:
    conversation.restart_if_anonymous_and_idle()
    conversation.begin()
    conversation.forget_context()
    ledger = conversation.timeline.ledger
    dead_ends = ledger.live(_BRIEFED)
    red = work.red_here(Past(conversation))
    return replace(facts, dead_ends=dead_ends, red=red, flakes=ledger.flakes(), worktree=ledger.worktree)


def _propose_changes(conversation: Conversation, facts: Facts) -> Facts:
    timeline = conversation.timeline
    conversation.begin()
    if not facts.changes:
        return facts
    timeline.workspace.watch(facts.changes)
    conversation.forget("is stashed")
    for path in facts.changes:
        timeline.ledger.put_edit(path, timeline.actor, timeline.now)
    matches = matching.find(timeline, facts.changes, facts.settings)
    return replace(facts, matches=matches, bends=bending.in_changes(Past(conversation), facts.changes))


def _propose_command(conversation: Conversation, call: Call, facts: Facts) -> Facts:
    past = Past(conversation)
    if call.writers:
        sightings.look_before(conversation.timeline)
    if call.stashes:
        facts = replace(facts, stashes_to_test=bool(call.checks) or work.has_failures(past))
    if call.records_history and not call.checks and work.has_failures(past):
        facts = replace(facts, committed=work.standing_blames(past))
    if call.skips_hooks and conversation.get("hook failed"):
        bending.keep(past, _NO_VERIFY)
        facts = replace(facts, bends=[*facts.bends, _NO_VERIFY])
    return facts


def _detach(timeline: Timeline, call: Call, seen: Observation) -> Start:
    """The result will speak of the files as they are now, whatever is edited before it comes."""
    start = seen.start
    tree = start.tree
    if not tree and not call.writes_after_checks:
        tree = timeline.keep_tree(timeline.workspace.snapshot(seen.is_byproduct))
    return Start(start.started or timeline.now, start.cwd, tree, mask(call.text, code=False))


def _end_command(conversation: Conversation, call: Call, result: Result, seen: Observation) -> Facts:
    timeline, facts = conversation.timeline, seen.facts
    conversation.hear_command(call, result)
    if call.may_write:
        facts = replace(facts, reappeared=sightings.look_after(timeline, call))
    if not call.checks:
        bends = bending.after_command(Past(conversation)) if call.may_write else []
        return replace(facts, bends=bends, failed_script=scripts.count_failure(timeline, call, result))

    # Most calls run no check, and one that starts Python should not load what reads a check's output.
    from umpire.checks.judge import summarise
    from umpire.guard import results

    checks = results.read_checks(timeline.workspace, call, result)
    if len(call.checks) == 1 and (summary := summarise(checks)):
        remember_check(timeline.ledger, call.checks[0], summary, timeline.now)
    placed = place(conversation, call, seen.start, timeline.workspace.snapshot(seen.is_byproduct))
    found = results.record(conversation, checks, placed, call.check_line, result.output)
    facts = replace(facts, check_line=call.check_line, checks=checks)
    return replace(facts, blames=found.blames, outcomes=found.outcomes, bends=found.bends)


def _end_turn(conversation: Conversation, facts: Facts) -> Facts:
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
