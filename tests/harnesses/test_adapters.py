"""Each harness's events, through the hook's process. `payloads.json` was recorded from the real programs."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.calculator import BLOCKED, BRIEFED, BUG, CHECK, NOTED, WRONG, Calculator, source
from tests.support.gptme import markers
from umpire.guard.api import Guard, Ruling
from umpire.harnesses import REGISTRY, load
from umpire.harnesses.installing.setup import setup_for

RECORDED = Path(__file__).with_name("payloads.json").read_text()
OTHERS = [name for name in REGISTRY if name != "claude-code"]


@pytest.fixture
def calc(tmp_path):
    return Calculator(tmp_path)


@pytest.fixture
def recorded(calc):
    return json.loads(RECORDED.replace("/project", str(calc.root)))


@pytest.fixture
def heard(calc, monkeypatch):
    """What an adapter tells the guard about a command's end: its exit code, its output, and whether that is cut."""

    def hear(harness, payload):
        results = []

        def note(self, command, code, output, *, call="", cut=False):
            results.append((code, output.strip(), cut))
            return Ruling()

        monkeypatch.setattr(Guard, "after_command", note)
        load(harness, "hooks").respond(payload | {"cwd": str(calc.root)})
        return results[0] if results else None

    return hear


def ended(harness, **fields):
    return setup_for(harness, None).shell_event(CHECK, (0, "")).payload | fields


def test_a_denial_has_exactly_the_keys_that_each_harness_honours(calc, recorded):
    calc.fail(WRONG)
    reason = (gemini := calc.hook("gemini", recorded["gemini"]["edit.BeforeTool"]))["reason"]
    denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    assert gemini == {"decision": "deny", "reason": reason} and reason.startswith(BLOCKED)
    assert calc.hook("copilot", recorded["copilot"]["edit.preToolUse"]) == denial
    assert calc.hook("codex", recorded["codex"]["pre_apply_patch"]) == {
        "hookSpecificOutput": {"hookEventName": "PreToolUse"} | denial
    }


@pytest.mark.parametrize(
    ("harness", "name"),
    [("codex", "post_bash_fail"), ("copilot", "shell_fail.postToolUse"), ("gemini", "shell_fail.AfterTool")],
)
def test_a_failure_is_recorded(calc, recorded, harness, name):
    calc.hook(harness, recorded[harness][name])
    assert calc.stats()["checks"] == {"fail": 1}


def test_gemini_gets_its_note_after_the_call_and_once(calc, recorded):
    calc.fail("    return a + 1")
    before, after = (recorded["gemini"][f"edit.{name}Tool"] for name in ("Before", "After"))
    before["tool_input"]["new_string"] = after["tool_input"]["new_string"] = "    return a + 7"
    assert calc.hook("gemini", before) is None
    assert NOTED in calc.hook("gemini", after)["hookSpecificOutput"]["additionalContext"]
    assert calc.hook("gemini", after) is None


def test_codexs_lone_apply_patch_command_counts_once_in_warn_mode(calc, recorded):
    calc.fail("    return a / b")
    calc.umpire("config", "set", "mode", "warn")
    assert calc.hook("codex", recorded["codex"]["pre_bash_apply_patch_heredoc"])
    assert calc.hook("codex", recorded["codex"]["pre_apply_patch_from_heredoc"]) is None
    assert calc.stats()["would_be_blocks"] == 1


@pytest.mark.parametrize("harness", REGISTRY)
def test_an_event_that_arrives_twice_counts_once_and_a_second_call_again(calc, harness):
    setup = setup_for(harness, calc.root)
    calc.fail(WRONG)
    for _ in range(2):
        for result in (None, (1, calc.check())):
            payload = setup.shell_event(CHECK, result).payload
            with ThreadPoolExecutor() as pool:
                list(pool.map(calc.hook, [harness] * 2, [payload] * 2))
        payload = setup.write_event(calc.file, source(WRONG)).payload
        assert all(setup.ruling(calc.hook(harness, payload)).denied for _ in range(2))
    checks, _, blocks, _ = calc.counts()
    assert (checks, blocks) == (3, 2)


def test_copilot_is_briefed_once_in_its_own_form_through_either_file(calc):
    calc.fail(WRONG)
    own = {"sessionId": "s", "timestamp": 1798201858014, "source": "new"}
    borrowed = {"hook_event_name": "SessionStart", "session_id": "s", "timestamp": "2026-12-25T12:30:58.014Z"}
    assert BRIEFED in calc.hook("claude-code", borrowed)["additionalContext"]
    assert calc.hook("copilot", own) is None
    assert BRIEFED in calc.hook("copilot", own | {"timestamp": 1798201859000})["additionalContext"]


def test_codex_reads_the_end_of_its_transcript(heard, tmp_path):
    def row(kind, id, started, **item):
        payload = {"type": "item_completed", "started_at_ms": started, "item": {"type": kind, "id": id} | item}
        return json.dumps({"payload": payload}) + "\n"

    def result(call):
        return heard("codex", ended("codex", transcript_path=str(path), tool_use_id=call, tool_response="shown"))

    cut = "a\n... command output truncated for persistence ...\nz"
    (path := tmp_path / "transcript").write_text(
        row("CommandExecution", "early", 0, exit_code=1, aggregated_output="x" * 600_000)
        + row("FileChange", "patch", 2)
        + row("CommandExecution", "overtaken", 1, exit_code=1)
        + row("CommandExecution", "whole", 3, exit_code=4, aggregated_output="all")
        + row("CommandExecution", "long", 3, exit_code=0, aggregated_output=cut)
        + '{"payload": {"call_id": "whole"}}\n{"half": "whole"'
    )
    assert [result(call) for call in ("whole", "long", "overtaken", "early")] == [
        (4, "all", False),
        (0, cut, True),
        (None, "", True),
        (None, "shown", False),
    ]


