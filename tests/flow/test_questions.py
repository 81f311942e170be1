import os
import signal
import subprocess

import pytest

from tests.flow.steps import question, shell
from tests.support.shop import BIN
from umpire.flow.steps.questions import choose
from umpire.system.errors import UmpireError


@pytest.mark.parametrize(
    ("typed", "options", "chosen"),
    [
        (" any text\r\n", [], "any text"),
        ("Y\n", ["y", "n"], "y"),
        ("yes", ["y", "n"], "y"),
        ("st", ["staging", "prod"], "staging"),
        ("a", ["A", "a", "all"], "a"),
        ("p", ["prod", "preview"], None),
        ("1", ["10", "20"], None),
        ("", ["y"], None),
    ],
)
def test_an_answer_is_one_of_the_options(typed, options, chosen):
    if chosen:
        assert choose(typed, options) == chosen
    else:
        with pytest.raises(UmpireError, match="is not an option"):
            choose(typed, options)


def test_answers_come_from_arguments_and_then_from_lines_in_order(bare):
    steps = question("a"), question("b", options=["y", "n"]), question("c")
    use = shell("use", "echo {{ steps.a }} {{ steps.b }} {{ steps.c }}")
    assert bare(*steps, use, args=["b=N"], given="$(one)\ntwo\n")["result"] == "$(one) n two"
    assert "Give it as an argument: 'b=y|n'" in bare(*steps, use, given="one\n", code=1)["steps"]["b"]["error"]
    assert bare(*steps, use, args=["--resume", "b=y", "c=3"])["result"] == "one y 3"
    assert "b: `maybe` is not an option" in bare(*steps, args=["b=maybe"], code=2)["stderr"]


def test_a_terminal_is_asked_again_and_a_signal_ends_the_wait(bare):
    bare.write(question("sure", options=["y", "n"]), question("name", prompt="Who {{ steps.sure }}?"))
    keyboard, terminal = os.openpty()
    command = [BIN / "umpire", "flow", "run", bare.path, "--quiet"]
    with subprocess.Popen(command, cwd=bare.root, stdin=terminal, stderr=subprocess.PIPE, text=True) as process:
        os.write(keyboard, b"perhaps\ny\n")
        asked = [process.stderr.readline() for _ in range(3)]
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert asked[0] == "sure: Well? (y / n)\n" and "`perhaps` is not" in asked[1] and asked[2] == "name: Who y?\n"
    assert process.returncode == 17
