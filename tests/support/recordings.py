"""Writes small transcripts of Claude Code and Codex, a call at a time."""

import json
from datetime import UTC, datetime

ROOT = "/home/dev/shop"
CHECK = "python -m unittest"
GREEN = ".\n" + "-" * 70 + "\nRan 1 test in 0.001s\n\nOK\n"


def red(*failures, ran=None, root=ROOT):
    """unittest's output. Each failure is a test's name and its message."""
    blocks = [
        f"{'=' * 70}\nFAIL: {name} (test_calc.Add.{name})\n{'-' * 70}\nTraceback (most recent call last):\n"
        f'  File "{root}/test_calc.py", line 7, in {name}\n    self.assertEqual(...)\nAssertionError: {message}\n\n'
        for name, message in failures
    ]
    totals = f"Ran {ran or len(failures)} tests in 0.001s\n\nFAILED (failures={len(failures)})\n"
    return "F\n" + "".join(blocks) + "-" * 70 + "\n" + totals


class Recording:
    def __init__(self, id="conversation-1", root=ROOT, start=1_780_000_000):
        self.id, self.root, self.clock, self.rows, self.calls = id, str(root), start, [], 0

    def next_call(self):
        self.calls += 1
        return f"call_{self.calls}"

    def stamp(self):
        self.clock += 1
        return datetime.fromtimestamp(self.clock, UTC).isoformat()

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(row) + "\n" for row in self.rows), encoding="utf-8")
        return path


class Claude(Recording):
    """`files` are the project's, which it keeps up to date so that each edit can show its original."""

    def __init__(self, files=None, **options):
        super().__init__(**options)
        self.files = dict(files or {})

    def row(self, kind, content, **more):
        place = {"sessionId": self.id, "cwd": self.root, "uuid": f"{self.id}-{self.clock}"}
        message = {"role": kind, "content": content}
        self.rows.append({"type": kind, "timestamp": self.stamp(), "message": message, **place, **more})

    def prompt(self, text):
        self.row("user", text)

    def say(self, text):
        self.row("assistant", [{"type": "text", "text": text}])

    def tool(self, name, given, content, result, is_error=False):
        call = self.next_call()
        self.row("assistant", [{"type": "tool_use", "id": call, "name": name, "input": given}])
        block = {"type": "tool_result", "tool_use_id": call, "content": content, "is_error": is_error}
        self.row("user", [block], toolUseResult=result)
        return call

    def edit(self, name, old, new):
        original, path = self.files[name], f"{self.root}/{name}"
        assert original.count(old) == 1
        self.files[name] = original.replace(old, new)
        given = {"file_path": path, "old_string": old, "new_string": new}
        return self.tool("Edit", given, "Updated.", {"filePath": path, "originalFile": original})

    def run(self, command=CHECK, output="", code=0):
        if code:
            text = f"Exit code {code}\n{output}"
            return self.tool("Bash", {"command": command}, text, f"Error: {text}", is_error=True)
        return self.tool("Bash", {"command": command}, output, {"stdout": output, "stderr": "", "interrupted": False})

    def fail(self, message, test="test_add"):
        return self.run(CHECK, red((test, message), root=self.root), 1)


class Codex(Recording):
    """Its patches show only the lines around a change."""

    def __init__(self, **options):
        super().__init__(**options)
        self.row("session_meta", id=self.id, cwd=self.root)

    def row(self, kind, /, **payload):
        self.rows.append({"timestamp": self.stamp(), "type": kind, "payload": payload})

    def patch(self, name, *lines):
        call = self.next_call()
        text = "\n".join(["*** Begin Patch", f"*** Update File: {name}", "@@", *lines, "*** End Patch"])
        self.row("response_item", type="custom_tool_call", name="apply_patch", call_id=call, input=text)
        output = json.dumps(
            {"output": f"Success. Updated the following files:\nM {name}\n", "metadata": {"exit_code": 0}}
        )
        self.row("response_item", type="custom_tool_call_output", call_id=call, output=output)
        return call

    def run(self, command=CHECK, output="", code=0):
        call = self.next_call()
        self.row(
            "response_item",
            type="function_call",
            name="exec_command",
            call_id=call,
            arguments=json.dumps({"cmd": command}),
        )
        text = f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n{output}"
        self.row("response_item", type="function_call_output", call_id=call, output=text)
        return call

    def fail(self, message, test="test_add"):
        return self.run(CHECK, red((test, message), root=self.root), 1)
