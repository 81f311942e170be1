"""Tools from MCP servers. The client is asynchronous, so it lives on a thread of its own."""

from __future__ import annotations

import json
import logging
import os
import re
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from umpire import __version__
from umpire.agent.events import Emit, Warned
from umpire.agent.messages import Image, Json
from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.providers.wire import ToolSpec
from umpire.agent.text import clip
from umpire.agent.tools.base import MAX_OUTPUT, Action, Output, Tool, ToolError
from umpire.settings.agent import MCP_SERVER
from umpire.system.digest import digest
from umpire.system.processes.children import Process
from umpire.system.redact import redact
from umpire.system.text import flatten

_START_S = 30
_LONGEST_NAME = 64
_MOST_PAGES = 20
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
Listing = tuple[Client, list[types.Tool]]


class Servers(ExitStack):
    """A server that cannot be used is reported, and the agent goes on without it."""

    def __init__(self, root: Path, env: Mapping[str, str], emit: Emit) -> None:
        super().__init__()
        self._root, self._env, self._emit = root, env, emit
        self._processes: dict[str, Process] = {}
        for name in ("mcp", "client"):  # or the SDK's tracebacks would land in the user's terminal
            logging.getLogger(name).addHandler(logging.NullHandler())
        self._portal = self.enter_context(start_blocking_portal())
        self.callback(self._portal.call, self._portal.stop, True)

    def start(self, servers: Mapping[str, Json]) -> list[Tool]:
        """Starts all the servers at once, and returns their tools."""
        starting: dict[str, Future[Listing]] = {name: Future() for name in servers}
        for name, ready in starting.items():
            self._portal.start_task_soon(self._serve, name, servers[name], ready)
        tools: dict[str, Tool] = {}
        for name, ready in starting.items():
            if error := ready.exception():
                self._emit(Warned(f"The MCP server `{name}` is left out: {self._cause(name, error)}"))
                continue
            client, listed = ready.result()
            for tool in listed:
                spec = _spec(_tool_name(name, tool.name, tools), tool)
                call = partial(self._call, name, client, tool.name, _timeout(servers[name]))
                tools[spec.name] = Tool(spec, partial(_plan, spec.name, call))
        return list(tools.values())

    async def _serve(self, name: str, server: Json, ready: Future[Listing]) -> None:
        us = types.Implementation(name="umpire", version=__version__)
        try:
            with anyio.fail_after(min(_START_S, _timeout(server))) as starting:
                transport = _over_http(server) if server.get("url") else self._over_pipes(name, server)
                async with Client(transport, client_info=us) as client:
                    listed = await _all_tools(client)
                    starting.deadline = float("inf")
                    ready.set_result((client, listed))
                    await anyio.sleep_forever()
        except Exception as error:
            if not ready.done():
                ready.set_exception(error)

    @asynccontextmanager
    async def _over_pipes(self, name: str, server: Json) -> AsyncIterator[Any]:
        """The SDK's own transport would leave a server's children behind."""
        if not server.get("command"):
            raise ValueError("it needs a `command` or a `url`")
        heard, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](float("inf"))
        outgoing, to_send = anyio.create_memory_object_stream[SessionMessage](float("inf"))

        def on_line(line: str) -> None:
            with suppress(ValueError, RuntimeError, anyio.ClosedResourceError, anyio.BrokenResourceError):
                message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
                self._portal.call(heard.send_nowait, SessionMessage(message))

        async def speak() -> None:
            async for sent in to_send:
                line = sent.message.model_dump_json(by_alias=True, exclude_unset=True) + "\n"
                with suppress(OSError, ValueError):
                    await anyio.to_thread.run_sync(process.send, line.encode(), abandon_on_cancel=True)

        async def notice_exit() -> None:
            await anyio.to_thread.run_sync(process.wait, abandon_on_cancel=True)
            heard.close()

        env = {**self._env, **server.get("env", {})}
        process = Process(server["command"], cwd=self._root, env=env, talk=True, keep=2048, on_line=on_line)
        self._processes[name] = process
        with process, heard, incoming, outgoing, to_send:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(speak)
                tasks.start_soon(notice_exit)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()

    def _call(self, server: str, client: Client, tool: str, timeout_s: float, arguments: Json) -> Output:
        running = self._portal.start_task_soon(client.call_tool, tool, arguments)
        try:
            return _output(running.result(timeout_s))
        except Exception as error:
            raise ToolError(f"The MCP server `{server}` failed: {self._cause(server, error)}") from None
        finally:
            running.cancel()

    def _cause(self, server: str, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "it did not answer in time."
        process = self._processes.get(server)
        if process and (process.exit_code or 0) > 0:
            return flatten(redact(f"it exited {process.exit_code}. {process.stderr.text()[-300:]}"), 400)
        return flatten(redact(str(error) or type(error).__name__), 400)


@asynccontextmanager
async def _over_http(server: Json) -> AsyncIterator[Any]:
    variable = server.get("api_key_env")
    if variable and not os.environ.get(variable):
        raise ValueError(f"{variable} is not set")
    headers = {"Authorization": f"Bearer {os.environ[variable].strip()}"} if variable else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(_START_S, read=None)) as http,
        streamable_http_client(server["url"], http_client=http) as streams,
    ):
        yield streams


def _timeout(server: Json) -> float:
    return float(server.get("timeout_s", MCP_SERVER["timeout_s"].default))


async def _all_tools(client: Client) -> list[types.Tool]:
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        cursor = page.next_cursor
        if not cursor:
            break
    return tools


def _tool_name(server: str, tool: str, taken: Mapping[str, object]) -> str:
    """A name that every provider accepts."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    if len(name) > _LONGEST_NAME or name in taken:
        name = f"{name[: _LONGEST_NAME - 9]}_{digest(f'{server} {tool}')[:8]}"
    return name


def _spec(name: str, tool: types.Tool) -> ToolSpec:
    return ToolSpec(
        name, clip(tool.description or tool.name, 4000), {"type": "object", "properties": {}} | tool.input_schema
    )


def _plan(name: str, call: partial[Output], arguments: Json, id: str) -> Action:
    """Every MCP call counts as running a command, even if the server says that the tool only reads."""
    return Action(Use(name, Effect.RUN, json.dumps(arguments, ensure_ascii=False)), lambda: call(arguments))


def _output(result: types.CallToolResult) -> Output:
    texts, images = [], []
    for part in result.content:
        if isinstance(part, types.ImageContent) and part.mime_type in _IMAGES:
            images.append(Image("image", part.mime_type, part.data))
        elif isinstance(part, types.ResourceLink):
            texts.append(f"[A link to {part.uri}]")
        else:
            texts.append(getattr(getattr(part, "resource", part), "text", f"[Left out: {part.type} content]"))
    if not texts and result.structured_content is not None:
        texts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return Output(clip("\n".join(texts), MAX_OUTPUT) or "[No text]", bool(result.is_error), tuple(images))
