"""The transcript readers, on what the pinned harnesses cannot be made to write: older formats, and damage."""

import copy
import json
import os
import random
import shutil
import sqlite3
import tracemalloc
from collections import Counter
from contextlib import closing

import pytest

from tests.harnesses.samples import (
    PATCH,
    STORIES,
    claude,
    claude_call,
    codex,
    codex_call,
    lines,
    notification,
    text_of,
)
from tests.support import transcripts
from tests.support.files import write_tree
from umpire.guard.events import (
    CommandEnded,
    CommandProposed,
    DetachedCommandEnded,
    EditMade,
    EditProposed,
    FileSeen,
    Prompt,
    Result,
    TurnEnded,
)
from umpire.harnesses import readers
from umpire.harnesses.codex.tools import edit_from_changes
from umpire.harnesses.copilot import tools as copilot_tools
from umpire.harnesses.transcripts import Skip

THE_STORY = "ConversationStarted Prompt EditProposed EditMade CommandProposed CommandEnded TurnEnded".split()
META = codex(0, "session_meta", {"id": "2", "cwd": "/p"})


@pytest.fixture
def read(tmp_path):
    def read_rows(rows, name="s.jsonl"):
        write_tree(tmp_path, {name: lines(rows)})
        (conversation,) = transcripts.read(tmp_path / name)
        return conversation

    return read_rows


def commands(conversation):
    return [(event.command, event.actor.agent) for event in conversation.of(CommandProposed)]


@pytest.mark.parametrize("harness", readers.READERS)
def test_an_older_format_is_known_by_its_content_despite_a_bom_and_crlf(tmp_path, harness):
    path = tmp_path / "é [1] ?#%.txt"
    path.write_bytes(b"\xef\xbb\xbf" + text_of(STORIES[harness]).replace("\n", "\r\n").encode())
    (conversation,) = transcripts.read(path)
    assert (conversation.transcript.harness, conversation.kinds(), conversation.skipped) == (harness, THE_STORY, {})
    assert conversation.proposed_texts("x = 1\n") == ["x = 2\n"]
    assert conversation.of(CommandEnded)[0].result == Result(1, "1 failed")
    assert (conversation.of(Prompt)[0].text, conversation.of(TurnEnded)[0].message) == ("Fix it.", "No luck.")


@pytest.mark.parametrize("harness", [name for name, story in STORIES.items() if isinstance(story, list)])
def test_what_cannot_be_read_is_counted(tmp_path, harness):
    unknown = lines([{"type": "novelty", "role": "novelty", "content": ""}])
    write_tree(tmp_path, {"s": text_of(STORIES[harness]) + unknown + '\n[1]\n{"type": 7}\n{"type": "us'})
    (conversation,) = transcripts.read(tmp_path / "s")
    assert conversation.kinds() == THE_STORY
    assert conversation.skipped.total() == 4 and conversation.skipped[Skip.DAMAGED_LINE] >= 2


@pytest.mark.parametrize(
    "block", ["Umpire blocked this", "Umpire refused this", "Umpire's commit policy blocked this call"]
)
@pytest.mark.parametrize(
    ("harness", "applied"),
    [("gptme", "Patch successfully applied to `a.py`"), ("atif", "The file a.py has been updated.")],
)
def test_an_edit_that_any_release_blocked_was_proposed_and_not_made(tmp_path, harness, applied, block):
    write_tree(tmp_path, {"story": text_of(STORIES[harness]).replace(applied, block)})
    (conversation,) = transcripts.read(tmp_path / "story")
    assert conversation.kinds() == [kind for kind in THE_STORY if kind != "EditMade"]


def damaged(story, rng):
    """A copy in which one value, at any depth, is missing or of another type."""
    holder = story = copy.deepcopy(story)
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not holder[key] or not isinstance(holder[key], dict | list) or rng.random() < 0.2:
            break
        holder = holder[key]
    holder[key] = rng.choice([None, 7, -1e308, True, "", "\ud800\0", [], [None], {}, {"type": []}])
    if rng.random() < 0.2:
        del holder[key]
    return story


@pytest.mark.parametrize("harness", readers.READERS)
def test_no_damage_crashes_a_reader_or_gives_a_field_of_the_wrong_type(tmp_path, harness):
    rng, path = random.Random(13), tmp_path / "s.jsonl"
    for _ in range(300):
        text = text_of(damaged(STORIES[harness], rng))
        path.write_text(text[: rng.randrange(len(text))] if rng.random() < 0.1 else text)
        readers.is_companion(path)
        for conversation in transcripts.read(path):
            for event in (entry.event for entry in conversation.entries):
                others = ("at", "actor", "edit", "result", "publishes", "may_edit")
                texts = {key: value for key, value in vars(event).items() if key not in others}
                assert all(isinstance(value, str) for value in (texts | vars(event.actor)).values()), event


