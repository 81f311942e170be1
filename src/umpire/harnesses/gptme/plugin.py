"""Umpire's guard for gptme, format 1. `umpire init` writes this file, and `umpire uninstall` removes it."""

# mypy: ignore-errors
import json
import os
import subprocess
import sys
import uuid
from contextvars import ContextVar

from gptme.hooks import HookType, StopPropagation, register_hook
from gptme.hooks.confirm import ConfirmationResult
from gptme.message import Message

COMMAND = "HOOK_COMMAND"
TIMEOUT = 30
TOOLS = {"append", "patch", "patch_many", "save", "shell"}
PRIORITY = 1000  # the first answer wins, and gptme's own hooks go up to 200

session = ContextVar("session", default="")
calls = {}  # those that were let through and have not ended, by the id of their ToolUse
logs = {}  # each session's view and the hashes of its messages, at its last step


def ask(name, event):
    try:
        given = json.dumps({"hook_event_name": name, "session_id": session.get(), **event}, default=str).encode()
        done = subprocess.run(["sh", "-c", COMMAND], input=given, capture_output=True, timeout=TIMEOUT, check=False)
        return dict(json.loads(done.stdout))
    except Exception:
        return {}


def told(reply):
    if text := reply.get("additionalContext"):
        yield Message("system", text)


def start(logdir, workspace=None, initial_msgs=None):
    session.set(os.path.basename(logdir))
    yield from told(ask("SessionStart", {"cwd": workspace or os.getcwd()}))


def before_step(manager):
    """A compaction starts no session. It shows as a log that has done more than grow since the last step."""
    view = getattr(manager, "current_view", None)
    log = [view, *(hash(message.content) for message in manager.log.messages if message.role != "system")]
    earlier = logs.get(session.get(), [])
    logs[session.get()] = log
    if log[: len(earlier)] != earlier:
        yield from told(ask("SessionStart", {"cwd": manager.workspace, "source": "compact", "id": uuid.uuid4().hex}))


def confirm(tool_use, preview=None, workspace=None):
    """gptme may ask several times about one call, and blocks it if this raises."""
    try:
        if tool_use.tool not in TOOLS or id(tool_use) in calls:
            return None
        given = {"args": tool_use.args, "content": tool_use.content, "kwargs": tool_use.kwargs, "preview": preview}
        call = {"cwd": workspace or os.getcwd(), "tool_name": tool_use.tool, "tool_input": given}
        call["tool_use_id"] = uuid.uuid4().hex
        reply = ask("PreToolUse", call)
        if reply.get("permissionDecision") == "deny":
            return ConfirmationResult.skip(reply["permissionDecisionReason"])
        calls[id(tool_use)] = tool_use, call  # held, so that no other object takes its id
    except Exception:
        pass
    return None


def after(data):
    _, call = calls.pop(id(data.tool_use), (None, None))
    if call:
        yield from told(
            ask("PostToolUse", call | {"tool_response": [reply.content for reply in data.result_msgs or ()]})
        )


def before_turn(manager):
    prompt = {"cwd": manager.workspace, "prompt": manager.log.messages[-1].content, "id": uuid.uuid4().hex}
    yield from told(ask("UserPromptSubmit", prompt))


def after_turn(manager, **_):
    """A bounce goes ahead of gptme's own prompt to go on."""
    last = next((message for message in reversed(manager.log.messages) if message.role != "system"), None)
    if not last or last.role != "assistant":
        return
    if reason := stop(manager, last.content):
        yield Message("user", reason)
        yield StopPropagation()


def end(manager, **_):
    """The `complete` tool ends a session with no last turn, so it is too late for all but the receipt."""
    stop(manager, "")
    yield from ()


def stop(manager, message):
    reply = ask("Stop", {"cwd": manager.workspace, "last_assistant_message": message, "id": uuid.uuid4().hex})
    if receipt := reply.get("systemMessage"):
        print(receipt, file=sys.stderr)
    return reply.get("reason")


def register():
    register_hook("umpire.start", HookType.SESSION_START, start)
    register_hook("umpire.before_step", HookType.STEP_PRE, before_step)
    register_hook("umpire.confirm", HookType.TOOL_CONFIRM, confirm, priority=PRIORITY)
    register_hook("umpire.after", HookType.TOOL_EXECUTE_POST, after)
    register_hook("umpire.before_turn", HookType.TURN_PRE, before_turn)
    register_hook("umpire.after_turn", HookType.LOOP_CONTINUE, after_turn, priority=PRIORITY + 1)
    register_hook("umpire.end", HookType.SESSION_END, end)
