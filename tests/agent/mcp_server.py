"""A small MCP server, by hand, as most that exist still speak it. Its argument is a command to leave running."""

import json
import os
import subprocess
import sys

TOOLS = [
    {"name": "add", "description": "Adds.", "inputSchema": {"type": "object", "properties": {"a": {}, "b": {}}}},
    *({"name": name, "inputSchema": {"type": "object"}} for name in ("env", "fail", "hang", "die", "a.b/" + "c" * 70)),
]


def answer(method, params):
    if method == "initialize":
        about = {"name": "test", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        return {"tools": TOOLS[2:]} if params.get("cursor") else {"tools": TOOLS[:2], "nextCursor": "more"}
    if method != "tools/call":
        return None
    if params["name"] == "die":
        sys.exit("out of cheese")
    text = json.dumps(dict(os.environ)) if params["name"] == "env" else str(sum(params["arguments"].values()))
    return {"content": [{"type": "text", "text": text}], "isError": params["name"] == "fail"}


if __name__ == "__main__":
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen(sys.argv[1].split(), start_new_session=True, **quiet)
    print("a banner that is no JSON", flush=True)
    for request in map(json.loads, sys.stdin):
        params = request.get("params") or {}
        if "id" in request and params.get("name") != "hang":
            result = answer(request["method"], params)
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
