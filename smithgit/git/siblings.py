"""Names the folders that we make beside a clone's main worktree, outside any superproject."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit.git import worktree
from smithgit.git.checkout import Checkout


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
    return Path(path(checkout, "smith-runs")).resolve()


def chats(checkout: Checkout) -> Path:
    """Holds side chats' scratch folders. The gate applies in a worktree, and clients guard .git."""
    return Path(path(checkout, "smith-chats")).resolve()
