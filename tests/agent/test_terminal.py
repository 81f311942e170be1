"""The interactive mode, in a real pseudo-terminal."""

import json
import signal
import sys
import threading

import pytest
from atif import Trajectory
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit import PromptSession
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from rich.console import Console

from tests.agent.rig import assert_valid, bash, edit, is_running, read, results, until
from tests.agent.terminal import Terminal
from tests.support.model import Answer, Call, HttpError, Model, Raw
from tests.support.shop import BIN, BUG, RIGHT, code
from umpire.agent.terminal import render
from umpire.agent.terminal.prompting import read_line
from umpire.agent.terminal.typeahead import Typeahead
from umpire.system.processes.interrupts import Interrupted, raising

CTRL_C, CTRL_D = "\x03", "\x04"
WITH_A_BUG = """
from umpire.agent.tools import files
from umpire.__main__ import main
files.Read.plan = lambda *_: 1 / 0
main()
"""


def start(project, model, *flags, program=(BIN / "umpire",), **choices):
    return Terminal([*program, *project.arguments(model, *flags, **choices)])


def chunk(text, finish=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}


def test_a_conversation_from_the_first_prompt_to_resuming_it(project):
    project.add({"AGENTS.md": "Be brief."})
    project.configure("""agent.post_tool_hook = 'grep -q old_string && echo "# formatted" >> calc.py; true'""")
    project.commit()
    seen = threading.Event()
    reply = Raw(
        [chunk("# Result\n\nIt **adds**"), lambda: seen.wait(60), chunk(" `now`.\x1b]0;title\x07 [red]x", "stop")]
    )
    hidden = bash("echo safe \x1b]0;; touch hidden\x07")
    steps = [edit(BUG, RIGHT), hidden, bash("echo x >> made"), bash("echo x >> made"), reply]
    with Model(steps) as model:
        with start(project, model, mode=None) as terminal:
            terminal.see("Read AGENTS.md.")
            terminal.enter("Fix it")
            terminal.see("? Edit calc.py\n    1  def add(a, b):\n    2 -    return a - b\n    2 +    return a + b")
            assert (project.root / "calc.py").read_text() == code(BUG)
            terminal.answer("y")
            terminal.see(r"echo safe \x1b]0;; touch hidden\x07")
            terminal.answer("not that one")
            terminal.answer("a")
            terminal.see("Result\n\nIt adds")
            seen.set()
            terminal.see("It adds now. [red]x")
            assert terminal.screen.title == "" and (project.root / "made").read_text() == "x\nx\n"
            assert results(model.requests[-1].body)[1] == "The user declined this call, and said: not that one"

            assert (project.root / "calc.py").read_text().endswith("# formatted\n")

            terminal.enter("/cost")
            terminal.see("chat:scripted: 400 in, 0 cached, 80 out, cost unknown")
            terminal.enter("/diff")
            terminal.see("made\n    1 +x\n    2 +x")
            project.add({"made": "mine"})
            terminal.enter("/undo")
            terminal.see("Nothing was undone: made changed since.")
            project.add({"made": "x\nx\n"})
            terminal.enter("/undo")
            terminal.see("Undid the changes to calc.py, made.")
            assert (project.root / "calc.py").read_text() == code(BUG) and not (project.root / "made").exists()

            terminal.enter("/modl")
            terminal.see("There is no /modl. Did you mean /model")
            terminal.enter("/model openai:other")
            terminal.enter("/compact")
            terminal.see("Compacted the conversation")
            assert (model.requests[-1].path, model.requests[-1].body["model"]) == ("/v1/responses", "other")
            terminal.enter("exit")
            assert terminal.wait() == 0 and terminal.is_restored

        with start(project, model, "--resume", name=None) as terminal:
            terminal.see("Resumed ")
            terminal.enter("And now?")
            terminal.see("Done.")
            assert model.requests[-1].body["model"] == "other" and "<request>\nFix it\n" in model.requests[-1].text
            terminal.enter("/clear")
            terminal.enter("Afresh")
            terminal.see("Done.", 2)
            assert "Fix it" not in model.requests[-1].text
    for request in model.requests:
        assert_valid(request.body)


