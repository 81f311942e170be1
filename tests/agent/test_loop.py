"""The loop, in each protocol, over HTTP."""

import itertools
import json
import socket

import pytest

from tests.agent.rig import KEY, TASK, bash, edit, read, shape, write
from tests.support.model import Answer, Call, HttpError, Raw
from tests.support.shop import BUG, CHECK, RIGHT, WRONG, code

COUNT = bash("echo ran >> runs.txt")
OVERFLOW = HttpError(400, {"error": {"code": "context_length_exceeded", "message": "Request failed."}})
OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}


def error(status, code, message="No.", headers=None):
    return HttpError(status, {"error": {"type": code, "message": message}}, headers or {})


def test_a_bug_is_fixed_end_to_end(project, provider):
    run = project.run([bash(CHECK), read("calc.py"), edit(BUG, RIGHT), bash(CHECK), "Fixed."], provider=provider)
    assert (project.root / "calc.py").read_text() == code(RIGHT)
    failing, shown, edited, passing = run.results
    assert "-1 != 5" in failing and failing.endswith("[Exit code 1]") and passing.endswith("OK")
    assert "     2\t    return a - b" in shown and edited == "Edited calc.py: 1 replacement."
    assert (run.code, run.envelope) == (
        0,
        {
            "schema_version": 1,
            "result": "Fixed.",
            "arm": f"umpire:{provider}:scripted",
            "outcome": {"status": "completed", "failure": None},
            "usage": {
                "input_tokens": 500,
                "output_tokens": 100,
                "cache_read_tokens": 0,
                "cost_usd": None,
                "cost_is_estimate": False,
            },
        },
    )
    sent = run.requests[0].headers
    assert sent["x-api-key"] == KEY if provider == "anthropic" else sent["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    ("step", "kind", "exit_code", "status", "attempts"),
    [
        (error(429, "rate_limit_error"), "rate_limited", 10, "unavailable", 4),
        (error(503, "api_error"), "unavailable", 11, "unavailable", 4),
        (Answer("Hal", cut="close", then=OVERLOADED), "unavailable", 11, "unavailable", 4),
        (Answer("Hal", cut="reset"), "network", 12, "unavailable", 4),
        (error(401, "authentication_error"), "authentication", 13, "unavailable", 1),
        (error(404, "not_found_error"), "model_not_found", 14, "unavailable", 1),
        (Answer("I will not.", stop="refusal"), "policy_rejection", 15, "failed", 1),
        (error(400, "content_policy_violation"), "policy_rejection", 15, "failed", 1),
        (Answer("It looks complete.", cut="close"), "protocol_error", 16, "unavailable", 1),
        (Answer("It looks complete.", stop="abort"), "protocol_error", 16, "unavailable", 1),
        (Raw(["<html>\n<title>Sign in</title></html>"], "text/html"), "protocol_error", 16, "unavailable", 1),
        (Raw(["data: {broken\n\n"]), "protocol_error", 16, "unavailable", 1),
        (HttpError(307, headers={"Location": "/v1/messages"}), "protocol_error", 16, "unavailable", 1),
        (error(400, "invalid_request_error"), "invalid_request", 16, "unavailable", 1),
        (OVERFLOW, "context_exceeded", 18, "failed", 1),
        (Answer("And so", stop="length"), "output_limit", 18, "failed", 3),
        (Answer(calls=[Call("Read", b'{"file_path": ')]), "malformed_tool_arguments", 18, "failed", 3),
        (error(429, "insufficient_quota"), "quota_exhausted", 19, "unavailable", 1),
        (read("calc.py"), "timeout", 20, "failed", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_has_its_kind_and_exit_code(project, provider, step, kind, exit_code, status, attempts):
    run = project.run(itertools.repeat(step), "--max-turns", 5, provider=provider)
    assert (run.code, run.envelope["result"], run.envelope["outcome"]["status"]) == (exit_code, None, status)
    assert (run.failure["kind"], run.failure["attempts"]) == (kind, attempts)
    assert run.failure["message"]
    assert len(run.requests) == (5 if kind == "timeout" else attempts)


def test_an_interruption_is_cancelled(project, provider, interrupt):
    run = project.run([Raw([": wait\n\n", interrupt, ": wait\n\n"])], provider=provider)
    assert (run.code, run.failure["kind"], run.envelope["outcome"]["status"]) == (17, "cancelled", "cancelled")


def test_a_closed_port_is_a_network_failure(project, provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unused.getsockname()[1]}"
        run = project.run([], "--base-url", f"http://{place}", provider=provider)
    assert (run.code, run.failure["attempts"], run.failure["http_status"]) == (12, 4, None)
    assert place in run.failure["message"]


def test_a_503_is_retried_with_the_same_request(project, provider):
    run = project.run([error(503, "api_error"), "Fine."], "--progress", provider=provider)
    assert (run.code, run.envelope["result"]) == (0, "Fine.")
    assert run.requests[0].body == run.requests[1].body
    assert "Retrying in 0 s after unavailable: No." in run.stderr


def test_text_from_a_broken_stream_is_no_part_of_the_answer(project, provider):
    run = project.run([Answer("Half an", cut="reset"), "Whole."], provider=provider)
    assert run.envelope["result"] == "Whole."


@pytest.mark.parametrize(
    ("ending", "kind"),
    [
        ({"cut": "close"}, "protocol_error"),
        ({"cut": "reset"}, "protocol_error"),
        ({"cut": "close", "then": OVERLOADED}, "unavailable"),
    ],
)
def test_a_request_is_never_sent_again_once_a_call_has_surfaced(project, provider, ending, kind):
    run = project.run([COUNT, Answer(calls=[COUNT], **ending), COUNT], provider=provider)
    assert (run.failure["kind"], run.failure["attempts"], len(run.requests)) == (kind, 1, 2)
    assert (project.root / "runs.txt").read_text() == "ran\n"


def test_an_overflow_named_only_in_its_code_is_compacted(project, provider):
    project.commit()
    project.add({"big.txt": "filler\n" * 1500})
    task = "Fix `add`,\n\n  exactly  so: ünïcode."
    todos = Call("TodoWrite", {"todos": [{"content": "Try addition", "status": "pending"}]})
    steps = [
        edit(BUG, WRONG),
        bash(CHECK),
        edit(WRONG, BUG),
        todos,
        read("big.txt"),
        read("calc.py"),
        OVERFLOW,
        "Fixed.",
    ]
    run = project.run(steps, provider=provider, prompt=task, routes={"<record>": ["Multiplying failed."]})
    assert (run.code, run.envelope["result"]) == (0, "Fixed.")
    overflowed, summarised, after = run.requests[-3:]
    assert "tools" not in summarised.body and len(summarised.text) < len(overflowed.text) / 2
    assert "filler" not in after.text and "return a - b" in run.results[0]
    for kept in (task, "Multiplying failed.", "6 != 5", "[ ] Try addition"):
        assert kept in after.text


def test_an_overflow_that_compaction_does_not_cure_stops(project):
    run = project.run([read("calc.py")] * 8 + [OVERFLOW] * 9, routes={"<record>": [OVERFLOW] * 9})
    assert (run.code, run.failure["kind"], run.failure["attempts"]) == (18, "context_exceeded", 3)
    assert TASK in run.requests[-1].text and "No summary could be made" in run.requests[-1].text


def test_an_outage_during_compaction_is_reported_as_an_outage(project):
    run = project.run([read("calc.py"), OVERFLOW], routes={"<record>": [error(503, "api_error")] * 4})
    assert (run.code, run.failure["attempts"]) == (11, 4)


def test_a_known_window_is_compacted_before_it_overflows(project):
    project.add({"big.txt": "filler\n" * 1500})
    project.configure("agent.context_window = 6000")
    run = project.run([read("big.txt"), "Done."])
    assert [bool(each.body.get("tools")) for each in run.requests] == [True, False, True]
    assert "filler" not in run.requests[-1].text


def test_a_truncated_answer_is_continued_and_its_calls_never_run(project, provider):
    steps = [Answer("One, ", [write("half.txt", "x")], stop="length"), Answer(stop="length"), "two."]
    run = project.run(steps, provider=provider)
    assert (run.code, run.envelope["result"]) == (0, "One, two.")
    assert "cut off" in run.requests[-1].text and not (project.root / "half.txt").exists()


def test_malformed_calls_are_explained_and_progress_renews_the_allowance(project, provider):
    bad = [Answer(calls=[Call("Read", b"{'file_path'")]), Call("Read", {"offset": "x"})]
    run = project.run([*bad, read("calc.py"), Call("Fly", {}), Answer(calls=[Call("Read", b"[]")])], provider=provider)
    assert run.code == 0 and "{'file_path'" not in json.dumps(run.requests[-1].body)
    unreadable, incomplete, _, unknown, no_object = run.results
    assert "must be one JSON object" in unreadable and "must be one JSON object" in no_object
    assert "`file_path`: Field required" in incomplete and "`offset`" in incomplete
    assert unknown.startswith("There is no tool `Fly`. The tools are Read, Write")


def test_ids_are_made_unique_when_a_gateway_repeats_or_omits_them(project, provider):
    def echo(word, id):
        return Call("Bash", {"command": f"echo {word}"}, id)

    run = project.run([[echo("a", "x"), echo("b", "x")], [echo("c", "x"), echo("d", "")]], provider=provider)
    assert run.results == ["a", "b", "c", "d"]
    assert next(step[1] for step in shape(run.requests[-1].body) if step[0] == "call") == "x"


def test_the_guard_denies_a_fix_that_failed_and_briefs_the_next_run(project):
    project.commit()
    run = project.run([edit(BUG, WRONG), bash(CHECK), edit(WRONG, BUG), write("calc.py", code(WRONG))])
    assert "Umpire blocked this change" in run.results[-1]
    again = project.run([bash("sed -i 's/a - b/a * b/' calc.py")])
    assert "6 != 5" in again.requests[0].body["messages"][0]["content"]
    assert "Umpire blocked this" in again.results[0]
    assert (project.root / "calc.py").read_text() == code(BUG)


@pytest.mark.parametrize(
    ("meanwhile", "is_recorded"),
    [([], True), ([write("notes.py", "x = 1")], False), ([bash("echo x = 1 > notes.py")], False)],
)
def test_a_check_in_the_background_counts_unless_the_files_change_under_it(project, tmp_path, meanwhile, is_recorded):
    go = tmp_path / "go"
    project.add({"check.sh": f"until [ -e '{go}' ]; do sleep 0.01; done; echo FAILED; exit 1"})
    project.configure('guard.checks = ["sh check.sh"]')
    project.commit()
    wait = Call("Jobs", {"action": "read", "id": "job-1", "timeout": 30_000})
    start = [edit(BUG, WRONG), bash("sh check.sh", run_in_background=True), *meanwhile]
    run = project.run([start, lambda _: go.touch() or wait, edit(WRONG, BUG), edit(BUG, WRONG)])
    assert "[job-1: exited 1]" in run.results[-3]
    assert ("Umpire" in run.results[-1]) == is_recorded, run.results


def test_a_false_claim_is_sent_back_once_and_the_person_gets_a_receipt(project):
    project.add({"calc.py": code(RIGHT)})
    project.commit()
    steps = [bash(CHECK), read("calc.py"), edit(RIGHT, WRONG), bash(CHECK), "All tests pass.", "They do pass."]
    run = project.run(steps)
    assert (run.code, len(run.requests), run.envelope["result"]) == (0, 6, "They do pass.")
    assert "does not match the checks" in run.requests[-1].text
    assert "Umpire: 1 new failure (test_add, since calc.py changed)" in run.stderr