def test_a_foreign_file_is_no_transcript(tmp_path):
    texts = ["", "hello", "[1]", '{"type": "user"}\n', '{"info": {}}', "SQLite format 3\0 and no more"]
    write_tree(tmp_path, {f"{number}.jsonl": text for number, text in enumerate(texts)})
    os.mkfifo(tmp_path / "pipe.jsonl")
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "missing"]:
        assert readers.identify(path) == [] and not readers.is_companion(path)


def test_a_large_transcript_is_read_in_little_memory(tmp_path):
    rows = (row for _ in range(200) for row in claude_call(1, "Bash", {"command": "ls"}, "x" * 100_000))
    write_tree(tmp_path, {"s.jsonl": lines(rows)})
    (transcript,) = readers.identify(tmp_path / "s.jsonl")
    tracemalloc.start()
    count = sum(1 for _ in readers.READERS["claude-code"].entries(transcript, Counter()))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 401 and peak < 2_000_000


def test_claude_shows_a_file_only_when_it_has_all_of_it(read):
    file = {"content": "a\n", "startLine": 1, "numLines": 2, "totalLines": 2}
    change = {"file_path": "large", "old_string": "a", "new_string": "b"}
    conversation = read(
        [
            *claude_call(1, "Read", {"file_path": "whole"}, response={"type": "text", "file": file}),
            *claude_call(3, "Read", {"file_path": "part"}, response={"type": "text", "file": file | {"totalLines": 9}}),
            *claude_call(5, "Read", {"file_path": "shown"}, "     1→a\n     2→"),
            *claude_call(7, "Read", {"file_path": "part", "limit": 1}, "     1→a"),
            *claude_call(9, "Edit", change, response={"originalFile": None}),
            *claude_call(11, "Write", {"file_path": "new", "content": ""}, response={"type": "create"}),
            *claude_call(13, "Edit", change, "<tool_use_error>String to replace not found", failed=True),
        ]
    )
    seen = [(event.path, event.text) for event in conversation.of(FileSeen)]
    assert seen == [("whole", "a\n"), ("shown", "a\n"), ("new", None)]
    assert "c13" not in [event.call for event in conversation.of(EditProposed)]


@pytest.mark.parametrize(
    ("later", "call", "result"),
    [
        ([], "", Result(2, "", cut=True)),
        (claude_call(9, "Bash", {"command": "cat /t/b1.output"}, "all"), "c9", Result(2, "all")),
        (claude_call(9, "Bash", {"command": "tail -1 /t/b1.output"}, "end"), "c9", Result(2, "end", cut=True)),
        (claude_call(9, "Read", {"file_path": "/t/b1.output"}, "1\tall"), "c9", Result(2, "all")),
        (
            claude_call(9, "BashOutput", {"bash_id": "b1"}, response={"status": "running", "stdout": "one"})
            + claude_call(11, "BashOutput", {"bash_id": "b1"}, response={"status": "failed", "exitCode": 2}) * 2,
            "c11",
            Result(2, "one\n"),
        ),
    ],
)
def test_claude_delivers_a_background_command_once(read, later, call, result):
    start = claude_call(1, "Bash", {"command": "pytest"}, response={"backgroundTaskId": "b1"})
    queued = {"type": "queue-operation", "content": notification("b1", 2)}
    conversation = read([*start, queued, claude(5, "user", notification("b1", 2)), *later])
    (ended,) = conversation.of(DetachedCommandEnded)
    assert (ended.call, ended.started_by, ended.result) == (call, "c1", result)
    assert conversation.of(Prompt) == []


def test_claudes_subagents_are_merged_in_order_and_repeated_rows_count_once(tmp_path, read):
    def run(second, command, **more):
        return claude_call(second, "Bash", {"command": command}, **more)

    def progress(row, agent):
        return claude(0, "progress", "", data={"type": "agent_progress", "agentId": agent, "message": row})

    filed = run(3, "filed", isSidechain=True, agentId="a")
    beside = run(7, "beside", isSidechain=True, agentId="b")
    write_tree(tmp_path, {"s/subagents/agent-a.jsonl": lines(filed), "agent-b.jsonl": lines(beside)})
    first = run(1, "first", sessionId="older")
    inline = [progress(row, "a") for row in filed] + [progress(row, "c") for row in run(5, "inline")]
    conversation = read([*first, *inline, *first, *run(9, "last")])

    assert commands(conversation) == [("first", ""), ("filed", "a"), ("inline", "c"), ("beside", "b"), ("last", "")]
    assert {entry.event.call for entry in conversation.entries if entry.inherited} == {"", "c1"}
    assert [path.name for path in tmp_path.rglob("*.jsonl") if not readers.is_companion(path)] == ["s.jsonl"]
    (alone,) = transcripts.read(tmp_path / "agent-b.jsonl")
    assert commands(alone) == [("beside", "b")]


