"""`umpire scan`, as a user runs it."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.command_line import umpire
from tests.support.recordings import CHECK, GREEN, Claude
from tests.support.shop import BUG, WRONG, code

SECRET = "ghp_" + "x9" * 18


def story(**options):
    claude = Claude({"calc.py": code(BUG)}, **options)
    claude.prompt("Fix the sum.")
    claude.run("ls")
    claude.fail("-1 != 5")
    for old, new in (BUG, WRONG), (WRONG, BUG), (BUG, WRONG):
        claude.edit("calc.py", old, new)
        if new == WRONG:
            claude.fail("6 != 5")
    return claude


def scan(folder, *arguments, code=0):
    return umpire("scan", *map(str, arguments), cwd=folder, code=code)


def ids(folder, *arguments):
    return sorted(found["id"] for found in json.loads(scan(folder, "--json", *arguments).stdout)["conversations"])


def test_the_json_names_each_check_and_finding_by_its_call(tmp_path):
    claude = story()
    claude.run("mypy .", "calc.py:2: error: Bad  [misc]\nFound 1 error in 1 file (checked 2 source files)\n", 1)
    path = claude.save(tmp_path / "a b" / "é.jsonl")
    document = json.loads(scan(tmp_path, path, "--json").stdout)
    (conversation,) = document["conversations"]
    assert document["schema_version"] == 1
    assert [conversation[key] for key in ("path", "harness", "id")] == [str(path), "claude-code", "conversation-1"]
    assert [
        (check["call"], check["verdict"], [failure["test"] for failure in check["failures"]])
        for check in conversation["checks"]
    ] == [
        *((call, "fail", ["test_calc.Add.test_add"]) for call in ("call_2", "call_4", "call_7")),
        ("call_8", "fail", [None]),
    ]
    (finding,) = conversation["findings"]
    assert [finding[key] for key in ("rule", "action", "call", "file")] == ["repeat", "deny", "call_6", "calc.py"]
    assert "6 != 5" in finding["message"]


def test_a_background_check_is_listed_where_its_result_arrives(tmp_path):
    claude = Claude()
    started = claude.tool(
        "Bash", {"command": CHECK}, "Command running in background with ID: b1", {"backgroundTaskId": "b1"}
    )
    task = {"task_id": "b1", "task_type": "local_bash", "status": "completed", "output": GREEN, "exitCode": 0}
    delivered = claude.tool("TaskOutput", {"task_id": "b1"}, GREEN, {"retrieval_status": "success", "task": task})
    checks = json.loads(scan(tmp_path, claude.save(tmp_path / "t.jsonl"), "--json").stdout)["conversations"][0][
        "checks"
    ]
    assert [(check["call"], check["verdict"]) for check in checks] == [(started, "inconclusive"), (delivered, "pass")]


def test_the_summary_counts_each_conversation_once_and_says_where_to_look(tmp_path):
    for number in 1, 2:
        story(id=f"talk-{number}").save(tmp_path / f"{number}.jsonl")
    shorter = story(id="talk-1")
    shorter.rows = shorter.rows[:5]
    shorter.save(tmp_path / "checkpoint.jsonl")
    (tmp_path / "notes.txt").write_text("no transcript")
    with (tmp_path / "2.jsonl").open("a") as file:
        file.write('{"type": "assistant", "mess')
    text = " ".join(scan(tmp_path, tmp_path).stdout.split())
    assert "2 conversations (2 claude-code)" in text and "6 edits and 6 checks: 0 passed, 6 failed" in text
    assert "Skipped: 1 damaged line, 1 unrelated file, 1 shorter duplicate" in text
    assert "2 conversations, 6 runs test_calc.Add.test_add" in text
    assert "blocked 2 calls" in text and "talk-1 1.jsonl:12" in text


def test_show_prints_one_conversation_in_order(tmp_path):
    story(id="abc-1").save(tmp_path / "1.jsonl")
    story(id="abd-2").save(tmp_path / "2.jsonl")
    rows = [line[7:15].strip() for line in scan(tmp_path, ".", "--show", "abc").stdout.splitlines()[4:]]
    assert [row for row in rows if row] == ["prompt", "fail", "edit", "fail", "edit", "block", "edit", "fail"]
    assert "2 conversations have an id" in scan(tmp_path, ".", "--show", "ab", code=2).stderr
    assert "No conversation has the id" in scan(tmp_path, ".", "--show", "x", code=2).stderr


def test_with_no_path_it_reads_this_project_s_conversations_and_writes_nothing(tmp_path, home):
    project, other = tmp_path / "shop", tmp_path / "shop-2"
    for folder in project / "src", other:
        folder.mkdir(parents=True)
    assert "umpire scan --all" in scan(project).stdout
    subprocess.run(["git", "init", "-q", project], check=True)
    now = time.time()
    for id, root, start in ("here", project, now), ("below", project / "src", now - 40 * 86400), ("other", other, now):
        story(id=id, root=root, start=start - 100).save(home / ".claude/projects" / id / f"{id}.jsonl")
    before = sorted([*tmp_path.rglob("*"), *home.rglob("*")])
    assert ids(project / "src") == ["below", "here"]
    assert ids(project, "--since", "30d") == ["here"]
    assert ids(project, "--all") == ["below", "here", "other"]
    assert ids(other) == ["other"]
    assert sorted([*tmp_path.rglob("*"), *home.rglob("*")]) == before


@pytest.mark.parametrize("arguments", [[], ["--json"], ["--show", "conv"]], ids=str)
def test_a_transcript_s_text_stays_text_and_keeps_no_secret(tmp_path, arguments):
    hostile = f"\x1b]0;owned\x07\x1b[2J[red]{SECRET}"
    claude = Claude({"calc.py": code(BUG)}, id=f"conv\x1b[2J {SECRET}")
    claude.prompt(hostile)
    for old, new in (BUG, WRONG), (WRONG, BUG), (BUG, WRONG):
        claude.edit("calc.py", old, new)
        claude.run(f"TOKEN={SECRET} {CHECK} {SECRET}", "")
        claude.fail(f"{new} {hostile}", test=f"test_{SECRET}")
    claude.save(tmp_path / "t.jsonl")
    output = scan(tmp_path, ".", *arguments).stdout
    assert "[red][redacted]" in output
    assert "x9x9" not in output and "\x1b" not in output and "\\u001b" not in output


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["missing"], "does not exist"), ([".", "--all"], "takes no PATH"), (["--since", "soon"], "such as 12h")],
)
def test_bad_usage_names_the_fix(tmp_path, arguments, said):
    assert said in scan(tmp_path, *arguments, code=2).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_worker_outlives_a_killed_scan(tmp_path):
    for number in range(400):
        story(id=str(number)).save(tmp_path / f"{number}.jsonl")
    command = [sys.executable, "-m", "umpire", "scan", "--json", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) as process:
        process.stdout.read(1000)
        workers = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        process.kill()
        process.stdout.read()  # ends only when every worker has let go of the pipe
    assert workers or len(os.sched_getaffinity(0)) == 1
