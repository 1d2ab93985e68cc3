"""Finds where git looks for this worktree's hooks, and wires those that smithgit needs."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from smithgit import files
from smithgit.gate.paths import HOOK_NAMES
from smithgit.git.checkout import Checkout
from smithgit.setup import edits
from smithgit.setup.commit_hooks import hook_file
from smithgit.setup.edits import Edit


def folder(checkout: Checkout) -> Path:
    """The folder that git runs hooks from, after core.hooksPath and symlinks."""
    return Path(checkout.root, checkout.git("rev-parse", "--git-path", "hooks")).resolve()


def is_disabled(hooks: Path) -> bool:
    """Whether core.hooksPath names something like /dev/null."""
    return hooks.exists() and not hooks.is_dir()


def husky_scripts(hooks: Path) -> Path | None:
    """Husky 9 generates the folder that git runs, and keeps the project's scripts above it."""
    generated = hooks.name == "_" and (hooks.parent.name == ".husky" or (hooks / "h").exists())
    return hooks.parent if generated else None


def wiring(checkout: Checkout) -> Iterator[Edit]:
    for place, husky in _places(checkout).items():
        if _is_shared(checkout, place):
            yield from edits.writing(_claim(checkout, place), b"")
        for event in HOOK_NAMES:
            yield from hook_file.wiring(hook_file.entry(place, event), event, husky=husky)


def unwiring(checkout: Checkout) -> Iterator[Edit]:
    # The default folder may still be wired from before core.hooksPath was set.
    for place in dict.fromkeys([*_places(checkout), Path(checkout.common_dir, "hooks").resolve()]):
        if _is_shared(checkout, place):
            claim = _claim(checkout, place)
            yield from edits.deleting(claim, place)
            if set(claim.parent.glob("*")) != {claim}:
                continue
        for event in HOOK_NAMES:
            for suffix in ("", *hook_file.DISPLACED):
                path = place / (event + suffix)
                if not hook_file.BLOCK.search(edits.in_index(checkout, path) or b""):
                    yield from hook_file.unwiring(path, event)


def copying(source: Checkout, new: Checkout) -> Iterator[Edit]:
    """A relative core.hooksPath differs by worktree, and a checkout brings only tracked files."""
    theirs, ours = folder(source), folder(new)
    if theirs == ours or not theirs.is_relative_to(source.root):
        return
    if husky_scripts(theirs):
        wanted = [*theirs.glob("*")]
    else:
        wanted = [path for event in HOOK_NAMES for path in theirs.glob(f"{event}*")]
    for path in wanted:
        if path.is_file() and not os.path.lexists(ours / path.name):
            if path.name.endswith(".before-smith") and os.path.lexists(ours / path.stem):
                continue  # The new worktree has that hook from its own checkout.
            yield edits.Write(ours / path.name, path.read_bytes(), path.stat().st_mode)


def _places(checkout: Checkout) -> dict[Path, bool]:
    """Each folder to wire, and whether it holds husky's scripts."""
    hooks = folder(checkout)
    if is_disabled(hooks):
        return {}
    if scripts := husky_scripts(hooks):
        return {scripts: True}
    # In a fresh clone, the first `npm install` turns husky on and so turns `hooks` off.
    dormant = Path(checkout.root, ".husky")
    return ({dormant: True} if dormant.is_dir() else {}) | {hooks: False}


def _is_shared(checkout: Checkout, place: Path) -> bool:
    own = [checkout.common_dir, *(worktree.root for worktree in checkout.worktrees())]
    return not any(files.is_within(str(place), root) for root in own)


def _claim(checkout: Checkout, place: Path) -> Path:
    """Notes that this clone relies on a shared folder, which may well be in someone's dotfiles."""
    return (
        place / ".smith-clones" / hashlib.sha256(os.fsencode(checkout.common_dir)).hexdigest()[:16]
    )