@pytest.mark.parametrize("named", ["{folder}/private", "../../private", "link"])
def test_a_transcript_cannot_have_another_file_read(tmp_path, read, named):
    write_tree(tmp_path, {"private": "not for the scan", "s/tool-results/other": ""})
    (tmp_path / "s/tool-results/link").symlink_to(tmp_path / "private")
    response = {"stdout": "start", "persistedOutputPath": named.format(folder=tmp_path)}
    conversation = read(claude_call(1, "Bash", {"command": "pytest"}, response=response))
    assert conversation.of(CommandEnded)[0].result == Result(0, "start", cut=True)


def test_codex_gathers_polls_and_applies_a_lone_patch_in_its_folder(read):
    running = "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"
    lone = f"cd sub && apply_patch <<'EOF'\n{PATCH}EOF"
    conversation = read(
        [
            META,
            *codex_call(1, "exec_command", {"cmd": "pytest", "workdir": "../q"}, running + "one\n"),
            *codex_call(3, "write_stdin", {"session_id": 7}, running + "two\n"),
            *codex_call(5, "write_stdin", {"session_id": 7}, "Chunk ID: 2\nProcess exited with code 1\nOutput:\n"),
            *codex_call(7, "shell_command", {"command": lone}, "Success. Updated the following files:"),
        ]
    )
    (ended,) = conversation.of(DetachedCommandEnded)
    assert (ended.call, ended.started_by, ended.cwd, ended.result) == ("c5", "c1", "/q", Result(1, "one\ntwo\n"))
    assert [event.cwd for event in conversation.of(EditMade)] == ["/p/sub"]


def test_a_codex_subagent_joins_its_parent_without_what_it_copied(tmp_path, read):
    def turn(name, second, command):
        start = codex(second, "event_msg", {"type": "task_started", "turn_id": name})
        return [start, *codex_call(second, "shell_command", {"command": command}, "Exit code: 0\nOutput:\n")]

    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": "2"}}}
    meta = codex(4, "session_meta", {"id": "4", "forked_from_id": "2", "source": spawn})
    child = tmp_path / "2025/06/02/rollout-4.jsonl"
    write_tree("/", {str(child): lines([meta, META, *turn("3", 4, "first"), *turn("5", 6, "own")])})
    parent = read([META, *turn("3", 1, "first"), *turn("6", 9, "last")], "2025/06/01/rollout-2.jsonl")

    assert commands(parent) == [("first", ""), ("own", "4"), ("last", "")]
    assert readers.is_companion(child)
    (alone,) = transcripts.read(child)
    assert [entry.inherited for entry in alone.entries if isinstance(entry.event, CommandEnded)] == [True, False]


def test_a_codex_scripts_patch_is_rebuilt_from_what_it_changed():
    changes = {
        "/p/new": {"type": "add", "content": "n\n"},
        "/p/gone": {"type": "delete", "content": "g"},
        "/p/a": {"type": "update", "unified_diff": "@@ -1 +1 @@\n-a\n+b\n", "move_path": "/p/b"},
    }
    after = edit_from_changes(changes).apply({"/p/gone": "g", "/p/a": "a\n"}.get)
    assert after == {"/p/new": "n\n", "/p/gone": None, "/p/a": None, "/p/b": "b\n"}


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({"command": "create", "file_text": "c\n"}, "c\n"),
        ({"command": "str_replace", "old_str": "a\n"}, "b\n"),
        ({"command": "insert", "insert_line": 1, "new_str": "c"}, "a\nc\nb\n"),
        ({"command": "view"}, None),
    ],
)
def test_each_command_of_str_replace_editor(given, text):
    edit = copilot_tools.edit_of(given | {"path": "f"})
    assert (edit and edit.apply(lambda path: "a\nb\n")["f"]) == text


def test_opencodes_older_tree_of_files(home):
    files = {"session/p/ses_1.json": STORIES["opencode"]["info"]}
    for number, message in enumerate(STORIES["opencode"]["messages"]):
        files[f"message/ses_1/msg_{number}.json"] = message["info"]
        files |= {f"part/msg_{number}/prt_{place}.json": part for place, part in enumerate(message["parts"])}
    storage = home / ".local/share/opencode/storage"
    write_tree(storage, {name: json.dumps(record) for name, record in files.items()})
    (conversation,) = transcripts.stored(home)
    assert conversation.kinds() == THE_STORY
    assert [path.name for path in storage.rglob("*.json") if not readers.is_companion(path)] == ["ses_1.json"]


@pytest.mark.parametrize("left", [["", "-wal"], ["", "-wal", "-shm"]])
def test_opencodes_database_is_read_with_its_log_and_left_as_it_was(tmp_path, home, left):
    folder = home / ".local/share/opencode"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(tmp_path / "live", isolation_level=None)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL;
            CREATE TABLE session (id, parent_id, directory, time_created, time_updated);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
            INSERT INTO session VALUES ('ses_1', NULL, '/p', 1000, 2000);"""
        )
        for suffix in left:
            shutil.copy(tmp_path / f"live{suffix}", folder / f"opencode.db{suffix}")
    before = (folder / "opencode.db").read_bytes()
    assert [found.transcript.id for found in transcripts.stored(home)] == ["ses_1"]
    assert (folder / "opencode.db").read_bytes() == before
