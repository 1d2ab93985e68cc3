"""Sets up the user's clients, and takes that back. A receipt says what is ours to remove."""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from smithgit import files
from smithgit.errors import SmithError
from smithgit.setup import copies, edits, registry
from smithgit.setup.clients import codex, codex_resident, user_settings
from smithgit.setup.copies import Copy
from smithgit.setup.edits import Edit

FORMAT = 1
SHELL, SKILLS, HOOKS = "shell", "skills", "hooks"  # the MCP server comes with the hooks


@dataclass
class Receipt:
    parts: list[str] = field(default_factory=list)
    # Two digests while a file is being replaced, so that it is ours whenever that is cut short.
    files: dict[str, list[str]] = field(default_factory=dict)
    folders: list[str] = field(default_factory=list)  # those that we made
    hooks: list[str] = field(default_factory=list)  # files that we added hooks to
    servers: list[str] = field(default_factory=list)  # and the server

    def owns(self, path: Path) -> bool:
        """Whether the file is as we wrote it."""
        return not path.is_symlink() and _digest(files.read(path)) in self.files.get(str(path), [])


class Outcome(NamedTuple):
    changed: list[str]
    kept: list[str]  # the person's, where ours would have been written or deleted


def install(parts: Collection[str], as_resident: bool | None = None) -> Outcome:
    """Add these parts, and refresh those that are there. A failure changes nothing.

    Codex's gate stays resident, or not, unless the hooks are added with ``as_resident``.
    """
    lock = registry.create() / "install.lock"
    try:
        with FileLock(lock), edits.all_or_none():
            receipt = read_receipt()
            receipt.parts = sorted({*receipt.parts, *parts})
            planned, kept = _plan(receipt)
            _require_writable(planned)
            content = json.dumps({"format": FORMAT, **asdict(receipt)}, indent=1).encode()
            edits.apply([edits.Write(_receipt(), content), *planned])
            changed = _shown(planned)
            if HOOKS in parts:
                is_wanted = codex.is_resident() if as_resident is None else as_resident
                changed += codex_resident.switch(is_wanted)
    finally:
        if not _receipt().exists():
            lock.unlink(missing_ok=True)
            registry.delete_if_unused()
    return Outcome(list(dict.fromkeys(changed)), kept)


def outdated() -> list[str]:
    """What `install` would write now."""
    return [str(edit.path) for edit in _plan(read_receipt())[0]]


def removal() -> list[Edit]:
    """Plans `uninstall`, and so refuses settings that cannot be read while all is intact."""
    receipt = read_receipt()
    planned: list[Edit] = []
    for path in dict.fromkeys([*map(Path, receipt.hooks), *user_settings.hook_files()]):
        if b"smithgit" in (files.read(path) or b""):  # or else it need not even be readable
            planned += user_settings.unwiring(path)
    for name in receipt.servers:
        planned += user_settings.removing_server(Path(name))
    return planned + [edits.Delete(path) for path in map(Path, receipt.files) if receipt.owns(path)]


def uninstall() -> Outcome:
    with edits.all_or_none():
        codex_resident.switch(False)
        receipt, planned = read_receipt(), removal()
        edits.apply(planned)
    state = registry.folder()
    shutil.rmtree(state / "backups", ignore_errors=True)
    edits.apply(edits.Delete(state / name) for name in ("run", "hook", "install.lock"))
    edits.apply([edits.Delete(_receipt())])
    edits.remove_empty(map(Path, receipt.folders))
    registry.delete_if_unused()
    kept = [name for name in receipt.files if os.path.lexists(name)]
    kept += [name for name in receipt.servers if user_settings.has_server(Path(name))]
    return Outcome(_shown(planned), kept)


def read_receipt() -> Receipt:
    content = files.read(_receipt())
    if content is None:
        return Receipt()
    try:
        stored = json.loads(content)
        if stored.pop("format") > FORMAT:
            raise SmithError(f"a newer smithgit wrote {_receipt()}", "upgrade smithgit")
        return Receipt(**stored)
    except (ValueError, KeyError, TypeError, AttributeError):
        hint = "delete it; the skills that it listed will then count as yours"
        raise SmithError(f"{_receipt()} is damaged", hint) from None


def _plan(receipt: Receipt) -> tuple[list[Edit], list[str]]:
    """The edits, and what is left to the person. Enters them in the receipt."""
    wanted = [*copies.shell_help()] if SHELL in receipt.parts else []
    wanted += copies.skills_and_agents() if SKILLS in receipt.parts else []
    planned, kept = [*_retiring(receipt, wanted)], []
    for copy in wanted:
        if theirs := _in_the_way(receipt, copy):
            kept.append(str(theirs))
            continue
        for path, content in copy.contents.items():
            receipt.files[str(path)] = sorted({_digest(content), _digest(files.read(path))} - {""})
            planned += edits.writing(path, content)
    if HOOKS in receipt.parts:
        planned += user_settings.scripts()
        for path, events in user_settings.hook_files().items():
            planned += user_settings.wiring(path, events)
            receipt.hooks = sorted({*receipt.hooks, str(path)})
        for path in user_settings.server_files():
            if user_settings.can_add_server(path):
                planned += user_settings.adding_server(path)
                receipt.servers = sorted({*receipt.servers, str(path)})
            elif str(path) not in receipt.servers:
                kept.append(str(path))
    receipt.folders = sorted({*receipt.folders, *map(str, edits.new_folders(planned))})
    return planned, kept


def _require_writable(planned: list[Edit]) -> None:
    """A file is swapped in whole, which its own mode would not stop."""
    for edit in planned:
        if edit.path.exists() and not edit.path.stat().st_mode & stat.S_IWUSR:
            hint = "make it writable, or leave the settings alone: git smith install --no-hooks"
            raise SmithError(f"{edit.path} is read-only", hint)


def _retiring(receipt: Receipt, wanted: list[Copy]) -> Iterator[Edit]:
    """What an earlier version installed into the same folders, and this one lacks."""
    paths = {path for copy in wanted for path in copy.contents}
    shelves = {path.parent for path in paths} | {c.rivals[0].parent for c in wanted if c.rivals}
    for path in map(Path, receipt.files):
        shelf = next((folder for folder in path.parents if folder in shelves), None)
        if shelf and path not in paths and receipt.owns(path):
            yield edits.Delete(path, shelf)


def _in_the_way(receipt: Receipt, copy: Copy) -> Path | None:
    is_new = not any(str(path) in receipt.files for path in copy.contents)
    places = [*(copy.rivals if is_new else ()), *copy.contents]
    return next((path for path in places if os.path.lexists(path) and not receipt.owns(path)), None)


def _shown(planned: list[Edit]) -> list[str]:
    paths = dict.fromkeys(edit.path for edit in planned)
    return [str(path) for path in paths if not path.is_relative_to(registry.folder())]


def _digest(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()


def _receipt() -> Path:
    return registry.folder() / "install.json"
