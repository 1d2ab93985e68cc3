"""An MCP server with a browser's tool names and no browser. It notes each call in a file."""

import json
import sys

TOOLS = ("browser_navigate", "browser_click", "browser_snapshot")


def answer(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "mock", "version": "1"}}
        return {"result": about | {"protocolVersion": params["protocolVersion"]}}
    if method == "tools/list":
        tools = [{"name": name, "inputSchema": {"type": "object"}} for name in TOOLS]
        return {"result": {"tools": tools}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    with open(sys.argv[1], "a") as calls:
        print(params["name"], file=calls)
    failed = "unreachable" in str(params.get("arguments"))
    return {"result": {"content": [{"type": "text", "text": "done"}], "isError": failed}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            reply = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