def test_ctrl_c_cancels_the_turn_wherever_it_is_and_the_history_stays_valid(project, nap):
    steps = [
        Answer("A slow start", cut="hang"),
        [bash(f"touch started; {nap}"), bash("touch never")],
        bash("touch asked"),
        HttpError(429, headers={"Retry-After": "60"}),
        HttpError(400, {"error": "No good."}),
        "Back again.",
    ]
    with Model(steps) as model, start(project, model, "--ask", "Bash(touch asked)") as terminal:
        for number, sign in enumerate(("A slow start", "Bash(touch started; sleep", "Allow?", "Retrying in 60 s"), 1):
            terminal.enter(f"Prompt {number}")
            terminal.see(sign)
            until(lambda number=number: number != 2 or (project.root / "started").exists())
            terminal.type(CTRL_C)
            terminal.see("Cancelled.", number)
        assert not is_running(nap) and not any((project.root / name).exists() for name in ("never", "asked"))
        terminal.enter("Prompt 5")
        terminal.see("Stopped (invalid_request): No good.")
        terminal.enter("Prompt 6")
        terminal.see("Back again.")
        terminal.type(CTRL_D)
        assert terminal.wait() == 0 and terminal.is_restored
    assert_valid(model.requests[-1].body)
    assert len(results(model.requests[-1].body)) == 3 and model.requests[-1].text.count("Prompt ") == 6


def test_what_is_typed_during_a_turn_reaches_the_model_at_its_next_step(project):
    project.configure('agent.turn_end_hook = "cat >> turns"')
    may_reply = threading.Semaphore(0)

    def held(step):
        return lambda request: may_reply.acquire(timeout=60) and step

    def send(keys, shown, requests):
        until(lambda: len(model.requests) == requests)
        terminal.type(keys)
        terminal.see(shown)

    steps = [held(bash("touch asked")), Call("Agent", {"prompt": "SUBTASK"}), held("First."), "Second."]
    steps.append(Answer("Slow", cut="hang"))
    with (
        Model(steps, {"SUBTASK": [held(read("calc.py")), "Report."]}) as model,
        start(project, model, "--ask", "Bash", "--transcript", "run.json") as terminal,
    ):
        terminal.enter("Go")
        send("Use tabz\x7fs\r/cost\ry\rAnd tell", "Waiting: Use tabs\n  Waiting: /cost\n  Waiting: y\n> And tell", 1)
        may_reply.release()
        terminal.answer("n")
        send(" the helper\r", "Waiting: And tell the helper", 3)
        may_reply.release()
        send("Too late\r", "Waiting: Too late", 5)
        may_reply.release()
        terminal.see("First.\n\n> /cost\n\nchat:scripted: 500 in")
        terminal.enter("Again")
        send("Unheard\rhalf", "> half", 7)
        terminal.type(CTRL_C)
        terminal.see("Cancelled.\n\n> Unheard\n  half\n")
        assert "> Use tabs" in terminal.text and "Told the sub-agent: And tell the helper" in terminal.text

    last_heard = [request.body["messages"][-1]["content"] for request in model.requests]
    assert last_heard == ["Go", "Use tabs\n\ny", "SUBTASK", *["And tell the helper"] * 2, "Too late", "Again"]
    assert not (project.root / "asked").exists()
    for request in model.requests:
        assert_valid(request.body)
    trajectory = Trajectory.model_validate_json((project.root / "run.json").read_text())
    assert [step.message for step in trajectory.steps if step.extra] == ["Use tabs", "y", "And tell the helper"]
    endings = map(json.loads, (project.root / "turns").read_text().splitlines())
    assert [ending["status"] for ending in endings] == ["completed", "completed", "cancelled"]


