"""Small transcripts in the older formats, which the pinned harnesses no longer write. Their text is made up."""

import itertools
import json

from tests.support.files import envelope

PATCH = envelope("a.py", "x = 1", "x = 2")
_numbers = itertools.count()


def at(second):
    return f"2025-06-01T10:{second // 60:02}:{second % 60:02}.000Z"


def lines(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def claude(second, kind, content, **more):
    row = {"parentUuid": None, "cwd": "/p", "sessionId": "s", "version": "2.1.0", "type": kind}
    return row | {"message": {"content": content}, "uuid": f"u{next(_numbers)}", "timestamp": at(second)} | more


def claude_call(second, tool, given, shown="", response=None, *, failed=False, **more):
    """The call's id is `cSECOND`."""
    use = {"type": "tool_use", "id": f"c{second}", "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": f"c{second}", "content": shown, "is_error": failed}
    return [
        claude(second, "assistant", [use], **more),
        claude(second + 1, "user", [result], toolUseResult=response, **more),
    ]


def notification(task, code):
    summary = f'<summary>Background command "tests" failed with exit code {code}</summary>'
    return f"<task-notification><task-id>{task}</task-id><status>failed</status>{summary}</task-notification>"


def codex(second, kind, payload):
    return {"timestamp": at(second), "type": kind, "payload": payload}


def codex_call(second, tool, given, shown):
    call = {"type": "function_call", "name": tool, "arguments": json.dumps(given), "call_id": f"c{second}"}
    output = {"type": "function_call_output", "call_id": f"c{second}", "output": shown}
    return [codex(second, "response_item", call), codex(second + 1, "response_item", output)]


def copilot(kind, **data):
    return {"type": kind, "data": data, "timestamp": at(1)}


def copilot_call(name, tool, given, shown):
    return [
        copilot("tool.execution_start", toolCallId=name, toolName=tool, arguments=given),
        copilot("tool.execution_complete", toolCallId=name, success=True, result={"content": shown}),
    ]


def _gemini_call(name, tool, given, shown, **more):
    result = [{"functionResponse": {"response": {"output": shown}}}]
    return {"id": name, "name": tool, "args": given, "status": "success", "result": result, **more}


def _opencode_call(name, tool, given, shown, details):
    state = {"status": "completed", "input": given, "output": shown, "metadata": details}
    return {"type": "tool", "callID": name, "tool": tool, "state": state}


def _atif_step(name, tool, given, shown):
    calls = [{"tool_call_id": name, "function_name": tool, "arguments": given}]
    results = [{"source_call_id": name, "content": shown}]
    return {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}}


def _own_call(name, tool, given, shown, failed):
    return [
        {"role": "assistant", "text": "", "calls": [{"id": name, "name": tool, "arguments": given}]},
        {"role": "user", "text": "", "results": [{"id": name, "text": shown, "is_error": failed}]},
    ]


_CHANGE = {"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"}
_TWO_CHANGES = [{"old_string": "x = 1", "new_string": "x = 3"}, {"old_string": "3", "new_string": "2"}]
_OLD_GEMINI_RESULT = (
    "Command: pytest\nDirectory: (root)\nOutput: 1 failed\nError: (none)\nExit Code: 1\nSignal: (none)\n"
    "Background PIDs: (none)\nProcess Group PGID: 7"
)
_OLD_CODEX_ITEMS = [
    *codex_call(1, "shell", {"command": ["apply_patch", PATCH]}, "Success. Updated the following files:\nM a.py"),
    *codex_call(3, "shell", {"command": ["bash", "-lc", "pytest"]}, '{"output":"1 failed","metadata":{"exit_code":1}}'),
]
_COPILOT_NOTE = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nUmpire: a note.'
_GPTME_PATCH = "<<<<<<< ORIGINAL\nx = 1\n=======\nx = 2\n>>>>>>> UPDATED"

