"""Tools from real MCP servers."""

import json
import re
import socket
import sys
import threading
from pathlib import Path

import uvicorn
from mcp.server import MCPServer

from tests.agent.rig import KEY, is_running
from tests.support.model import Call

SERVER = str(Path(__file__).with_name("mcp_server.py"))


def tool(name, **arguments):
    return Call(f"mcp__calc__{name}", arguments)


def server(nap, more=""):
    return f"[mcp.calc]\ncommand = {json.dumps([sys.executable, SERVER, nap])}\n{more}\n"


def test_its_tools_are_offered_and_called_and_nothing_of_it_outlives_the_run(project, nap):
    project.configure(server(nap, 'env = { LEVEL = "two" }'))
    seen = []
    run = project.run(
        [[tool("add", a=2, b=3), tool("env"), tool("fail")], lambda _: seen.append(is_running(nap)) or "Ok."],
        provider="anthropic",
    )
    offered = {each["name"]: each for each in run.requests[0].body["tools"] if each["name"].startswith("mcp__")}
    assert len(offered) == 6 and all(re.fullmatch(r"[\w-]{1,64}", name) for name in offered)
    assert offered["mcp__calc__add"]["input_schema"]["properties"] == {"a": {}, "b": {}}
    assert run.results[0] == "5" and json.loads(run.results[1])["LEVEL"] == "two" and KEY not in run.results[1]
    assert [each.get("is_error") for each in run.requests[1].body["messages"][-1]["content"]] == [None, None, True]
    assert seen == [True] and not is_running(nap)


def test_its_tools_need_permission(project, nap):
    project.configure(server(nap))
    flags = "--allow", "mcp__calc", "--deny", "mcp__calc__e*"
    assert [each[:17] for each in project.use(tool("add", a=1), tool("env"), flags=flags, mode=None)] == [
        "1",
        "Permission denied",
    ]
    assert "nobody is here" in project.use(tool("add"), mode="accept-edits")[0]


def test_a_server_that_hangs_or_dies_fails_only_its_calls(project, nap):
    project.configure(server(nap, "timeout_s = 2"))
    hung, after, died, gone = project.use(tool("hang"), tool("add", a=1), tool("die"), tool("add"))
    assert (hung, after) == ("The MCP server `calc` failed: it did not answer in time.", "1")
    assert died == gone == "The MCP server `calc` failed: it exited 1. out of cheese"


def test_a_server_that_does_not_start_is_left_out_with_a_warning(project, nap):
    project.configure(
        f"""
mcp.absent.command = ["no-such-program"]
mcp.broken.command = ["sh", "-c", "echo bad token >&2; exit 3"]
mcp.empty = {{}}
mcp.silent = {{ command = {json.dumps(nap.split())}, timeout_s = 0.5 }}
"""
    )
    run = project.run([])
    assert run.code == 0 and not is_running(nap)
    assert [line.removeprefix("warning: The MCP server ") for line in run.stderr.splitlines() if "MCP" in line] == [
        "`absent` is left out: [Errno 2] No such file or directory: 'no-such-program'",
        "`broken` is left out: it exited 3. bad token",
        "`empty` is left out: it needs a `command` or a `url`",
        "`silent` is left out: it did not answer in time.",
    ]


def test_the_sdks_own_server_over_http_with_a_token(project, monkeypatch):
    calc, tokens = MCPServer("calc", log_level="CRITICAL"), set()
    calc.add_tool(lambda a, b: f"{a}{b}", name="join")
    inner = calc.streamable_http_app()

    async def application(scope, receive, send):
        tokens.update(value for name, value in scope.get("headers", ()) if name == b"authorization")
        await inner(scope, receive, send)

    monkeypatch.setenv("CALC_PASS", "dummy-token")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        web = uvicorn.Server(uvicorn.Config(application, log_config=None))
        (serving := threading.Thread(target=web.run, args=([listener],), daemon=True)).start()
        project.configure(
            f'[mcp.calc]\nurl = "http://127.0.0.1:{listener.getsockname()[1]}/mcp"\napi_key_env = "CALC_PASS"'
        )
        results = project.use(tool("join", a="x", b="y"), Call("Bash", {"command": "echo [$CALC_PASS]"}))
        web.should_exit = True
        serving.join()
    assert (results, tokens) == (["xy", "[]"], {b"Bearer dummy-token"})
