"""Harbor's Agent Trajectory Interchange Format. Any agent may write it, so a tool is known by its name and input."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard import Edit
from umpire.guard.events import Actor, ConversationStarted, Result
from umpire.harnesses.claude_code import tools as claude_code
from umpire.harnesses.codex import tools as codex
from umpire.harnesses.copilot import tools as copilot
from umpire.harnesses.gemini import tools as gemini
from umpire.harnesses.hooked import as_text, never_read
from umpire.harnesses.opencode import tools as opencode
from umpire.harnesses.transcripts import Entry, Skip, Transcript, own_agent, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, as_rows, required_text, text_of
from umpire.harnesses.transcripts.story import Background, Call, Moment, Turn, merged

NAME = "atif"
_SCHEMA = re.compile(rb'"schema_version":\s*"ATIF-')
_SHELLS = (*claude_code.COMMAND_TOOLS, *codex.COMMAND_TOOLS, gemini.SHELL, "bash", "execute_bash", "terminal")
_EXIT_CODE = re.compile(r"\[Command finished with exit code (-?\d+)\]|\A<returncode>(-?\d+)</returncode>")
_FAILED = re.compile(
    r"<tool_use_error>|error|failed|apply_patch verification|denied"
    r"|umpire(?:'s commit policy)? refused|[^\n]{0,40}(?:blocked|hook error)",
    re.IGNORECASE,
)
_FOLDER = re.compile(r"^(?:Workspace|Working directory): (/.*)$", re.MULTILINE)


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    """The format has no usual place."""
    return iter(())


def identify(path: Path) -> list[Transcript]:
    start = rows.glance(path)
    if not start.lstrip().startswith(b"{"):
        return []
    if not (_SCHEMA.search(start) or _SCHEMA.search(rows.glance(path, end=True))):
        return []
    trajectory = rows.document(path)
    if trajectory is None:  # the file is cut short; `entries` will count it as damaged
        return [Transcript(NAME, path, path.stem, "", rows.modified(path))] if _SCHEMA.search(start, 0, 200) else []
    if "steps" not in trajectory:
        return []
    name = as_text(trajectory.get("session_id") or trajectory.get("trajectory_id")) or path.stem
    return [Transcript(NAME, path, name, _folder(trajectory), rows.modified(path))]


def is_companion(path: Path) -> bool:
    return False


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    main = rows.document(transcript.path)
    if main is None:
        skipped[Skip.DAMAGED_LINE] += 1
        return iter(())
    family = [main]
    for trajectory in family:
        family += as_rows(trajectory.get("subagent_trajectories"))
    agents = []
    for number, trajectory in enumerate(family):
        agent = (as_text(trajectory.get("trajectory_id")) or f"subagent-{number}") if number else ""
        agents.append((0.0, _Trajectory(transcript, trajectory, agent).steps(skipped)))
    return merged(agents)


def _folder(trajectory: Row) -> str:
    extra = as_row(trajectory.get("extra")) | as_row(as_row(trajectory.get("agent")).get("extra"))
    folder = extra.get("cwd") or extra.get("cwds")
    if folder:
        return as_text(folder[0] if isinstance(folder, list) else folder)
    first = next(iter(as_rows(trajectory.get("steps"))), {})
    match = _FOLDER.search(text_of(first.get("message"))) if first.get("source") == "system" else None
    return match[1] if match else ""


class _Trajectory:
    def __init__(self, transcript: Transcript, trajectory: Row, agent: str) -> None:
        author = as_row(trajectory.get("agent"))
        self._steps = as_rows(trajectory.get("steps"))
        start = rows.seconds(self._steps[0].get("timestamp") if self._steps else None, transcript.modified)
        actor = Actor(NAME, transcript.id, as_text(author.get("model_name")), agent)
        self._now = Moment(start, actor, transcript.folder, transcript.path)
        self._own_tools = own_agent.Tools() if author.get("name") == own_agent.NAME else None
        self._processes: dict[str, Background] = {}
        self._turn = Turn()

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield [self._now.entry(ConversationStarted)]
        yield from rows.steps(((0, step) for step in self._steps), self._read, skipped)
        yield self._turn.end()

    def _read(self, _line: int, step: Row) -> Iterator[Entry]:
        actor = replace(self._now.actor, model=as_text(step.get("model_name")) or self._now.actor.model)
        at = rows.seconds(step.get("timestamp"), self._now.at)
        self._now = replace(self._now, at=at, actor=actor, inherited=bool(step.get("is_copied_context")))
        source, message = required_text(step, "source"), text_of(step.get("message"))
        if source == "user":
            yield from self._turn.prompted(message, self._now)
        elif source == "agent":
            self._turn.said(message, self._now)
            yield from self._calls(step)
        elif source != "system":
            raise UnknownRecord
        elif as_row(step.get("extra")).keys() & {"compaction", "context_management"}:
            yield self._now.entry(ConversationStarted)

    def _calls(self, step: Row) -> Iterator[Entry]:
        calls, results = as_rows(step.get("tool_calls")), as_rows(as_row(step.get("observation")).get("results"))
        for record in calls:
            self._turn.forget()
            name = required_text(record, "tool_call_id")
            call = Call(name, required_text(record, "function_name"), as_row(record.get("arguments")), self._now)
            owners = (name, None) if len(calls) == 1 else (name,)
            result = next((result for result in results if result.get("source_call_id") in owners), None)
            if result is None:
                continue
            shown, extra = text_of(result.get("content")), as_row(result.get("extra"))
            if self._own_tools is None:
                flagged = extra.get("is_error", as_row(step.get("extra")).get("tool_result_is_error"))
                yield from self._foreign_call(call, shown, flagged)
            elif "is_error" in extra:  # without it, the call never ended
                yield from self._own_tools.ended(call, shown, bool(extra["is_error"]), self._now)

    def _foreign_call(self, call: Call, shown: str, flagged: object) -> Iterator[Entry]:
        if call.tool in _SHELLS:
            yield from self._command(call, shown, flagged)
        elif call.tool == "write_stdin":
            yield from self._poll(call, shown)
        elif edit := _edit_of(call):
            failed = bool(flagged) or bool(_FAILED.match(shown))
            yield from call.edited(edit, self._now, made=not failed)
        else:
            yield call.used()

    def _command(self, call: Call, shown: str, flagged: object) -> Iterator[Entry]:
        command = codex.command_of(call.given.get("cmd", call.given.get("command")))
        call = call.in_folder(as_text(call.given.get("workdir")) or gemini.folder_of(call.tool, call.given))
        reply = codex.reply_of(shown) if call.tool in codex.COMMAND_TOOLS else None
        if reply and reply.process:
            self._processes[reply.process] = Background(call, reply.result.output, reply.result.cut)
            yield from call.detached(command, self._now)
        else:
            yield from call.ran(command, self._now, reply.result if reply else _result_of(call.tool, shown, flagged))

    def _poll(self, call: Call, shown: str) -> Iterator[Entry]:
        process, reply = str(call.given.get("session_id")), codex.reply_of(shown)
        if reply and process in self._processes:
            self._processes[process].add(reply.result.output, cut=reply.result.cut)
            if not reply.process:
                yield self._processes.pop(process).ended(self._now, reply.result.exit_code, call=call.id)


def _edit_of(call: Call) -> Edit | None:
    if "filePath" in call.given or "patchText" in call.given:
        return opencode.edit_of(call.tool, call.given)
    if call.tool in copilot.EDIT_TOOLS:
        return copilot.edit_of(call.given)
    return claude_code.edit_of(call.tool, call.given) or gemini.edit_of(call.tool, call.given)


def _result_of(tool: str, shown: str, flagged: object) -> Result:
    """The format has no field for an exit code. Where the text has none either, the output alone must decide."""
    if tool == gemini.SHELL:
        return gemini.result_of(shown)
    if failure := claude_code.failure(shown):
        return failure
    if match := _EXIT_CODE.search(shown):
        return Result(int(match[1] or match[2]), shown)
    ended = copilot.shell_reply(shown, never_read).result
    if ended.exit_code is not None:
        return ended
    return Result(0 if flagged is False and tool == "Bash" else None, shown, claude_code.is_cut(shown))
