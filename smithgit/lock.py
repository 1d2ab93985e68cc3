"""One lock for each clone, around jobs that change more than refs."""

from __future__ import annotations

import os

from filelock import BaseFileLock, FileLock

from smithgit.git.checkout import Checkout


def exclusive(checkout: Checkout) -> BaseFileLock:
    """A re-entrant lock, which the system releases if its holder is killed."""
    os.makedirs(checkout.local_dir, exist_ok=True)
    return FileLock(f"{checkout.local_dir}/lock", is_singleton=True)
