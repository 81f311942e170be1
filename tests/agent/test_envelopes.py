"""What a script can tell from the envelope: calls that were denied, and bad usage."""

import json
from pathlib import Path

import pytest

from tests.agent.rig import KEY, bash, read, write
from tests.support.command_line import umpire
from tests.support.model import Call, HttpError
from umpire.failures.envelope import DeniedCall, Denier, Envelope
from umpire.harnesses.running.built_in import BuiltInReader
from umpire.harnesses.running.result import Scene

NOBODY = "default mode asks for approval, and -p cannot ask. Use --allow or --permission-mode."


def test_denied_calls_are_listed_and_each_is_reported_once(project):
    calls = [bash("make"), bash("make"), bash(f"rm {KEY}"), write("../out", "x")]
    run = project.run([calls, "I need make."], "--deny", "Bash(rm *)", mode="default")
    outside = f"../out leads outside {project.root}. Use a path inside it."
    assert run.envelope["denied_calls"] == [
        *[{"tool": "Bash", "subject": "make", "by": "permissions", "reason": NOBODY}] * 2,
        {"tool": "Bash", "subject": "rm [redacted]", "by": "permissions", "reason": "the rule Bash(rm *) denies it."},
        {"tool": "Write", "subject": "../out", "by": "permissions", "reason": outside},
    ]
    assert (run.code, run.envelope["result"]) == (1, "I need make.")
    assert run.envelope["outcome"] == {"status": "failed", "failure": None}
    assert run.stderr.splitlines()[1:] == [
        f"warning: Bash(make) was denied: {NOBODY}",
        "warning: Bash(rm [redacted]) was denied: the rule Bash(rm *) denies it.",
        f"warning: Write(../out) was denied: {outside}",
        "error: Every tool call was denied, so nothing was done.",
    ]


@pytest.mark.parametrize(
    ("steps", "exit_code", "denied"),
    [
        ([], 0, 0),
        ([read("absent")], 0, 0),
        ([bash("make"), read("calc.py")], 0, 1),
        ([Call("Fly", {}), bash("make")], 1, 1),
        ([bash("make"), HttpError(402)], 19, 1),
        ([Call("Agent", {"prompt": "SUBTASK"})], 0, 1),
    ],
)
def test_it_exits_1_only_if_every_call_was_denied(project, steps, exit_code, denied):
    run = project.run(steps, mode="default", routes={"SUBTASK": [bash("make")]})
    assert (run.code, len(run.envelope.get("denied_calls", ()))) == (exit_code, denied)
    assert run.stderr.count("Bash(make) was denied") == denied


def test_the_guards_denial_is_listed_and_the_answer_is_still_printed(project):
    project.commit()
    steps = [bash("umpire clear"), "I may not."]
    assert [call["by"] for call in project.run(steps).envelope["denied_calls"]] == ["guard"]
    run = project.run(steps, "--output-format", "text")
    assert (run.code, run.stdout) == (1, "I may not.\n") and "Bash(umpire clear) was denied: " in run.stderr


def as_an_arm(printed, exit_code, *, read_only=False):
    reader = BuiltInReader(Scene("umpire:chat:any", Path(), Path(), read_only), print)
    reader.line(printed)
    return reader.ended(exit_code)


@pytest.mark.parametrize(
    ("by", "read_only", "kind"),
    [(Denier.PERMISSIONS, True, None), (Denier.PERMISSIONS, False, "harness_error"), (Denier.GUARD, False, None)],
)
def test_an_arm_that_was_denied_every_call_has_not_given_up(by, read_only, kind):
    printed = Envelope("any", "The answer.", missed=True, denied_calls=(DeniedCall("Bash", "ls", by, "no."),))
    ended = as_an_arm(json.dumps(printed.fields()), 1, read_only=read_only)
    assert (ended.failure and ended.failure.kind, ended.missed) == (kind, False)
    assert ended.result == (None if kind else "The answer.")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("agent -p Go --output-format json", "No model is chosen."),
        ("agent --json --modle x", "No such option: --modle"),
        ("agent --output-format=json -p", "requires an argument"),
        ("agent --json -p Go --image gone.png", "gone.png: No such file"),
        ("run --timeout soon --json task", "give a time above 0"),
        ("run --output-format json", "Give either a task or --tasks FILE."),
        ("flow run absent.toml --output-format json", "absent.toml"),
        ("flow walk --output-format json", "No such command"),
    ],
)
def test_bad_usage_prints_an_envelope_if_one_was_asked_for(project, line, message):
    done = umpire(*line.split(), code=2)
    envelope = json.loads(done.stdout)
    failure = envelope["outcome"]["failure"]
    assert (envelope["outcome"]["status"], failure["kind"], envelope["arm"]) == ("failed", "bad_usage", None)
    assert message in failure["message"] and done.stderr == f"error: {failure['message']}\n"
    assert envelope.keys() >= Envelope("any").fields().keys()
    assert as_an_arm(done.stdout, 2).failure.kind == "harness_error"


@pytest.mark.parametrize(
    "line",
    [
        "agent -p Go",
        "agent -p --json",
        "agent -p Go --output-format json --output-format text",
        "run --jobs 0 -- --json",
        "classify --json",
    ],
)
def test_otherwise_bad_usage_prints_only_its_message(project, line):
    assert umpire(*line.split(), code=2).stdout == ""
