"""The conversations that Umpire's own agent stores for `--resume`. They have no times, and name no folder."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import Actor, ConversationStarted, Result
from umpire.harnesses.claude_code.tools import edit_of
from umpire.harnesses.hooked import as_text
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, as_rows, required_text
from umpire.harnesses.transcripts.story import Background, Call, Moment, Turn, in_order
from umpire.system.digest import digest

NAME = "umpire"
_START = re.compile(rb'\A\s*\{\s*"version":\s*1,\s*"choice":')
_STEP_SECONDS = 0.001  # between messages, to keep them in order
_NOTE = re.compile(r"(?:\A|\n)Umpire: .*\Z", re.DOTALL)
_ENDING = re.compile(r"(?:\A|\n)\[(?:Exit code (-?\d+)|Stopped after .*)\](?:\n\[Commands can write only .*\])?\Z")
_JOB_STATE = re.compile(r"(?:\A|\n)\[(job-\d+): (?:running|stopped|exited (-?\d+))\]\Z")
_CLIPPED = re.compile(r"\[… [\d,]+ (?:more characters|characters left out)")
_MALFORMED = ("The arguments of ", "There is no tool ", "`old_string`")


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    return iter(rows.files(_state_folder(env) / "sessions", "*.json"))


def identify(path: Path) -> list[Transcript]:
    if not _START.match(rows.glance(path)):
        return []
    root, _, name = path.stem.partition("-")
    is_in_store = re.fullmatch("[0-9a-f]{16}", root) and name
    return [Transcript(NAME, path, name if is_in_store else path.stem, _folder(root), rows.modified(path))]


def is_companion(path: Path) -> bool:
    return False


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    return in_order(_Session(transcript).steps(skipped))


def _state_folder(env: Mapping[str, str]) -> Path:
    if chosen := env.get("UMPIRE_HOME"):
        return Path(chosen)
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/state"
    return Path(env.get("XDG_STATE_HOME") or rows.home(env) / usual, NAME)


def _folder(root: str) -> str:
    """The current folder, or the one above it, whose hash is `root`. The file's name holds only that hash."""
    try:
        here = Path(os.getcwd())
    except OSError:
        return ""
    return next((str(folder) for folder in (here, *here.parents) if digest(str(folder)) == root), "")


class Tools:
    """What the agent's tool calls mean, here and in its ATIF files."""

    def __init__(self) -> None:
        self._jobs: dict[str, Background] = {}

    def ended(self, call: Call, shown: str, failed: bool, now: Moment) -> Iterator[Entry]:
        if failed and shown.startswith(_MALFORMED):
            return
        tool, text = call.tool.capitalize(), _NOTE.sub("", shown)
        whole = _whole_file(shown) if tool == "Read" and not failed else None
        if tool == "Bash":
            yield from self._command(call, text, failed, now)
        elif tool == "Jobs" and not failed:
            yield from self._poll(call, text, now)
        elif whole is not None:
            yield call.saw(required_text(call.given, "file_path"), whole)
        elif edit := edit_of(tool, call.given):
            if not failed and shown.startswith("Created "):
                yield call.saw(call.given["file_path"], None)
            yield from call.edited(edit, now, made=not failed)
        else:
            yield call.used()

    def _command(self, call: Call, text: str, failed: bool, now: Moment) -> Iterator[Entry]:
        command = required_text(call.given, "command")
        cut = bool(_CLIPPED.search(text))
        job = re.match(r"Started (job-\d+)", text)
        if job and call.given.get("run_in_background"):
            self._jobs[job[1]] = Background(call)
            yield from call.detached(command, now)
        elif not failed:
            yield from call.ran(command, now, Result(0, "" if text == "[No output]" else text, cut))
        elif ending := _ENDING.search(text):
            code = int(ending[1]) if ending[1] else None
            yield from call.ran(command, now, Result(code, text[: ending.start()], cut))
        else:
            yield from call.ran(command, now, None)

    def _poll(self, call: Call, text: str, now: Moment) -> Iterator[Entry]:
        state = _JOB_STATE.search(text)
        if not state or state[1] not in self._jobs:
            return
        printed = text[: state.start()]
        self._jobs[state[1]].add(f"{printed}\n" if printed else "", cut=bool(_CLIPPED.search(printed)))
        if not text.endswith("running]"):
            yield self._jobs.pop(state[1]).ended(now, int(state[2]) if state[2] else None, call=call.id)


def _whole_file(shown: str) -> str | None:
    """Read does not show whether the last line has a line break. Most files have one."""
    lines = [line.partition("\t") for line in shown.split("\n")]
    is_whole = all(number.strip() == str(place) for place, (number, _, _) in enumerate(lines, start=1))
    if not is_whole or _CLIPPED.search(shown):
        return None
    return "".join(f"{text}\n" for _, _, text in lines)


class _Session:
    def __init__(self, transcript: Transcript) -> None:
        self._now = Moment(transcript.modified, Actor(NAME, transcript.id), transcript.folder, transcript.path)
        self._prompts: list[str] = []
        self._open: dict[str, Call] = {}
        self._tools = Tools()
        self._turn = Turn()

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        session = rows.document(self._now.path)
        if session is None or not isinstance(session.get("prompts"), list):
            skipped[Skip.DAMAGED_LINE] += 1
            return
        messages = as_rows(session.get("messages"))
        model = as_text(as_row(session.get("choice")).get("model"))
        start = self._now.at - len(messages) * _STEP_SECONDS
        self._now = replace(self._now, at=start, actor=replace(self._now.actor, model=model))
        self._prompts = list(map(as_text, session["prompts"]))
        yield [self._now.entry(ConversationStarted)]
        yield from rows.steps(((0, message) for message in messages), self._read, skipped)
        yield self._turn.end()

    def _read(self, _line: int, message: Row) -> Iterator[Entry]:
        self._now = replace(self._now, at=self._now.at + _STEP_SECONDS)
        role, text = required_text(message, "role"), required_text(message, "text")
        if role == "assistant":
            self._turn.said(text, self._now)
            for call in as_rows(message.get("calls")):
                self._turn.forget()
                name = required_text(call, "id")
                self._open[name] = Call(name, required_text(call, "name"), as_row(call.get("arguments")), self._now)
        elif role == "user":
            yield from self._user(message, text)
        else:
            raise UnknownRecord

    def _user(self, message: Row, text: str) -> Iterator[Entry]:
        """Its text may join prompts and the harness's notes. The list of prompts tells them apart."""
        for result in as_rows(message.get("results")):
            if call := self._open.pop(required_text(result, "id"), None):
                yield from self._tools.ended(call, required_text(result, "text"), bool(result["is_error"]), self._now)
        for prompt in list(self._prompts):
            is_here = f"\n\n{prompt}\n" in f"\n\n{text}\n" or f"<request>\n{prompt}\n</request>" in text
            if is_here:
                self._prompts.remove(prompt)
                text = text.replace(prompt, "", 1)
                yield from self._turn.prompted(prompt, self._now)
