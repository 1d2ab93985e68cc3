"""Follows the object directories that a clone borrows from."""

from __future__ import annotations

import os
from pathlib import Path

from smithgit.git.checkout import Checkout
from smithgit.support import files


def object_stores(checkout: Checkout) -> list[Path]:
    """The clone's object directory and its alternates, recursively."""
    stores = [Path(checkout.common_dir, "objects").resolve()]
    for store in stores:
        lines = os.fsdecode(files.read(store / "info/alternates") or b"").splitlines()
        stores += {(store / line).resolve() for line in lines}.difference(stores)
    return stores
