"""Finds the work that writing to some paths would destroy, because no commit holds it."""

from __future__ import annotations

import os
from collections.abc import Iterable

from smithgit.files import folders_of
from smithgit.git.checkout import Checkout


def in_the_way(checkout: Checkout, paths: Iterable[str]) -> list[str]:
    """Those paths that are, hold or lie below an edited, untracked or ignored file."""
    options = ("--ignore-submodules=all", "--untracked-files=all", "--ignored=matching")
    # An ignored folder is one entry, with a final slash.
    unsaved = {path for _, path in checkout.git.status(*options)}
    holders = {folder for name in unsaved for folder in folders_of(name.rstrip("/"))}

    def destroys(path: str) -> bool:
        if path in holders or not unsaved.isdisjoint([path, f"{path}/", *folders_of(path)]):
            return True
        hidden = any(f"{folder}/" in unsaved for folder in folders_of(path))
        return hidden and os.path.lexists(f"{checkout.root}/{path}")

    return list(filter(destroys, paths))
