"""A small project with a failing test, worked on through the installed Claude Code hooks."""

import json
import os
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

from tests.support import command_line
from tests.support.files import write_tree

BIN = Path(sys.executable).parent
CHECK = "python -m unittest"
BUG, WRONG, RIGHT = "a - b", "a * b", "a + b"
TEST = """import unittest

from calc import add


class Add(unittest.TestCase):
    def test_add(self):
        self.assertEqual(add(2, 3), 5)
"""


def code(expression):
    return f"def add(a, b):\n    return {expression}\n\n\ndef label(name):\n    return name\n"


class Shop:
    def __init__(self, root, files=None, *, clone_of=None):
        self.root = Path(root)
        if clone_of:
            subprocess.run(["git", "clone", "-q", clone_of.root, root], check=True)
        else:
            write_tree(root, {"calc.py": code(BUG), "test_calc.py": TEST} | (files or {}))
            self.sh("git init -q")
        self.umpire("init", "--harness", "claude-code")
        self.sh(f"git add -A && git commit -qm {uuid.uuid4()} --allow-empty")
        settings = json.loads((self.root / ".claude/settings.json").read_text())
        self.hook_command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        self.ledger = self.root / ".umpire" / "ledger.db"

    @property
    def env(self):
        return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYTHONDONTWRITEBYTECODE": "1"}

    def sh(self, script, given="", cwd=None):
        return subprocess.run(
            script, shell=True, cwd=cwd or self.root, env=self.env, input=given, capture_output=True, text=True
        )

    def umpire(self, *arguments, given="", code=0):
        return command_line.umpire(*arguments, cwd=self.root, env=self.env, given=given, code=code)

    def installed(self, *arguments, code=0):
        """As a process of its own, for a command that passes a child's streams through."""
        done = self.sh(shlex.join(["umpire", *arguments]))
        assert done.returncode == code and "umpire/cli/app.py" not in done.stderr, done.stdout + done.stderr
        return done

    def json(self, *arguments, code=0):
        return json.loads(self.umpire(*arguments, "--json", code=code).stdout)

    def payload(self, event, **fields):
        base = {"session_id": "s", "cwd": str(self.root), "hook_event_name": event, "tool_use_id": uuid.uuid4().hex}
        return json.dumps(base | fields)

    def fire(self, event, **fields):
        """Whether the call was denied, and what the model is told."""
        done = self.sh(self.hook_command, self.payload(event, **fields))
        assert (done.returncode, done.stderr) == (0, "")
        reply = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
        assert reply.get("permissionDecision") in (None, "deny")
        return "permissionDecision" in reply, reply.get("permissionDecisionReason") or reply.get(
            "additionalContext", ""
        )

    def write(self, text, name="calc.py"):
        given = {"file_path": str(self.root / name), "content": text}
        denied, told = self.fire("PreToolUse", tool_name="Write", tool_input=given)
        if not denied:
            write_tree(self.root, {name: text})
        return denied, told

    def edit(self, expression):
        return self.write(code(expression))

    def run(self, command=CHECK):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex}
        self.fire("PreToolUse", **call)
        done = self.sh(f"({command}) 2>&1")
        if done.returncode:
            return self.fire("PostToolUseFailure", **call, error=f"Exit code {done.returncode}\n{done.stdout}")
        return self.fire("PostToolUse", **call, tool_response={"stdout": done.stdout})

    def fail(self, expression=WRONG):
        """Tries a fix, sees it fail, and takes it back."""
        self.edit(expression)
        self.run()
        self.edit(BUG)
        return self

    def briefing(self):
        return self.fire("SessionStart", source="startup")[1]

    def errors(self):
        path = self.root / ".umpire" / "errors.jsonl"
        return path.read_text() if path.exists() else ""
