"""`baseline` and `rewind`, which both reach for another version of the files."""

import os
import time
from typing import Annotated, Any

import typer

from umpire.baseline import recording
from umpire.baseline.recording import Baseline, Version
from umpire.changes.workspace import Lost
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS
from umpire.cli import here
from umpire.cli.edit import account_view
from umpire.cli.options import shell_line
from umpire.cli.output import Json, cancellable, say, show_json, tell, warn
from umpire.guard import rewind as rewinding
from umpire.guard.dead_ends.measure import preview
from umpire.guard.dead_ends.verdicts import failures_of
from umpire.guard.rewind import Stop, Way
from umpire.guard.store.history import timestamp
from umpire.guard.store.records import Run
from umpire.guard.timeline import Timeline
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import ago, count, flatten

_EXIT_CODES = {PASS: 0, FAIL: 1, INCONCLUSIVE: 3}
_COLOURS = {PASS: "green", FAIL: "red", INCONCLUSIVE: "yellow"}
_LISTED, _PREVIEWED = 15, 3


def baseline(
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND", help="A check and its arguments.")],
    at: Annotated[
        str | None,
        typer.Option(metavar="REV", help="The commit to use. By default, the files that the work started from."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Run a check on the old files, to learn whether a failure is new. Exits 1 on a fail, 3 if inconclusive."""
    here.settings(here.project())
    with cancellable(), here.timeline() as timeline:
        version = recording.version_to_test(timeline, at)
        if not as_json:
            tell(("umpire: ", "bold"), f"running it on {_name(version)}.")
        found = recording.take(timeline, version, shell_line(command), os.getcwd(), None if as_json else say)
    verdict = found.check.verdict if found.check else INCONCLUSIVE
    if as_json:
        show_json(_describe_baseline(found, version, verdict))
    else:
        _show_baseline(found, version, verdict)
    raise typer.Exit(_EXIT_CODES[verdict])


def rewind(
    id: Annotated[str | None, typer.Argument(help="A version from the list. Prints the diff to it.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Save the present files, then go to that version.")] = False,
    as_json: Json = False,
) -> None:
    """List the versions of the files that checks have run on, with their results, and go back to one."""
    if apply and id is None:
        raise UmpireError("--apply needs the id of a version. `umpire rewind` lists them.")
    with here.timeline() as timeline:
        if id is None:
            _list_stops(timeline, as_json)
            return
        way = rewinding.way_to(timeline, id)
        if apply:
            _report_rewind(way, rewinding.apply(timeline, way), as_json)
        else:
            _show_way(way, redact(rewinding.diff(timeline, way), guess=False), id, as_json)


def _name(version: Version) -> str:
    if version.began_at is None:
        return f"commit {(version.tree.head or '')[:10]}"
    return f"the files as they were when the work started, {ago(time.time() - version.began_at)}"


def _reason(found: Baseline) -> str:
    return found.ran.refusal or (found.check.reason if found.check else "no check was seen to run")


def _show_baseline(found: Baseline, version: Version, verdict: str) -> None:
    detail = f": {_reason(found)}" if verdict == INCONCLUSIVE else ""
    if found.failed:
        detail = f", in {count(len(found.failed), 'test')}: {flatten(', '.join(found.failed), 200)}"
    say("\n", ("Baseline: ", "bold"), (verdict, "bold " + _COLOURS[verdict]), f" on {_name(version)}{detail}.")
    if found.blames:
        say("The failures of today's files:")
        account_view.show_failures(found.blames, time.time())
    for path in found.ran.approximate:
        warn(f"that version of {path} was not stored exactly, so the committed one stood in for it.")


def _describe_baseline(found: Baseline, version: Version, verdict: str) -> dict[str, Any]:
    check = found.check
    return {
        "verdict": verdict,
        "reason": _reason(found) if verdict == INCONCLUSIVE else None,
        "exit_code": found.ran.exit_code,
        "commit": version.tree.head or None,
        "work_started": timestamp(version.began_at),
        "failed": found.failed,
        "error": flatten(redact(check.error), 400) if check and check.error else None,
        "origins": [{"test": blame.test or None, "origin": blame.origin} for blame in found.blames],
        "approximate": found.ran.approximate,
    }


def _list_stops(timeline: Timeline, as_json: bool) -> None:
    present = timeline.workspace.snapshot()
    listed: list[tuple[Stop, list[str]]] = []
    for stop in rewinding.stops(timeline)[:_LISTED]:
        try:
            listed.append((stop, rewinding.way_between(timeline, present, timeline.tree(stop.id)).paths))
        except Lost:
            continue
    if as_json:
        show_json({"trees": [_describe_stop(stop, paths) for stop, paths in listed]})
        return
    for stop, paths in listed:
        differs = f"differs in {flatten(', '.join(paths), 80)}" if paths else "the files as they are now"
        say((stop.id[:8], "bold"), f"  {ago(time.time() - stop.at)}", (f"  {differs}", "dim"))
        for run in stop.runs:
            say("    ", (_result(run), _COLOURS[run.check.verdict]), f"  {run.command}")
        if paths:
            now, then = (timeline.workspace.content(tree, paths[0]) for tree in (present, timeline.tree(stop.id)))
            for line in preview(now, then).splitlines()[:_PREVIEWED]:
                say("    ", (flatten(line, 100), "dim"))
        if not stop.runs:
            say("    saved before a rewind")
    say("\nTo see the diff to one: umpire rewind ID" if listed else "No check has run here yet.")


def _result(run: Run) -> str:
    failing = max(run.check.failed_count or 0, len(failures_of(run.check)))
    return f"{failing} failing" if failing else PASS


def _describe_stop(stop: Stop, paths: list[str]) -> dict[str, Any]:
    checks = [
        {
            "command": run.command,
            "verdict": run.check.verdict,
            "failed": [failure.test for failure in run.check.failures if failure.test],
        }
        for run in stop.runs
    ]
    return {"id": stop.id, "at": timestamp(stop.at), "checks": checks, "differs_in": paths}


def _show_way(way: Way, diff: str, id: str, as_json: bool) -> None:
    if as_json:
        show_json({"id": way.target.id, "files": way.paths, "diff": diff, "ignored": way.ignored})
        return
    for line in diff.splitlines():
        say((line.expandtabs(4), {"-": "red", "+": "green", "@": "cyan"}.get(line[:1], "")))
    tell(f"To go there: umpire rewind {id} --apply" if way.paths else "The files are already as they were then.")
    _warn_of([], way)


def _report_rewind(way: Way, left: list[str], as_json: bool) -> None:
    restored = [path for path in way.paths if path not in left]
    if as_json:
        show_json({"id": way.target.id, "saved": way.present.id, "restored": restored, "left": left + way.ignored})
        return
    say(f"Went back in {count(len(restored), 'file')}" + (f": {', '.join(restored)}" if restored else "."))
    if restored:
        say(f"To undo that: umpire rewind {way.present.id[:8]} --apply")
    _warn_of(left, way)


def _warn_of(left: list[str], way: Way) -> None:
    for path in left:
        warn(f"{path} was left as it is: it is too large, binary or a link, or was stored with a secret redacted.")
    for path in way.ignored:
        warn(f"{path} differs too. Git ignores it or it holds secrets, so Umpire has no copy.")
