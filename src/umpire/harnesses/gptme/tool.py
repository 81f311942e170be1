"""Follows `plugin.py` in the file that `umpire run` gives to `gptme --tools`."""

# mypy: ignore-errors
# ruff: noqa: F821
import logging
from contextlib import suppress
from pathlib import Path

from gptme.tools.base import ToolSpec

SCRATCH = Path(__file__).parent
tasks = [(SCRATCH / "task.txt").read_bytes().decode()]


def give_task(logdir, workspace=None, initial_msgs=None):
    """As an argument it could be too long or pass for a command, and gptme garbles UTF-8 on standard input."""
    while tasks:
        yield Message("user", tasks.pop())


def note_stop_reason(record):
    """gptme tells only its debug log why the model stopped."""
    label, _, reason = str(record.msg).partition(": ")
    if label == "Stop reason":
        with suppress(OSError):
            (SCRATCH / "stop-reason").write_text(reason)
    return record.levelno >= log.parent.getEffectiveLevel()


def init():
    register()
    register_hook("umpire.task", HookType.SESSION_START, give_task, priority=-PRIORITY)
    return tool


log = logging.getLogger("gptme.llm.llm_openai")
log.setLevel(logging.DEBUG)
log.addFilter(note_stop_reason)
tool = ToolSpec(name="umpire_guard", desc="Stops a fix that has already failed. It is not called.", init=init)
