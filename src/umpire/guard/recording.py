"""Extends the timeline with an event, and gathers the facts that the rules will need.

Most events do not need `reckoning`, so it is imported only when one does. That saves a cold hook a fifth of its time.
"""

from dataclasses import asdict, replace

from umpire.guard import events, steps
from umpire.guard.account import scripts
from umpire.guard.account.conversation import WATCHED, Conversation
from umpire.guard.calls import Call, Start, pairing
from umpire.guard.dead_ends import matching, sightings
from umpire.guard.events import Event, Result
from umpire.guard.facts import Facts
from umpire.guard.observe.observer import Observation
from umpire.guard.rules import bounce
from umpire.guard.rulings import Action, Finding
from umpire.guard.timeline import Timeline
from umpire.system.redact import mask


def extend(timeline: Timeline, event: Event, seen: Observation) -> Facts:
    conversation = Conversation(timeline)
    facts, call = seen.facts, seen.call
    match event:
        case events.ConversationStarted():
            from umpire.guard import reckoning

            return reckoning.at_start(conversation, facts)
        case events.Prompt() if _is_from_a_person(event):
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
            from umpire.guard import reckoning

            facts = reckoning.at_turn_end(conversation, facts)
    may_speak = facts.blames or facts.bends or facts.committed or facts.stashes_to_test or facts.account
    return replace(facts, said=conversation.said) if may_speak else facts


def conclude(timeline: Timeline, event: Event, facts: Facts, findings: list[Finding], *, denied: bool) -> None:
    """Adds to the timeline what came of the rules."""
    conversation = Conversation(timeline)
    for finding in findings:
        conversation.have_said(finding.said)
    if isinstance(event, events.TurnEnded) and not event.actor.agent and facts.tree:
        goes_on = any(finding.action is Action.BOUNCE for finding in findings)
        conversation.end_turn(None if goes_on else timeline.tree(facts.tree))
    if timeline.ledger.folder:  # a scan collects the steps itself
        is_edit = isinstance(event, events.EditProposed | events.CommandProposed) and not denied
        for number, step in enumerate(steps.steps_of(event, facts, findings, list(facts.changes) if is_edit else ())):
            id = f"{timeline.event_id} {type(event).__name__} {number:02}"
            timeline.ledger.put_step(id, timeline.actor, timeline.now, steps.dump(step))


def begin_check(timeline: Timeline, call: Call, cwd: str) -> Start:
    tree = "" if call.writes_before_checks else timeline.keep_tree(timeline.workspace.snapshot())
    return Start(timeline.now, cwd, tree)


def _is_from_a_person(prompt: events.Prompt) -> bool:
    """A subagent's prompt comes from its parent, and some harnesses hand a bounce to the model as a prompt."""
    return not prompt.actor.agent and bounce.OPENING not in prompt.text


def _propose_changes(conversation: Conversation, facts: Facts) -> Facts:
    timeline = conversation.timeline
    conversation.begin()
    if not facts.changes:
        return facts
    timeline.workspace.watch(facts.changes)
    conversation.forget("is stashed")
    for path in facts.changes:
        timeline.ledger.put_edit(path, timeline.actor, timeline.now)
    facts = replace(facts, matches=matching.find(timeline, facts.changes, facts.settings))
    if conversation.may_bend(facts.changes):
        from umpire.guard import reckoning

        return reckoning.before_changes(conversation, facts)
    return facts


def _propose_command(conversation: Conversation, call: Call, facts: Facts) -> Facts:
    if call.writers:
        sightings.look_before(conversation.timeline)
    if call.git:
        from umpire.guard import reckoning

        return reckoning.before_git(conversation, call, facts)
    return facts


def _detach(timeline: Timeline, call: Call, seen: Observation) -> Start:
    """The result will apply to the files as they are now, whatever is edited before it comes."""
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
    if call.checks:
        from umpire.guard import reckoning

        return reckoning.after_check(conversation, call, result, replace(seen, facts=facts))
    if call.may_write and conversation.all(WATCHED):
        from umpire.guard import reckoning

        facts = reckoning.after_writing(conversation, facts)
    return replace(facts, failed_script=scripts.count_failure(timeline, call, result))
