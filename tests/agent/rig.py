"""The built-in agent in a small project, against a scripted model on loopback."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from typer.testing import CliRunner

from tests.support.files import write_tree
from tests.support.model import Call, Model
from tests.support.shop import BIN, BUG, TEST, code
from umpire.cli.app import build
from umpire.system import home
from umpire.system.errors import UmpireError

PROTOCOLS = ("anthropic", "openai", "chat")
KEY = "dummy-key-0123456789"
TASK = "Make the test pass."


def bash(command, **more):
    return Call("Bash", {"command": command, **more})


def edit(old, new, path="calc.py", **more):
    return Call("Edit", {"file_path": path, "old_string": old, "new_string": new, **more})


def read(path, **more):
    return Call("Read", {"file_path": str(path), **more})


def write(path, content):
    return Call("Write", {"file_path": str(path), "content": content})


def address(model, provider):
    return model.url + "/v1" * (provider != "anthropic")


def is_running(marker):
    """Whether a process has this among its arguments."""
    return marker in subprocess.run(["ps", "-Aww", "-o", "args"], capture_output=True, text=True).stdout


def until(condition, explain=str):
    for _ in range(1500):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError(f"it never happened\n{explain()}")


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str
    requests: list

    @property
    def envelope(self):
        return json.loads(self.stdout)

    @property
    def failure(self):
        return self.envelope["outcome"]["failure"]

    @property
    def results(self):
        """What the tools returned, as the last request has it."""
        return results(self.requests[-1].body)


def results(body):
    found = []
    for item in body.get("messages") or body["input"]:
        if item.get("role") == "tool" or item.get("type") == "function_call_output":
            found.append(item.get("content") or item["output"])
        elif isinstance(item.get("content"), list):
            found += [block["content"] for block in item["content"] if block["type"] == "tool_result"]
    return found


def shape(body):
    """A request's history in any protocol: "user", "assistant", ("call", id) and ("result", id)."""
    for item in body.get("messages") or body["input"]:
        role, content = item.get("role"), item.get("content")
        if role == "tool" or item.get("type") == "function_call_output":
            yield "result", item.get("tool_call_id") or item["call_id"]
        elif item.get("type") == "function_call":
            yield "call", item["call_id"]
        elif role in ("user", "assistant"):
            blocks = content if isinstance(content, list) else [{"type": "text"}] * bool(content)
            assert blocks or item["tool_calls"], "an empty message"
            yield from (("result", each["tool_use_id"]) for each in blocks if each["type"] == "tool_result")
            yield from [role] * any(each["type"].endswith("text") for each in blocks)
            yield from (("call", each["id"]) for each in blocks if each["type"] == "tool_use")
            yield from (("call", each["id"]) for each in item.get("tool_calls", ()))


def assert_valid(body):
    """What strict providers check: the user first and last, no side twice, and each call answered at once."""
    seen, waiting, last = set(), [], "assistant"
    steps = list(shape(body))
    assert steps[0] == "user"
    for step in steps:
        if isinstance(step, str):
            assert not waiting and step != last, steps
        elif step[0] == "call":
            assert step[1] and step[1] not in seen and not (waiting and last == "result"), steps
            seen.add(step[1])
            waiting.append(step[1])
        else:
            assert waiting.pop(0) == step[1], steps
        last = step if isinstance(step, str) else step[0]
    assert not waiting and last != "assistant", steps
    if "system" in body:
        roles = [each["role"] for each in body["messages"]]
        assert roles == ["user", "assistant"] * (len(roles) // 2) + ["user"]


class Project:
    def __init__(self, root):
        self.root = Path(root)
        self.add({"calc.py": code(BUG), "test_calc.py": TEST})
        self.configure()

    def add(self, files):
        write_tree(self.root, files)

    def commit(self):
        subprocess.run("git init -q && git add -A && git commit -qm start", shell=True, cwd=self.root, check=True)

    def configure(self, toml=""):
        """The user's own settings. Retries do not wait."""
        write_tree("/", {home.config_file(): f"retry.first_wait_s = 0\n{toml}"})

    def arguments(self, model, *flags, provider="chat", name="scripted", mode="bypass"):
        chosen = ["--model", f"{provider}:{name}"] * bool(name) + ["--permission-mode", mode] * bool(mode)
        return ["agent", *chosen, "--base-url", address(model, provider), *map(str, flags)]

    def run(self, steps, *flags, prompt=TASK, routes=None, sandbox="off", **choices):
        """In this process. Every request that it makes must hold a valid history."""
        flags = ("-p", "-", "--output-format", "json", *["--sandbox", sandbox] * bool(sandbox), *flags)
        with Model(steps, routes) as model:
            done = CliRunner().invoke(build(["agent"]), self.arguments(model, *flags, **choices), input=prompt)
        if isinstance(done.exception, UmpireError | OSError):
            return Run(2, done.stdout, str(done.exception), model.requests)
        assert isinstance(done.exception, SystemExit | None), done.exc_info
        for request in model.requests:
            assert_valid(request.body)
        return Run(done.exit_code, done.stdout, done.stderr, model.requests)

    def use(self, *calls, flags=(), **choices):
        """The results of these calls."""
        run = self.run([list(calls)], *flags, **choices)
        were_all_denied = len(run.envelope.get("denied_calls", ())) == len(calls)
        assert run.code == int(were_all_denied), run
        return run.results

    def start(self, model, *flags, **choices):
        """As the command."""
        arguments = self.arguments(model, "-p", TASK, "--output-format", "json", *flags, **choices)
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([BIN / "umpire", *arguments], cwd=self.root, env=os.environ, text=True, **pipes)
