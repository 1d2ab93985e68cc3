"""Codex's own formats, and whether it trusts our hooks. Only the person grants that."""

import json
import os
import shutil
import subprocess
import threading
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from smithgit import __version__, files, homes
from smithgit.errors import SmithError
from smithgit.setup import edits
from smithgit.setup.clients import claude
from smithgit.setup.edits import Edit

Json = dict[str, Any]

EVENTS = [event for event in claude.MATCHERS if event != "PostToolUseFailure"]
TRUST = "start codex, and trust them under /hooks"
SERVER = b"""\
# smithgit: `git smith uninstall` removes this table
[mcp_servers.smith]
command = "git"
args = ["smith", "mcp"]
"""
# Left behind without their table, these would pass to the table above it.
SERVER_OPTIONS = """
    cwd default_tools_approval_mode disabled_tools enabled enabled_tools env env_vars required
    startup_timeout_sec tool_timeout_sec tools
    """.split()
PATIENCE_SECONDS = 10


def read(path: Path) -> Json:
    try:
        return _parse(files.read(path) or b"")
    except (ValueError, RecursionError) as error:
        raise SmithError(f"{path}: invalid TOML: {error}", "fix that, then try again") from None


def agent(markdown: bytes) -> bytes:
    """One of the plugin's agents as a Codex role."""
    _, head, body = markdown.decode().split("---\n", 2)
    about = yaml.safe_load(head)
    role = {key: about[key] for key in ("name", "description")}
    role["developer_instructions"] = body.strip()
    lines = (f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in role.items())
    return "".join(lines).encode()


def can_add_server(path: Path) -> bool:
    """Not where the name is taken, or the servers are written as one inline table."""
    read(path)
    try:
        return bool(_parse((files.read(path) or b"") + b"\n" + SERVER))
    except ValueError:
        return False


def server(path: Path) -> Json | None:
    found: Json | None = read(path).get("mcp_servers", {}).get("smith")
    return found


def removing_server(path: Path) -> Iterator[Edit]:
    """A table that the person has given options is theirs."""
    if not any(option in (server(path) or {}) for option in SERVER_OPTIONS):
        yield from edits.cutting(path, SERVER)


def is_wired() -> bool:
    plugins = read(homes.codex() / "config.toml").get("plugins", {})
    return bool(claude.commands(claude.read(homes.codex() / "hooks.json"), "PreToolUse")) or any(
        name.startswith(claude.PLUGIN) and each.get("enabled") for name, each in plugins.items()
    )


def is_trusted(cwd: str) -> bool:
    """Whether Codex would run a hook of ours on every event. Raises if it cannot be asked."""
    if not read(homes.codex() / "config.toml").get("hooks", {}).get("state"):
        return False  # It trusts none at all, and need not be started to say so.
    running = {
        hook["eventName"].lower()
        for hook in _hooks(cwd)
        if hook["enabled"] and hook["trustStatus"] in ("trusted", "managed") and _is_ours(hook)
    }
    return running >= {event.lower() for event in EVENTS}


def _is_ours(hook: Json) -> bool:
    by_plugin = str(hook.get("pluginId")).startswith(claude.PLUGIN)
    return by_plugin or claude.starts_smithgit(str(hook.get("command")))


def _hooks(cwd: str) -> list[Json]:
    """Trust is a hash of each definition, which only Codex can compute."""
    if not shutil.which("codex"):
        raise SmithError("codex is not on PATH to say whether it trusts the hooks", TRUST)
    client = {"clientInfo": {"name": "smithgit", "version": __version__}}
    requests = (
        {"id": 1, "method": "initialize", "params": client},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [cwd]}},
    )
    pipe, command = subprocess.PIPE, ["codex", "app-server", "-c", "analytics.enabled=false"]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as process:
        assert process.stdin and process.stdout
        timer = threading.Timer(PATIENCE_SECONDS, process.terminate)
        timer.start()
        try:
            lines = "".join(json.dumps(request) + "\n" for request in requests)
            os.write(process.stdin.fileno(), lines.encode())
            reply = next(each for each in map(json.loads, process.stdout) if each.get("id") == 2)
            return list(reply["result"]["data"][0]["hooks"])
        except (OSError, ValueError, LookupError, StopIteration):
            raise SmithError("codex did not say whether it trusts the hooks", TRUST) from None
        finally:
            timer.cancel()
            process.terminate()


def _parse(content: bytes) -> Json:
    return tomllib.loads(content.decode("utf-8-sig"))
