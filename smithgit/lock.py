"""A clone's locks, which the system releases if their holder is killed."""

from __future__ import annotations

import os
from pathlib import Path

from filelock import BaseFileLock, FileLock

from smithgit.git.checkout import Checkout


def exclusive(checkout: Checkout) -> BaseFileLock:
    """Re-entrant, and held around jobs that change more than refs."""
    os.makedirs(checkout.local_dir, exist_ok=True)
    return FileLock(f"{checkout.local_dir}/lock", is_singleton=True)


def named(checkout: Checkout, name: str) -> BaseFileLock:
    """The lock on one thing, such as a ticket. Any thread may release it."""
    return FileLock(f"{checkout.local_dir}/locks/{name}", thread_local=False)


def names(checkout: Checkout) -> list[str]:
    """Of the named locks that have a file, which outlasts their release."""
    return [file.name for file in Path(checkout.local_dir, "locks").glob("*")]