@pytest.mark.parametrize(
    ("keys", "lines", "draft"),
    [
        ("one\rtwo\n \rthré", ["one", "two"], "thré"),
        ("a\x1b\rb\\\rc\r", ["a\nb\nc"], ""),
        ("\x1b[200~" + "a\r\n" * 900 + "\x1b[201~b", [], "a\n" * 900 + "b"),
        ("gone\x15keep this \x17\x1b[A\x1b[5;1R\x04!", [], "keep !"),
        ("\x7f\x04", ["/exit"], ""),
    ],
    ids=["lines", "new lines", "a paste", "editing", "Ctrl-D"],
)
def test_keys_typed_during_a_turn_make_lines(keys, lines, draft):
    with create_pipe_input() as pipe:
        pipe.send_text(keys)
        typeahead = Typeahead(pipe)
        assert (typeahead.take(bool), typeahead.draft) == (lines, draft)


@pytest.mark.parametrize(
    ("last_step", "sign", "way_out", "exit_code"),
    [
        ("Waiting.", "1 in the background", signal.SIGTERM, 17),
        (Answer("Streaming", cut="hang"), "Streaming", signal.SIGHUP, 17),
        (bash("touch asked"), "Allow?", signal.SIGTERM, 17),
        ("Waiting.", "1 in the background", "the terminal closes", 17),
        (read("calc.py"), "The agent crashed: ZeroDivisionError", "a crash", 21),
    ],
    ids=lambda each: getattr(each, "name", each if isinstance(each, str) else ""),
)
def test_every_way_out_restores_the_terminal_and_ends_the_jobs(project, nap, last_step, sign, way_out, exit_code):
    with (
        Model([bash(nap, run_in_background=True), last_step]) as model,
        start(project, model, "--ask", "Bash(touch *)", program=(sys.executable, "-c", WITH_A_BUG)) as terminal,
    ):
        terminal.enter("Go")
        terminal.see(sign)
        if way_out == "the terminal closes":
            terminal.hang_up()
        elif way_out != "a crash":
            assert not terminal.is_restored
            terminal.process.send_signal(way_out)
        assert terminal.wait() == exit_code and not is_running(nap)
        assert way_out == "the terminal closes" or terminal.is_restored


def test_a_signal_that_lands_in_one_of_the_prompts_tasks_is_not_lost():
    class Signalling(InMemoryHistory):
        def load_history_strings(self):
            signal.raise_signal(signal.SIGTERM)
            pipe.send_text("carried on\r")
            return []

    with create_pipe_input() as pipe, raising(), pytest.raises(Interrupted, match="SIGTERM"):
        read_line(PromptSession(history=Signalling(), input=pipe, output=DummyOutput()))


def shown(renderable):
    console = Console(width=60, force_terminal=True, color_system=None)
    with console.capture() as capture:
        console.print(renderable)
    return capture.get()


PIECES = [
    "\x1b[2J",
    "\x1b]8;;x\x07",
    "\x9b",
    "\r",
    "&#27;",
    "&#x202e;",
    "[a](b)",
    "```",
    "\n",
    "\n\n",
    "- ",
    "# ",
    "|",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_controls_the_terminal(text):
    for renderable in (
        render.Markdown(text),
        render.diff(f"--- a/x\n+++ b/{text}\n@@ -0,0 +1 @@\n+{text}", names=True),
    ):
        assert shown(renderable).replace("\n", "").isprintable()


def test_a_block_settles_only_when_no_more_text_can_change_it():
    text = "One.\n\n```\ncode\n\nmore\n```\n\n- a\n\n- b\n\nEnd <T>.\n"
    cuts = {render.settled(text[:length]) for length in range(len(text) + 1)}
    assert sorted(text[cut : cut + 3] for cut in cuts) == ["- a", "End", "One", "```"]
    assert shown(render.Markdown(text)).endswith("End <T>.\n")


def test_a_name_in_double_underscores_is_not_bold_text():
    assert shown(render.Markdown("Edit __init__.py and **this**.")) == "Edit __init__.py and this.\n"
