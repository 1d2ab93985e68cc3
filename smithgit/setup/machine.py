"""The doctor's checks on the user's own setup, which need no repository."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from smithgit import sandbox
from smithgit.errors import SmithError
from smithgit.setup import copies, user
from smithgit.setup.clients import codex

INSTALL = "run: git smith install"
UPDATE = "run: git smith update"


class Finding(NamedTuple):
    check: str
    status: Literal["ok", "warning", "fault"]
    message: str
    fix: str | None = None


def examine(cwd: str) -> list[Finding]:
    return [_installed(), *_path(), *codex_hooks(cwd), _sandbox(), _man_page()]


def codex_hooks(cwd: str) -> Iterator[Finding]:
    """Never a fault: the person may not use Codex, and only they can trust a hook."""
    if not codex.is_present():
        return
    try:
        if not codex.is_wired():
            if shutil.which("codex"):
                yield Finding("codex", "warning", "no hook of Codex calls smithgit", INSTALL)
        elif codex.is_trusted(cwd):
            yield Finding("codex", "ok", "its hooks are trusted")
        else:
            message = "Codex skips smithgit's hooks in silence until you trust them"
            yield Finding("codex", "warning", message, codex.TRUST)
    except SmithError as error:
        yield Finding("codex", "warning", error.cause, error.hint)


def _installed() -> Finding:
    try:
        parts, outdated = user.read_receipt().parts, user.outdated()
    except SmithError as error:
        return Finding("install", "fault", error.cause, error.hint)
    if outdated:
        more = f", and {len(outdated) - 1} more" if outdated[1:] else ""
        return Finding("install", "fault", f"missing or outdated: {outdated[0]}{more}", UPDATE)
    return Finding("install", "ok", ", ".join(parts) or "nothing is installed for this user")


def _path() -> Iterator[Finding]:
    if not shutil.which("git-smith"):
        message = "skills and the MCP server run `git smith`, which is not on PATH"
        yield Finding("path", "warning", message, "add the folder of git-smith to PATH")


def _sandbox() -> Finding:
    try:
        sandbox.require()
    except SmithError as error:
        return Finding("sandbox", "warning", f"no unattended runs: {error.cause}", error.hint)
    return Finding("sandbox", "ok", Path(sandbox.backend.PROGRAM).name)


def _man_page() -> Finding:
    """Git answers `git smith --help` itself, by running man."""
    if not shutil.which("man"):
        return Finding("man page", "warning", "man is not installed", "use: git smith -h")
    done = subprocess.run(["man", "-w", "git-smith"], capture_output=True, check=False)
    if done.returncode == 0:
        return Finding("man page", "ok", os.fsdecode(done.stdout).strip())
    fix = "use: git smith -h"
    if page := copies.packaged_man_page():
        folder = "~/.local/share/man/man1"
        fix = f"run: mkdir -p {folder} && cp {shlex.quote(str(page))} {folder}"
    return Finding("man page", "warning", "`git smith --help` finds no page", fix)
