"""Overwrites paths, and finds beforehand the work that only they hold."""

from __future__ import annotations

import os
from collections.abc import Collection

from smithgit.files import folders_of
from smithgit.git.checkout import Checkout
from smithgit.git.program import BY_NAME, FEW_PATHS, nul_separated

# For `git status`. An ignored folder is one entry, with a final slash.
EVERY_FILE = ("--ignore-submodules=all", "--untracked-files=all", "--ignored=matching")


def in_the_way(checkout: Checkout, paths: Collection[str]) -> list[str]:
    """Those paths that are, hold or lie below an edited, untracked or ignored file."""
    only = {_outermost_obstacle(checkout, path) for path in paths if len(paths) <= FEW_PATHS}
    git = checkout.git.with_env({"GIT_LITERAL_PATHSPECS": "1"})
    unsaved = {path for _, path in git.status(*EVERY_FILE, "--", *only)}
    holders = {folder for name in unsaved for folder in folders_of(name.rstrip("/"))}

    def destroys(path: str) -> bool:
        if path in holders or not unsaved.isdisjoint([path, f"{path}/", *folders_of(path)]):
            return True
        hidden = any(f"{folder}/" in unsaved for folder in folders_of(path))
        return hidden and os.path.lexists(f"{checkout.root}/{path}")

    return list(filter(destroys, paths))


def overwrite(checkout: Checkout, source: str, paths: list[str]) -> None:
    """Make these paths as they are in a commit or a tree, in the index and on disk."""
    named = set(paths)
    # Where a file takes a folder's place, git finds nothing below it.
    if outermost := [path for path in paths if named.isdisjoint(folders_of(path))]:
        restore = ("--literal-pathspecs", "restore", f"--source={source}", "--staged", "--worktree")
        checkout.git(*restore, *BY_NAME, stdin=nul_separated(outermost))


def _outermost_obstacle(checkout: Checkout, path: str) -> str:
    """The first thing on the way to a path that is not a plain folder of this repository."""
    for folder in reversed(folders_of(path)):
        full = f"{checkout.root}/{folder}"
        if os.path.islink(full) or not os.path.isdir(full) or os.path.lexists(f"{full}/.git"):
            return folder
    return path
