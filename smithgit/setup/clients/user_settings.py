"""What `install` adds to files that the user shares with us: hooks, and the MCP server."""

import hashlib
import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from smithgit import files, homes
from smithgit.setup import edits, program, registry
from smithgit.setup.clients import claude, codex, resident
from smithgit.setup.clients.claude import Json
from smithgit.setup.edits import Edit

SERVER = "smith"
# Read only once the script has failed, so that it stops no work outside an enforced clone.
IS_IDLE = (
    'smith_state="$(git rev-parse --git-common-dir 2>/dev/null)/smith"; '
    'test ! -e "$smith_state/initialised" || test -e "$smith_state/off"'
)


def hook_files() -> dict[Path, list[str]]:
    """Each client's file, and the events that it knows."""
    return {
        homes.claude() / "settings.json": list(claude.MATCHERS),
        homes.codex() / "hooks.json": codex.EVENTS,
    }


def server_files() -> list[Path]:
    return [resident.config_file(), homes.codex() / "config.toml"]


def scripts() -> Iterator[Edit]:
    """The settings name only these, so a new interpreter does not cost Codex's trust."""
    run = Path(files.bundled("claude-hooks"), "hooks/run")
    yield from edits.writing(registry.folder() / "hook", program.script())
    yield from edits.writing(registry.folder() / "run", run.read_bytes())
    if codex.is_resident():
        yield from codex.gate_script()


def wiring(path: Path, events: list[str], as_resident: bool | None = None) -> Iterator[Edit]:
    """Codex's gate stays resident, or not, unless ``as_resident`` says otherwise."""
    if as_resident is None:
        as_resident = path.parent == homes.codex() and codex.is_resident()
    wanted = claude.without_ours(claude.read(path))
    handlers = {event: _handler(event) for event in events}
    for event, fields in resident.CODEX_FIELDS.items() if as_resident else ():
        handlers[event] = resident.handler(event, fields)
    claude.add_hooks(wanted, handlers)
    yield from claude.saving(path, wanted, backup(path))


def unwiring(path: Path) -> Iterator[Edit]:
    yield from claude.restoring(path, backup(path))


def can_add_server(path: Path) -> bool:
    if path.suffix == ".toml":
        return codex.can_add_server(path)
    servers = claude.read(path).get("mcpServers", {})
    return isinstance(servers, dict) and SERVER not in servers


def has_server(path: Path) -> bool:
    if path.suffix == ".toml":
        return any(codex.server(path, name) is not None for name in (SERVER, resident.SERVER))
    return SERVER in (claude.read(path).get("mcpServers") or {})


def adding_server(path: Path) -> Iterator[Edit]:
    if not path.exists():
        yield edits.Write(path, b"", 0o600)  # the client will keep its tokens here
    if path.suffix == ".toml":
        if path.exists():
            yield edits.Write(backup(path), path.read_bytes(), 0o600)
        yield from edits.appending(path, codex.SERVER)
        return
    present = claude.read(path)
    wanted = present | {"mcpServers": present.get("mcpServers", {}) | {SERVER: _server()}}
    yield from claude.saving(path, wanted, backup(path), _without_server)


def removing_server(path: Path) -> Iterator[Edit]:
    if path.suffix == ".toml":
        yield from codex.removing_server(path)
    else:
        yield from claude.restoring(path, backup(path), _without_server)


def backup(path: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:8]
    return registry.folder() / "backups" / f"{digest}-{path.name}"


def _handler(event: str) -> Json:
    start = f"sh {shlex.quote(str(registry.folder() / 'run'))} user"
    if event in resident.EVENTS:
        start = f"{resident.IS_ON} || {start}"
    if event != "PreToolUse":
        return {"type": "command", "command": f"{start} || true"}
    command = f"{start} || {{ {IS_IDLE}; }} || exit 2"
    return {"type": "command", "command": command, "onFailure": "block"}


def _server() -> Json:
    plugin = json.loads(Path(files.bundled("claude-hooks"), ".mcp.json").read_bytes())
    return dict(plugin["mcpServers"][SERVER])


def _without_server(settings: Json) -> Json:
    servers = settings.get("mcpServers") or {}
    if servers.get(SERVER) != _server():
        return settings
    if theirs := {name: server for name, server in servers.items() if name != SERVER}:
        return settings | {"mcpServers": theirs}
    return {key: value for key, value in settings.items() if key != "mcpServers"}