# Each tells one story: "Fix it.", `x = 1` becomes `x = 2`, `pytest` exits 1 with "1 failed", and then "No luck."
# A list is JSON Lines, and a dict is one JSON document.
STORIES = {
    "claude-code": [
        {"type": "summary", "summary": "Fixing"},
        claude(0, "user", "Fix it."),
        *claude_call(1, "MultiEdit", {"file_path": "a.py", "edits": _TWO_CHANGES}, "Applied 2 edits"),
        *claude_call(3, "Bash", {"command": "pytest"}, "1 failed", failed=True, version="1.0.30"),
        claude(5, "assistant", [{"type": "text", "text": "No luck."}]),
    ],
    "codex": [
        {"id": "s", "timestamp": at(0), "instructions": None},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Fix it."}]},
        *(row["payload"] for row in _OLD_CODEX_ITEMS),
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "No luck."}]},
    ],
    "copilot": [
        copilot("session.start", sessionId="s"),
        copilot("user.message", content="Fix it."),
        *copilot_call(
            "c1", "str_replace_editor", {"command": "str_replace", "path": "a.py", "old_str": "1", "new_str": "2"}, ""
        ),
        *copilot_call("c2", "bash", {"command": "pytest"}, f"1 failed\n<exited with exit code 1>{_COPILOT_NOTE}"),
        copilot("assistant.message", content="No luck."),
    ],
    "gemini": {
        "sessionId": "s",
        "projectHash": "0",
        "messages": [
            {"id": "1", "type": "user", "content": "Fix it."},
            {"id": "2", "type": "gemini", "toolCalls": [_gemini_call("c1", "replace", _CHANGE, "Done")]},
            {
                "id": "3",
                "type": "gemini",
                "toolCalls": [_gemini_call("c2", "run_shell_command", {"command": "pytest"}, _OLD_GEMINI_RESULT)],
            },
            {"id": "4", "type": "gemini", "content": "No luck."},
        ],
    },
    "gptme": [
        {"role": role, "content": content, "timestamp": at(0)}
        for role, content in [
            ("system", "You are gptme"),
            ("user", "Fix it."),
            ("assistant", f'<tool-use>\n<patch args="a.py">\n{_GPTME_PATCH}\n</patch>\n</tool-use>'),
            ("system", "Patch successfully applied to `a.py`"),
            ("assistant", "```python\nnot_a_call()\n```\n\n```shell\npytest\n```"),
            ("system", "Ran command: `pytest`\n\n`1 failed`\n\nReturn code: 1"),
            ("assistant", "No luck."),
        ]
    ],
    "opencode": {
        "info": {"id": "ses_1", "directory": "/p"},
        "messages": [
            {"info": {"role": "user"}, "parts": [{"type": "text", "text": "Fix it."}]},
            {
                "info": {"role": "assistant"},
                "parts": [
                    _opencode_call("c1", "edit", {"filePath": "a.py", "oldString": "1", "newString": "2"}, "", {}),
                    _opencode_call("c2", "bash", {"command": "pytest"}, "1 failed\n\nUmpire: a note.", {"exit": 1}),
                    {"type": "text", "text": "No luck."},
                ],
            },
        ],
    },
    "umpire": {
        "version": 1,
        "choice": {},
        "prompts": ["Fix it."],
        "messages": [
            {"role": "user", "text": "Fix it."},
            *_own_call("c1", "Edit", _CHANGE, "Edited a.py: 1 replacement.", False),
            *_own_call("c2", "Bash", {"command": "pytest"}, "1 failed\n[Exit code 1]\nUmpire: a note.", True),
            {"role": "assistant", "text": "No luck."},
        ],
    },
    "atif": {
        "schema_version": "ATIF-v1.2",
        "agent": {"name": "claude-code"},
        "steps": [
            {"source": "user", "message": "Fix it."},
            _atif_step("c1", "Edit", _CHANGE, "The file a.py has been updated."),
            _atif_step("c2", "Bash", {"command": "pytest"}, "Exit code 1\n1 failed"),
            {"source": "agent", "message": "No luck."},
        ],
    },
}


def text_of(story):
    return lines(story) if isinstance(story, list) else json.dumps(story, indent=2)
