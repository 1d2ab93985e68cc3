"""Names the folders that we make beside a clone's main worktree, outside any superproject."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit.git import worktree
from smithgit.git.checkout import Checkout

POOL, CHATS = "smith-runs", "smith-chats"


def path(checkout: Checkout, name: str) -> str:
    """The path for a branch's worktree, or for another folder of this name."""
    main = checkout.worktrees()[0]
    home = main.root
    while outer := worktree.superproject(main.git, home):
        home = outer
    folder = f"{os.path.basename(main.root)}.{name.replace('/', '-')}"
    return os.path.join(os.path.dirname(home), folder)


def pool(checkout: Checkout) -> Path:
    """The folder that holds the worktrees of runs."""
    return Path(path(checkout, POOL)).resolve()


def chats(checkout: Checkout) -> Path:
    """Holds side chats' scratch folders. The gate applies in a worktree, and clients guard .git."""
    return Path(path(checkout, CHATS)).resolve()


def every(checkout: Checkout) -> set[Path]:
    """Where pools and side chats may be. In a bare clone, each worktree has its own."""
    prefixes = {path(checkout, ""), *(f"{each.root}." for each in checkout.worktrees())}
    return {Path(prefix + name).resolve() for prefix in prefixes for name in (POOL, CHATS)}
