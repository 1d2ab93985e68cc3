"""Makes a linked worktree that is ready for work."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from smithgit.config import Config
from smithgit.git import index, worktree
from smithgit.git.checkout import Checkout, holding
from smithgit.git.program import environment
from smithgit.support import files

SCRATCH = ".smith-scratch"
GIT_CRYPT = "git-crypt"
ACTIVE_ENVIRONMENT = ("VIRTUAL_ENV", "CONDA_PREFIX")


def scratch(checkout: Checkout, branch: str) -> str:
    """A worktree path inside the project, for a client that may not write outside it."""
    return os.path.join(checkout.worktrees()[0].root, SCRATCH, branch.replace("/", "-"))


def make_ignored(folder: Path) -> None:
    files.replace(folder / ".gitignore", b"*\n")  # which hides this file too


def add(checkout: Checkout, path: str, branch: str) -> Checkout:
    if (folder := Path(path).parent).name == SCRATCH:
        make_ignored(folder)
    is_encrypted = os.path.isdir(f"{checkout.common_dir}/{GIT_CRYPT}")
    worktree.add(checkout.git, path, branch, empty=is_encrypted)
    added = holding(os.path.realpath(path))
    assert added
    if is_encrypted:
        share_keys(added)
        index.reset(added.git, "HEAD", files=True)
    return added


def share_keys(added: Checkout) -> None:
    """Link to git-crypt's keys, which it looks for in each worktree's own git directory."""
    keys, link = Path(added.common_dir, GIT_CRYPT), Path(added.git_dir, GIT_CRYPT)
    if keys.is_dir() and not os.path.lexists(link):
        link.symlink_to(os.path.relpath(keys, added.git_dir))


def set_up(
    source: Checkout,
    worktree: Checkout,
    settings: Config,
    execute: Callable[[str, str, dict[str, str]], None],
) -> None:
    """Copy in the ignored files that the project names, then run its setup commands."""
    for name in _wanted(source, settings["worktree.copy"]):
        destination = Path(worktree.root, name)
        if not os.path.lexists(destination):
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(Path(source.root, name), destination, follow_symlinks=False)
    # Tools such as Poetry would install the worktree into the user's active environment.
    env = {key: value for key, value in environment().items() if key not in ACTIVE_ENVIRONMENT}
    for command in settings["setup"]:
        execute(command, worktree.root, env)


def _wanted(source: Checkout, patterns: list[str]) -> list[str]:
    names = index.untracked_matching(source.git, patterns)
    return [name for name in names if not name.endswith("/")]  # that would be a nested repository
