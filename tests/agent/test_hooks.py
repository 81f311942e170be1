"""The hooks for a conversation's start, a tool's result and a turn's end."""

import json
import signal
import threading

import pytest

from tests.agent.rig import KEY, bash, read
from tests.support.model import Answer, Call, HttpError

LOG = "cat >> events"


def configure(project, **hooks):
    project.configure("".join(f"agent.{name} = {json.dumps(value)}\n" for name, value in hooks.items()))


def events(project):
    return list(map(json.loads, (project.root / "events").read_text().splitlines()))


def test_each_hook_hears_its_event_once_and_without_secrets(project):
    configure(project, start_hook=f'{LOG}; printf %s "$OPENAI_API_KEY"', post_tool_hook=LOG, turn_end_hook=LOG)
    calls = [bash(f"echo {KEY}; false"), bash("rm x"), Call("Fly", {}), Call("Agent", {"prompt": "SUBTASK"})]
    run = project.run([calls, "Over."], "--deny", "Bash(rm *)", routes={"SUBTASK": [read("calc.py")]})
    start, command, inner, delegation, end = events(project)
    shared = {
        "cwd": str(project.root),
        "session_id": start["session_id"],
        "model": "chat:scripted",
        "permission_mode": "bypass",
    }
    assert start == shared | {"hook_event_name": "SessionStart", "source": "startup"}
    assert command == shared | {
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "echo [redacted]; false"},
        "tool_response": {"text": "[redacted]\n[Exit code 1]", "is_error": True},
    }
    assert (inner["tool_name"], delegation["tool_name"]) == ("Read", "Agent")
    ending = {"hook_event_name": "Stop", "last_assistant_message": "Over.", "status": "completed", "failure": None}
    assert end == shared | ending
    assert "start hook" not in run.requests[-1].text

    project.run([], "--resume", start["session_id"])
    assert events(project)[5] == start | {"source": "resume"}


def test_the_model_is_told_what_they_print_and_the_user_that_one_failed(project):
    as_for_claude = json.dumps({"hookSpecificOutput": {"additionalContext": "Branch: main"}})
    lint = "echo 'calc.py:2 too long'; echo 1 problem >&2; exit 1"
    configure(project, start_hook=f"echo '{as_for_claude}'", post_tool_hook=lint, turn_end_hook="echo unheard")
    run = project.run([bash("echo ran")])
    assert run.requests[0].body["messages"][0]["content"].endswith("start hook:\n\nBranch: main")
    assert (run.code, run.results) == (0, ["ran\n[The user's hook says]\ncalc.py:2 too long"])
    assert run.stderr.splitlines()[1:] == ["warning: `agent.post_tool_hook` exited 1: 1 problem."]
    assert "unheard" not in run.stdout


def run_out_of_time(request):
    signal.pthread_kill(threading.main_thread().ident, signal.SIGALRM)
    return Answer("So", cut="hang")


@pytest.mark.parametrize(("step", "kind"), [(HttpError(402), "quota_exhausted"), (run_out_of_time, "timeout")])
def test_a_turn_that_stops_short_has_an_end_too(project, step, kind):
    configure(project, turn_end_hook=LOG)
    run = project.run([step], "--timeout", 60)
    (end,) = events(project)
    assert end["failure"]["kind"] == run.failure["kind"] == kind and end["last_assistant_message"] is None


def test_a_hook_that_hangs_is_ended_and_stops_nothing(project, nap):
    configure(project, start_hook=nap, hook_timeout_s=0.1)
    run = project.run([])
    assert run.code == 0 and "`agent.start_hook` gave no answer in 0.1 s." in run.stderr
