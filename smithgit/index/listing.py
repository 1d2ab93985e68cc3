"""The worktree's files as they are now, each with the blob id of its content."""

from __future__ import annotations

import os
import stat
from typing import NamedTuple

from smithgit.git.checkout import Checkout
from smithgit.index.roles import MAX_BYTES

MARKED = [
    f":(attr:linguist-{mark}{value})"
    for mark in ("generated", "vendored")
    for value in ("", "=true")
]

# Settings that spare git some work also hide an edit that keeps a file's size and time.
THOROUGH = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")


class Listing(NamedTuple):
    clean: dict[str, str]  # path: the blob that git holds for it
    edited: list[str]  # changed, untracked, or hidden from git's own comparison


def take(checkout: Checkout) -> Listing:
    git = checkout.git
    edited = dict.fromkeys(git.fields(*THOROUGH, "ls-files", "-z", "-mo", "--exclude-standard"))
    clean = {}
    for line in git.fields("ls-files", "-z", "--stage", "-v"):  # TAG MODE BLOB STAGE\tPATH
        path = line[52:]
        if line.startswith("H 100") and path not in edited:
            clean[path] = line[9:49]
        else:
            edited[path] = None  # in conflict, assumed unchanged, sparse, or no regular file
    if any(path.endswith(".gitattributes") for path in (*clean, *edited)):
        magic = git.with_env({"GIT_LITERAL_PATHSPECS": "0"})
        for path in magic.fields("ls-files", "-z", "-co", "--exclude-standard", "--", *MARKED):
            clean.pop(path, None)
            edited.pop(path, None)
    return Listing(clean, list(edited))


def settle(checkout: Checkout) -> None:
    """Let git note the files' times. After a clone or a copy it would read them all each time."""
    opportunistic = checkout.git.with_env({"GIT_OPTIONAL_LOCKS": "1"})
    opportunistic.run("status", "--porcelain", "--untracked-files=no", "--ignore-submodules")


def content(checkout: Checkout, path: str) -> bytes | None:
    """None unless it is a regular file of a size that is indexed. Links are never followed."""
    full = f"{checkout.root}/{path}"
    try:
        status = os.lstat(full)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_BYTES:
            return None
        with open(full, "rb") as file:
            return file.read(MAX_BYTES)
    except OSError:
        return None
