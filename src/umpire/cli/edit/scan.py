"""`scan`."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from umpire.cli import here
from umpire.cli.edit import scan_view
from umpire.cli.edit.delivery import check_destination, deliver
from umpire.cli.output import SCHEMA_VERSION, Json, cancellable, emit, say, shown
from umpire.harnesses.transcripts import Transcript
from umpire.scan import document, search
from umpire.scan.conversation import Conversation
from umpire.scan.pool import replay_all
from umpire.scan.replay import replay
from umpire.scan.summary import Summary
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count

_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def _parse_since(text: str) -> float:
    if age := re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?)([mhdw])", text):
        return time.time() - float(age[1]) * _SECONDS[age[2]]
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        raise typer.BadParameter("give an age such as 12h, 30d or 2w, or a date such as 2026-03-01.") from None


def scan(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Transcripts, or folders of them. Without one, this project's."),
    ] = None,
    since: Annotated[
        float | None,
        typer.Option(
            parser=_parse_since, metavar="AGE", help="Only those active in the last 12h, 30d or 2w, or since a date."
        ),
    ] = None,
    every_project: Annotated[bool, typer.Option("--all", help="Read every project's conversations.")] = False,
    show: Annotated[
        str | None, typer.Option(metavar="ID", help="Print one conversation as a timeline. The id's start is enough.")
    ] = None,
    html: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write one page, with a picture of each conversation.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what the guard would have said in your past conversations. It runs nothing, and stores nothing."""
    if html is not None and as_json:
        raise UmpireError("--html and --json are two formats. Give one of them.")
    if html is not None:
        _check_page(html)
    if paths and every_project:
        raise UmpireError("--all reads what the harnesses have stored, so it takes no PATH. Give one or the other.")
    settings = here.settings(find_project("."))
    summary = Summary()
    with cancellable():
        if paths:
            transcripts = search.under(paths, summary.skipped)
        else:
            transcripts = search.stored(summary.skipped, of_folder=None if every_project or show else os.getcwd())
        if show is not None:
            conversation = replay(_named(transcripts, show), settings, in_detail=True)
            summary.add(conversation)
            if html:
                _write_page(html, [conversation], summary)
            elif as_json:
                _print_json(iter([conversation]), summary)
            else:
                scan_view.show_conversation(conversation)
            return
        transcripts = [transcript for transcript in transcripts if transcript.modified >= (since or 0)]
        conversations = _read(transcripts, settings, since or 0, summary, in_detail=bool(html), with_copies=as_json)
        if as_json:
            _print_json(conversations, summary)
            return
        if html and _write_page(html, conversations, summary):
            return
        for _ in conversations:  # reading them fills the summary
            pass
    if summary.harnesses:
        scan_view.show_summary(summary, with_paths=bool(paths))
    else:
        say(_why_none(summary, paths, is_recent=since is not None, every_project=every_project))


def _named(transcripts: list[Transcript], id: str) -> Transcript:
    transcript = search.named(transcripts, id) if id else None
    if transcript is None:
        raise UmpireError(
            f"No conversation has the id `{id}`. `umpire scan --json` lists the ids. "
            "If you scanned a PATH, give it here too."
        )
    return transcript


def _read(
    transcripts: list[Transcript],
    settings: Settings,
    since: float,
    summary: Summary,
    *,
    in_detail: bool,
    with_copies: bool,
) -> Iterator[Conversation]:
    """Adds each conversation to the summary as it is read. Of several files with one id, the longest counts."""
    longest = {(found.harness, found.id): found for found in sorted(transcripts, key=search.size)}
    console = Console(stderr=True)
    columns = "Reading conversations", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # It is drawn from this thread, since a second one must not run while the workers are forked.
    progress = Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )
    with progress, closing(replay_all(transcripts, settings, in_detail=in_detail)) as conversations:
        task = progress.add_task("", total=len(transcripts))
        for transcript, conversation in zip(transcripts, conversations, strict=True):
            progress.update(task, advance=1, refresh=True)
            if 0 < conversation.ended < since:
                continue
            is_copy = longest[transcript.harness, transcript.id] is not transcript
            if is_copy:
                summary.copies += 1
            else:
                summary.add(conversation)
            if with_copies or not is_copy:
                yield conversation


def _check_page(file: str) -> None:
    check_destination(file)
    if file.endswith((".json", ".jsonl", ".db")):
        raise UmpireError(f"--html names the page to write, and {file} looks like a transcript. Try: --html scan.html")


def _write_page(file: str, conversations: Iterable[Conversation], summary: Summary) -> bool:
    """Returns whether there was anything to write."""
    from umpire.site.conversations import page_of
    from umpire.site.pictures import Album

    album = Album()
    for conversation in conversations:
        album.add(conversation)
    if summary.harnesses:
        deliver(file, page_of(summary, album, is_scan=True), count(summary.harnesses.total(), "conversation"), 0o600)
    return bool(summary.harnesses)


def _print_json(conversations: Iterator[Conversation], summary: Summary) -> None:
    """A conversation to a line, each printed as it is read."""
    emit(f'{{"schema_version": {SCHEMA_VERSION}, "conversations": [')
    for number, conversation in enumerate(conversations):
        emit((",\n" if number else "\n") + json.dumps(document.of_conversation(conversation)))
    emit(f'\n], "summary": {json.dumps(document.of_summary(summary), indent=2)}}}\n')


def _why_none(summary: Summary, paths: list[Path] | None, *, is_recent: bool, every_project: bool) -> str:
    found = "No conversation was active in that time" if is_recent else "No conversation was found"
    if paths:
        foreign = summary.skipped.total()
        looked = f" {count(foreign, 'file')} held no transcript that Umpire can read." if foreign else ""
        return f"{found} in {', '.join(map(shown, paths))}.{looked}"
    if every_project:
        return f"{found} in the harnesses' own folders. To read others: umpire scan PATH"
    root = shown(search.project_root(os.getcwd()))
    return f"{found} in {root}. To read every project's: umpire scan --all"
