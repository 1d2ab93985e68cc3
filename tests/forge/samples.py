"""One creation of each kind, as a smith would write it."""

DUPLICATES = {
    "tools/find-duplicates.yaml": """\
name: find-duplicates
version: "1.0.0"
description: "Find duplicate files by content hash"

requirements:
  commands: [find, cksum, sort, awk]

inputs:
  - name: directory
    type: path
    required: true

outputs:
  - name: duplicates
    type: text

script_path: "../scripts/find-duplicates.sh"

tests:
  - name: "Twins"
    command: "mkdir t && echo x | tee t/a > t/b && ./find-duplicates.sh t | grep t/b"
    expect_exit_code: 0
  - name: "No folder"
    command: "./find-duplicates.sh"
    expect_exit_code: 2

tags: [duplicates, files, hash]
""",
    "scripts/find-duplicates.sh": """\
#!/usr/bin/env bash
set -euo pipefail
[ -d "${1:-}" ] || { echo "usage: find-duplicates.sh FOLDER" >&2; exit 2; }
find "$1" -type f -exec cksum {} + | sort | awk 'seen[$1, $2]++ { print $3 }'
""",
}
SPEC, SCRIPT = DUPLICATES
NEED = "Find duplicate files by content hash"
STRICT = "#!/usr/bin/env bash\nset -euo pipefail\n"

# Without the SDK, whose import would take most of each test's time.
SERVER = """\
import json, os, sys

if os.path.isdir(".git"):
    print(os.getpid(), file=open("starts.log", "a"), flush=True)
for line in sys.stdin:
    request = json.loads(line)
    params = request.get("params", {})
    if request["method"] == "initialize":
        result = {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "adder", "version": "1"}
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "add", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        total = params["arguments"]["a"] + params["arguments"]["b"]
        result = {"content": [{"type": "text", "text": f"sum={total}"}]}
    else:
        result = None
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "Unknown"}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""
SDK_SERVER = """\
from mcp.server import MCPServer

server = MCPServer("adder")


@server.tool()
def add(a: int, b: int) -> str:
    \"""Add two numbers.\"""
    return f"sum={a + b}"


server.run()
"""


def tool(name, description, body="echo ok\n", test=None):
    spec = f"name: {name}\ndescription: {description}\nscript_path: run.sh\n"
    spec += f"tests:\n  - command: {test or './run.sh'}\n"
    return {"spec.yaml": spec, "run.sh": STRICT + body}


def server(code=SERVER, more=""):
    spec = "name: adder\nkind: mcp\ndescription: Add numbers\nscript_path: server.py\ntests:\n"
    spec += "  - {tool: add, arguments: {a: 1, b: 2}, expect_output: sum=3}\n"
    return {"spec.yaml": spec + more, "server.py": code}


def page(kind, name, body="Do the thing.", front=""):
    spec = f"name: {name}\nkind: {kind}\ndescription: The {name} {kind}\nscript_path: page.md\n"
    text = f"---\nname: {name}\ndescription: Use for {name} work\n{front}---\n\n{body}\n"
    return {"spec.yaml": spec, "page.md": text}
