"""Extends the timeline with an event, and gathers the facts that the rules will need."""

from dataclasses import asdict, replace

from umpire.changes.roles import is_code
from umpire.changes.tree import Tree
from umpire.checks.judge import judge, summarise
from umpire.checks.model import INCONCLUSIVE, PASS, Check
from umpire.core.digest import digest
from umpire.core.redact import mask
from umpire.guard import events
from umpire.guard.calls import Call, Start, pairing
from umpire.guard.dead_ends import attempts, matching, sightings
from umpire.guard.events import Event, Result
from umpire.guard.facts import Facts
from umpire.guard.observe.observer import Observation
from umpire.guard.store.usual_check import remember_check
from umpire.guard.timeline import Timeline

_BRIEFED = 300  # the latest dead ends
_CHANGED_BY_THE_CALL = "the same call changed the files, so what it tested is unknown"
_CHANGED_MEANWHILE = "the files changed while it ran, so what it tested is unknown"


def extend(timeline: Timeline, event: Event, seen: Observation) -> Facts:
    facts, call = seen.facts, seen.call
    match event:
        case events.ConversationStarted():
            timeline.take_first_look()
            return replace(facts, dead_ends=timeline.ledger.live(_BRIEFED), worktree=timeline.ledger.worktree)
        case events.EditProposed():
            return _propose(timeline, facts)
        case events.CommandProposed() if call:
            facts = _propose(timeline, facts)
            if call.writers:
                sightings.look_before(timeline)
            if call.checks:
                timeline.scratch.put(pairing(event), asdict(begin_check(timeline, call, event.cwd)))
        case events.CommandDetached() if call:
            timeline.scratch.put(pairing(event), asdict(_detach(timeline, call, seen)))
            return replace(facts, check_line=call.check_line)
        case events.CommandEnded() | events.DetachedCommandEnded() if call:
            if call.may_write:
                facts = replace(facts, reappeared=sightings.look_after(timeline, call))
            if call.checks:
                facts = _end_check(timeline, call, event.result, replace(seen, facts=facts))
                timeline.scratch.drop(pairing(event))
    return facts


def begin_check(timeline: Timeline, call: Call, cwd: str) -> Start:
    tree = "" if call.writes_before_checks else timeline.keep_tree(timeline.workspace.snapshot())
    return Start(timeline.now, cwd, tree)


def _propose(timeline: Timeline, facts: Facts) -> Facts:
    timeline.take_first_look()
    timeline.workspace.watch(facts.changes)
    for path in facts.changes:
        timeline.ledger.put_edit(path, timeline.actor, timeline.now)
    matches = matching.find(timeline, facts.changes, facts.settings)
    return replace(facts, matches=matches)


def _detach(timeline: Timeline, call: Call, seen: Observation) -> Start:
    """The result will speak of the files as they are now, whatever is edited before it comes."""
    start = seen.start
    tree = start.tree
    if not tree and not call.writes_after_checks:
        tree = timeline.keep_tree(timeline.workspace.snapshot(seen.is_byproduct))
    return Start(start.started or timeline.now, start.cwd, tree, mask(call.text, code=False))


def _end_check(timeline: Timeline, call: Call, result: Result, seen: Observation) -> Facts:
    root = timeline.workspace.root
    checks = judge(call.commands, result.exit_code, result.output, root=root, named=call.named_checks, cut=result.cut)
    for check in checks:
        check.setting = digest(check.scope.folder, call.variables_hash)
        check.launcher = call.launcher_hash
        attempts.settle(timeline.workspace, check)
    if len(call.checks) == 1 and (summary := summarise(checks)):
        remember_check(timeline.ledger, call.checks[0], summary, timeline.now)

    start = seen.start
    began = timeline.ledger.tree(start.tree) if start.tree else None
    tree = timeline.workspace.snapshot(seen.is_byproduct)
    evidence = checks
    if call.writes_between_checks or (call.writes_after_checks and not began):
        # As in `git stash; pytest; git stash pop`.
        evidence = [_doubted(check, _CHANGED_BY_THE_CALL) for check in checks]
    elif began and start.started and (call.writes_after_checks or start.command):
        tree = began
        timeline = replace(timeline, now=start.started)
    elif start.started and _changed_meanwhile(timeline, start.started, began, tree):
        # A pass blames nobody, so it may speak for the files that it began with.
        evidence = [
            check if began and check.verdict == PASS else _doubted(check, _CHANGED_MEANWHILE) for check in checks
        ]
        tree = began or tree
    outcomes = attempts.record(timeline, evidence, tree, call.check_line)
    return replace(seen.facts, check_line=call.check_line, checks=checks, outcomes=outcomes)


def _changed_meanwhile(timeline: Timeline, started: float, then: Tree | None, now: Tree) -> bool:
    """Whether code changed while a check ran. A formatter that the check itself runs changes none."""
    edited = timeline.ledger.edited_since(started)
    if then is None:
        return bool(edited)
    workspace = timeline.workspace
    for path in workspace.changed(then, now):
        if is_code(path) or path in edited:
            old, new = timeline.outlines.pair(path, workspace.content(then, path), workspace.content(now, path))
            if old.differences(new):
                return True
    return False


def _doubted(check: Check, reason: str) -> Check:
    return replace(check, verdict=INCONCLUSIVE, reason=reason)
