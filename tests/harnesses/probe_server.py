"""An MCP server on stdio: `mark` succeeds, `boom` fails and `shot` gives an image."""

import base64
import json
import sys
from pathlib import Path

PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
RESULTS = {
    "mark": {"content": [{"type": "text", "text": "marked"}]},
    "boom": {"content": [{"type": "text", "text": "no recording"}], "isError": True},
    "shot": {
        "content": [
            {"type": "text", "text": "one pixel"},
            {"type": "image", "mimeType": "image/png", "data": PIXEL},
        ]
    },
}


def answer(method, params):
    if method == "initialize":
        server = {"serverInfo": {"name": "probe", "version": "1"}, "capabilities": {"tools": {}}}
        return {"result": {"protocolVersion": params["protocolVersion"], **server}}
    if method == "tools/list":
        # Codex cancels a tool that does not say that it is harmless.
        tool = {"inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
        return {"result": {"tools": [{"name": name, **tool} for name in RESULTS]}}
    if method == "tools/call":
        if path := params.get("arguments", {}).get("path"):  # A PNG to give in place of the pixel.
            RESULTS["shot"]["content"][1]["data"] = base64.b64encode(
                Path(path).read_bytes()
            ).decode()
        return {"result": RESULTS[params["name"]]}
    return {"error": {"code": -32601, "message": "no such method"}}


if __name__ == "__main__":
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            reply = answer(request["method"], request.get("params"))
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