@pytest.mark.parametrize("payload_has_it", [True, False], ids=["cwd is the workdir", "cwd is the session's"])
def test_a_codex_command_counts_where_it_ran(tmp_path, payload_has_it):
    here, there = Calculator(tmp_path / "here"), Calculator(tmp_path / "over there")
    call = {"type": "function_call", "call_id": "c", "arguments": json.dumps({"workdir": "../over there"})}
    item = {"type": "CommandExecution", "id": "c", "cwd": there.root.as_uri(), "exit_code": 1}
    rows = [call, {"type": "item_completed", "item": item | {"aggregated_output": there.check()}}]
    transcript = tmp_path / "transcript"
    transcript.write_text("".join(json.dumps({"payload": row}) + "\n" for row in rows))
    here.file.write_text(source("    return a + b"))
    for event in ("PreToolUse", "PostToolUse"):
        payload = ended("codex", hook_event_name=event, transcript_path=str(transcript), tool_use_id="c")
        (there if payload_has_it else here).hook("codex", payload)
    assert (here.stats()["checks"], there.stats()["checks"]) == ({}, {"fail": 1})


@pytest.mark.parametrize(("trigger", "briefings"), [("manual", [True, False]), ("auto", [False, False])])
def test_gemini_is_briefed_once_after_a_compaction_that_was_asked_for(calc, trigger, briefings):
    calc.fail(WRONG)
    assert calc.hook("gemini", {"hook_event_name": "PreCompress", "session_id": "s", "trigger": trigger}) is None
    prompts = [{"hook_event_name": "BeforeAgent", "session_id": "s", "timestamp": time} for time in "12"]
    assert [BRIEFED in str(calc.hook("gemini", prompt)) for prompt in prompts] == briefings


def test_a_compaction_leaves_an_unwatched_project_alone(calc):
    calc.hook("copilot", {"sessionId": "s", "timestamp": 1, "trigger": "auto"})
    assert not (calc.root / ".umpire").exists()


def test_copilots_results(heard, recorded, tmp_path):
    def result(text):
        return heard("copilot", ended("copilot", toolResult={"textResultForLlm": text}))

    (saved := tmp_path / "saved").write_text("all")
    large = "Output too large to read at once (1 MB). Saved to: {}\nhead\n<shellId: 0 completed with exit code 2>"
    assert result("<shellId: 0 completed with exit code 0>") == (0, "", False)
    assert result(large.format(saved)) == (2, "all", False)
    assert result(large.format(tmp_path / "gone")) == (2, "", True)
    assert result("something else") == (None, "something else", True)
    assert heard("copilot", recorded["copilot"]["shell_still_running.postToolUse"]) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Output: ok\nProcess Group PGID: 1", (0, "ok", False)),
        ("Output: a\nExit Code: 3\nBackground PIDs: 2\nProcess Group PGID: 1", (3, "a", False)),
        ("Output: a\nSignal: 9\nProcess Group PGID: 1", (None, "", True)),
        ("Command moved to background (PID: 1). Output hidden.", (None, "", True)),
    ],
)
def test_geminis_results(heard, text, expected):
    response = {"llmContent": f"<untrusted_context>\n{text}\n</untrusted_context>"}
    assert heard("gemini", ended("gemini", tool_response=response)) == expected


@pytest.mark.parametrize(
    ("details", "expected"),
    [({"exit": 3}, (3, "a", False)), ({"exit": 0, "truncated": True}, (0, "a", True)), ({}, (None, "", True))],
)
def test_opencodes_results(heard, details, expected):
    assert heard("opencode", ended("opencode", tool_response={"output": "a", "metadata": details})) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ran command: `t`\n\nNo output\nReturn code: 3\n", (3, "", False)),
        ("Ran allowlisted command: `t`\n\n`Return code: 1`\n\n", (0, "Return code: 1", False)),
        ("Ran command:\n```bash\nt\nu\n```\n\n`a`\n\n```stderr\nb\nc\n```\n\nReturn code: 1\n", (1, "a\nb\nc", False)),
        (
            "Ran command: `t`\n\n```stdout\na\n... (output truncated) ...\n```",
            (0, "a\n... (output truncated) ...", True),
        ),
        ("Command timed out (after 5s): `t`\n\n`a`", (None, "", True)),
        ("Promoted to background shell job #1 after 120s: `t`", (None, "", True)),
        ("Declined by user", None),
    ],
)
def test_gptmes_results(heard, text, expected):
    assert heard("gptme", ended("gptme", tool_response=[text])) == expected


@pytest.mark.parametrize(
    ("tool", "given", "denied"),
    [
        ("append", {"args": ["append calc.py"], "content": "add = max"}, True),
        ("append", {"kwargs": {"path": "calc.py", "content": "add = min"}}, False),
        ("patch", {"args": ["patch absent.py"], "content": markers(BUG, WRONG)}, False),
    ],
)
def test_gptmes_other_edits(calc, tool, given, denied):
    calc.fail(f"{BUG}\nadd = max")
    assert bool(calc.hook("gptme", {"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": given})) == denied


@pytest.mark.parametrize("harness", OTHERS)
@pytest.mark.parametrize("given", ["", "[]", '{"hook_event_name": "PreToolUse", "toolName": "bash", "tool_input": 1}'])
def test_a_bad_payload_lets_the_call_through(calc, harness, given):
    done = calc.umpire("hook", harness, given=given)
    assert (done.returncode, done.stdout) == (0, "")
