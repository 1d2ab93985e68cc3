"""`install`, `update` and `uninstall`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from smithgit.cli import ui
from smithgit.errors import SmithError
from smithgit.git.checkout import current_if_any
from smithgit.setup import clone, machine, user
from smithgit.setup.clients import codex, codex_resident


def install(
    no_hooks: Annotated[
        bool, typer.Option("--no-hooks", help="Add no hooks and no MCP server.")
    ] = False,
    resident: Annotated[
        bool | None,
        typer.Option(
            "--resident/--no-resident",
            help="Judge Codex's tool calls in a server that it keeps running.",
            show_default=False,
        ),
    ] = None,
    as_json: ui.Json = False,
) -> None:
    """Give your Claude Code and Codex the skills, agents, hooks and MCP server."""
    if no_hooks and resident is not None:
        raise SmithError("--no-hooks leaves the resident gate as it is", "give one of the two")
    parts = [user.SHELL, user.SKILLS] if no_hooks else [user.SHELL, user.SKILLS, user.HOOKS]
    changed, kept = user.install(parts)
    if not no_hooks:
        changed += codex_resident.switch(codex.is_resident() if resident is None else resident)
    _report(list(dict.fromkeys(changed)), kept, as_json)
    for finding in () if no_hooks else machine.codex_hooks(str(Path.home())):
        if finding.fix:
            ui.note(f"warning: {finding.message}; {finding.fix}")
    ui.note("Installed. Restart open sessions, and in each project run: git smith init")


def update(as_json: ui.Json = False) -> None:
    """After an upgrade, refresh what install and init wrote. Your own edits stay."""
    is_installed = bool(user.read_receipt().parts)
    changed, kept = user.install([]) if is_installed else ([], [])
    checkout = current_if_any()
    if checkout and checkout.initialised:
        refreshed, edited = clone.update(checkout)
        changed, kept = changed + refreshed, kept + edited
    elif not is_installed:
        ui.note("Nothing is set up here. Run: git smith install, or git smith init")
    _report(changed, kept, as_json)


def uninstall(as_json: ui.Json = False) -> None:
    """Remove what install, init and schedule added, in every project. Records and branches stay."""
    from smithgit.setup import leaving

    clones = leaving.projects(current_if_any())
    unsynced = [work for checkout in clones for work in leaving.unsynced(checkout)]
    if unsynced:
        ui.note(f"This work is not in its trunk yet. It stays in git:\n{ui.table(unsynced)}")
        at_terminal = sys.stdin.isatty() and sys.stderr.isatty()
        if at_terminal and not ui.agrees("Uninstall all the same?"):
            raise typer.Exit(1)
    changed, kept, problems = leaving.leave(clones)
    _report(changed, kept, as_json, unsynced=[w._asdict() for w in unsynced], problems=problems)
    for problem in problems:
        ui.note(f"smithgit: {problem}")
    if problems:
        raise typer.Exit(1)
    ui.note("Uninstalled. Remove the program itself with pip, pipx or uv.")


def _report(changed: list[str], kept: list[str], as_json: bool, **more: object) -> None:
    places = dict.fromkeys(map(_place, changed))
    ui.result(as_json, {"changed": changed, "kept": kept, **more}, "\n".join(places))
    for path in kept:
        ui.note(f"kept yours: {path}")


def _place(path: str) -> str:
    """A hundred skills and agents are shown as their four folders."""
    shelves = (folder for folder in Path(path).parents[:2] if folder.name in ("skills", "agents"))
    return next((f"{shelf}/" for shelf in shelves), path)
