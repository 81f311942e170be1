"""Follows `plugin.py` in the file that `umpire run` gives to `gptme --tools`."""

# mypy: ignore-errors
import logging

from gptme.tools.base import ToolSpec

STOP_FILE = "STOP_FILE"


def note_stop_reason(record):
    """gptme tells only its debug log why the model stopped."""
    label, _, reason = str(record.msg).partition(": ")
    if label == "Stop reason":
        try:
            with open(STOP_FILE, "w") as file:
                file.write(reason)
        except OSError:
            pass
    return record.levelno >= log.parent.getEffectiveLevel()


def init():
    register()  # noqa: F821
    return tool


log = logging.getLogger("gptme.llm.llm_openai")
log.setLevel(logging.DEBUG)
log.addFilter(note_stop_reason)
tool = ToolSpec(name="umpire_guard", desc="Stops a fix that has already failed. It is not called.", init=init)
