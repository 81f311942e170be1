"""Claude Code's transcripts: one JSON Lines file for a conversation, and one for each of its subagents."""

import functools
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import Actor, ConversationStarted, Prompt
from umpire.harnesses import user_folder
from umpire.harnesses.claude_code.transcript_calls import Calls
from umpire.harnesses.hooked import as_text, between
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, as_rows, required_text, text_of
from umpire.harnesses.transcripts.story import Moment, Turn, merged

NAME = "claude-code"
_BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch attribution-snapshot bridge-session call-started content-replacement custom-title
    file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link speculation-accept summary tag
    task-summary tools-used worktree-state""".split()
)
_BULKY = re.compile(rb'^\{"type":"(?:file-history-snapshot|api-request-blob)"|"data":\{"type":"(?:bash|mcp)_progress"')
_NOT_TYPED = ("<local-command-", "<bash-", "<system-reminder>", "<command-name>", "<teammate-message", "Caveat: ")


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    projects = Path(user_folder(NAME, env), "projects")
    return (path for path in rows.files(projects, "*/*.jsonl") if not is_companion(path))


def identify(path: Path) -> list[Transcript]:
    first = _first_row(path)
    if not first:
        return []
    if first.get("isSidechain") and as_text(first.get("agentId")):
        name = f"agent-{first['agentId']}"
    else:  # a resumed conversation may begin with copies that bear an older id
        sessions = (as_text(row.get("sessionId")) for row in rows.last_rows(path) if "uuid" in row)
        latest = next((session for session in sessions if session), "")
        name = latest or as_text(first.get("sessionId")) or path.stem
    return [Transcript(NAME, path, name, as_text(first.get("cwd")), rows.modified(path))]


def is_companion(path: Path) -> bool:
    if path.name == "sessions-index.json":
        return True
    for folder in path.absolute().parents[:4]:
        if folder.name in ("subagents", "tool-results", "workflows") and _is_beside_transcript(folder.parent):
            return True
    if path.name.startswith("agent-"):
        return _is_beside_transcript(path.parent / Path(as_text(_first_row(path).get("sessionId"))).name)
    return False


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    subagent_files = _subagent_files(transcript)
    filed_agents = {path.stem.removeprefix("agent-") for path in subagent_files}
    seen: set[str] = set()
    agents = [(0.0, _File(transcript, transcript.path, seen, filed_agents).steps(skipped))]
    for path in subagent_files:
        start = rows.seconds(_first_row(path).get("timestamp"), 0.0)
        agents.append((start, _File(transcript, path, seen, filed_agents).steps(skipped)))
    return merged(agents)


def _first_row(path: Path) -> Row:
    for row in rows.first_rows(path):
        is_message = row.get("type") in ("user", "assistant") and "message" in row
        is_linked = row.keys() >= {"type", "uuid", "parentUuid"}
        if is_linked or (is_message and row.keys() & {"uuid", "sessionId", "cwd"}):
            return row
        if "payload" in row:  # the file is Codex's
            break
    return {}


def _is_beside_transcript(folder: Path) -> bool:
    return bool(rows.glance(Path(f"{folder}.jsonl")))


def _subagent_files(transcript: Transcript) -> list[Path]:
    """They are in a folder named after the transcript. Older versions kept them beside it."""
    folder = transcript.path.parent
    beside = _agents_by_session(folder, rows.modified(folder)).get(transcript.path.stem, [])
    return rows.files(folder / transcript.path.stem / "subagents", "**/agent-*.jsonl") + beside


@functools.lru_cache(maxsize=8)
def _agents_by_session(folder: Path, _modified: float) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for path in rows.files(folder, "agent-*.jsonl"):
        found.setdefault(as_text(_first_row(path).get("sessionId")), []).append(path)
    return found


class _File:
    """Reads one file. It may hold several agents, since older versions wrote subagents into their parent's."""

    def __init__(self, transcript: Transcript, path: Path, seen: set[str], filed_agents: set[str]) -> None:
        self._transcript = transcript
        self._seen = seen  # the ids of rows, which a compaction or a resumption may write again
        self._filed_agents = filed_agents
        self._now = Moment(0.0, Actor(NAME, transcript.id), transcript.folder, path)
        self._calls = Calls(transcript.path.parent / transcript.path.stem / "tool-results")
        self._turns: dict[str, Turn] = {}
        self._opened = 0.0  # a fork's first prompt is queued before the older rows are copied in
        self._models: dict[str, str] = {}
        self._sidechains: dict[str, str] = {}  # the agent of a row, for versions that gave agents no id

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield from rows.steps(rows.numbered_rows(self._now.path, skipped, _BULKY), self._read, skipped)
        yield self._calls.tasks.unread()
        for turn in self._turns.values():
            yield turn.end()

    def _read(self, line: int, row: Row) -> Iterator[Entry]:
        kind = required_text(row, "type")
        if kind in ("user", "assistant"):
            yield from self._message(line, row)
        elif kind == "progress":
            yield from self._progress(line, row)
        elif kind == "system":
            yield from self._system(line, row)
        elif kind == "attachment":
            yield from self._attachment(line, row)
        elif kind == "queue-operation":
            now = self._moment(line, row, "")
            if not self._seen and not self._opened:
                self._opened = now.at
            self._calls.tasks.notified(text_of(row.get("content")), now)
        elif kind == "cost-state":  # written on leaving, so whatever follows is a resumption
            yield from self._calls.tasks.unread()
            yield from self._turns.pop("", Turn()).end()
        elif kind not in _BOOKKEEPING:
            raise UnknownRecord

    def _message(self, line: int, row: Row) -> Iterator[Entry]:
        if self._is_repeated(row):
            return
        agent, message = self._agent_of(row), row["message"]
        model = as_text(message.get("model"))
        if model and model != "<synthetic>":
            self._models[agent] = model
        now = self._moment(line, row, agent)
        if agent not in self._turns:
            self._turns[agent] = Turn()
            yield now.entry(ConversationStarted)
        if row["type"] == "user":
            yield from self._user(row, now)
        elif model != "<synthetic>":
            yield from self._assistant(message["content"], now)

    def _assistant(self, content: object, now: Moment) -> Iterator[Entry]:
        turn = self._turns[now.actor.agent]
        turn.said(text_of(content), now)
        for block in as_rows(content):
            if block.get("type") == "tool_use":
                turn.forget()
                yield from self._calls.begin(block, now)

    def _user(self, row: Row, now: Moment) -> Iterator[Entry]:
        content, turn = row["message"]["content"], self._turns[now.actor.agent]
        results = [block for block in as_rows(content) if block.get("type") == "tool_result"]
        for block in results:
            turn.forget()
            yield from self._calls.end(block, row, now)
            yield from self._subagent_returned(as_row(row.get("toolUseResult")), now)
        self._calls.folders[now.actor.agent] = now.cwd
        if results or row.get("isMeta") or row.get("isCompactSummary"):
            return
        text = text_of(content)
        if text.startswith("[Request interrupted"):
            turn.forget()
        elif text.startswith("<task-notification>"):
            self._calls.tasks.notified(text, now)
            yield from turn.end()
        else:
            yield from self._calls.tasks.unread()
            yield from turn.prompted(_typed(text), now)

    def _subagent_returned(self, response: Row, now: Moment) -> Iterator[Entry]:
        """Progress rows leave out a subagent's last message. Its parent gets it as a result."""
        agent = as_text(response.get("agentId"))
        if agent and agent in self._turns:
            turn = self._turns[agent]
            turn.said(text_of(response.get("content")), replace(now, actor=replace(now.actor, agent=agent)))
            yield from turn.end()

    def _progress(self, line: int, row: Row) -> Iterator[Entry]:
        data = row["data"]
        if data.get("type") == "agent_progress" and data.get("agentId") not in self._filed_agents:
            inner = data["message"]
            if inner["type"] in ("user", "assistant"):
                yield from self._message(line, row | inner | {"isSidechain": True, "agentId": data.get("agentId")})
        elif data.get("hookName") == "SessionStart:resume":
            yield from self._restart(line, row)

    def _system(self, line: int, row: Row) -> Iterator[Entry]:
        subtype = row.get("subtype")
        if subtype == "compact_boundary":
            yield from self._restart(line, row)
        elif subtype in ("stop_hook_summary", "turn_duration"):
            yield from self._turns.get(self._agent_of(row), Turn()).end()

    def _attachment(self, line: int, row: Row) -> Iterator[Entry]:
        attachment = row["attachment"]
        if attachment.get("hookName") == "SessionStart:resume":
            yield from self._restart(line, row)
        elif attachment.get("type") == "queued_command" and not self._is_repeated(row):
            now = self._moment(line, row, self._agent_of(row))
            text = text_of(attachment.get("prompt"))
            if text.startswith("<task-notification>"):
                self._calls.tasks.notified(text, now)
            elif _typed(text) and not now.actor.agent:
                yield now.entry(Prompt, text=_typed(text))

    def _restart(self, line: int, row: Row) -> Iterator[Entry]:
        if not self._is_repeated(row):
            agent = self._agent_of(row)
            yield from self._turns.setdefault(agent, Turn()).end()
            yield self._moment(line, row, agent).entry(ConversationStarted)

    def _is_repeated(self, row: Row) -> bool:
        name = as_text(row.get("uuid"))
        if name in self._seen:
            return True
        if name:
            self._seen.add(name)
        return False

    def _agent_of(self, row: Row) -> str:
        if not row.get("isSidechain"):
            return ""
        if agent := as_text(row.get("agentId")):
            return agent
        name = as_text(row.get("uuid")) or "subagent"
        self._sidechains[name] = self._sidechains.get(as_text(row.get("parentUuid")), name)
        return self._sidechains[name]

    def _moment(self, line: int, row: Row, agent: str) -> Moment:
        own = self._transcript.id
        from_elsewhere = not agent and row.get("sessionId", own) != own
        at = rows.seconds(row.get("timestamp"), self._now.at)
        self._now = Moment(
            at=at,
            actor=Actor(NAME, own, self._models.get(agent, ""), agent),
            cwd=as_text(row.get("cwd")) or self._now.cwd,
            path=self._now.path,
            line=line,
            inherited=from_elsewhere or "forkedFrom" in row or at < self._opened,
        )
        return self._now


def _typed(text: str) -> str:
    """What the person typed. Empty for the rows that Claude Code writes in their name."""
    if text.startswith("<command-message>"):  # a skill, or a command of their own
        name = between(text, "<command-name>", "</command-name>")
        return f"{name} {between(text, '<command-args>', '</command-args>')}".strip()
    if text.startswith("<system-reminder>"):
        text = text.rpartition("</system-reminder>")[2].lstrip()
    return "" if text.startswith(_NOT_TYPED) else text
