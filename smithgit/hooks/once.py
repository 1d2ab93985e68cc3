"""Lets one wiring act on an event that the project's, the user's and the plugin's all receive.

Each claims the event as it arrives. None relies on settings to tell it that another will run, so
no event is left to a hook that the client has not loaded, or does not trust.
"""

from __future__ import annotations

import os
import time
from _blake2 import blake2b  # hashlib would load OpenSSL

from smithgit.git.checkout import Checkout

KEPT_SECONDS = 60


def claim(checkout: Checkout, event: bytes, wiring: str) -> bool:
    """Whether this wiring acts. An event that recurs word for word goes to the same one again."""
    path = f"{folder(checkout)}/{blake2b(event, digest_size=16).hexdigest()}"
    try:
        os.makedirs(folder(checkout), exist_ok=True)
        try:
            os.symlink(wiring, path)  # atomic, with its content
        except FileExistsError:
            return os.readlink(path) == wiring
    except OSError:
        pass  # twice is better than never
    return True


def sweep(checkout: Checkout, payload: object) -> None:
    try:
        for entry in os.scandir(folder(checkout)):
            if time.time() - entry.stat(follow_symlinks=False).st_mtime > KEPT_SECONDS:
                os.unlink(entry.path)
    except OSError:
        pass  # nothing was claimed, or another session is sweeping too


def folder(checkout: Checkout) -> str:
    return f"{checkout.local_dir}/cache/events"
