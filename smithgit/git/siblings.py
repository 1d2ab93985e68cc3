"""Names the folders that we make beside a clone's main worktree, outside any superproject."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit.git import worktree
from smithgit.git.checkout import Checkout

POOL, CHATS = "smith-runs", "smith-chats"


def path(checkout: Checkout, name: str) -> str:
    """The path for a branch's worktree, or for another folder of this name."""
    return _prefix(checkout.worktrees()[0]) + name.replace("/", "-")


def pool(checkout: Checkout) -> Path:
    """The folder that holds the worktrees of runs."""
    return Path(path(checkout, POOL)).resolve()


def chats(checkout: Checkout) -> Path:
    """Holds side chats' scratch folders. The gate applies in a worktree, and clients guard .git."""
    return Path(path(checkout, CHATS)).resolve()


def every(worktrees: list[Checkout]) -> set[Path]:
    """Where pools and side chats may be. In a bare clone, each worktree has its own."""
    prefixes = {*map(_prefix, worktrees[:1]), *(f"{each.root}." for each in worktrees)}
    return {Path(prefix + name).resolve() for prefix in prefixes for name in (POOL, CHATS)}


def _prefix(main: Checkout) -> str:
    home = main.root
    while outer := worktree.superproject(main.git, home):
        home = outer
    return os.path.join(os.path.dirname(home), f"{os.path.basename(main.root)}.")
