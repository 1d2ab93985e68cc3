"""Switches Codex to the resident gate and back. Like its other hooks, that is set for the user."""

import json
import os
from collections.abc import Iterator

from smithgit import homes
from smithgit.errors import SmithError
from smithgit.setup import edits
from smithgit.setup.clients import codex, resident, user_settings
from smithgit.setup.edits import Edit


def switch(on: bool) -> list[str]:
    """Follows `install`, whose hooks it replaces. Returns the settings files that changed."""
    hooks = homes.codex() / "hooks.json"
    # The server comes before its hooks and goes after them, since without it they block.
    if on:
        planned = [*_adding_server(), *user_settings.wiring(hooks, codex.EVENTS, as_resident=True)]
    elif codex.is_resident():
        planned = [
            *user_settings.wiring(hooks, codex.EVENTS, as_resident=False),
            *_removing_server(),
        ]
    else:
        planned = [*_removing_server()]
    with edits.all_or_none():
        edits.apply(planned)
    return [str(edit.path) for edit in planned if edit.path.parent == homes.codex()]


def _adding_server() -> Iterator[Edit]:
    path = homes.codex() / "config.toml"
    if codex.plugin_enabled():
        cause = "Codex's smithgit plugin would still start a hook for each tool call"
        raise SmithError(cause, "disable the plugin; install gives Codex all that it has")
    if not codex.has_gate():
        if not codex.can_add_server(path, _table()):
            cause = f"{path} takes no table [mcp_servers.{resident.SERVER}]"
            raise SmithError(cause, "rename a server of that name, and write mcp_servers as tables")
        yield from edits.appending(path, _table())
    yield from codex.gate_script()


def _removing_server() -> Iterator[Edit]:
    if codex.gate_path().exists():
        yield from codex.removing_server(homes.codex() / "config.toml", resident.SERVER, _table())
        yield edits.Delete(codex.gate_path())


def _table() -> bytes:
    arguments = json.dumps([str(codex.gate_path())], ensure_ascii=False)
    return os.fsencode(
        f"# smithgit: `{codex.UNDO}` removes this table\n"
        f'[mcp_servers.{resident.SERVER}]\ncommand = "sh"\nargs = {arguments}\n'
    )
